"""Endo and Arkin's T-maze. They give the corridor's width; the lengths are ours."""

from typing import Literal

from tolman.geometry import Pose
from tolman_sim.paths import Line
from tolman_sim.world import Marker, World, outline

Side = Literal["left", "right"]

HALF_WIDTH = 0.6
STEM = 4.5  # m from the start to the middle of the junction
ARM = 2.5  # m from there to where a drive ends
OBJECT = "red"
START = Pose()  # facing the junction, along x


def t_maze(object_side: Side | None = None) -> World:
    near, far, end = STEM - HALF_WIDTH, STEM + HALF_WIDTH, ARM + 0.8
    left_half = [(-0.7, HALF_WIDTH), (near, HALF_WIDTH), (near, end), (far, end)]
    walls = outline([*left_half, *((x, -y) for x, y in reversed(left_half))])
    if object_side is None:
        return World(walls)
    # Towards the far wall, so that a robot which slides along the arm without turning sees it too.
    return World(walls, markers=[Marker(STEM + 0.35, _sign(object_side) * (ARM + 0.55), OBJECT)])


def t_maze_line(side: Side) -> Line:
    return Line([(0, 0), (STEM, 0), (STEM, _sign(side) * ARM)])


def _sign(side: Side) -> int:
    return 1 if side == "left" else -1
