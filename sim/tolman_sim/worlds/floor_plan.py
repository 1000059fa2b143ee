"""Where a robot fits in a world, and ways across it. For teachers and referees; a robot never sees it."""

import heapq
import math
from collections.abc import Sequence
from random import Random

import numpy as np

from tolman.arrays import Bools, Floats, Ints
from tolman.errors import InputError
from tolman.status import Point
from tolman_host.compiled import compiled
from tolman_sim import rays
from tolman_sim.paths import Line
from tolman_sim.world import Chair, World, outline

ROOM = 0.33  # m from the line to anything solid, at the least
COMFORT = 0.9  # m; people keep about this far from things where they can
STAIRS_MARGIN = 0.4  # m of extra room
MAX_CELLS = 6_500_000  # a floor 250 m square


class FloorPlan:
    def __init__(self, world: World, room: float = ROOM, around: Sequence[Point] = ()) -> None:
        """Covers the world, and the points `around`."""
        corners = np.array([world.bounds[:2], world.bounds[2:], *around])
        self._origin = corners.min(axis=0) - 1
        extent = corners.max(axis=0) + 1 - self._origin
        self._cell = 0.05 if extent.prod() < 500 else 0.1
        columns, rows = (extent / self._cell).astype(int) + 1
        if columns * rows > MAX_CELLS:
            raise InputError(
                f"a floor of {extent[0]:.0f} by {extent[1]:.0f} m is too large to plan routes on"
            )
        self.room = room
        self._field: Floats = np.full((rows, columns), COMFORT + room)
        self._keep_off(world.segments, 0.0)
        self._keep_off(world.discs[:, [0, 1, 0, 1]], world.discs[:, 2])
        for chair in (piece for piece in world.furniture if isinstance(piece, Chair)):
            self._keep_off(np.array(outline(chair.corners())), 0.0)
        for well in world.stairs:
            self._keep_off(np.array(outline(well.corners())), STAIRS_MARGIN)
        self._open: Bools = self._field >= room
        self._open[[0, -1]] = self._open[:, [0, -1]] = False

    def _keep_off(self, walls: Floats, widths: Floats | float) -> None:
        shifted = np.ascontiguousarray(walls - np.tile(self._origin, 2))
        rays.lower_field(self._field, self._cell, shifted, np.zeros(len(walls)) + widths, COMFORT + self.room)

    def fits(self, point: Point) -> bool:
        return bool(self._open.flat[self._cell_of(point)])

    def way(self, start: Point, end: Point, beside: Line | None = None, within: float = 0.0) -> Line | None:
        """A smooth, roomy line between two points, if there is one (`within` so far of the line `beside`)."""
        allowed = self._open if beside is None else self._open & self._near(beside, within)
        last = self._cell_of(end)
        metres, previous = _spread(self._field, allowed, self._cell, self._cell_of(start), last)
        return self._trace(previous, last, (start, end)) if math.isfinite(metres[last]) else None

    def wander(self, start: Point, length: float, random: Random, been: Sequence[Line] = ()) -> Line | None:
        """A line to somewhere about `length` away, or as far as it can; over new floor if there is any."""
        new_floor = self._open.copy()
        for line in been:
            new_floor &= ~self._near(line, 0.7)
        new_floor |= self._open & self._near(Line([start, start]), 1.0)
        for allowed in (new_floor, self._open):
            metres, previous = _spread(self._field, allowed, self._cell, self._cell_of(start), -1)
            reached = np.flatnonzero(np.isfinite(metres) & (self._field.ravel() >= self.room + 0.1))
            farthest = metres[reached].max(initial=0)
            if farthest >= min(length, 3.0):
                shortest = min(length, 0.8 * farthest)
                ends = reached[(metres[reached] >= shortest) & (metres[reached] <= 1.25 * shortest)]
                if len(ends):
                    return self._trace(previous, int(ends[random.randrange(len(ends))]))
        return None

    def tour(self, start: Point, length: float, random: Random, been: Sequence[Line] = ()) -> Line | None:
        """A line at least `length` long, which ends 2 m or more from its start."""
        parts: list[Line] = []
        here, to_go = start, length
        while to_go > 0 or math.dist(here, start) < 2:
            part = self.wander(here, max(1.05 * to_go, 2.5), random, [*been, *parts])
            if part is None or len(parts) > length:
                return None
            parts.append(part)
            here, to_go = part.at(part.length), to_go - part.length
        return Line(np.vstack([part.points for part in parts]))

    def legs(self, start: Point, lengths: Sequence[float], random: Random) -> tuple[Line, ...] | None:
        """Tours that follow one another."""
        legs: list[Line] = []
        for length in lengths:
            if (leg := self.tour(start, length, random, legs)) is None:
                return None
            legs.append(leg)
            start = leg.at(leg.length)
        return tuple(legs)

    def _cell_of(self, point: Point) -> int:
        column, row = np.rint((np.array(point) - self._origin) / self._cell).astype(int)
        return int(np.ravel_multi_index((row, column), self._field.shape, mode="clip"))

    def _near(self, line: Line, reach: float) -> Bools:
        distances = np.full(self._field.shape, math.inf)
        points = line.part(0, line.length, 0.2).points - self._origin
        steps = np.hstack([points[:-1], points[1:]])
        rays.lower_field(distances, self._cell, steps, np.zeros(len(steps)), reach)
        return distances <= reach

    def _trace(self, previous: Ints, last: int, ends: tuple[Point, Point] | None = None) -> Line:
        cells = [last]
        while previous[cells[-1]] >= 0:
            cells.append(int(previous[cells[-1]]))
        rows, columns = np.unravel_index(cells[::-1], self._field.shape)
        points = np.column_stack([columns, rows]) * self._cell + self._origin
        line = Line(points if ends is None else np.vstack([ends[0], points[1:-1], ends[1]]))
        points = line.part(0, line.length).points
        for _ in range(6):
            points[1:-1] = (points[:-2] + 2 * points[1:-1] + points[2:]) / 4
        return Line(points)


@compiled
def _spread(field: Floats, allowed: Bools, cell: float, first: int, last: int) -> tuple[Floats, Ints]:
    """Dijkstra's search, shy of walls. For each cell: the metres to it, and the cell before it."""
    columns, room, passable = field.shape[1], field.ravel(), allowed.ravel()
    costs, metres = np.full(len(room), math.inf), np.full(len(room), math.inf)
    previous = np.full(len(room), -1)
    if not passable[first]:
        return metres, previous
    costs[first] = metres[first] = 0.0
    queue = [(0.0, first)]
    while queue:
        cost, here = heapq.heappop(queue)
        if here == last:
            break
        if cost > costs[here]:
            continue
        for dy in range(-1, 2):
            for dx in range(-1, 2):
                there = here + dy * columns + dx
                if passable[there]:
                    stride = cell * math.sqrt(dx * dx + dy * dy)
                    onward = cost + stride * (1 + 12 * max(COMFORT - room[there], 0.0) ** 2)
                    if onward < costs[there]:
                        costs[there], metres[there], previous[there] = onward, metres[here] + stride, here
                        heapq.heappush(queue, (onward, there))
    return metres, previous
