"""The floor as the sonars heard it: walls, free floor and what no sound reached. Nothing steers by it."""

import math
from collections.abc import Mapping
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
_RAYS_A_SLICE = 4000
_MOST_ECHOES = 300_000  # which bounds the memory; past it, only some events are drawn from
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
    thinned = slice(
        None, None, sum(int((route.views < NO_ECHO).sum()) for route, _ in members) // _MOST_ECHOES + 1
    )
    heard = [
        beams_of(from_rows(poses[thinned]), poses[thinned, 2], ranges_of(route.views[thinned]), _REACH)
        for route, poses in members
    ]
    cone = ring.cone * math.tau / TURN  # one route's beams at a time are spread over it, to save memory
    body, beside = (disc(ring.radius / METRE + _CELL, _CELL / 2), disc(ring.radius / METRE + _BESIDE, _CELL))
    margin = np.abs(beside).max() * (1 + 1j)
    extent = np.concatenate(
        [*(_outermost(each.spread(cone).ends) for each in heard), track + margin, track - margin]
    )
    cell = max(
        _CELL, math.ceil(100 * math.sqrt(np.ptp(extent.real) * np.ptp(extent.imag) / _MOST_CELLS)) / 100
    )
    grid = Grid.around(extent, cell)
    directions = [direction_of(each.spread(cone).angle).astype(np.int8) for each in heard]

    def counted(direction: int) -> Work[Floats]:
        chosen = (
            [part[own == direction % DIRECTIONS] for part in each.spread(cone)]
            for each, own in zip(heard, directions, strict=True)
        )
        rays = [np.concatenate(parts) for parts in zip(*chosen, strict=True)]
        counts = np.zeros((2, grid.rows, grid.columns), np.float32)
        for first in range(0, len(rays[0]), _RAYS_A_SLICE):
            some = Beams(*(part[first : first + _RAYS_A_SLICE] for part in rays))
            for total, more in zip(counts, grid.counts(some, np.zeros(len(some.range), int), 1), strict=True):
                total += more[0]
            yield
        return counts

    # A wall is whatever stops sound from some one direction, however much passes it at a slant.
    solid, ended, passed = np.zeros((3, grid.rows, grid.columns), np.float32)
    before, own = (yield from counted(-1)), (yield from counted(0))
    for direction in range(DIRECTIONS):
        after = yield from counted(direction + 1)
        np.maximum(solid, _solidity(*(own + NEXT_DIRECTION * (before + after))), out=solid)
        ended += own[0]
        passed += own[1]
        before, own = own, after
    shades = np.where(solid > _SOLID, WALL, np.where(passed > _HEARD, FREE, UNKNOWN)).astype(np.uint8)
    # From afar a wide cone smears the jambs across a door. Beside the track, all directions count together.
    for offset in beside.tolist():
        cells = grid.cells(track + offset)
        shades.flat[cells[passed.flat[cells] > _OPEN * ended.flat[cells]]] = FREE
        yield
    for offset in body.tolist():
        shades.flat[grid.cells(track + offset)] = FREE
    return Picture((grid.corner.real - cell / 2, grid.corner.imag - cell / 2), cell, shades)


def _solidity(hits: Floats, passes: Floats) -> Floats:
    return hits / (hits + 2 * passes + 0.8)


def _outermost(points: Points) -> Points:
    return points[
        [pick(axis) for axis in (points.real, points.imag) for pick in (np.argmin, np.argmax) if len(axis)]
    ]
