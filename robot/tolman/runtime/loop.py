"""The control loop: sense, step the pilot, drive. Nothing here waits for a disk, a device or the network."""

import asyncio
import contextlib
import logging
import math
from collections.abc import Sequence
from functools import partial
from typing import TypeVar

from msgspec.structs import asdict, replace

from tolman import orders
from tolman.clock import monotonic
from tolman.drivers.create2 import Create2
from tolman.drivers.paired import innermost
from tolman.drivers.protocols import Base, BlobCamera, Device
from tolman.errors import InputError
from tolman.firmware.commands import DEAD_MAN_MS
from tolman.link import topics
from tolman.link.connection import Connection, Incoming
from tolman.link.errands import Source
from tolman.link.messages import SEEKING, STOPS, UNDER_WAY, Drive, Report
from tolman.recording.format import Posting, as_recorded
from tolman.runtime.aside import aside, ticking
from tolman.runtime.errand_runner import ErrandRunner
from tolman.runtime.notify import Notifier
from tolman.runtime.outside import Asker, Onlooker
from tolman.runtime.recorded_pilot import RecordedPilot
from tolman.runtime.telemetry import Telemetry
from tolman.runtime.teleop import Teleop
from tolman.signals import STILL, Reading
from tolman.status import Status
from tolman.store.database import Storable

log = logging.getLogger(__name__)

P = TypeVar("P", bound=Posting)

LEAST_REST = 0.005  # even a loop that is behind must leave time to hear a stop
LEAST_STANDSTILL = 0.1  # a shorter one is within the error of dead reckoning
LONGEST_BRAKING = 3.0
REST_TO_KEEP = 1.4  # seconds at rest, after which the pilot has handed out its place
PARKED = ("idle", "arrived", "estopped")


