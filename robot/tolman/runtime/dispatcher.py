"""Starts the errands that nobody has just asked for: queued, scheduled and homeward ones.

Whatever halts the robot also holds the queue until `resume`, and a run that it halts is missed, so that no
restart or release sets the robot off.
"""

import asyncio
import logging
import math
import secrets
from collections.abc import Iterable
from datetime import datetime

from msgspec.structs import replace

from tolman import orders
from tolman.clock import WallClock, monotonic
from tolman.errands.homing import Homing
from tolman.errands.progress import FAILED
from tolman.errands.scheduler import Run, Scheduler
from tolman.errors import InputError, JobError
from tolman.link import topics
from tolman.link.errands import (
    Agenda,
    AgendaOrder,
    Dequeue,
    Enqueue,
    Outcome,
    Queued,
    Schedule,
    Source,
    Timetable,
    Unschedule,
)
from tolman.link.failures import Refused
from tolman.link.floor import Way
from tolman.link.messages import STOPS, UNDER_WAY, SeekDock
from tolman.mapping.names import folded
from tolman.pilot import Pilot
from tolman.runtime.loop import ControlLoop
from tolman.runtime.store_writer import StoreWriter
from tolman.store.database import Storable
from tolman.store.history import Plans

log = logging.getLogger(__name__)

PERIOD = 0.25
MAX_QUEUE = 100
LONGEST_WAIT = 86_400.0


