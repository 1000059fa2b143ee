"""The floor as the sonars heard it: walls, free floor and what no sound reached. Nothing steers by it."""

import math
from collections.abc import Iterator, Mapping
from itertools import product
from typing import NamedTuple

import numpy as np

from tolman.arrays import Bools, Floats, Ints
from tolman.fixed_point import METRE, TURN
from tolman.mapping.beams import DIRECTIONS, Beams, Grid, beams_of, direction_of, with_next_directions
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
_EVENTS_AT_ONCE, _RAYS_A_SLICE = 200, 1200
_MOST_ECHOES = 300_000  # which bounds the work; past it, only some events are drawn from
_TILE = 64  # cells square that are counted at a time
_RIM = 2  # cells round a tile, which take the rays that leave it and the blur of those
_SOLID, _HEARD = 0.25, 0.6


class Picture(NamedTuple):
    origin: tuple[float, float]  # of its lower left corner
    cell: float
    shades: Ints  # [row from the bottom, column]


class _Heard(NamedTuple):
    """By event."""

    points: Points
    headings: Floats
    views: Ints
    cone: float

    def rays(self, events: Ints) -> Iterator[Beams]:
        for first in range(0, len(events), _EVENTS_AT_ONCE):
            some = events[first : first + _EVENTS_AT_ONCE]
            beams = beams_of(self.points[some], self.headings[some], ranges_of(self.views[some]), _REACH)
            yield beams.spread(self.cone)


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
    heard = _Heard(
        np.concatenate([from_rows(poses[::every]) for _, poses in members]),
        np.concatenate([poses[::every, 2] for _, poses in members]),
        np.concatenate([route.views[::every] for route, _ in members]),
        ring.cone * math.tau / TURN,
    )
    body, beside = (disc(ring.radius / METRE + _CELL, _CELL / 2), disc(ring.radius / METRE + _BESIDE, _CELL))
    margin = np.abs(beside).max() * (1 + 1j)
    outermost = [_outermost(track) + margin, _outermost(track) - margin]
    for rays in heard.rays(np.arange(len(heard.points))):
        outermost.append(_outermost(rays.ends))
        yield
    extent = np.concatenate(outermost)
    cell = max(
        _CELL, math.ceil(100 * math.sqrt(np.ptp(extent.real) * np.ptp(extent.imag) / _MOST_CELLS)) / 100
    )
    grid = Grid.around(extent, cell)

    shades = np.full((grid.rows, grid.columns), UNKNOWN, np.uint8)
    is_open = np.zeros(shades.shape, bool)
    for row, column in product(range(0, grid.rows, _TILE), range(0, grid.columns, _TILE)):
        own = slice(row, row + _TILE), slice(column, column + _TILE)
        rows, columns = shades[own].shape
        tile = Grid(grid.corner + complex(column, row) * cell, cell, rows, columns)
        hits, passes = yield from _counted(heard, tile)
        ended, passed = hits.sum(axis=0), passes.sum(axis=0)
        # A wall is whatever stops sound from some one direction, however much passes it at a slant.
        solid = _solidity(with_next_directions(hits), with_next_directions(passes)).max(axis=0)
        shades[own] = np.where(solid > _SOLID, WALL, np.where(passed > _HEARD, FREE, UNKNOWN))
        is_open[own] = passed > _OPEN * ended
        yield
    # From afar a wide cone smears the jambs across a door. Beside the track, all directions count together.
    for offset in beside.tolist():
        cells = grid.cells(track + offset)
        shades.flat[cells[is_open.flat[cells]]] = FREE
        yield
    for offset in body.tolist():
        shades.flat[grid.cells(track + offset)] = FREE
        yield
    return Picture((grid.corner.real - cell / 2, grid.corner.imag - cell / 2), cell, shades)


def _counted(heard: _Heard, tile: Grid) -> Work[Floats]:
    """Hits and passes, each as [direction, row, column]."""
    grid = Grid(
        tile.corner - _RIM * tile.cell * (1 + 1j), tile.cell, tile.rows + 2 * _RIM, tile.columns + 2 * _RIM
    )
    half = complex(grid.columns - 1, grid.rows - 1) * grid.cell / 2

    def within(reach: Floats | float, points: Points) -> Bools:
        offsets = points - grid.corner - half
        return (np.abs(offsets.real) < half.real + reach) & (np.abs(offsets.imag) < half.imag + reach)

    counts = np.zeros((2, DIRECTIONS, grid.rows, grid.columns), np.float32)
    for rays in heard.rays(np.flatnonzero(within(_REACH, heard.points))):
        near = np.flatnonzero(within(rays.range / 2, (rays.origin + rays.ends) / 2))
        for first in range(0, len(near), _RAYS_A_SLICE):
            chosen = near[first : first + _RAYS_A_SLICE]
            some = Beams(rays.origin[chosen], rays.angle[chosen], rays.range[chosen])
            for total, more in zip(
                counts, grid.counts(some, direction_of(some.angle), DIRECTIONS), strict=True
            ):
                total += more
            yield
    return counts[..., _RIM:-_RIM, _RIM:-_RIM]


def _solidity(hits: Floats, passes: Floats) -> Floats:
    return hits / (hits + 2 * passes + 0.8)


def _outermost(points: Points) -> Points:
    return points[
        [pick(axis) for axis in (points.real, points.imag) for pick in (np.argmin, np.argmax) if len(axis)]
    ]
