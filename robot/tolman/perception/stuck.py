"""Finds sonars whose range stays exactly the same through motion that must have changed it.

A range can be constant when nothing is heard, and along a wall that is parallel to the travel. A sonar that
looks along the travel hears such a wall at the edge of its cone, where the least turn or noise would show.
"""

import cmath
import math

from msgspec import Struct

from tolman.config.robot import Robot
from tolman.geometry import Pose, wrap

_TRAVEL = 0.25  # metres; more than any sonar's resolution, and than the error of dead reckoning
_SLOWEST_RING = 1.0  # seconds between two echoes of a sonar
_LENGTHWISE = math.radians(50)  # from the travel to the far edge of a cone
_STRAIGHT = math.radians(2)
_ZIGZAGS = 5 / 12  # of the changes that white noise makes; a smooth range makes none
_MEMORY = 300  # echoes
_SAME_WALL = 1.25  # the ratio within which two sonars agree on its distance
_BEYOND_CHANCE = math.log(1e6)


class _Run(Struct):
    """What the robot has done since a value last changed."""

    position: complex
    heading: float
    moving_for: float
    swing: float = 0.0  # the farthest that it has turned
    surprise: float = 0.0  # log odds against noise having left the value as it was
    failed: bool = False


class StuckWatch:
    def __init__(self, robot: Robot) -> None:
        self._sensors = sensors = robot.sensors
        self._bearings, self._half_cone = (
            [one.heading for one in sensors],
            max(one.cone for one in sensors) / 2,
        )
        self._radius, self._reaches = robot.body.radius, [0.99 * one.reach for one in sensors]
        self._position, self._heading, self._moving_for = 0j, 0.0, 0.0
        self._ranges = [math.nan] * len(self._bearings)
        self._changes = [(0.0, 0.0)] * len(self._bearings)  # the last two of each
        self._ring = self._new_run()  # since any range changed
        self._runs = [self._new_run() for _ in self._bearings]
        self._repeats = [0] * len(self._bearings)
        self._echoes, self._zigzags = 10.0, 0.0  # lately; the ring is taken to be quiet until it shows noise

    @property
    def trouble(self) -> str | None:
        stuck = [str(sonar) for sonar, run in enumerate(self._runs) if run.failed]
        if self._ring.failed:
            return (
                "No range has changed while the wheels turned: the sonars are frozen, or the robot is held."
            )
        if stuck:
            return f"The range of sonar {' and '.join(stuck)} stayed exactly the same while the robot moved."
        return None

    def update(self, ranges: list[float], fresh: list[bool], pose: Pose, seconds: float) -> list[bool]:
        """Which sonars have failed. Each is trusted again as soon as its range changes."""
        position, turn = complex(pose.x, pose.y), wrap(pose.heading - self._heading)
        moving = abs(position - self._position) + abs(turn) * self._radius > 0.01 * seconds
        self._position, self._heading = position, self._heading + turn
        self._moving_for += seconds * moving
        repeated, anew = [], self._new_run()
        for sonar, (new, old, reach) in enumerate(zip(ranges, self._ranges, self._reaches, strict=True)):
            if new == old:
                if 0 < new < reach:
                    repeated.append(sonar)
                    self._repeats[sonar] += fresh[sonar]
            elif new == new:
                if 0 < new < reach and 0 < old < reach:
                    self._learn_noise(sonar, new - old)
                self._ranges[sonar], self._repeats[sonar] = new, 0
                self._runs[sonar], self._ring = _Run(position, anew.heading, anew.moving_for), anew
        chance_of_a_change = min(self._zigzags / _ZIGZAGS / self._echoes, 0.95)
        for sonar in repeated:
            run, surprise = self._runs[sonar], -math.log1p(-chance_of_a_change) * (moving and fresh[sonar])
            run.swing = max(run.swing, abs(self._heading - run.heading))
            run.surprise += surprise
            self._ring.surprise += surprise
            run.failed |= self._has_moved(run) and self._must_have_changed(sonar, run)
        if self._has_moved(self._ring):
            self._ring.failed |= self._ring.surprise > _BEYOND_CHANCE or any(run.failed for run in self._runs)
        return [self._ring.failed or run.failed for run in self._runs]

    def _new_run(self) -> _Run:
        return _Run(self._position, self._heading, self._moving_for)

    def _learn_noise(self, sonar: int, change: float) -> None:
        """Repeats count only once a change ends them, so that a stuck sonar does not pass for a quiet one."""
        earlier, last = self._changes[sonar]
        self._changes[sonar] = last, change
        self._zigzags += change * last < 0 and last * earlier < 0
        self._echoes += 1 + self._repeats[sonar]
        if (kept := _MEMORY / self._echoes) < 1:
            self._echoes, self._zigzags = self._echoes * kept, self._zigzags * kept

    def _has_moved(self, run: _Run) -> bool:
        far = abs(self._position - run.position) > _TRAVEL or self._has_turned_away(run)
        return far and self._moving_for - run.moving_for > _SLOWEST_RING

    def _has_turned_away(self, run: _Run) -> bool:
        """So far that no one wall could have stayed in a cone."""
        return abs(self._heading - run.heading) > math.pi / 2 + 2 * self._half_cone

    def _must_have_changed(self, sonar: int, run: _Run) -> bool:
        if self._has_turned_away(run):
            return True
        travel = (self._position - run.position) * cmath.rect(1, -self._heading)
        angles = [math.asin(abs(math.sin(bearing - cmath.phase(travel)))) for bearing in self._bearings]
        if angles[sonar] + self._half_cone > _LENGTHWISE:
            return False
        if run.swing > _STRAIGHT or run.surprise > _BEYOND_CHANCE:
            return True
        # The wall may begin up to one range ahead, unless nothing else in the view changes either.
        uniform = self._has_moved(self._ring)
        if abs(travel) < self._ranges[sonar] and not uniform:
            return False
        walls = [
            one.along * math.sin(angle) + heard * math.sin(min(angle + one.cone / 2, math.pi / 2))
            for one, angle, heard in zip(self._sensors, angles, self._ranges, strict=True)
        ]
        beside = [
            wall for wall, angle in zip(walls, angles, strict=True) if angle + self._half_cone > _LENGTHWISE
        ]
        ratio = min((wall for wall in beside if wall >= 0), default=walls[sonar]) / walls[sonar]
        return ratio > _SAME_WALL or (uniform and ratio < 1 / _SAME_WALL)
