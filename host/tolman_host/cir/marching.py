"""Fast marching: the paper's constant-speed front, solved as |∇T| = 1.

A cell that lies inside a mover when the front gets there is frozen for good: an effective obstacle.
Lengths are in cells, and the front covers one cell in a unit of time.
"""

import math

import numpy as np

from tolman.arrays import Bools, Floats, Ints
from tolman_host.cir.grid import inside_any
from tolman_host.compiled import compiled

# Cells wait in buckets by time instead of a heap. The order within one changes T by far less than the
# differences' own error, and the whole march becomes linear in the cells.
_BUCKETS_A_CELL = 8
_RING = 32  # buckets; a waiting cell is never more than two cells behind the front
_BORDER = 2
_SHUT = np.float32(-1.0)  # as a waiting time: the cell is a wall, frozen or settled
_FAR = np.float32(np.inf)


def march(walls: Bools, start: complex, movers: Floats) -> Floats:
    """The front's arrival time at each cell; inf for walls, effective obstacles and what they shut off."""
    rows, columns = walls.shape
    inner = slice(_BORDER, -_BORDER), slice(_BORDER, -_BORDER)
    waiting = np.full((rows + 2 * _BORDER, columns + 2 * _BORDER), _SHUT)
    waiting[inner] = _FAR
    waiting[inner][walls] = _SHUT
    settled = np.full(waiting.shape, _FAR)
    _march(settled.ravel(), waiting.ravel(), waiting.shape[1], start + _BORDER * (1 + 1j), movers)
    return settled[inner]


@compiled
def _march(settled: Floats, waiting: Floats, width: int, start: complex, movers: Floats) -> None:
    # Each bucket is a linked list in one pool. A cell joins a list at most once for each neighbour.
    cells, links = np.empty(4 * len(settled), np.int32), np.empty(4 * len(settled), np.int32)
    heads = np.full(_RING, np.int32(-1))
    queued = used = _seed(waiting, width, start, cells, links, heads)
    spare, bucket = -1, 0
    while queued:
        entry = heads[bucket % _RING]
        if entry < 0:
            bucket += 1
            continue
        cell, heads[bucket % _RING] = cells[entry], links[entry]
        links[entry], spare, queued = spare, entry, queued - 1
        time = waiting[np.uint32(cell)]
        if time < 0:
            continue
        waiting[np.uint32(cell)] = _SHUT
        if len(movers) and time >= 1:
            x, y = float(cell % width - _BORDER), float(cell // width - _BORDER)
            if inside_any(movers, x, y, float(time)):
                continue
        settled[np.uint32(cell)] = time
        for neighbour in (cell - 1, cell + 1, cell - width, cell + width):
            known = waiting[np.uint32(neighbour)]
            if known <= time:
                continue
            sooner = _solve(settled, neighbour, width)
            if sooner < known:
                waiting[np.uint32(neighbour)] = sooner
                due = max(int(sooner * np.float32(_BUCKETS_A_CELL)), bucket) % _RING
                if spare >= 0:
                    entry, spare = spare, links[spare]
                else:
                    entry, used = used, used + 1
                cells[entry], links[entry], heads[due] = neighbour, heads[due], entry
                queued += 1


@compiled
def _seed(waiting: Floats, width: int, start: complex, cells: Ints, links: Ints, heads: Ints) -> int:
    """Queues the cells round the start at their true distances, and counts them."""
    count = 0
    for row in range(round(start.imag) - 1, round(start.imag) + 2):
        for column in range(round(start.real) - 1, round(start.real) + 2):
            cell = row * width + column
            if waiting[cell] > 0:
                waiting[cell] = math.hypot(column - start.real, row - start.imag)
                due = int(waiting[cell] * _BUCKETS_A_CELL)
                cells[count], links[count], heads[due] = cell, heads[due], count
                count += 1
    return count


@compiled
def _solve(settled: Floats, cell: int, width: int) -> np.float32:
    x_from, x_step = _upwind(settled, cell, 1)
    y_from, y_step = _upwind(settled, cell, width)
    alone = min(x_from + x_step, y_from + y_step)
    if alone <= max(x_from, y_from):
        return alone
    xx, yy, apart = x_step * x_step, y_step * y_step, x_from - y_from
    root = x_step * y_step * np.sqrt(xx + yy - apart * apart)
    return np.float32(y_from + (apart * yy + root) / (xx + yy))


@compiled
def _upwind(settled: Floats, cell: int, stride: int) -> tuple[np.float32, np.float32]:
    """The difference along one axis as (T - base) / step: of second order where two cells line up."""
    before, after = settled[np.uint32(cell - stride)], settled[np.uint32(cell + stride)]
    near = min(before, after)
    far = settled[np.uint32(cell + (-2 * stride if before < after else 2 * stride))]
    if far < near:
        return near + (near - far) * np.float32(1 / 3), np.float32(2 / 3)
    return near, np.float32(1)
