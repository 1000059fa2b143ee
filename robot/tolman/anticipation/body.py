"""What the body makes of a path: it cannot change speed or heading at once."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tolman.anticipation.paths import positions
from tolman.anticipation.scene import Points, Scene
from tolman.arrays import Floats
from tolman.errors import InputError

_STEPS = np.array([0, 0.25, 0.6, 1])  # shares of the time for which the body is modelled


class Motion(NamedTuple):
    velocity: complex
    heading: float | None  # None for a body that can slide sideways


class Driven(NamedTuple):
    """Paths as the body would drive them, and the first command of each."""

    times: Floats
    points: Points
    velocity: Points
    turn: Floats  # radians in the first period

    def held(self, seconds: float) -> tuple[Floats, Points]:
        """Times and points with a stay at the end: to arrive just ahead of a mover is no escape from it."""
        return np.vstack([self.times, self.times[-1] + seconds]), np.vstack([self.points, self.points[-1]])


@dataclass(frozen=True)
class Body:
    period: float
    max_accel: float | None
    max_turn: float | None
    delay: float

    def __post_init__(self) -> None:
        for name in ("period", "max_accel", "max_turn"):
            if (value := getattr(self, name)) is not None and not value > 0:
                raise InputError(f"{name} must be above 0, not {value}")
        if not (0 <= self.delay <= 10 and self.period <= 10):
            raise InputError(f"period and delay must be from 0 to 10 s, not {self.period} and {self.delay}")

    def wary(self, scene: Scene) -> Scene:
        """The scene with more caution for a sluggish body, which cannot jump clear of a surprise."""
        sluggishness = (self.delay + scene.speed / (self.max_accel or math.inf)) / scene.beat
        return replace(scene, caution=scene.caution * (1 + 2 * min(sluggishness, 2)))

    def drive(self, scene: Scene, motion: Motion, times: Floats, points: Points) -> Driven:
        """Follows the paths' first seconds within the limits, then rejoins them, late if need be."""
        span = max(
            3 * self.period,
            1.8 * scene.beat,
            1.5 * scene.speed / (self.max_accel or math.inf),
            0 if motion.heading is None else 2 / (self.max_turn or math.inf),
        )
        knots = np.concatenate([[0], self.period + (span - self.period) * _STEPS])
        early_times = np.minimum(knots[:, None], np.maximum(times[-1], self.period))
        early = positions(times, points, early_times)
        early[1:], velocity, turn = self._follow(motion, early_times, early)

        passed = times[1:] <= early_times[-1]
        passed[-1] = False
        rest_times = np.maximum(times[1:], early_times[-1])
        rest = np.where(passed, early[-1], points[1:])
        lateness = np.abs(rest - early[-1]) / scene.speed - (rest_times - early_times[-1])
        rest_times += np.maximum.accumulate(np.maximum(lateness, 0))
        return Driven(np.vstack([early_times, rest_times]), np.vstack([early, rest]), velocity, turn)

    def _follow(self, motion: Motion, times: Floats, points: Points) -> tuple[Points, Points, Floats]:
        """The points really reached at these times, and the first step's velocity and turn."""
        durations = np.maximum(times[1:] - times[:-1], 1e-12)
        wanted = (points[1:] - points[:-1]) / durations
        if motion.heading is None:
            moves, velocity = self._ramp(motion.velocity, wanted, durations)
            return moves.cumsum(axis=0), velocity, np.zeros(len(velocity))
        turns, headings = self._turn(motion.heading, wanted, durations)
        forward = (motion.velocity * np.exp(-1j * motion.heading)).real
        runs, speed = self._ramp(forward, np.maximum((wanted / headings).real, 0), durations)
        return (runs * headings).cumsum(axis=0), speed * headings[0], turns[0]

    def _ramp(self, start: complex, wanted: np.ndarray, durations: Floats) -> tuple[Points, Points]:
        """The move made in each step while the velocity chases the wanted one, and the first velocity."""
        if self.max_accel is None:
            return wanted * durations, wanted[0]
        velocities = np.full((len(wanted) + 1, wanted.shape[1]), start, wanted.dtype)
        for step, most in enumerate(self.max_accel * durations):
            change = wanted[step] - velocities[step]
            velocities[step + 1] = velocities[step] + change * np.minimum(most / (abs(change) + 1e-12), 1)
        changes = velocities[1:] - velocities[:-1]
        return velocities[1:] * durations - changes * self._lag(changes, self.max_accel), velocities[1]

    def _turn(self, heading: float, wanted: Points, durations: Floats) -> tuple[Floats, Points]:
        """The turn made in each step, and the mean heading during it as a unit vector."""
        rate = self.max_turn or math.inf
        bearings, most = np.angle(wanted), np.where(abs(wanted) > 1e-6, rate * durations, 0)
        headings = np.full((len(wanted) + 1, wanted.shape[1]), heading, float)
        for step, bearing in enumerate(bearings):
            error = (bearing - headings[step] + math.pi) % math.tau - math.pi
            headings[step + 1] = headings[step] + np.minimum(np.maximum(error, -most[step]), most[step])
        turns = headings[1:] - headings[:-1]
        return turns, np.exp(1j * (headings[1:] - turns * self._lag(turns, rate) / durations))

    def _lag(self, changes: np.ndarray, rate: float) -> Floats:
        """The time lost by making a change at this rate, one period at a time, rather than at once."""
        return np.asarray(np.maximum(abs(changes) / rate - self.period, 0) / 2)
