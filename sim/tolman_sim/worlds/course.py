from typing import NamedTuple

import numpy as np

from tolman_sim.paths import Line
from tolman_sim.world import World


class Course(NamedTuple):
    """A world and a way through it, in legs that follow one another."""

    world: World
    legs: tuple[Line, ...]

    @property
    def line(self) -> Line:
        """All the legs as one."""
        return Line(np.vstack([leg.points for leg in self.legs]))
