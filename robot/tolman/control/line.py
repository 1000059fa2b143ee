"""The taught line ahead, made fit to drive."""

from bisect import bisect_left, bisect_right
from functools import cache
from itertools import accumulate, pairwise

import numpy as np
from msgspec import Struct

from tolman.arrays import Floats
from tolman.mission.action import Way
from tolman.plane import Points, dot, from_rows, onto_segment, unit

SMOOTHING = 2.2  # standard deviation of the kernel, in points
MOST_SHIFT = 0.06  # metres
AT_TURNBACK = 0.1  # metres; this near to where the line doubles back, the robot takes the far side


class Polyline:
    """A polyline, measured by the distance along it."""

    def __init__(self, points: Points) -> None:
        self.points = points
        self._corners: list[complex] = points.tolist()
        self._marks = [0.0, *accumulate([abs(end - start) for start, end in pairwise(self._corners)])]
        self.marks: Floats = np.array(self._marks)
        self.length = self._marks[-1]

    def at(self, distance: float) -> complex:
        """Beyond either end, that end."""
        marks, corners = self._marks, self._corners
        distance = distance if distance > 0 else 0.0
        after = bisect_right(marks, distance)
        if after == len(marks):
            return corners[-1]
        share = (distance - marks[after - 1]) / (marks[after] - marks[after - 1])
        return corners[after - 1] + share * (corners[after] - corners[after - 1])

    def sample(self, distances: Floats) -> Points:
        return np.asarray(np.interp(distances, self.marks, self.points), np.complex128)

    def nearest_corner(self, distance: float) -> int:
        marks = self._marks
        after = min(bisect_left(marks, distance), len(marks) - 1)
        return after - 1 if after and distance - marks[after - 1] <= marks[after] - distance else after

    def direction(self, distance: float, span: float = 0.2) -> complex:
        distance = min(distance, self.length)
        return unit(self.at(distance + span) - self.at(distance - span))

    def locate(self, position: complex, within: float = np.inf) -> tuple[float, float]:
        """How far along the line a position lies, looking only `within` its start, and how far from it."""
        marks, corners = self._marks, self._corners
        gaps = [abs(corner - position) for corner in corners[: bisect_right(marks, within) + 1]]
        index = gaps.index(min(gaps))
        best = (gaps[index], marks[index])
        for first in range(max(index - 1, 0), min(index + 1, len(corners) - 1)):
            foot = onto_segment(position, corners[first], corners[first + 1])
            best = min(best, (abs(foot - position), marks[first] + abs(foot - corners[first])))
        return best[1], best[0]


class LineAhead(Struct, frozen=True, eq=False):
    """The part of a way that can be driven without turning back."""

    line: Polyline
    headings: Floats
    along: float  # where the robot is
    aside: float  # and how far from the line
    ends: bool  # the robot must come to rest on the last point

    @property
    def left(self) -> float:
        return self.line.length - self.along

    @property
    def heading(self) -> float:
        return float(self.headings[self.line.nearest_corner(self.along)])


class Straightener:
    """Takes the weaving out of each tick's way, and splits it where it doubles back."""

    def __init__(self, max_detour: float) -> None:
        self._most_shift = min(MOST_SHIFT, 0.01 + max_detour / 4)
        self._turned_at: complex | None = None
        self._way: Way | None = None
        self._parts: list[Points] = []  # of that way, between the points at which it doubles back
        self._lines: dict[int, Polyline] = {}  # those that have been straightened

    def stretch(self, way: Way, position: complex) -> LineAhead:
        if way is not self._way:
            self._way, self._parts, self._lines = way, _parts_of(from_rows(way.points)), {}
        parts, part, first = self._parts, 0, 0
        while part + 1 < len(parts) and self._has_turned(parts[part], position):
            part, first = part + 1, first + len(parts[part]) - 1
        if self._turned_at is not None and abs(self._turned_at - position) > 1.0:
            self._turned_at = None
        if part not in self._lines:
            self._lines[part] = self._straightened(parts[part])
        line, ends = self._lines[part], way.ends or part + 1 < len(parts)
        headings = way.headings[first : first + len(parts[part])]
        return LineAhead(line, headings, *line.locate(position, within=1.2), ends)

    def _straightened(self, points: Points) -> Polyline:
        if len(points) > 4:
            shifts = _smoother(len(points)) @ points
            # A real corner would be cut by far more than a weave is, so the shift is capped.
            points = points + shifts * (self._most_shift / np.maximum(np.abs(shifts), self._most_shift))
        return Polyline(points)

    def _has_turned(self, points: Points, position: complex) -> bool:
        tip = complex(points[-1])
        short = dot(tip - position, unit(tip - complex(points[max(len(points) - 3, 0)])))
        if short < AT_TURNBACK and abs(tip - position) < 4 * AT_TURNBACK:
            self._turned_at = tip
        return self._turned_at is not None and abs(tip - self._turned_at) < 4 * AT_TURNBACK


def _parts_of(points: Points) -> list[Points]:
    turn = _turnback(points.tolist())
    return [points] if turn is None else [points[: turn + 1], *_parts_of(points[turn:])]


def _turnback(points: list[complex]) -> int | None:
    """The first point at which a line turns by more than about 135 degrees."""
    chords = [
        end - start for start, end in zip(points[:1] + points[:-1], points[1:] + points[-1:], strict=True)
    ]
    for first in range(1, len(points) - 1):
        inbound = chords[first - 1].conjugate()
        if (bend := chords[first + 1] * inbound).real < -abs(bend.imag):
            return max(
                range(first, min(first + 3, len(points) - 1)), key=lambda k: (points[k] * inbound).real
            )
    return None


@cache
def _smoother(count: int) -> Points:
    """The matrix that gives each point's shift onto a straight line fitted to its neighbours."""
    offsets = np.arange(count) - np.arange(count)[:, None]
    weights = np.exp(-0.5 * (offsets / SMOOTHING) ** 2)
    first, second = ((weights * offsets**power).sum(axis=1, keepdims=True) for power in (1, 2))
    weights *= second - offsets * first
    shifts = weights / weights.sum(axis=1, keepdims=True) - np.eye(count)
    shifts *= np.minimum(np.arange(count)[::-1] / 3, 1)[:, None]  # the goal stays where it is
    return np.asarray(shifts, np.complex128)
