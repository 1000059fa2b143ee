"""`plan`: one situation in, its CIR and a timed path out."""

from typing import Literal, get_args

import numpy as np

from tolman.anticipation.clearance import check
from tolman.anticipation.scene import Scene
from tolman.anticipation.situation import Answer, Situation
from tolman.arrays import Floats
from tolman.errors import InputError
from tolman.signals import Mover
from tolman_host.cir import lattice, spacetime
from tolman_host.cir.descent import timed_path
from tolman_host.cir.grid import Grid
from tolman_host.cir.marching import march

Method = Literal["spacetime", "marching", "lattice"]

PAPER_CELLS = 80
MAX_SIDES = {"spacetime": 400, "marching": 2000, "lattice": 200}  # cells
MARGINS = (1, 2.5)  # cells; a constant-speed front tries the wider one if its path would touch


def plan(
    situation: Situation,
    method: Method = "spacetime",
    *,
    cell: float | None = None,
    horizon: float | None = None,
) -> Answer:
    """Plans a way to the target that touches nothing, if the movers keep to their predicted courses.

    `cell` is the side of the CIR's cells in metres, and `horizon` the latest arrival in seconds.
    Both suit themselves to the scene when left out.
    """
    if method not in get_args(Method):
        raise InputError(f"method must be one of {', '.join(get_args(Method))}, not {method!r}")
    if horizon is not None and not 0 < horizon < np.inf:
        raise InputError(f"horizon must be a number of seconds above 0, not {horizon}")
    scene = Scene.of(situation)
    if method == "spacetime":
        grid = Grid.over(scene, cell, across=96, most=MAX_SIDES[method], finest=scene.length / 4)
        velocity = complex(situation.robot.vx, situation.robot.vy)
        cir, path, roomy = spacetime.solve(scene, grid, velocity, horizon)
    else:
        grid = Grid.over(scene, cell, across=PAPER_CELLS, most=MAX_SIDES[method])
        (cir, path), roomy = _at_constant_speed(scene, grid, method), None
        if path is not None and path[-1, 0] > (horizon or np.inf):
            path = None
    corner = scene.origin + grid.corner
    path, roomy = (_in_callers_frame(rows, scene.origin) for rows in (path, roomy))
    return Answer(path, cir.astype(np.float32), (corner.real, corner.imag), grid.cell, roomy)


def warm_up(method: Method = "spacetime") -> None:
    """Compiles a method's kernels, or loads them from the cache, so that the first real plan is quick."""
    robot, target = Mover(0, 0, radius=0.1), Mover(2, 0, radius=0.1)
    plan(Situation(0, robot, 1, target, [Mover(1, 1, vy=-1, radius=0.1)], [(0, -1, 2, -1)]), method)


def _at_constant_speed(scene: Scene, grid: Grid, method: Method) -> tuple[Floats, Floats | None]:
    for cells in MARGINS:
        walls = grid.near_walls(scene, scene.radius + cells * grid.cell / 2)
        movers = grid.discs(scene.courses, scene.contact + cells * grid.cell, scene.speed)
        if method == "lattice":
            cir = lattice.spread(walls, grid.cell_of(0j), movers) * (grid.cell / scene.speed)
        else:
            cir = march(walls, grid.place(0j), movers) * (grid.cell / scene.speed)
        path = timed_path(scene, grid, cir)
        if path is None or not check(scene, path[:, :1], path[:, 1:2] + 1j * path[:, 2:]).touches[0]:
            return cir, path
    return cir, None


def _in_callers_frame(rows: Floats | None, origin: complex) -> Floats | None:
    if rows is None:
        return None
    advancing = np.diff(rows[:, 0], prepend=-1) > 0
    return np.asarray(rows[advancing] + (0, origin.real, origin.imag))
