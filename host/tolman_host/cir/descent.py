"""From a constant-speed CIR to a timed path: meet the target, then descend the arrival times to the robot."""

import math

import numpy as np

from tolman.anticipation.scene import Points, Scene, along
from tolman.arrays import Floats
from tolman_host.cir.grid import Grid
from tolman_host.compiled import compiled

_STRIDE = 0.25  # cells


def timed_path(scene: Scene, grid: Grid, cir: Floats) -> Floats | None:
    """Rows of t, x, y from the robot, each at the front's own time; None if it never meets the target."""
    reached = np.isfinite(cir)
    times = np.where(reached, cir, 0)
    misses = np.abs(grid.centres() - along(scene.target, times))
    meetings = np.where(misses <= max(scene.target_radius, 0.75 * grid.cell), cir, np.inf)
    row, column = np.unravel_index(meetings.argmin(), cir.shape)
    if not np.isfinite(meetings[row, column]):
        return None
    padded = np.pad(cir.astype(float), 2, constant_values=np.inf)
    t, x, y = _descend(padded, column + 2.0, row + 2.0, grid.place(0j) + (2 + 2j))[::-1].T
    points = grid.outward(x + 1j * y - (2 + 2j))
    t, points = np.append(0, t), np.append(0, points)
    soonest = np.append(0, np.abs(np.diff(points)).cumsum()) / scene.speed
    t = soonest + np.maximum.accumulate(t - soonest)  # the lattice's front can outrun the robot
    if not _is_on_target(scene, t[-1:], points[-1:]):  # it has moved on by then, or is smaller than a cell
        end, arrival = scene.meet_target(points[-1:], t[-1:])
        if not _is_on_target(scene, arrival, end):
            return None
        t, points = np.append(t, arrival), np.append(points, end)
    return np.column_stack([t, points.real, points.imag])


def _is_on_target(scene: Scene, t: Floats, point: Points) -> bool:
    return bool(np.abs(along(scene.target, t) - point)[0] <= max(scene.target_radius, 1e-3 * scene.length))


@compiled
def _descend(times: Floats, x: float, y: float, start: complex) -> Floats:
    rows = np.empty((4 * times.size, 3))
    count, time = 0, times[round(y), round(x)]
    while count < len(rows):
        rows[count, 0], rows[count, 1], rows[count, 2] = time, x, y
        count += 1
        if math.hypot(x - start.real, y - start.imag) <= 1.5:
            break
        _, slope_x, slope_y = _blend(times, x, y)
        stride = _STRIDE / (math.hypot(slope_x, slope_y) + 1e-30)
        next_x, next_y = x - stride * slope_x, y - stride * slope_y
        lower = _blend(times, next_x, next_y)[0]
        if np.isfinite(times[round(next_y), round(next_x)]) and lower < time - 1e-9:
            x, y, time = next_x, next_y, lower
            continue
        row, column, lower = round(y), round(x), time
        for i in range(row - 1, row + 2):  # against an obstacle: hop to the earliest cell nearby
            for j in range(column - 1, column + 2):
                if times[i, j] < lower:
                    x, y, lower = float(j), float(i), times[i, j]
        if lower == time:
            break
        time = lower
    return rows[:count]


@compiled
def _blend(times: Floats, x: float, y: float) -> tuple[float, float, float]:
    """The time and its upwind slopes at a point, from those of the reached cells round it."""
    total, time, slope_x, slope_y = 1e-30, 0.0, 0.0, 0.0
    for i in range(int(y), int(y) + 2):
        for j in range(int(x), int(x) + 2):
            if np.isfinite(times[i, j]):
                weight = (1 - abs(x - j)) * (1 - abs(y - i))
                across = _slope(times[i, j - 1], times[i, j], times[i, j + 1])
                up = _slope(times[i - 1, j], times[i, j], times[i + 1, j])
                total, time = total + weight, time + weight * times[i, j]
                slope_x, slope_y = slope_x + weight * across, slope_y + weight * up
    return time / total, slope_x, slope_y


@compiled
def _slope(before: float, here: float, after: float) -> float:
    return max(here - before, 0.0) if before < after else min(after - here, 0.0)
