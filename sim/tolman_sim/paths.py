"""Lines across the floor, measured along their length."""

import math
from bisect import bisect_right
from collections.abc import Sequence

import numpy as np

from tolman.arrays import Floats
from tolman.geometry import Pose
from tolman.status import Point


class Line:
    def __init__(self, points: Sequence[Point] | Floats) -> None:
        self.points: Floats = np.asarray(points, dtype=float)
        strides = np.hypot(*np.diff(self.points, axis=0).T)
        self._marks: list[float] = [0.0, *np.cumsum(strides).tolist()]
        self._corners: list[list[float]] = self.points.tolist()
        self.length = self._marks[-1]

    def at(self, along: float) -> Point:
        """The point so many metres from the start; beyond either end, that end."""
        after = bisect_right(self._marks, max(along, 0.0))
        if after == len(self._marks):
            return self._corners[-1][0], self._corners[-1][1]
        (x0, y0), (x1, y1) = self._corners[after - 1], self._corners[after]
        share = (max(along, 0.0) - self._marks[after - 1]) / (self._marks[after] - self._marks[after - 1])
        return x0 + share * (x1 - x0), y0 + share * (y1 - y0)

    def pose_at(self, along: float) -> Pose:
        (x0, y0), (x1, y1) = self.at(along - 0.2), self.at(along + 0.2)
        return Pose(*self.at(along), math.atan2(y1 - y0, x1 - x0))

    def part(self, start: float, end: float, spacing: float = 0.1) -> "Line":
        """Evenly spaced points from one distance to another, in either direction."""
        marks = np.linspace(start, end, max(math.ceil(abs(end - start) / spacing), 1) + 1)
        return Line(np.column_stack([np.interp(marks, self._marks, axis) for axis in self.points.T]))

    def reversed(self) -> "Line":
        return Line(self.points[::-1])

    def distance_to(self, x: float, y: float) -> float:
        """To the nearest of its points."""
        return float(np.hypot(*(self.points - (x, y)).T).min())
