"""The range sensors: where they look, what they last heard, and which of them can be trusted.

Here a range counts from where its beam leaves the circle round the robot, wherever the sensor itself sits.
"""

import cmath
import math
from functools import cache

import numpy as np

from tolman.arrays import Bools, Floats, Ints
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
SECTORS = 360
WATCHED_AT = 1.0  # metres; a beam that misses the centre looks in the direction of its point so far out


class SonarState:
    def __init__(self, robot: Robot, motion: MotionHistory) -> None:
        self._motion = motion
        sensors, self.radius = robot.sensors, robot.body.radius
        self.bearings = [wrap(sensor.heading) for sensor in sensors]
        self.directions: Points = np.exp(1j * np.array(self.bearings))
        self.half_cones: Floats = np.array([sensor.cone / 2 for sensor in sensors])
        self.reaches: Floats = np.array([sensor.reach for sensor in sensors])  # from the sensor
        self.insets: Floats = np.array([sensor.inset(self.radius) for sensor in sensors])  # behind the rim
        # Where each sensor is, in a frame whose x axis is its beam: multiply by the beam's direction.
        self.mounts: Points = np.array([complex(sensor.along, sensor.aside) for sensor in sensors])
        self.rims: Points = self.mounts + self.insets
        self._aims = [wrap(sensor.heading + math.atan2(sensor.aside, WATCHED_AT)) for sensor in sensors]
        tables = _sector_tables(tuple(self._aims), tuple(self.half_cones.tolist()))
        self._off_axis, self._facing, self._watchers = tables

        count, order = len(self.bearings), np.argsort(self._aims).tolist()
        # Each sonar, between the next one round the ring on either side.
        self.neighbours = [
            [order[(order.index(sensor) + step) % count] for step in (-1, 0, 1)] for sensor in range(count)
        ]
        self.ranges: Floats = np.full(count, math.nan)  # nan = failed or stale, inf = no echo
        self.ages: Floats = np.zeros(count)
        self.fresh: Bools = np.zeros(count, bool)
        self._heard: Floats = np.full(count, -math.inf)

    def hear(self, reading: Reading, fresh: Bools) -> None:
        ranges = np.array(reading.sonar, float)
        ranges[ranges >= self.reaches] = math.inf
        ranges = np.maximum(ranges - self.insets, TOO_CLOSE)
        if reading.ages is None:
            # A slow ring repeats its last value; placed anew, that would push the obstacle away.
            overdue = reading.t - self._heard >= UNSTAMPED_PERIOD
            fresh = (fresh & (ranges != self.ranges)) | overdue
            self._heard[fresh] = reading.t
            self.ages = reading.t - self._heard
        else:
            self.ages = np.minimum(reading.ages, OLDEST_ECHO)
        self.fresh = fresh & ~np.isnan(ranges)
        self.ranges = ranges

    def facing(self, points: Points) -> Ints:
        """For each point in the robot's frame, the sensor that looks most nearly at it."""
        sectors = np.arctan2(points.imag, points.real) * (SECTORS / math.tau) + SECTORS / 2
        return self._facing[sectors.astype(np.intp)]

    def facing_one(self, direction: complex) -> int:
        return int(self._facing[_sector(direction)])

    def watchers(self, direction: complex) -> list[int]:
        return self._watchers[_sector(direction)]

    def outside_cones(self, direction: complex) -> float:
        """The angle between a direction and the nearest cone; negative inside one."""
        sector = _sector(direction)
        sensor = self._facing[sector]
        return float(self._off_axis[sector, sensor] - self.half_cones[sensor])

    def turn_to_see(self, direction: complex) -> float:
        """The least turn of the body that brings a direction well inside a cone."""
        sensor = self.facing_one(direction)
        off_axis = wrap(cmath.phase(direction) - self._aims[sensor])
        return math.copysign(max(0.0, abs(off_axis) - self.half_cones[sensor] / 2), off_axis)

    def fault(self, direction: complex) -> str | None:
        """Why the ring cannot vouch for motion in a direction, if it cannot."""
        if self.outside_cones(direction) > BLIND_BEYOND + 0.02:
            return "No sonar looks that way."
        for sensor in self.watchers(direction):
            if math.isnan(self.ranges[sensor]):
                trouble = "has gone silent" if self.ages[sensor] >= OLDEST_ECHO else "has failed"
                return f"Sonar {sensor} (at {math.degrees(self.bearings[sensor]):.0f}°) {trouble}."
        return None

    def half_blind(self, direction: complex) -> bool:
        """Whether a direction is watched only poorly: through a wide gap, or beside a dead sensor."""
        beside = self._off_axis[_sector(direction)] < math.radians(50)
        return self.outside_cones(direction) > GAP_TOLERANCE or bool(np.isnan(self.ranges[beside]).any())


@cache
def _sector_tables(
    bearings: tuple[float, ...], half_cones: tuple[float, ...]
) -> tuple[Floats, Ints, list[list[int]]]:
    """For each direction: its angle from each sensor, the nearest one, and those that motion relies on."""
    sectors = (np.arange(SECTORS + 1) + 0.5) * math.tau / SECTORS - math.pi
    off_axis = np.abs(np.angle(np.exp(1j * (sectors[:, None] - np.array(bearings)))))
    outside = off_axis - (np.array(half_cones) - max(half_cones))  # as if every cone were the widest
    relied_on = np.maximum(outside.min(axis=1) + 0.02, max(half_cones) + GAP_TOLERANCE / 2)
    watchers = [np.flatnonzero(row).tolist() for row in outside <= relied_on[:, None]]
    return off_axis, outside.argmin(axis=1), watchers


def _sector(direction: complex) -> int:
    return int(cmath.phase(direction) * (SECTORS / math.tau) + SECTORS / 2)