class ControlLoop:
    def __init__(
        self,
        core: RecordedPilot,
        errands: ErrandRunner,
        base: Base,
        camera: BlobCamera | None,
        link: Connection,
        boot: str,
        watched: Sequence[Device],
        grounded: str | None,
    ) -> None:
        """`grounded` is a reason to hold the emergency stop latched for this whole run."""
        self.name, self.boot = core.pilot.robot.name, boot
        self._core, self._base, self._camera, self._watched = core, base, camera, watched
        self.errands, self._link = errands, link
        self._settings = core.pilot.robot.runtime
        self._teleop = Teleop(boot)
        self._drive_heard = asyncio.Event()
        self._asker = Asker(core, link, boot)
        self._onlooker = Onlooker(self.name, link, boot)
        self._telemetry = Telemetry(core.pilot, link, boot)
        self._grounded = grounded
        self._ticked = math.inf
        self._stop_switch = self._ending = False
        self.report: Report | None = None  # of the last tick
        self._charging: bool | None = None
        self._handed_over = False  # by the pilot, to a base that steers itself onto its dock
        self._create = driver if isinstance(driver := innermost(base), Create2) else None
        link.subscribe(topics.DRIVE, self._hear_drive, self.name)

    @property
    def status(self) -> Status:
        return self.errands.status

    @property
    def driven(self) -> bool:
        return self._teleop.driver(monotonic()) is not None

    @property
    def teaching(self) -> bool:
        return self._core.pilot.lesson is not None

    async def run(self) -> None:
        period, notifier = 1 / self._settings.rate, Notifier()
        due = monotonic()
        try:
            while True:
                now = monotonic()
                with ticking():
                    notifier.tick(now, self._summary(self._tick(now)))
                late = now - due > period / 2
                self._telemetry.timed(now, monotonic() - now, late)
                due = (now if late else due) + period  # never a burst of ticks to catch up
                due = await self._rest(due, driven=now < self._teleop.held_until)
        finally:
            self._base.drive(STILL)
            notifier.close()

    async def come_to_rest(self) -> None:
        """Stops at once, and ticks on until the place is kept, so that the errand can be resumed from it."""
        if self.status.mode in UNDER_WAY and self.status.located:
            self._ending, body = True, self._core.pilot.robot.body
            self._base.drive(STILL)
            await asyncio.sleep(min(body.max_speed / body.max_accel, LONGEST_BRAKING) + REST_TO_KEEP)

    def _tick(self, now: float) -> Report:
        reading = self._sense(now)
        self._own_up_to_a_hold_up(reading)
        self._stop_if_need_be(now)
        drive, override = (None, False) if self._ending else self._teleop.command(now)
        faults = tuple(fault for part in self._watched if (fault := part.fault))
        self._core.remark(self.errands.awaiting, faults, self._seeking)
        sent = self._core.step(reading, drive, override)
        self._let_the_base_dock()
        self._base.drive(STILL if self._ending else sent)
        if self._ending and self.report:  # the history is to say that the errand was cut short, not paused
            return self.report

        self._asker.tick(now)
        self.errands.ticked(reading, sent, driven=drive is not None)
        if history := self.errands.logbook.take_news():  # before the status, so that whoever waits knows why
            self.post(topics.HISTORY, history)
        report = self._report(reading, faults)
        self._telemetry.publish(report, reading, sent)
        self._log_changes(report)
        return report

    def post(self, topic: topics.Topic[P], posting: P) -> None:
        """To whoever watches now, and to whoever replays."""
        self._link.publish(topic, self.name, posting)
        self._core.recorder.post(posting)

    @property
    def _seeking(self) -> bool:
        return self._create is not None and self._create.seeking

    def _let_the_base_dock(self) -> None:
        """A base that refuses has a fault, which is reported, and the pilot's try then runs out."""
        before, self._handed_over = self._handed_over, self._core.status.docking == "seeking"
        if self._create and self._handed_over != before:
            with contextlib.suppress(InputError):
                (self._create.stop_seeking if before else self._create.seek_dock)()

    def _own_up_to_a_hold_up(self, reading: Reading) -> None:
        """A base stops when the ticks do. Told nothing, the pilot would reckon that it had driven on.

        So the pilot gets the tick that it missed, with no sonar working, to which it always answers "stand".
        The odometry is a mean over the whole hold-up, so it holds for both parts.
        """
        stopped, self._ticked = self._ticked + DEAD_MAN_MS / 1000, reading.t
        if reading.t > stopped + LEAST_STANDSTILL:
            missed = Reading(stopped, [math.nan] * len(reading.sonar), odometry=reading.odometry)
            self._core.step(missed, None, False)

    def _sense(self, now: float) -> Reading:
        state = self._base.sense(now)
        self._stop_switch, self._charging = state.stop_switch, state.charging
        reading = Reading(
            t=now,
            sonar=state.sonar,
            ages=state.ages,
            odometry=state.odometry,
            bumper=state.bumper,
            cliff=state.cliff,
            battery=state.battery,
            charging=state.charging,
            lifted=state.lifted,
            blobs=self._camera.blobs(now) if self._camera else None,
            tracks=self._onlooker.tracks(now),
        )
        return as_recorded(reading)

    def _stop_if_need_be(self, now: float) -> None:
        status, timeout = self.status, self._settings.link_timeout
        if self._ending and status.mode in UNDER_WAY:
            self._core.apply(orders.Pause("the runtime is ending"))
        elif self._stop_switch and status.mode != "estopped":
            self.obey(orders.Estop("the stop switch was pressed"), "")
        elif self._grounded and status.mode != "estopped":
            self.obey(orders.Estop(f"{self._grounded}, then `tolman release`"), "")
        elif status.endless and status.mode in UNDER_WAY and now - self._telemetry.linked_at > timeout:
            self.obey(orders.Pause(f"no link for {timeout:g} s, so nobody could have ended the patrol"), "")

    def _report(self, reading: Reading, faults: tuple[str, ...]) -> Report:
        reason = SEEKING if self._seeking else self.status.reason or self._teleop.objection(reading.t)
        status = replace(self.status, reason=reason)
        return Report(
            **asdict(status),
            boot=self.boot,
            t=reading.t,
            errand=self.errands.logbook.errand,
            awaiting=self.errands.awaiting,
            lesson=self._core.pilot.lesson,
            marked=self._core.marked,
            driver=self._teleop.driver(reading.t),
            battery=reading.battery,
            charging=self._charging,
            seeking_dock=self._seeking,
            memories=len(self._core.pilot.memory),
            faults=faults,
        )

    def _log_changes(self, report: Report) -> None:
        before, self.report = self.report, report
        if before is None or report.mode != before.mode:
            log.info("%s", report.sentence)
        faults, warnings = (before.faults, before.warnings) if before else ((), ())
        for trouble in (*report.faults, *report.warnings):
            if trouble not in (*faults, *warnings):
                log.warning("%s", trouble)
        if faults and not report.faults:
            log.info("every part is working")

    def _summary(self, report: Report) -> str:
        """For `systemctl status`, and for `tolman deploy`, which upgrades only a parked robot."""
        parked = report.mode in PARKED and report.driver is None and not report.seeking_dock
        board = "down" if self._base.fault else "up"
        return f"{'parked' if parked else 'busy'}; board {board}; {report.sentence}"

    async def _rest(self, due: float, driven: bool) -> float:
        """Returns when the next tick fell due: early if a driver's hold ends, so that it ends on time."""
        await asyncio.sleep(LEAST_REST)
        while (left := (min(due, self._teleop.held_until) if driven else due) - monotonic()) > 0:
            self._drive_heard.clear()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(left):
                    await self._drive_heard.wait()
        return min(due, monotonic())

    def _hear_drive(self, incoming: Incoming[Drive]) -> None:
        self._teleop.hear(incoming.read(), monotonic())
        self._drive_heard.set()

    @property
    def at_the_dock(self) -> bool | None:
        """Charging, or on its way to. None for a base that cannot tell."""
        return True if self._seeking else self._charging

    def seek_dock(self) -> None:
        if self._create is None:
            raise InputError("only a Create 2 can seek its dock by itself")
        if self.status.mode not in ("idle", "arrived") or self._teleop.driver(monotonic()):
            raise InputError(f"it seeks its dock only when idle and not driven, and it is {self.status.mode}")
        self._create.seek_dock()

    async def close_lesson(self) -> None:
        """Halts the teacher's drive, and makes its route on a thread, so that `Stop` holds up no tick."""
        self.obey(orders.CloseLesson(), "")
        before = None
        while (lesson := self._core.pilot.closed_lesson) and before is not self._core.pilot.map:
            before = self._core.pilot.map  # the mapping thread may deliver another meanwhile
            with contextlib.suppress(InputError):  # `Stop` meets it again, and reports it
                await aside(partial(lesson.added_to, before))

    def obey(
        self, order: orders.Order, id: str, source: Source = "order", schedule: str | None = None
    ) -> list[Storable]:
        """Applies an admitted order between two ticks, and returns what it gave to be stored."""
        if self._create and isinstance(order, (*STOPS, orders.Teach, orders.Go, orders.Errand, orders.Chase)):
            self._create.stop_seeking()
        if isinstance(order, orders.Release) and self._stop_switch:
            raise InputError("the stop switch is still pressed")
        if isinstance(order, orders.Release) and self._grounded:
            raise InputError(self._grounded)
        if isinstance(order, orders.Estop):
            self._base.drive(STILL)
        if isinstance(order, (*STOPS, orders.CloseLesson)) or self.status.mode == "estopped":
            self._teleop.interrupt(monotonic())
        return self.errands.apply(order, id, source, schedule)
