"""Notices wheels that are driven while the robot goes nowhere."""

import math

import numpy as np

from tolman.arrays import Floats
from tolman.behaviour.motion import Motion
from tolman.behaviour.plane import FAR, unit
from tolman.behaviour.ring import Ring
from tolman.signals import Twist

RETRY_AFTER = 4.0  # seconds of rest for the motors
UNTURNED_FOR = 1.5  # seconds of being driven with still encoders
UNCHANGED_OVER = 0.6  # metres, commanded, over which the echoes stayed the same
UNCHANGED_TURN = 2.0  # radians, likewise


class StallWatch:
    def __init__(self, ring: Ring, motion: Motion) -> None:
        self._ring, self._motion = ring, motion
        self._resting_until = -math.inf
        self.stalled = False  # and not seen to move since
        self._unturned = 0.0
        self._view: Floats = np.full(len(ring.bearings), math.nan)
        self._changes = 0.0  # a leaking count of echoes that differ from the view
        self._travel = 0j
        self._turn = 0.0

    @property
    def resting(self) -> bool:
        return self._motion.t < self._resting_until

    def update(self, sent: Twist, odometry: Twist | None, by_echoes: bool) -> None:
        """Compare what was sent over the last tick with what came of it."""
        elapsed, driven = self._motion.elapsed, self._rim_speed(sent)
        if odometry is not None and driven > 0.02:
            turning = self._rim_speed(odometry) > 0.15 * driven
            self._unturned = max(0.0, self._unturned + (-2 * elapsed if turning else elapsed))
        if not by_echoes:
            self._look_anew()
            self.stalled &= self._unturned > 0 or not driven
        elif driven:
            self._travel += complex(sent.vx, sent.vy) * elapsed
            self._turn += sent.wz * elapsed
            self._compare_view()
        if self._unturned > UNTURNED_FOR or self._view_should_have_changed():
            self.stalled, self._resting_until = True, self._motion.t + RETRY_AFTER
            self._unturned = UNTURNED_FOR / 2
            self._look_anew()

    def _rim_speed(self, twist: Twist) -> float:
        return math.hypot(twist.vx, twist.vy) + abs(twist.wz) * self._ring.radius

    def _look_anew(self) -> None:
        self._view = np.minimum(self._ring.ranges, FAR)
        self._changes, self._travel, self._turn = 0.0, 0j, 0.0

    def _compare_view(self) -> None:
        """Start afresh once the echoes differ too often for dropouts and strays."""
        ring = self._ring
        differs = np.abs(np.minimum(ring.ranges, FAR) - self._view) > 0.08 + 0.06 * self._view
        self._changes = 0.8 * self._changes + 0.2 * np.count_nonzero(differs & (self._view < FAR))
        if self._changes > 0.6 + 0.05 * len(differs) or np.isnan(self._view).all():
            self.stalled = False
            self._look_anew()

    def _view_should_have_changed(self) -> bool:
        if abs(self._travel) < UNCHANGED_OVER and abs(self._turn) < UNCHANGED_TURN:
            return False
        ring, view = self._ring, self._view
        same = np.abs(ring.ranges - view) < 0.08 + 0.06 * view
        if abs(self._turn) >= UNCHANGED_TURN:
            stuck = np.count_nonzero(same) > max(len(view) / 3, 2) and np.ptp(view[same]) > 0.5
        else:
            # In a bare corridor the cones' edges hear the side walls, at a range that never changes.
            lengthwise = np.abs((ring.directions * unit(self._travel).conjugate()).real) > 0.95
            beside = view[~lengthwise & (view < FAR)].min(initial=FAR) + ring.radius
            witnesses = lengthwise & (view * math.sin(ring.half_cone) < 0.7 * beside) & (view < 3)
            stuck = witnesses.any() and same[witnesses].all() and not lengthwise.all()
        if not stuck:
            self._look_anew()
        return bool(stuck)
