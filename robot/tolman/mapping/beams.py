"""Counts where echoes ended and where they passed, on a grid, for each direction that the sound went in.

Directions are kept apart because a smooth wall is silent when it is met aslant.
"""

import math
from typing import NamedTuple

import numpy as np

from tolman.arrays import Floats, Ints
from tolman.fixed_point import BINS
from tolman.mapping.straightening import cis
from tolman.plane import Points

DIRECTIONS = 16
_NEXT_DIRECTION = 0.7  # of a count goes to the direction on either side
_ACROSS_THE_CONE = np.array([-0.35, 0, 0.35])


class Beams(NamedTuple):
    origin: Points
    angle: Floats
    range: Floats

    @property
    def ends(self) -> Points:
        return self.origin + self.range * cis(self.angle)

    def spread(self, cone: float) -> "Beams":
        """Three rays for each, since an echo may come from anywhere in the cone."""
        return Beams(
            self.origin.repeat(3),
            (self.angle[:, None] + cone * _ACROSS_THE_CONE).ravel(),
            self.range.repeat(3),
        )


class Grid(NamedTuple):
    corner: complex  # the centre of the first cell
    cell: float
    rows: int
    columns: int

    @classmethod
    def around(cls, points: Points, cell: float) -> "Grid":
        """With a free cell at each edge, and a cell's centre at the origin."""
        points = points / cell
        left, bottom = math.floor(points.real.min()) - 1, math.floor(points.imag.min()) - 1
        rows, columns = math.ceil(points.imag.max()) + 2 - bottom, math.ceil(points.real.max()) + 2 - left
        return cls(complex(left, bottom) * cell, cell, rows, columns)

    def counts(self, rays: Beams, layer: Ints, layers: int) -> tuple[Floats, Floats]:
        """Hits and passes as [layer, row, column], blurred by a cell. A far echo counts for less."""
        weight, unit = 1 / (3 * (0.5 + rays.range)), cis(rays.angle)
        steps = np.arange(0, rays.range.max(initial=0), self.cell)
        ray, step = np.nonzero(steps < (0.92 * rays.range - 0.12)[:, None])  # short of the range's error
        passed = rays.origin[ray] + steps[step] * unit[ray]
        return self._add(rays.ends, layer, weight, layers), self._add(passed, layer[ray], weight[ray], layers)

    def cells(self, points: Points, layer: Ints | int = 0) -> Ints:
        """As indices of the flattened [layer, row, column]. A point outside falls on the edge."""
        points = (points - self.corner) / self.cell
        row = np.rint(points.imag).clip(0, self.rows - 1).astype(int)
        column = np.rint(points.real).clip(0, self.columns - 1).astype(int)
        cells: Ints = (layer * self.rows + row) * self.columns + column
        return cells

    def _add(self, points: Points, layer: Ints, weight: Floats, layers: int) -> Floats:
        cells = self.cells(points, layer)
        counts = np.bincount(cells, weight, layers * self.rows * self.columns).astype(np.float32)
        for stride in 1, self.columns:
            counts[stride:-stride] += 0.5 * (counts[2 * stride :] + counts[: -2 * stride])
        return counts.reshape(layers, self.rows, self.columns)


def beams_of(points: Points, headings: Floats, ranges: Floats, reach: float) -> Beams:
    event, bearing = np.nonzero(ranges < reach)
    return Beams(points[event], headings[event] + bearing * (math.tau / BINS), ranges[event, bearing])


def with_next_directions(counts: Floats) -> Floats:
    return counts + _NEXT_DIRECTION * (np.roll(counts, 1, axis=0) + np.roll(counts, -1, axis=0))


def direction_of(angle: Floats) -> Ints:
    directions: Ints = np.rint(angle * (DIRECTIONS / math.tau)).astype(np.int32) % DIRECTIONS
    return directions
