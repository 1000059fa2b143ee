"""The paper's causal lattice: bistable FitzHugh-Nagumo cells, across which one switching front runs.

    dr/dτ = q [f(r) - z + d Σ q' (r' - r)]      f(r) = (-r³ + 4r² - 2r - 2) / 7
    dz/dτ = 0.04 (r - 7z - 2)

A cell that is switching while a mover is predicted to cover it gets q = 0: an effective obstacle.
These equations are a reconstruction; see docs/anticipation.md. Times are in cells, as for `march`.
"""

from functools import cache

import numpy as np

from tolman.arrays import Bools, Floats
from tolman_host.cir.grid import inside_any
from tolman_host.compiled import compiled

COUPLING = 0.5  # d: at 2.5 the front cannot pass gaps under 8 cells wide
STEP = 0.2  # of τ, by forward Euler; stable up to 0.4
SILENCE = 30.0  # τ without a switch, after which the front is dead
_SOURCE, _SWITCHED = 5.0, 1.5
_CLOCK_RADIUS = 60


def spread(walls: Bools, start: tuple[int, int], movers: Floats) -> Floats:
    """The front's arrival time at each cell; inf for walls, effective obstacles and what they shut off."""
    taus, radii = _clock()
    switched = _run(np.pad(~walls, 1).astype(float), start[0] + 1, start[1] + 1, movers, taus, radii)
    return np.where(np.isfinite(switched), np.interp(switched, taus, radii), np.inf)[1:-1, 1:-1]


@cache
def _clock() -> tuple[Floats, Floats]:
    """Mental time against distance on an empty lattice: a small, curved front is slow."""
    half = _CLOCK_RADIUS + 10
    free, no_clock = np.pad(np.ones((2 * half - 1, 2 * half - 1)), 1), np.zeros(2)
    taus = _run(free, half, half, np.zeros((0, 7)), no_clock, no_clock)[half, half : half + _CLOCK_RADIUS]
    forever = 1e5  # cells; by now the front is straight, and keeps its pace
    pace = (taus[-1] - taus[-11]) / 10
    radii = np.append(np.arange(_CLOCK_RADIUS), _CLOCK_RADIUS - 1.0 + forever)
    return np.append(taus, taus[-1] + pace * forever), radii


@compiled
def _run(q: Floats, row: int, column: int, movers: Floats, taus: Floats, radii: Floats) -> Floats:
    """The τ at which each cell switched. `q` has a border of zeros."""
    r, r_next, z = np.zeros(q.shape), np.zeros(q.shape), np.full(q.shape, -2 / 7)
    switched = np.full(q.shape, np.inf)
    switched[row, column] = tau = last_switch = 0.0
    tick = 0
    while tau < last_switch + SILENCE:
        r[row, column] = _SOURCE
        while tick + 2 < len(taus) and taus[tick + 1] < tau:
            tick += 1
        t = radii[tick] + (radii[tick + 1] - radii[tick]) * (tau - taus[tick]) / (taus[tick + 1] - taus[tick])
        _advance(r.ravel(), r_next.ravel(), z.ravel(), q.ravel(), q.shape[1])
        for i in range(1, q.shape[0] - 1):
            for j in range(1, q.shape[1] - 1):
                if not (1 <= r_next[i, j] <= 2 and q[i, j]):
                    continue
                if inside_any(movers, j - 1.0, i - 1.0, t):
                    q[i, j], switched[i, j] = 0, np.inf
                elif r[i, j] < _SWITCHED <= r_next[i, j] and switched[i, j] == np.inf:
                    switched[i, j] = tau + STEP * (_SWITCHED - r[i, j]) / (r_next[i, j] - r[i, j])
                    last_switch = tau
        r, r_next, tau = r_next, r, tau + STEP
    return switched


@compiled
def _advance(r: Floats, r_next: Floats, z: Floats, q: Floats, width: int) -> None:
    for cell in range(width, len(r) - width):
        i, here, inflow = np.uint64(cell), r[np.uint64(cell)], 0.0
        for neighbour in (cell - 1, cell + 1, cell - width, cell + width):
            inflow += q[np.uint64(neighbour)] * (r[np.uint64(neighbour)] - here)
        bistable = (((4 - here) * here - 2) * here - 2) * (1 / 7)
        r_next[i] = here + STEP * q[i] * (bistable - z[i] + COUPLING * inflow)
        z[i] += STEP * 0.04 * (here - 7 * z[i] - 2)
