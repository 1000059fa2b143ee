"""The floor as the sonars heard it: walls, free floor and what no sound reached. Nothing steers by it."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from tolman.arrays import Floats, Ints
from tolman.fixed_point import METRE, TURN
from tolman.mapping.beams import DIRECTIONS, NEXT_DIRECTION, Beams, Grid, beams_of, direction_of
from tolman.mapping.layout import Layout
from tolman.mapping.route import Route
from tolman.mapping.straightening import ranges_of
from tolman.mapping.submaps import disc
from tolman.mapping.work import Work
from tolman.perception.range_codes import NO_ECHO
from tolman.plane import Points, from_rows

WALL, UNKNOWN, FREE = 0, 205, 254  # the shades of ROS's map_saver
_CELL, _MOST_CELLS = 0.07, 500_000  # a larger floor gets larger cells
_BESIDE, _OPEN = 0.3, 0.3  # m from the body, and the passes for each hit that show floor there to be free
_REACH = 4.0
_EVENTS_A_SLICE, _CELLS_AT_ONCE = 200, 30_000
_MOST_ECHOES = 300_000  # which bounds the work; past it, only some events are drawn from
_BLUR = 2  # cells of margin that a blurred count needs
_SOLID, _HEARD = 0.25, 0.6


class Picture(NamedTuple):
    origin: tuple[float, float]  # of its lower left corner
    cell: float
    shades: Ints  # [row from the bottom, column]


def pictures(routes: Mapping[str, Route], layout: Layout) -> Work[list[Picture]]:
    """One for each part. `routes` are by id."""
    parts: dict[int, list[tuple[Route, Floats]]] = {}
    for id, placing in sorted(layout.placings.items(), key=lambda each: each[1].part):
        parts.setdefault(placing.part, []).append((routes[id], placing.poses.astype(float)))
    drawn = []
    for members in parts.values():
        drawn.append((yield from _picture(members)))
    return drawn


def _picture(members: list[tuple[Route, Floats]]) -> Work[Picture]:
    ring, track = members[0][0].ring, np.concatenate([from_rows(poses) for _, poses in members])
    every = sum(int((route.views < NO_ECHO).sum()) for route, _ in members) // _MOST_ECHOES + 1
    cone = ring.cone * math.tau / TURN

    def rays() -> Iterator[Beams]:
        """Of a short stretch at a time. Making them again costs little, and keeping them much."""
        for route, poses in members:
            for first in range(0, route.event_count, every * _EVENTS_A_SLICE):
                some = slice(first, first + every * _EVENTS_A_SLICE, every)
                ranges = ranges_of(route.views[some])
                yield beams_of(from_rows(poses[some]), poses[some, 2], ranges, _REACH).spread(cone)

    body, beside = (disc(ring.radius / METRE + _CELL, _CELL / 2), disc(ring.radius / METRE + _BESIDE, _CELL))
    margin = np.abs(beside).max() * (1 + 1j)
    extent = np.concatenate([*(_outermost(each.ends) for each in rays()), track + margin, track - margin])
    cell = max(
        _CELL, math.ceil(100 * math.sqrt(np.ptp(extent.real) * np.ptp(extent.imag) / _MOST_CELLS)) / 100
    )
    grid = Grid.around(extent, cell)

    def counted(direction: int) -> Work[Floats]:
        counts = np.zeros((2, grid.rows, grid.columns), np.float32)
        for each in rays():
            if (chosen := direction_of(each.angle) == direction % DIRECTIONS).any():
                _count(Beams(*(part[chosen] for part in each)), grid, counts)
            yield
        return counts

    # A wall is whatever stops sound from some one direction, however much passes it at a slant.
    wall = np.zeros((grid.rows, grid.columns), bool)
    ended, passed = totals = np.zeros((2, *wall.shape), np.float32)
    before, own = (yield from counted(-1)), (yield from counted(0))
    for direction in range(DIRECTIONS):
        after = yield from counted(direction + 1)
        for first in range(0, grid.rows, band := _CELLS_AT_ONCE // grid.columns + 1):
            rows = slice(first, first + band)
            wall[rows] |= (
                _solidity(*(own[:, rows] + NEXT_DIRECTION * (before[:, rows] + after[:, rows]))) > _SOLID
            )
        totals += own
        before, own = own, after
    shades = np.full(wall.shape, UNKNOWN, np.uint8)
    shades[passed > _HEARD], shades[wall] = FREE, WALL
    # From afar a wide cone smears the jambs across a door. Beside the track, all directions count together.
    for offset in beside.tolist():
        cells = grid.cells(track + offset)
        shades.flat[cells[passed.flat[cells] > _OPEN * ended.flat[cells]]] = FREE
        yield
    for offset in body.tolist():
        shades.flat[grid.cells(track + offset)] = FREE
    return Picture((grid.corner.real - cell / 2, grid.corner.imag - cell / 2), cell, shades)


def _count(rays: Beams, grid: Grid, counts: Floats) -> None:
    """Adds their hits and passes, which are counted on only the cells that they reach."""
    reached = np.array(np.divmod(grid.cells(np.concatenate([rays.origin, rays.ends])), grid.columns))
    row, column = (reached.min(axis=1) - _BLUR).clip(min=0).tolist()
    last_row, last_column = (reached.max(axis=1) + _BLUR).tolist()
    window = counts[:, row : last_row + 1, column : last_column + 1]
    patch = Grid(grid.corner + complex(column, row) * grid.cell, grid.cell, *window.shape[1:])
    for total, more in zip(window, patch.counts(rays, np.zeros(len(rays.range), int), 1), strict=True):
        total += more[0]


def _solidity(hits: Floats, passes: Floats) -> Floats:
    return hits / (hits + 2 * passes + 0.8)


def _outermost(points: Points) -> Points:
    return points[
        [pick(axis) for axis in (points.real, points.imag) for pick in (np.argmin, np.argmax) if len(axis)]
    ]
