"""The control loop: sense, step the pilot, drive. Nothing here waits for a disk, a device or the network."""

import asyncio
import logging
import time
from collections.abc import Sequence

from msgspec.structs import asdict

from tolman import orders
from tolman.drivers.protocols import Base, BlobCamera, Device
from tolman.errors import InputError
from tolman.link import topics
from tolman.link.connection import Connection
from tolman.link.messages import STOPS, UNDER_WAY, Report
from tolman.recording.format import as_recorded
from tolman.runtime.mind import Mind
from tolman.runtime.notify import Notifier
from tolman.runtime.outside import Asker, Onlooker
from tolman.runtime.telemetry import Telemetry
from tolman.runtime.teleop import Teleop
from tolman.signals import STILL, Reading
from tolman.status import Status
from tolman.store.database import Storable

log = logging.getLogger(__name__)

PARKED = ("idle", "arrived", "estopped")


class ControlLoop:
    def __init__(
        self,
        mind: Mind,
        base: Base,
        camera: BlobCamera | None,
        link: Connection,
        boot: str,
        watched: Sequence[Device],
    ) -> None:
        self.name, self.boot = mind.pilot.robot.name, boot
        self._mind, self._base, self._camera, self._watched = mind, base, camera, watched
        self._settings = mind.pilot.robot.runtime
        self._teleop = Teleop(boot)
        self._asker = Asker(mind, link, boot)
        self._onlooker = Onlooker(self.name, link, boot)
        self._telemetry = Telemetry(mind.pilot, link, boot)
        self._stop_switch = False
        self._errand: str | None = None
        self._mode: str | None = None
        link.subscribe(topics.DRIVE, lambda each: self._teleop.hear(each.read(), time.monotonic()), self.name)

    @property
    def status(self) -> Status:
        return self._mind.status

    async def run(self) -> None:
        period, notifier = 1 / self._settings.rate, Notifier()
        due = time.monotonic()
        try:
            while True:
                now = time.monotonic()
                notifier.tick(now, self._summary(self._tick(now)))
                late = now - due > period / 2
                self._telemetry.timed(now, time.monotonic() - now, late)
                due = (now if late else due) + period  # never a burst of ticks to catch up
                if now < self._teleop.held_until < due:
                    due = await self._watch_hold(due)
                await asyncio.sleep(due - time.monotonic())
        finally:
            self._base.drive(STILL)
            notifier.close()

    def obey(self, order: orders.Order, id: str) -> list[Storable]:
        """Applies an admitted order between two ticks, and returns what it gave to be stored."""
        if isinstance(order, orders.Release) and self._stop_switch:
            raise InputError("the stop switch is still pressed")
        if isinstance(order, orders.Estop):
            self._base.drive(STILL)
        if isinstance(order, STOPS) or self.status.mode == "estopped":
            self._teleop.interrupt(time.monotonic())
        changes = self._mind.apply(order)
        if isinstance(order, orders.Go | orders.Errand | orders.Chase):
            self._errand = id
        return changes

    async def _watch_hold(self, due: float) -> float:
        """When the next tick is due: a driver's hold ends on time, not at the tick after."""
        while (left := self._teleop.held_until - time.monotonic()) > 0:
            if self._teleop.held_until >= due:
                return due
            await asyncio.sleep(left)
        return min(due, time.monotonic())

    def _tick(self, now: float) -> Report:
        reading = self._sense(now)
        self._stop_if_need_be(now)
        sent = self._mind.step(reading, *self._teleop.command(now))
        self._base.drive(sent)
        self._asker.tick(now)
        report = self._report(reading)
        self._telemetry.publish(report, reading, sent)
        if report.mode != self._mode:
            self._mode = report.mode
            log.info("%s", report.sentence)
        return report

    def _sense(self, now: float) -> Reading:
        state = self._base.sense(now)
        self._stop_switch = state.stop_switch
        reading = Reading(
            t=now,
            sonar=state.sonar,
            ages=state.ages,
            odometry=state.odometry,
            bumper=state.bumper,
            cliff=state.cliff,
            battery=state.battery,
            blobs=self._camera.blobs(now) if self._camera else None,
            tracks=self._onlooker.tracks(now),
        )
        return as_recorded(reading)

    def _stop_if_need_be(self, now: float) -> None:
        status, timeout = self.status, self._settings.link_timeout
        if self._stop_switch and status.mode != "estopped":
            self.obey(orders.Estop("the stop switch was pressed"), "")
        elif status.endless and status.mode in UNDER_WAY and now - self._telemetry.linked_at > timeout:
            self.obey(orders.Pause(f"no link for {timeout:g} s, so nobody could have ended the patrol"), "")

    def _report(self, reading: Reading) -> Report:
        return Report(
            **asdict(self.status),
            boot=self.boot,
            t=reading.t,
            errand=self._errand,
            driver=self._teleop.driver(reading.t),
            battery=reading.battery,
            memories=len(self._mind.pilot.memory),
            faults=tuple(fault for part in self._watched if (fault := part.fault)),
        )

    def _summary(self, report: Report) -> str:
        """For `systemctl status`, and for `tolman deploy`, which upgrades only a parked robot."""
        parked = report.mode in PARKED and report.driver is None
        board = "down" if self._base.fault else "up"
        return f"{'parked' if parked else 'busy'}; board {board}; {report.sentence}"
