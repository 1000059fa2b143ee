"""The default planner: a wavefront through space and time, which can wait, go back and intercept."""

import math

import numpy as np

from tolman.anticipation import clearance
from tolman.anticipation.scene import TARGET_DEPTH, WALL_MARGIN, Scene, along
from tolman.arrays import Bools, Floats
from tolman_host.cir.front import sweep
from tolman_host.cir.grid import DRIFT, MARGIN, Grid
from tolman_host.cir.marching import march
from tolman_host.cir.search import Problem, search

HORIZON = 60  # beats, or three times the way if that is more
ROOMINESS = 1.4  # the margins of the path to remember, against those of the path to drive
MAX_STEPS = 400

# Step (in body lengths), greed and nodes. A later attempt is made only when the one before it fails.
_ATTEMPTS = ((0.8, 1.15, 12_000), (0.8, 2.0, 60_000), (0.4, 2.0, 250_000))
_ROOMY_ATTEMPTS = ((1.0, 1.4, 12_000),)


def solve(
    scene: Scene, grid: Grid, velocity: complex, horizon: float | None
) -> tuple[Floats, Floats | None, Floats | None]:
    """The CIR, the path and a roomier path, all from the robot."""
    frame = grid.cell / scene.speed
    walls = grid.near_walls(scene, scene.radius - grid.cell / 2)  # thin, lest a narrow door look shut
    problem = _problem(scene, grid, walls, velocity)
    way = max(scene.straight_run()[1] / frame, problem.detours[grid.cell_of(0j)])
    frames = max(HORIZON * problem.beat, 3 * way) if horizon is None else horizon / frame
    first_visits, arrival = sweep(walls, problem.start, problem.movers, problem.target, frames)
    cir = np.where(grid.near_walls(scene, scene.radius), np.inf, first_visits * frame)
    if arrival == math.inf:
        return cir, None, None

    def first_found(problem: Problem, attempts: tuple[tuple[float, float, int], ...]) -> Floats | None:
        span = min(frames, 1.5 * arrival + 20 * problem.beat)
        for lengths, greed, nodes in attempts:
            step = max(lengths * problem.beat, span / MAX_STEPS)
            t, x, y = search(problem, step, int(span / step) + 1, greed, nodes).T
            if len(t) and t[-1] <= frames:
                points = grid.outward(x + 1j * y)
                return np.column_stack([t * frame, points.real, points.imag])
            if _stays_covered(scene, np.arange(arrival, span + step, step / 2) * frame):
                break
        return None

    path = first_found(problem, _ATTEMPTS)
    if path is None or not len(scene.courses):
        return cir, path, None
    wary = problem.movers.copy()
    wary[:, [MARGIN, DRIFT]] *= ROOMINESS
    return cir, path, first_found(problem._replace(movers=wary), _ROOMY_ATTEMPTS)


def _stays_covered(scene: Scene, times: Floats) -> bool:
    """Whether movers hide all of the target at all these times; the front's grid is too coarse to tell."""
    spots = np.append(0, TARGET_DEPTH * scene.target_radius * np.exp(2j * np.pi * np.arange(24) / 24))
    offsets = along(scene.courses.T[..., None], times) - along(scene.target, times)
    covered = np.zeros((len(spots), len(times)), bool)
    for offset, contact in zip(offsets, scene.contact, strict=True):
        covered |= np.abs(offset - spots[:, None]) < contact
    return bool(covered.all())


def _problem(scene: Scene, grid: Grid, walls: Bools, velocity: complex) -> Problem:
    movers = grid.discs(scene.courses, scene.contact, scene.speed)
    return Problem(
        start=grid.place(0j),
        velocity=velocity / max(scene.speed, abs(velocity)),
        movers=np.column_stack([movers, scene.margin / grid.cell, scene.drift / grid.cell, scene.latest]),
        target=grid.discs(scene.target[None], np.array([TARGET_DEPTH * scene.target_radius]), scene.speed),
        walls=grid.inward(scene.walls).view(float),
        detours=_detours(scene, grid, walls),
        radius=scene.radius / grid.cell,
        wall_margin=WALL_MARGIN * scene.length / grid.cell,
        beat=scene.length / grid.cell,
        graze_now=scene.caution * clearance.GRAZE_NOW,
        graze_later=scene.caution * clearance.GRAZE_LATER,
        graze_wall=clearance.GRAZE_WALL,
        fade=clearance.FADE,
    )


def _detours(scene: Scene, grid: Grid, walls: Bools) -> Floats:
    if not len(scene.walls) or scene.target[1:].any():
        return np.zeros(grid.shape, np.float32)
    row, column = grid.cell_of(scene.target[0])
    way = march(walls, complex(column, row), np.zeros((0, 7)))
    return np.where(np.isfinite(way), way - np.float32(scene.target_radius / grid.cell + 2), np.float32(0))
