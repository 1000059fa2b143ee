"""What has come nearer to a robot that stands still, and what has gone."""

import math

import numpy as np

from tolman.arrays import Bools, Floats, Ints
from tolman.perception.ring import NOT_HEARD, SILENT

IN_A_ROW = 3  # echoes, since one or two may be lost, or be another robot's pings
NEARER = 0.85  # of a range; three standard deviations of a cheap sonar's noise


class SteadyRanges:
    """Metres from the robot's centre, for each sensor of the ring."""

    def __init__(self, count: int, vacant: float = 0.0) -> None:
        """`vacant` is a range within which nothing fixed can stand."""
        self._echoes: Floats = np.full((count, IN_A_ROW), math.nan)
        self._farthest: Floats = np.full(count, vacant)

    def hear(self, ranges: Ints) -> None:
        """Of an observation."""
        fresh = ranges != NOT_HEARD
        heard = np.where(ranges == SILENT, math.inf, ranges / 1000)
        self._echoes[fresh] = np.column_stack([self._echoes[fresh, 1:], heard[fresh]])
        self._farthest = np.fmax(self._farthest, self._echoes.min(axis=1))

    def came_within(self, reach: float) -> Bools:
        """Which sensors hear something within this reach, and nearer than what they heard before."""
        nearer: Bools = self._echoes.max(axis=1) < np.minimum(NEARER * self._farthest, reach)
        return nearer

    def empty_to(self, reach: float) -> Bools:
        empty: Bools = self._echoes.min(axis=1) > reach
        return empty
