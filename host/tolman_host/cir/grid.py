"""The patch of floor that a planner considers, and the scene as its kernels want it."""

import math
from dataclasses import dataclass

import numpy as np

from tolman.anticipation.scene import Points, Scene
from tolman.arrays import Bools, Floats
from tolman.errors import InputError
from tolman_host.compiled import compiled

LEAKPROOF = 0.72  # cells: a wall drawn thinner than this each side lets a front through on a diagonal

# The columns of a table of discs: the courses in x and y, then the fields of `Scene` with these names.
X, Y, CONTACT, MARGIN, DRIFT, LATEST = 0, 3, 6, 7, 8, 9


@dataclass(frozen=True)
class Grid:
    corner: complex  # the lower left one, from the robot
    cell: float
    shape: tuple[int, int]

    @classmethod
    def over(cls, scene: Scene, cell: float | None, across: int, most: int, finest: float = 0.0) -> "Grid":
        """Unless `cell` is given: `across` cells on the longer side, but none smaller than `finest`."""
        low, high = _bounds(scene)
        size = high - low
        if cell is None:
            cell = max(float(size.max()) / across, finest)
        elif not size.max() / most <= cell <= size.max() / 4:
            raise InputError(
                f"cell must be from {size.max() / most:.3g} to {size.max() / 4:.3g} m "
                f"for this scene (at most {most} cells a side), not {cell}"
            )
        columns, rows = np.ceil(size / cell - 1e-6).astype(int).tolist()
        return cls(complex(*low), cell, (rows, columns))

    def inward(self, points: Points) -> Points:
        """Points in cells, with whole numbers at the cells' centres."""
        return (points - self.corner) / self.cell - (0.5 + 0.5j)

    def outward(self, points: Points) -> Points:
        return (points + (0.5 + 0.5j)) * self.cell + self.corner

    def centres(self) -> Points:
        return self.outward(np.arange(self.shape[1]) + 1j * np.arange(self.shape[0])[:, None])

    def discs(self, courses: Points, radii: Floats, speed: float) -> Floats:
        """A table of discs in cells, on a clock by which the robot covers one cell a unit."""
        scaled = courses * (self.cell / speed) ** np.arange(3) / self.cell
        scaled[:, 0] = self.inward(courses[:, 0])
        return np.column_stack([scaled.real, scaled.imag, radii / self.cell])

    def near_walls(self, scene: Scene, distance: float) -> Bools:
        """Cells within this distance of a wall, but for the robot's own."""
        near = np.zeros(self.shape, bool)
        _mark_walls(near, self.inward(scene.walls).view(float), max(distance / self.cell, LEAKPROOF))
        near[self.cell_of(0j)] = False
        return near

    def place(self, point: complex) -> complex:
        return complex(self.inward(np.array(point)))

    def cell_of(self, point: complex) -> tuple[int, int]:
        place = self.place(point)
        rows, columns = self.shape
        return min(max(round(place.imag), 0), rows - 1), min(max(round(place.real), 0), columns - 1)


def _bounds(scene: Scene) -> tuple[Floats, Floats]:
    """A box round the robot and the target with room to dodge in, and to get round nearby walls."""
    aim, _ = scene.straight_run()
    ends = np.array([0, aim, scene.target[0]]).view(float).reshape(-1, 2)
    room = max(0.55 * abs(aim), 5 * scene.length)
    low, high = ends.min(axis=0) - room, ends.max(axis=0) + room
    if not len(scene.walls):
        return low, high
    corners = scene.walls.view(float).reshape(-1, 2, 2)
    first, last = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
    reach_low, reach_high = low - 4 * room, high + 4 * room
    on_edge = (np.abs(corners - first) < 1e-9).all(axis=1) | (np.abs(corners - last) < 1e-9).all(axis=1)
    fence = np.abs(corners[:, 1] - corners[:, 0])[on_edge.any(axis=1)].sum()
    if (first < 0).all() and (last > 0).all() and math.isclose(fence, 2 * (last - first).sum()):
        return np.maximum(first, reach_low), np.minimum(last, reach_high)
    past = 2 * scene.length
    return np.clip(first - past, reach_low, low), np.clip(last + past, high, reach_high)


@compiled
def place_at(discs: Floats, index: int, t: float) -> tuple[float, float]:
    x = discs[index, X] + t * (discs[index, X + 1] + t * discs[index, X + 2])
    y = discs[index, Y] + t * (discs[index, Y + 1] + t * discs[index, Y + 2])
    return x, y


@compiled
def inside_any(discs: Floats, x: float, y: float, t: float) -> bool:
    for index in range(len(discs)):
        disc_x, disc_y = place_at(discs, index, t)
        if (x - disc_x) ** 2 + (y - disc_y) ** 2 < discs[index, CONTACT] ** 2:
            return True
    return False


@compiled
def off_segment(x: float, y: float, x0: float, y0: float, x1: float, y1: float) -> tuple[float, float]:
    """A point's squared distance from a segment, and how far along the segment it is nearest."""
    dx, dy = x1 - x0, y1 - y0
    share = min(max(((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy + 1e-30), 0.0), 1.0)
    return (x0 + share * dx - x) ** 2 + (y0 + share * dy - y) ** 2, share


@compiled
def _mark_walls(near: Bools, walls: Floats, distance: float) -> None:
    rows, columns = near.shape
    for wall in range(len(walls)):
        x0, y0, x1, y1 = walls[wall, 0], walls[wall, 1], walls[wall, 2], walls[wall, 3]
        for row in range(max(int(min(y0, y1) - distance), 0), min(int(max(y0, y1) + distance) + 1, rows)):
            left, right = max(int(min(x0, x1) - distance), 0), min(int(max(x0, x1) + distance) + 1, columns)
            for column in range(left, right):
                if off_segment(float(column), float(row), x0, y0, x1, y1)[0] < distance * distance:
                    near[row, column] = True
