"""Driving by hand: hold to move, one driver at a time."""

from tolman.errors import InputError
from tolman.link.messages import HOLD, Drive
from tolman.signals import STILL, Twist

SEAT_KEPT = 1.0  # after a driver's last move, so that nobody cuts in between two key presses
LONGEST_LIFE = 1.0  # a message that promised more could be held up on the way and still move the robot


class Teleop:
    def __init__(self, boot: str) -> None:
        self._boot = boot
        self._last = Drive("", boot, 0.0)
        self._moved = -float("inf")
        self._interrupted = False
        self.held_until = -float("inf")

    def driver(self, now: float) -> str | None:
        return self._last.driver if now - self._moved < SEAT_KEPT else None

    def objection(self, now: float) -> str:
        """Why a driver who is holding on gets no motion, if they do not."""
        return (
            "it was stopped; let go, then drive again" if self._interrupted and now < self.held_until else ""
        )

    def command(self, now: float) -> tuple[Twist | None, bool]:
        """What `Pilot.step` gets as `drive` and `override`."""
        if now >= self.held_until or self._interrupted:
            return None, False
        return Twist(self._last.vx, self._last.vy, self._last.wz), self._last.override

    def interrupt(self, now: float) -> None:
        """After a stop, whoever is driving must let go before the robot moves for them again."""
        self._interrupted = self.driver(now) is not None and self.held_until > self._moved

    def hear(self, drive: Drive, now: float) -> None:
        driver = self.driver(now)
        if Twist(drive.vx, drive.vy, drive.wz) == STILL:
            if drive.driver == driver:
                self.held_until, self._interrupted = self._moved, False
            return
        if drive.boot != self._boot or not now < drive.expires <= now + LONGEST_LIFE:
            raise InputError("the drive message is not fresh")
        if driver not in (None, drive.driver):
            raise InputError(f"{driver!r} is driving")
        if drive.driver == self._last.driver and drive.expires <= self._last.expires:
            return  # a repeat, or overtaken
        self._interrupted &= driver is not None
        self._last, self._moved = drive, now
        self.held_until = min(drive.expires, now + HOLD)
