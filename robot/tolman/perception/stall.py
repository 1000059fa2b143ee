"""Notices wheels that are driven while the robot goes nowhere."""

import math

import numpy as np

from tolman.arrays import Floats
from tolman.perception.motion_history import MotionHistory
from tolman.perception.sonar_state import SonarState
from tolman.plane import FAR, unit
from tolman.signals import Twist

RETRY_AFTER = 4.0  # seconds of rest for the motors
UNTURNED_FOR = 1.5  # seconds of being driven with still encoders
UNCHANGED_OVER = 0.6  # metres, commanded, over which the echoes stayed the same
UNCHANGED_TURN = 2.0  # radians, likewise
SECOND_LOOK = 0.5  # of either, since a rough wall can give the same echo twice by chance
SMOOTHING = 0.4  # the weight of each new echo


class StallWatch:
    def __init__(self, sonar: SonarState, motion: MotionHistory) -> None:
        self._sonar, self._motion = sonar, motion
        self._resting_until = -math.inf
        self.stalled = False  # and not seen to move since
        self._unturned = 0.0

        count = len(sonar.bearings)
        self._smoothed = [0.0] * count
        self._echoed = [-math.inf] * count  # when each sensor last heard anything
        self._view: Floats = np.full(count, math.nan)  # before the travel and turn below
        self._travel, self._turn = 0j, 0.0
        self._suspected = False

    @property
    def resting(self) -> bool:
        return self._motion.t < self._resting_until

    def update(self, sent: Twist, odometry: Twist | None, by_itself: bool) -> None:
        """Compare what was sent over the last tick with what came of it."""
        if odometry is not None:
            self._by_encoders(sent, odometry)
        elif by_itself:
            self._by_echoes(sent)
        else:  # echoes are weak evidence, and a person who drives can see for themselves
            self.stalled, self._travel, self._turn = False, 0j, 0.0
            self._view[:], self._suspected = math.nan, False

    def _rest(self) -> None:
        self.stalled, self._resting_until = True, self._motion.t + RETRY_AFTER

    def _by_encoders(self, sent: Twist, odometry: Twist) -> None:
        driven, elapsed = self._rim_speed(sent), self._motion.elapsed
        if driven > 0.02:
            turning = self._rim_speed(odometry) > 0.15 * driven
            self._unturned = max(0.0, self._unturned + (-2 * elapsed if turning else elapsed))
            self.stalled &= self._unturned > 0
        if self._unturned > UNTURNED_FOR:
            self._unturned = UNTURNED_FOR / 2
            self._rest()

    def _rim_speed(self, twist: Twist) -> float:
        return math.hypot(twist.vx, twist.vy) + abs(twist.wz) * self._sonar.radius

    def _by_echoes(self, sent: Twist) -> None:
        sonar, motion = self._sonar, self._motion
        for sensor in sonar.fresh:
            if sonar.ranges[sensor] < FAR:
                change = sonar.ranges[sensor] - self._smoothed[sensor]
                self._smoothed[sensor] += change if abs(change) > 0.5 else SMOOTHING * change
                self._echoed[sensor] = motion.t
        self._travel += complex(sent.vx, sent.vy) * motion.elapsed
        self._turn += sent.wz * motion.elapsed
        due = 1 + SECOND_LOOK * self._suspected
        if abs(self._travel) < due * UNCHANGED_OVER and abs(self._turn) < due * UNCHANGED_TURN:
            return
        view = np.where(motion.t - np.array(self._echoed) < 1.0, self._smoothed, math.nan)
        unchanged = self._should_have_changed(view)
        if unchanged and not (self._suspected or self.stalled):
            self._suspected = True
            return
        self.stalled = self._suspected = False
        if unchanged:
            self._rest()
        self._view, self._travel, self._turn = view, 0j, 0.0

    def _should_have_changed(self, view: Floats) -> bool:
        sonar = self._sonar
        change, noise = np.abs(view - self._view), 0.07 + 0.06 * view
        same, different = change < noise, change >= noise
        if same.sum() < 3 or same.sum() < 3 * different.sum():
            return False
        if abs(self._turn) >= UNCHANGED_TURN:
            return bool(np.ptp(view[same]) > 0.5 and np.count_nonzero(same) > len(view) / 2)
        # In a bare corridor the cones' edges hear the side walls, at a range that never changes.
        off_axis = np.arccos(np.minimum(np.abs((np.array(sonar.directions) / unit(self._travel)).real), 1))
        lengthwise = off_axis < 0.32
        beside = view[~lengthwise & same].min(initial=FAR) + sonar.radius
        witnesses = lengthwise & (view * np.sin(off_axis + sonar.half_cones) < 0.7 * beside) & (view < 3)
        return bool((witnesses & same).any() and not (witnesses & different).any())
