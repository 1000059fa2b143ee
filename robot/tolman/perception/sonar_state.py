"""The range sensors: where they look, what they last heard, and which of them can be trusted.

Here a range counts from where its beam leaves the circle round the robot, wherever the sensor itself sits.
"""

import cmath
import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from tolman.arrays import Ints
from tolman.config.robot import Robot
from tolman.geometry import wrap
from tolman.perception.intake import OLDEST_ECHO
from tolman.perception.motion_history import MotionHistory
from tolman.plane import Points
from tolman.signals import Reading

UNSTAMPED_PERIOD = 0.4  # assumed between the pings of a sensor whose readings have no age and do not change
TOO_CLOSE = 0.01  # the range that stands for "too close to measure"
BLIND_BEYOND = math.radians(30)  # a direction this far outside every cone is not sensed at all
GAP_TOLERANCE = math.radians(10)  # closer than this to a cone, what lies ahead is heard in time
BESIDE = math.radians(50)
SECTORS = 360
WATCHED_AT = 1.0  # metres; a beam that misses the centre looks in the direction of its point so far out


class Sector(NamedTuple):
    """How the ring covers one direction."""

    facing: int  # the sensor that looks most nearly that way
    outside: float  # the angle to its cone; negative inside it
    watchers: list[int]  # the sensors that motion relies on
    beside: list[int]  # those that look anywhere near


class SonarState:
    """What is known of each sensor is in lists: a ring is too small for arrays to pay."""

    def __init__(self, robot: Robot, motion: MotionHistory) -> None:
        self._motion = motion
        sensors, self.radius = robot.sensors, robot.body.radius
        self.bearings = [wrap(sensor.heading) for sensor in sensors]
        self.directions = [cmath.rect(1, bearing) for bearing in self.bearings]
        self.half_cones = [sensor.cone / 2 for sensor in sensors]
        self.reaches = [sensor.reach for sensor in sensors]  # from the sensor
        self.insets = [sensor.inset(self.radius) for sensor in sensors]  # behind the rim
        # Where each sensor is, in a frame whose x axis is its beam: multiply by the beam's direction.
        self.mounts = [complex(sensor.along, sensor.aside) for sensor in sensors]
        self.rims = [mount + inset for mount, inset in zip(self.mounts, self.insets, strict=True)]
        self._aims = [wrap(sensor.heading + math.atan2(sensor.aside, WATCHED_AT)) for sensor in sensors]
        self._sectors = _sectors(tuple(self._aims), tuple(self.half_cones))
        self._facing = np.array([sector.facing for sector in self._sectors])

        count, order = len(self.bearings), np.argsort(self._aims).tolist()
        # Each sonar, between the next one round the ring on either side.
        self.neighbours = [
            [order[(order.index(sensor) + step) % count] for step in (-1, 0, 1)] for sensor in range(count)
        ]
        self.ranges = [math.nan] * count  # nan = failed or stale, inf = no echo
        self.ages = [0.0] * count
        self.fresh: list[int] = []  # the sensors that have a new echo, or a new silence
        self._heard = [-math.inf] * count

    def hear(self, reading: Reading, fresh: Sequence[bool]) -> None:
        ranges = [
            math.inf if heard >= reach else TOO_CLOSE if heard - inset < TOO_CLOSE else heard - inset
            for heard, reach, inset in zip(reading.sonar, self.reaches, self.insets, strict=True)
        ]
        if reading.ages is None:
            # A slow ring repeats its last value; placed anew, that would push the obstacle away.
            fresh = [
                (new and echo != old) or reading.t - heard >= UNSTAMPED_PERIOD
                for new, echo, old, heard in zip(fresh, ranges, self.ranges, self._heard, strict=True)
            ]
            self._heard = [reading.t if new else heard for new, heard in zip(fresh, self._heard, strict=True)]
            self.ages = [reading.t - heard for heard in self._heard]
        else:
            self.ages = [OLDEST_ECHO if age > OLDEST_ECHO else age for age in reading.ages]
        self.fresh = [sensor for sensor, echo in enumerate(ranges) if fresh[sensor] and echo == echo]
        self.ranges = ranges

    @property
    def working(self) -> list[int]:
        return [sensor for sensor, echo in enumerate(self.ranges) if echo == echo]

    def beam(self, sensor: int) -> complex:
        """The way that a sensor faced at its last ping, in the local frame."""
        motion = self._motion
        return cmath.rect(1, motion.heading - motion.turn_rate * self.ages[sensor] + self.bearings[sensor])

    def facing(self, points: Points) -> Ints:
        """For each point in the robot's frame, the sensor that looks most nearly at it."""
        sectors = np.arctan2(points.imag, points.real) * (SECTORS / math.tau) + SECTORS / 2
        return self._facing[sectors.astype(np.intp)]

    def facing_one(self, direction: complex) -> int:
        return self._sector(direction).facing

    def watchers(self, direction: complex) -> list[int]:
        return self._sector(direction).watchers

    def outside_cones(self, direction: complex) -> float:
        """The angle between a direction and the nearest cone; negative inside one."""
        return self._sector(direction).outside

    def turn_to_see(self, direction: complex) -> float:
        """The least turn of the body that brings a direction well inside a cone."""
        sensor = self.facing_one(direction)
        off_axis = wrap(cmath.phase(direction) - self._aims[sensor])
        return math.copysign(max(0.0, abs(off_axis) - self.half_cones[sensor] / 2), off_axis)

    def fault(self, direction: complex) -> str | None:
        """Why the ring cannot vouch for motion in a direction, if it cannot."""
        sector = self._sector(direction)
        if sector.outside > BLIND_BEYOND + 0.02:
            return "No sonar looks that way."
        for sensor in sector.watchers:
            if math.isnan(self.ranges[sensor]):
                trouble = "has gone silent" if self.ages[sensor] >= OLDEST_ECHO else "has failed"
                return f"Sonar {sensor} (at {math.degrees(self.bearings[sensor]):.0f}°) {trouble}."
        return None

    def half_blind(self, direction: complex) -> bool:
        """Whether a direction is watched only poorly: through a wide gap, or beside a dead sensor."""
        sector = self._sector(direction)
        return sector.outside > GAP_TOLERANCE or math.isnan(sum([self.ranges[k] for k in sector.beside]))

    def _sector(self, direction: complex) -> Sector:
        return self._sectors[int(cmath.phase(direction) * (SECTORS / math.tau) + SECTORS / 2)]


@cache
def _sectors(bearings: tuple[float, ...], half_cones: tuple[float, ...]) -> list[Sector]:
    middles = (np.arange(SECTORS + 1) + 0.5) * math.tau / SECTORS - math.pi
    off_axis = np.abs(np.angle(np.exp(1j * (middles[:, None] - np.array(bearings)))))
    outside = off_axis - (np.array(half_cones) - max(half_cones))  # as if every cone were the widest
    relied_on = np.maximum(outside.min(axis=1) + 0.02, max(half_cones) + GAP_TOLERANCE / 2)
    return [
        Sector(
            facing,
            angles.item(facing) - half_cones[facing],
            np.flatnonzero(watching).tolist(),
            np.flatnonzero(angles < BESIDE).tolist(),
        )
        for facing, angles, watching in zip(
            outside.argmin(axis=1).tolist(), off_axis, outside <= relied_on[:, None], strict=True
        )
    ]
