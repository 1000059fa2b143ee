"""The last few sweeps of the ring, kept as evidence of where nothing stood."""

import math

import numpy as np

from tolman.arrays import Bools, Floats, Ints
from tolman.perception.motion_history import MotionHistory
from tolman.perception.sonar_state import SonarState
from tolman.plane import FAR, Points

SCANS = 10
SCAN_TRAVEL, SCAN_TIME = 0.08, 0.35  # metres or seconds after which the next one begins

# The weight of one ping as evidence, where 1 is proof. Silence counts for less, because echoes go missing.
LONGER_ECHO = 0.5
SILENCE = 0.34


class FreeSpace:
    def __init__(self, sonar: SonarState, motion: MotionHistory) -> None:
        self._sonar, self._motion = sonar, motion
        self._spreads: Floats = np.tile(np.tan(sonar.half_cones), SCANS)
        self._latest = 0
        self._began = (-math.inf, -math.inf)  # wear, time

        # Each sensor's last ping in each scan, flat.
        size = SCANS * len(sonar.bearings)
        self._firsts = np.arange(0, size, len(sonar.bearings))[:, None]
        self._origins: Points = np.zeros(size, complex)
        self._unaims: Points = np.ones(size, complex)  # turns the beam onto the x axis
        self._empty_to: Floats = np.zeros(size)
        self._weights: Floats = np.zeros(size)
        self._weights_now: Floats = np.zeros(len(sonar.bearings))  # by sensor; 0 without a ping in this tick
        # The robot's pose in each scan.
        self._positions: Points = np.zeros((SCANS, 1), complex)
        self._unturns: Points = np.ones((SCANS, 1), complex)

    def begin_tick(self) -> None:
        motion, count = self._motion, len(self._sonar.bearings)
        wear, t = self._began
        if motion.wear - wear >= SCAN_TRAVEL or motion.t - t >= SCAN_TIME:
            self._latest, self._began = (self._latest + 1) % SCANS, (motion.wear, motion.t)
            self._weights[self._latest * count : (self._latest + 1) * count] = 0
        self._weights_now.fill(0)
        self._positions[self._latest, 0] = motion.position
        self._unturns[self._latest, 0] = motion.facing.conjugate()

    def record(self, sensor: int, origin: complex, beam: complex, length: float) -> None:
        """One of this tick's pings."""
        reaches = self._sonar.reaches
        ping, reach = sensor + self._latest * len(reaches), reaches[sensor]
        self._origins[ping], self._unaims[ping] = origin, beam.conjugate()
        self._empty_to[ping] = (length if length < reach else reach) * 0.92 - 0.03  # for noise
        self._weights[ping] = self._weights_now[sensor] = LONGER_ECHO if length < FAR else SILENCE

    def empty_now(self, points: Points) -> Floats:
        """The evidence, from this tick's pings alone, that there is nothing at each point."""
        sonar, motion = self._sonar, self._motion
        sensors = sonar.facing((points - motion.position) * motion.facing.conjugate())
        return self._weights_now[sensors] * self._passed(points, sensors + self._latest * len(sonar.bearings))

    def empty_lately(self, points: Points) -> Floats:
        """The same from all the scans."""
        pings = self._sonar.facing((points - self._positions) * self._unturns) + self._firsts
        evidence: Floats = np.add.reduce(self._weights[pings] * self._passed(points, pings))
        return evidence

    def _passed(self, points: Points, pings: Ints) -> Bools:
        """Whether each ping went through its point."""
        along = (points - self._origins[pings]) * self._unaims[pings]
        inside: Bools = np.abs(along.imag) <= self._spreads[pings] * along.real + 0.005
        return inside & (np.abs(along) < self._empty_to[pings])
