"""The one check of each reading. A range that cannot be trusted leaves here as that of a failed sonar."""

import math

import numpy as np
from msgspec import structs

from tolman.config.robot import Robot
from tolman.errors import InputError
from tolman.geometry import Pose
from tolman.perception.stuck import StuckWatch
from tolman.signals import Reading, Twist

CARRY_GAP = 5.0  # seconds without an echo, after which the robot may be anywhere
OLDEST_ECHO = 1.0
_SKEW = 0.1  # seconds by which a driver's clock may run ahead of the reading's
_LEAST_TICK = 0.0005
_READINGS_AN_INSTANT = 2  # a coarse clock may stamp this many alike
_PUSHED = Twist(vx=3.0, wz=12.0)  # how much faster than it can drive a robot may be rolled along


class Intake:
    def __init__(self, robot: Robot) -> None:
        self._body = robot.body
        self._stuck = StuckWatch(robot)
        self._t = -math.inf  # when the clock last moved
        self._readings_then = 0
        count = len(robot.sonar.bearings_deg)
        self._worked_at, self._seen_at = [-math.inf] * count, 0.0  # when each sonar last worked, and any did
        self._ages = [0.0] * count
        self._blind_for = self._back_for = 0.0
        self.after_outage = False  # this is the first reading with echoes for longer than CARRY_GAP
        self.trouble: str | None = None  # why ranges of this reading were not trusted

    @property
    def in_outage(self) -> bool:
        return self._blind_for > CARRY_GAP

    def check(self, reading: Reading, pose: Pose) -> Reading:
        """`pose` is by dead reckoning, as of the reading before."""
        ranges, ages = self._lists(reading)
        seconds = self._tick(reading.t)
        ranges = [
            heard if -_SKEW <= age <= OLDEST_ECHO else math.nan
            for heard, age in zip(ranges, ages, strict=True)
        ]
        half = seconds / 2
        fresh, self._ages = [age < old + half for age, old in zip(ages, self._ages, strict=True)], ages
        self.trouble = None
        if any(stuck := self._stuck.update(ranges, fresh, pose, seconds)):
            ranges = [math.nan if failed else heard for heard, failed in zip(ranges, stuck, strict=True)]
            self.trouble = self._stuck.trouble
        if [age for age in ages if age < -_SKEW]:
            self.trouble = "An echo's age is negative, so the driver's clock is wrong."
        deaf = [math.nan] * len(ranges)
        if self._readings_then > _READINGS_AN_INSTANT:
            ranges, self.trouble = deaf, "The time of the readings stands still or runs backwards."
        if reading.lifted:  # whatever it hears now is not the floor's, and it may be put down anywhere
            ranges, self.trouble, self._blind_for = deaf, "The robot is off the floor.", math.inf
        battery, blobs = reading.battery, reading.blobs
        return structs.replace(
            reading,
            sonar=ranges if self._is_seeing(ranges, reading.t, seconds) else deaf,
            ages=None if reading.ages is None else [age if age > 0 else 0.0 for age in ages],
            blobs=blobs and [blob for blob in blobs if 0 < blob.distance < 20 and abs(blob.bearing) < 7],
            odometry=reading.odometry if self._is_possible(reading.odometry) else None,
            battery=battery if battery is not None and math.isfinite(battery) else None,
        )

    def _lists(self, reading: Reading) -> tuple[list[float], list[float]]:
        if not math.isfinite(reading.t):
            raise InputError(f"the reading's time is {reading.t}")
        ranges, count = np.asarray(reading.sonar, float), len(self._ages)
        ages = np.zeros(count) if reading.ages is None else np.asarray(reading.ages, float)
        if ranges.shape != (count,) or ages.shape != (count,):
            raise InputError(
                f"the ring has {count} sonars, but the reading has {ranges.size} ranges"
                + ("" if reading.ages is None else f" and {ages.size} ages")
            )
        return ranges.tolist(), ages.tolist()

    def _tick(self, t: float) -> float:
        """The seconds that have passed; none if the clock jumped."""
        seconds = t - self._t
        if seconds < _LEAST_TICK:
            self._t, self._readings_then = min(self._t, t), self._readings_then + 1
            return 0.0
        self._t, self._readings_then = t, 1
        return seconds if seconds <= CARRY_GAP else 0.0

    def _is_possible(self, odometry: Twist | None) -> bool:
        return (
            odometry is not None
            and math.hypot(odometry.vx, odometry.vy) < self._body.max_speed + _PUSHED.vx
            and abs(odometry.wz) < self._body.max_turn + _PUSHED.wz
        )

    def _is_seeing(self, ranges: list[float], t: float, seconds: float) -> bool:
        """Sonars come back one by one. They are held back until there is a whole view to compare."""
        working = [sonar for sonar, heard in enumerate(ranges) if heard == heard]
        self._back_for = self._back_for + seconds if working else 0.0
        seeing = bool(working)
        if self.in_outage and self._back_for <= OLDEST_ECHO:
            worked = {sonar for sonar, at in enumerate(self._worked_at) if at >= self._seen_at - OLDEST_ECHO}
            seeing &= worked.issubset(working)
        self.after_outage = seeing and self.in_outage
        if seeing:
            self._seen_at, self._blind_for = t, 0.0
            for sonar in working:
                self._worked_at[sonar] = t
        else:
            self._blind_for += seconds
        return seeing
