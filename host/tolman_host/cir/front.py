"""The space-time wavefront: the set of all places where the robot could be, grown and cut frame by frame.

Unlike the paper's front it may wait and go back, so its first visit to a cell is the earliest safe arrival.
Lengths are in cells, and the front covers one cell a frame.
"""

import math

import numpy as np

from tolman.arrays import Bools, Floats, Ints
from tolman_host.cir.grid import CONTACT, place_at
from tolman_host.compiled import compiled

MAX_FRAMES = 4000
PATIENCE = 16  # frames with no new cell, once the target has been reached
_NEVER = 30_000


def sweep(
    walls: Bools, start: complex, movers: Floats, target: Floats, frames: float
) -> tuple[Floats, float]:
    """The frame of first arrival at each cell and at the target; inf where there is none."""
    rows, columns = walls.shape
    distance = np.hypot(np.arange(columns) - start.real, np.arange(rows)[:, None] - start.imag)
    opens = np.full((rows + 2, columns + 2), _NEVER, np.int16)  # a border saves the kernel its edge cases
    opens[1:-1, 1:-1] = np.where(walls, _NEVER, np.maximum(distance - 0.25, 0))
    first = np.full(opens.shape, _NEVER, np.int16)
    arrival = _sweep(opens, first, movers, target, min(math.ceil(frames), MAX_FRAMES))
    first = first[1:-1, 1:-1]
    return np.where(first < _NEVER, np.maximum(first, distance), np.inf), arrival


@compiled
def _sweep(opens: Ints, first: Ints, movers: Floats, target: Floats, frames: int) -> float:
    width = opens.shape[1]
    now, then = np.zeros(opens.size, np.uint8), np.zeros(opens.size, np.uint8)
    opens, first = opens.ravel(), first.ravel()
    for cell in range(len(opens)):
        now[cell] = opens[cell] == 0
    arrival, last_news = np.inf, 0
    for frame in range(frames):
        alive, news = _note_visits(now, first, frame)
        if news:
            last_news = frame
        if arrival == np.inf:
            x, y = place_at(target, 0, float(frame))
            if _cover(now, width, x, y, target[0, CONTACT] + 1, False):
                arrival = frame
        if not alive or frame > max(last_news, arrival) + PATIENCE:
            break
        # Diagonal steps on 41% of frames make an octagon; `opens` trims it to a circle.
        _grow(now, then, opens, width, frame + 1, int(frame * 0.415 + 0.915) > int(frame * 0.415 + 0.5))
        now, then = then, now
        _cut(now, width, movers, frame + 1.0)
    return arrival


@compiled
def _grow(now: Ints, then: Ints, opens: Ints, width: int, frame: int, diagonal: bool) -> None:
    # Shifted views, rather than index arithmetic, let the loop use vector instructions.
    count = len(now) - 2 * width - 2
    below_left, below, below_right = now, now[1:], now[2:]
    left, here, right = now[width:], now[width + 1 :], now[width + 2 :]
    above_left, above, above_right = now[2 * width :], now[2 * width + 1 :], now[2 * width + 2 :]
    grown, opening = then[width + 1 :], opens[width + 1 :]
    for i in range(count):
        corners = (below_left[i] | below_right[i] | above_left[i] | above_right[i]) & diagonal
        reached = here[i] | left[i] | right[i] | below[i] | above[i] | corners
        grown[i] = reached & (opening[i] <= np.int16(frame))


@compiled
def _note_visits(now: Ints, first: Ints, frame: int) -> tuple[bool, bool]:
    """Whether any cell is reached now, and any for the first time."""
    alive = news = np.uint8(0)
    for i in range(len(now)):
        new = np.uint8(now[i] & (first[i] == np.int16(_NEVER)))
        first[i] = np.int16(frame) if new else first[i]
        alive, news = np.uint8(alive | now[i]), np.uint8(news | new)
    return bool(alive), bool(news)


@compiled
def _cut(now: Ints, width: int, movers: Floats, frame: float) -> None:
    for mover in range(len(movers)):
        x0, y0 = place_at(movers, mover, frame - 1)
        x, y = place_at(movers, mover, frame)
        radius = movers[mover, CONTACT]
        stamps = min(int(math.sqrt((x - x0) ** 2 + (y - y0) ** 2) / max(radius, 1.0)) + 1, 8)
        for stamp in range(stamps):  # a fast mover must not jump over the front
            back = stamp / stamps
            _cover(now, width, x + back * (x0 - x), y + back * (y0 - y), radius, True)


@compiled
def _cover(now: Ints, width: int, x: float, y: float, radius: float, clear: bool) -> bool:
    """Whether a disc covers a reached cell; with `clear`, it also wipes them out."""
    rows, found = len(now) // width - 2, False
    if not (-radius <= x <= width + radius and -radius <= y <= rows + radius):
        return False
    for row in range(max(math.ceil(y - radius), 0), min(math.floor(y + radius) + 1, rows)):
        half = math.sqrt(max(radius * radius - (row - y) ** 2, 0.0))
        for column in range(max(math.ceil(x - half), 0), min(math.floor(x + half) + 1, width - 2)):
            cell = np.uint32((row + 1) * width + column + 1)
            if clear:
                now[cell] = 0
            elif now[cell]:
                found = True
    return found