class Dispatcher:
    def __init__(self, loop: ControlLoop, pilot: Pilot, writer: StoreWriter, clock: WallClock) -> None:
        self._loop, self._pilot, self._logbook = loop, pilot, loop.errands.logbook
        self._writer, self._clock = writer, clock
        self.fault: str | None = None
        try:
            self._stored = writer.store.plans()
        except JobError as error:
            self._stored, self.fault = Plans(), str(error)
        self._homing = Homing(pilot.robot.driving)
        self._logbook.listeners.append(self._homing.ended)
        self._scheduler = Scheduler(pilot.robot.hours, self._stored)
        self._queue = list(self._stored.queue)
        self._held = "the robot restarted" if self._queue else ""
        self._published: Agenda | None = None

    async def run(self) -> None:
        while True:
            self._hold(hindrance := self._hindrance())
            self._mind_schedules("" if self._gave_up else hindrance)
            if self._queue and not self._held and not self._busy:
                self._start_next()
            self._mind_home()
            self._tell()
            await asyncio.sleep(PERIOD)

    def obey(self, order: orders.Order | AgendaOrder | SeekDock, id: str) -> list[Storable]:
        """Like `ControlLoop.obey`, for these orders too."""
        changes: list[Storable] = []
        self._hold(self._hindrance())
        match order:
            case Enqueue():
                self._enqueue(order, id)
            case Dequeue():
                self._dequeue(order.id)
            case Schedule():
                checked = replace(order, visits=self._checked(order.visits))
                self._scheduler.add(checked, self._clock.now(), self._clock.trusted)
            case SeekDock():
                self._loop.seek_dock()
            case Unschedule():
                self._scheduler.remove(order.name)
            case orders.Resume() if self._held and not (self._logbook.current or self._logbook.resumable):
                if hindrance := self._hindrance():
                    raise InputError(f"the queue cannot go on: {hindrance}")
                self._held = ""
            case _:
                changes = self._give(order, id, "order")
                if isinstance(order, orders.Resume):
                    self._held = ""
                elif isinstance(order, (*STOPS, orders.Teach, orders.Reteach)):
                    self._hold("the robot was stopped")
                    self._mind_schedules("the robot was stopped")
        self._tell()
        return [self._stored] if isinstance(order, AgendaOrder) else changes

    def preview(self, goal: str) -> Way:
        return self._pilot.preview(goal)

    def remark_on(self, order: object) -> str:
        """What its sender should know of an order that was accepted."""
        if isinstance(order, Enqueue) and self._held:
            return f"the queue waits for `resume`, as {self._held}"
        if isinstance(order, Schedule) and not self._clock.trusted:
            return "no schedule runs until the robot's clock has been set; see `hours.clock`"
        if isinstance(order, orders.RenamePlace | orders.RemovePlace | orders.Delete | orders.Undo):
            broken = (each for each in self._timetables() if each.problem)
            return "; ".join(f"mend the schedule {each.schedule.name!r}: {each.problem}" for each in broken)
        return ""

    @property
    def _gave_up(self) -> bool:
        """One failure must not cost every later run."""
        errand, paused = self._logbook.current, self._loop.status.mode == "paused"
        untouched = not (self._homing.held or self._loop.driven)
        return paused and untouched and errand is not None and errand.outcome in FAILED

    @property
    def _busy(self) -> bool:
        """An idle robot's trip home gives way to any errand."""
        status, errand = self._loop.status, self._logbook.current
        idling = errand is not None and errand.source == "robot" and status.charge != "low"
        return status.mode in UNDER_WAY and not idling

    def _give(
        self, order: orders.Order, id: str, source: Source, schedule: str | None = None
    ) -> list[Storable]:
        before, errand = self._loop.status, self._logbook.current
        changes = self._loop.obey(order, id, source, schedule)
        self._homing.obeyed(order, before, errand, monotonic())
        return changes

    def _mind_home(self) -> None:
        loop, home = self._loop, self._pilot.robot.driving.home
        state = {"driven": loop.driven, "awaiting": loop.errands.awaiting}
        if (why := self._homing.reason(loop.status, monotonic(), docked=loop.at_the_dock, **state)) and home:
            log.info("going home, as %s", why)
            try:
                loop.obey(orders.Go(home), "", "robot")
            except InputError as error:
                self._logbook.never_began(orders.Go(home), "", "robot", None, "refused", str(error))

    def _hindrance(self) -> str:
        """Why the robot is not to be sent anywhere unasked, even when its errand ends."""
        status = self._loop.status
        if self._loop.driven:
            return "somebody was driving"
        if status.mode in ("idle", "arrived", *UNDER_WAY):
            return ""
        return f"the robot was {status.mode}" + (f" ({status.reason})" if status.reason else "")

    def _hold(self, why: str) -> None:
        self._held = (self._held or why) if self._queue else ""

    def _enqueue(self, order: Enqueue, id: str) -> None:
        if len(self._queue) >= MAX_QUEUE:
            raise InputError(f"the queue holds at most {MAX_QUEUE} errands")
        self._queue.append(Queued(id, self._checked(order.visits), order.laps))
        self._hold(self._hindrance())

    def _dequeue(self, id: str | None) -> None:
        leaving = [each for each in self._queue if id in (None, each.id)]
        if id is not None and not leaving:
            raise InputError(f"no errand in the queue has the id {id[:64]!r}")
        for each in leaving:
            self._queue.remove(each)
            self._report(each, "cancelled", "it was taken out of the queue")
        self._hold("")

    def _start_next(self) -> None:
        errand = self._queue.pop(0)
        try:
            self._give(_task(errand), errand.id, "queue")
        except InputError as error:
            self._report(errand, "refused", str(error))
            self._hold(f"the errand before was refused ({error})")

    def _mind_schedules(self, hindrance: str) -> None:
        if not (self._scheduler.schedules and self._clock.trusted):
            return
        for run in self._scheduler.due(self._clock.now()):
            if run.missed:
                self._report(run.schedule, "missed", run.missed, run.due)
            elif hindrance or not self._busy:
                self._scheduler.settle(run.schedule, run.due)
                self._start_run(run, hindrance)

    def _start_run(self, run: Run, hindrance: str) -> None:
        if hindrance:
            self._report(run.schedule, "missed", hindrance, run.due)
            return
        try:
            self._give(_task(run.schedule), secrets.token_hex(8), "schedule", run.schedule.name)
        except InputError as error:
            self._report(run.schedule, "refused", str(error), run.due)

    def _report(
        self, errand: Queued | Schedule, outcome: Outcome, why: str, at: datetime | None = None
    ) -> None:
        id, name = (errand.id, None) if isinstance(errand, Queued) else ("", errand.name)
        self._logbook.never_began(_task(errand), id, "schedule" if name else "queue", name, outcome, why, at)

    def _checked(self, visits: Iterable[orders.Visit]) -> tuple[orders.Visit, ...]:
        """A mistake shows now, not in the night."""
        known = {folded(goal): goal for goal in (*self._pilot.labels, *self._pilot.places)}
        for visit in visits:
            if self._pilot.map.network.goals(visit.goal):  # which may be a point of a route
                known[folded(visit.goal)] = visit.goal
            if folded(visit.goal) not in known:
                raise Refused(f"the robot knows no place or object {visit.goal[:80]!r}", "unknown_goal")
            if not (math.isfinite(visit.wait) and 0 <= visit.wait <= LONGEST_WAIT):
                raise InputError(f"the wait at {visit.goal!r} must be 0 to {LONGEST_WAIT:,.0f} seconds")
        return tuple(replace(visit, goal=known[folded(visit.goal)]) for visit in visits)

    def _timetables(self) -> tuple[Timetable, ...]:
        known = self._pilot.map.network.goals

        def checked(each: Timetable) -> Timetable:
            gone = [visit.goal for visit in each.schedule.visits if not known(visit.goal)]
            return replace(each, problem=f"the robot no longer knows {gone[0]!r}") if gone else each

        return tuple(map(checked, self._scheduler.timetables))

    def _tell(self) -> None:
        """Stores and publishes whatever has changed."""
        scheduler, hours = self._scheduler, self._pilot.robot.hours
        plans = Plans(tuple(self._queue), tuple(scheduler.schedules.values()), dict(scheduler.settled))
        if plans != self._stored:
            self._stored, self.fault = plans, None
            self._writer.keep([plans])
        quiet = hours.quiet and f"{hours.quiet} {hours.zone}"
        agenda = Agenda(
            self._loop.boot, plans.queue, self._held, self._timetables(), self._clock.trusted, quiet
        )
        if agenda != self._published:
            self._published = agenda
            self._loop.post(topics.AGENDA, agenda)


def _task(errand: Queued | Schedule) -> orders.Go | orders.Errand:
    """A plain trip is a `Go`, which alone may be made home on a low battery."""
    first, *others = errand.visits
    plain = not others and not (first.wait or first.confirm) and errand.laps == 1
    return orders.Go(first.goal) if plain else orders.Errand(errand.visits, errand.laps)
