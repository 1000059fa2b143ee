"""Gives the pilot its orders, and follows each errand: its history, its range and its stops for a person."""

import math

from msgspec.structs import replace

from tolman import orders
from tolman.clock import monotonic
from tolman.errands.logbook import Logbook
from tolman.errands.progress import Task, place_of, visits_of
from tolman.errands.reach import Reach
from tolman.errors import InputError
from tolman.link.errands import Source
from tolman.link.failures import Cause, Refused
from tolman.link.messages import STOPS
from tolman.runtime.recorded_pilot import RecordedPilot
from tolman.signals import Reading, Twist
from tolman.status import Status
from tolman.store.database import Storable

ONE_TICK = 1e-6  # seconds; a wait that shows in the status, and is over at the next tick


class ErrandRunner:
    """At a stop that needs a person it pauses the pilot, and shows that pause as `waiting`."""

    def __init__(self, core: RecordedPilot, logbook: Logbook, reach: Reach) -> None:
        self.logbook = logbook
        self._core, self._reach = core, reach
        self._awaiting_until: float | None = None

    @property
    def awaiting(self) -> bool:
        """Whether it stands at a stop until somebody presses on."""
        return self._awaiting_until is not None and self._core.status.mode == "paused"

    @property
    def status(self) -> Status:
        status = self._core.status
        if self.awaiting:
            return replace(status, mode="waiting")
        if (
            status.mode == "idle"
            and not status.reason
            and (notice := self.logbook.notice(located=status.located))
        ):
            return replace(status, reason=notice)
        return status

    def apply(self, order: orders.Order, id: str, source: Source, schedule: str | None) -> list[Storable]:
        if isinstance(order, orders.Resume) and self.status.mode == "idle" and self.logbook.resumable:
            order, source = self.logbook.resumable, "resume"
        start = place_of(self.status)
        try:
            if isinstance(order, orders.Go | orders.Errand):
                self._check_reach(order)
            changes = self._core.apply(_for_the_pilot(order))
        except InputError as error:
            raise Refused(str(error), getattr(error, "cause", None) or self._cause(order)) from None
        if isinstance(order, (Task, *STOPS, orders.Resume, orders.Teach)):
            self._awaiting_until = None
        if isinstance(order, Task):
            self.logbook.begin(order, id, source, schedule, self.status, monotonic(), start)
        else:
            self.logbook.obeyed(order, self.status, monotonic())
        return changes

    def ticked(self, reading: Reading, sent: Twist, *, driven: bool) -> None:
        if driven:
            self._awaiting_until = None
        self.logbook.ticked(self.status, reading, sent, driven=driven)
        if self._core.status.mode == "waiting" and (visit := self.logbook.visit) and visit.confirm:
            self._core.apply(orders.Pause(f"at {self._core.status.goal!r} until somebody presses on"))
            self._awaiting_until = reading.t + (visit.wait or math.inf)
        elif self.awaiting and reading.t >= (self._awaiting_until or 0):
            self._awaiting_until = None
            self.logbook.note("unanswered", f"nobody pressed on at {self.status.goal!r}", reading.t)
            if self.status.charge in ("ok", "warn"):
                self._core.apply(orders.Resume())

    def _check_reach(self, task: orders.Go | orders.Errand) -> None:
        status = self.status
        if self._core.volts and status.charge in ("ok", "warn") and status.mode != "estopped":
            self._reach.check(task, place_of(status), self._core.volts)

    def _cause(self, order: orders.Order) -> Cause:
        pilot, status = self._core.pilot, self.status
        moves = isinstance(order, Task | orders.Resume)
        if (moves or isinstance(order, orders.Teach | orders.Reteach)) and status.mode in (
            "estopped",
            "teaching",
        ):
            return "estopped" if status.mode == "estopped" else "teaching"
        names = [order.place] if isinstance(order, orders.Locate) else []
        if isinstance(order, orders.Errand) or (isinstance(order, orders.Go) and not order.explore):
            names = [visit.goal for visit in visits_of(order)]
        if not all(pilot.map.network.goals(pilot.map.goal(name)) for name in names):
            return "unknown_goal"
        return "low_battery" if moves and status.charge in ("low", "empty") else "refused"


def _for_the_pilot(order: orders.Order) -> orders.Order:
    if not isinstance(order, orders.Errand):
        return order
    # A wait that is no number of seconds stays, for the pilot to refuse.
    visits = (
        orders.Visit(visit.goal, ONE_TICK) if visit.confirm and 0 <= visit.wait < math.inf else visit
        for visit in order.visits
    )
    return replace(order, visits=tuple(visits))
