"""The question that the robot asks the host, and the host's answer."""

from collections.abc import Sequence

from msgspec import Struct

from tolman.arrays import Floats
from tolman.signals import Mover, Wall


class Situation(Struct, frozen=True):
    """A moving scene, all in one fixed frame of the caller's choice."""

    t: float
    robot: Mover
    speed: float  # the robot's top speed
    target: Mover  # reached when the robot's centre is inside
    movers: Sequence[Mover] = ()
    walls: Sequence[Wall] = ()


class Answer(Struct, frozen=True, eq=False):
    path: Floats | None  # rows of t, x, y, with t counted from the situation's; None when there is no way
    cir: Floats  # [iy, ix]: the earliest safe arrival at each cell, inf where there is none
    origin: tuple[float, float]  # the lower left corner of cell [0, 0]
    cell: float
    roomy: Floats | None = None  # a slower path that keeps further from the movers, and so suits more scenes
