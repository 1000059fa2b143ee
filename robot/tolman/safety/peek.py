"""Turns a stopped robot to look at what stops it.

A remembered point between two cones is neither heard nor worn away while the robot stands still. It may be a
chair leg, or only the far end of an old echo's arc, and nothing but a look can tell.
"""

import math

import numpy as np

from tolman.config.robot import Body
from tolman.geometry import wrap
from tolman.perception.motion_history import MotionHistory
from tolman.perception.sonar_state import SonarState
from tolman.plane import Points

# Seconds into each cycle.
LOOK_FROM, LOOK_UNTIL, CYCLE = 0.5, 3.5, 6.0
TURN_RATE = 0.6
AIMED, LISTENS_FOR = 0.03, 0.7  # radians; seconds, for two pings


class Peek:
    def __init__(self, body: Body, sonar: SonarState, motion: MotionHistory) -> None:
        self._body, self._sonar, self._motion = body, sonar, motion
        self._stopped_since = self._last_stopped = -math.inf
        self._aim: float | None = None  # a heading; it is held, or points on both sides would share the look
        self._aimed_for = 0.0

    def turn_rate(self, stopping: Points, wanted: float) -> float:
        """Given the remembered points in the way, in the robot's frame, and the turn that is wanted."""
        t = self._motion.t
        if t - self._last_stopped > 1.0:
            self._stopped_since = t
        self._last_stopped = t
        steering_away = abs(wanted) >= 0.9 * self._body.max_turn
        if steering_away or not LOOK_FROM < (t - self._stopped_since) % CYCLE < LOOK_UNTIL:
            self._aim = None
        elif self._aim is None or self._aimed_for > LISTENS_FOR:
            self._aim, self._aimed_for = self._heading_to_hear(stopping), 0.0
        if self._aim is None:
            return wanted
        error, most = wrap(self._aim - self._motion.heading), min(TURN_RATE, self._body.max_turn)
        self._aimed_for += self._motion.elapsed * (abs(error) < AIMED)
        return max(-most, min(most, 2.5 * error))

    def _heading_to_hear(self, stopping: Points) -> float | None:
        if not len(stopping):
            return None
        sonar = self._sonar
        sensors = sonar.facing(stopping)
        directions, mounts = np.take([sonar.directions, sonar.mounts], sensors, axis=1)
        half_cones, ranges = np.take([sonar.half_cones, sonar.ranges], sensors, axis=1)
        in_a_cone = np.abs(np.angle(stopping / directions - mounts)) < half_cones
        if (in_a_cone & (ranges < np.abs(stopping) - sonar.radius + 0.06)).any():
            return None  # a sonar hears it
        point = complex(stopping[np.abs(stopping).argmin()])
        # The cones are narrow so near the rim, so it takes a sensor aimed squarely.
        sensor = sonar.facing_one(point)
        aside = 1j * sonar.mounts[sensor].imag
        return self._motion.heading + float(np.angle(point / sonar.directions[sensor] - aside))
