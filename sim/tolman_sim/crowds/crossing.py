"""One trip through movers who take no notice of the robot, so that their tracks are known beforehand."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tolman.anticipation.scene import Points
from tolman.arrays import Floats
from tolman.signals import Mover, Wall


@dataclass(frozen=True)
class Handicap:
    """What keeps a robot from being the ideal disc that knows all and does as it is told."""

    position_noise: float = 0.0
    velocity_noise: float = 0.0
    late_steps: int = 0
    max_accel: float | None = None
    max_turn: float | None = None  # with this, it is a differential base


@dataclass(frozen=True)
class Crossing:
    robot: Mover
    speed: float
    target: Mover  # keeps its velocity
    period: float
    places: Points  # (steps + 1, movers), nan while one is away; the time allowed is these steps
    velocities: Points  # as a tracker would report them
    radii: Floats
    accelerations: Points | None = None  # for each mover, where the tracker reports them
    walls: Sequence[Wall] = ()
    handicap: Handicap = Handicap()

    def movers_at(self, step: int, rng: np.random.Generator) -> list[Mover]:
        present = np.flatnonzero(~np.isnan(self.places[step]))
        sigma = self.handicap.position_noise
        noise = rng.normal(size=(2, 2 * len(present))).view(complex)
        places = self.places[step, present] + sigma * noise[0]
        velocities = self.velocities[step, present] + self.handicap.velocity_noise * noise[1]
        accelerations = 0 * places if self.accelerations is None else self.accelerations[present]
        columns = present, places, velocities, accelerations, self.radii[present]
        return [
            Mover(p.real, p.imag, v.real, v.imag, radius, a.real, a.imag, id=index, sigma=sigma)
            for index, p, v, a, radius in zip(*(column.tolist() for column in columns), strict=True)
        ]


def clock(seconds: float, period: float) -> Floats:
    """The time of each step, as a column."""
    return np.arange(round(seconds / period) + 1)[:, None] * period


def disc(point: complex, radius: float, velocity: complex = 0j) -> Mover:
    return Mover(float(point.real), float(point.imag), float(velocity.real), float(velocity.imag), radius)


def direction(rng: np.random.Generator) -> complex:
    return complex(np.exp(2j * np.pi * rng.random()))
