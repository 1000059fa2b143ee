"""Situations in the paper's arena, as the vectors that its memory stores, and back again."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from tolman.anticipation.scene import Scene
from tolman.anticipation.situation import Answer, Situation
from tolman.arrays import Floats
from tolman.signals import Mover
from tolman_host import plan
from tolman_host.cir.descent import timed_path
from tolman_host.cir.grid import Grid
from tolman_host.cir.planner import PAPER_CELLS
from tolman_sim.crowds.crossing import direction, disc
from tolman_sim.crowds.referee import least_gap
from tolman_sim.crowds.scenes import ARENA_FENCE, ARENA_SIDE, ARENA_SPEED
from tolman_sim.experiments.cir.linear_memory import LinearMemory

START, GOAL = 0.197 + 0.759j, 1.322 + 0.759j
RADIUS = 0.08
SPARE = 0.02  # added to each mover while planning a map to store, so that small errors do not spoil it


def in_arena(movers: Sequence[Mover], target: Mover | None = None) -> Situation:
    return Situation(0, disc(START, 0.05), ARENA_SPEED, target or disc(GOAL, 0.05), movers, ARENA_FENCE)


CROSSED = in_arena([Mover(0.6, 1.26, 0, -0.7, RADIUS), Mover(1.0, 0.115, 0, 0.45, RADIUS)])
THREE = (
    CROSSED,
    in_arena([Mover(1.3, 0.8, -0.45, 0, RADIUS), Mover(0.3, 1.35, 0.45, -0.5, RADIUS)]),
    in_arena(
        [Mover(0.55, 0.3, 0, 0.7, RADIUS), Mover(1.3, 1.2, -0.35, -0.28, RADIUS)],
        Mover(1.3, 0.3, 0, 0.3, 0.05),
    ),
)


def random_situation(rng: np.random.Generator) -> Situation:
    """The paper's two movers, each timed to hit the straight run, in a scene that its front can solve."""
    while True:
        movers = []
        for speed in (0.45, 0.7):
            offset, velocity = rng.uniform(0.3, 0.8) * (GOAL - START), speed * direction(rng)
            movers.append(disc(START + offset - velocity * abs(offset) / ARENA_SPEED, RADIUS, velocity))
        situation = in_arena(movers)
        if all(abs(complex(m.x, m.y) - START) > 0.3 for m in movers) and _stored(situation).path is not None:
            return situation


def misperceived(situation: Situation, sigma: float, rng: np.random.Generator) -> Situation:
    """With errors of `sigma` metres in each mover's position, and metres a second in its velocity."""
    errors = rng.normal(0, sigma, (len(situation.movers), 4)).tolist()
    movers = [
        Mover(m.x + x, m.y + y, m.vx + vx, m.vy + vy, m.radius, sigma=sigma)
        for m, (x, y, vx, vy) in zip(situation.movers, errors, strict=True)
    ]
    return replace(situation, movers=movers)


def sense(situation: Situation) -> Floats:
    moments = [[[m.x, m.vx, m.ax], [m.y, m.vy, m.ay]] for m in (*situation.movers, situation.target)]
    return np.ravel(np.array(moments, float) / (ARENA_SIDE, ARENA_SPEED, ARENA_SPEED))


def as_vector(situation: Situation) -> Floats:
    """Two channels: arrival times, with their gaps filled from nearby, and where those gaps are."""
    times = _stored(situation).cir.astype(float)
    frozen = np.isinf(times)
    while np.isinf(times).any():
        edged = np.pad(times, 1, constant_values=np.inf)
        beside = np.min([edged[:-2, 1:-1], edged[2:, 1:-1], edged[1:-1, :-2], edged[1:-1, 2:]], axis=0)
        times = np.where(np.isinf(times), beside, times)
    return np.concatenate([times.ravel() * ARENA_SPEED / ARENA_SIDE, frozen.ravel()])


def as_answer(situation: Situation, vector: Floats) -> Answer:
    times, frozen = vector.reshape(2, PAPER_CELLS, PAPER_CELLS)
    cir = np.where(frozen > 0.5, np.inf, np.maximum(times, 0) * ARENA_SIDE / ARENA_SPEED)
    scene = Scene.of(situation)
    grid = Grid.over(scene, None, PAPER_CELLS, most=PAPER_CELLS)
    path = timed_path(scene, grid, cir)
    return Answer(None if path is None else np.add(path, (0, START.real, START.imag)), cir, (0, 0), grid.cell)


def linear_memory(situations: Sequence[Situation]) -> LinearMemory:
    return LinearMemory(
        np.array([as_vector(s) for s in situations]), np.array([sense(s) for s in situations])
    )


def is_usable(truth: Situation, path: Floats | None) -> bool:
    return path is not None and least_gap(truth, path) > 0


def _stored(situation: Situation) -> Answer:
    movers = [replace(mover, radius=mover.radius + SPARE) for mover in situation.movers]
    return plan(replace(situation, movers=movers), "marching")
