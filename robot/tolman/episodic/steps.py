"""Watches each sonar for a step from one steady range to another."""

import numpy as np

from tolman.arrays import Ints
from tolman.episodic.fixed import degrees
from tolman.episodic.ranges import UNKNOWN

_STEADY = 9  # codes
_TURNING = degrees(12)  # beyond this, steps come from sweeping past edges
_FRESH_MILLIS = 450


class Steps:
    def __init__(self, bearings: Ints) -> None:
        self._bearings = bearings
        self._codes = np.full((6, len(bearings)), UNKNOWN)  # each sonar's latest
        self._headings = np.zeros_like(self._codes)  # of the robot, at each of those
        self._levels = np.zeros((2, len(bearings)), np.int64)  # before and after its latest step
        self._age = np.full(len(bearings), _FRESH_MILLIS)

    def add(self, sonars: Ints, codes: Ints, headings: Ints, millis: int) -> None:
        history = np.vstack([self._codes[1:, sonars], codes])
        self._codes[:, sonars] = history
        headings = np.vstack([self._headings[1:, sonars], headings])
        self._headings[:, sonars] = headings
        straight = np.ptp(headings, axis=0) < _TURNING
        # Two of three echoes make a level, so that one missed echo neither makes a step nor hides one.
        low, middle, high = np.sort(history.reshape(2, 3, -1), axis=1).swapaxes(0, 1)
        steady = (np.minimum(middle - low, high - middle) <= _STEADY) & (middle != UNKNOWN)
        stepped = straight & steady[0] & steady[1] & (np.abs(middle[1] - middle[0]) > 3 * _STEADY // 2)
        self._age += millis
        self._age[sonars[stepped]], self._levels[:, sonars[stepped]] = 0, middle[:, stepped]

    def latest(self) -> tuple[Ints, Ints, Ints]:
        """The sonars that have just stepped: their bearings, old codes and new codes."""
        fresh = self._age < _FRESH_MILLIS
        return self._bearings[fresh], self._levels[0, fresh], self._levels[1, fresh]
