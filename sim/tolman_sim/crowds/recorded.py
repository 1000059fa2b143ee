"""Trips through recorded people, from files of `frame id x y` lines at 25 frames a second."""

from functools import cache
from pathlib import Path

import numpy as np

from tolman.anticipation.scene import Points
from tolman.arrays import Floats
from tolman_sim.crowds.crossing import Crossing, clock, direction, disc

FRAME_RATE = 25
PERIOD = 0.2
TRIP = 8.0
SECONDS = 25
ROBOT_RADIUS, PERSON_RADIUS = 0.25, 0.2


def recorded(seed: int, file: Path) -> Crossing:
    """A trip that starts a metre from anyone, within the walked area, and would hit someone if straight."""
    places, velocities, (low, high) = _tracks(file)
    rng, t = np.random.default_rng(seed), clock(SECONDS, PERIOD)
    while True:
        first, start, heading = rng.integers(len(places) - len(t)), rng.uniform(low, high), direction(rng)
        goal = start + TRIP * np.array([heading.real, heading.imag])
        if not ((low <= goal) & (goal <= high)).all():
            continue
        steps = slice(first, first + len(t))
        about = ~np.isnan(places[steps]).all(axis=0)
        seen = places[steps, about]
        distances = np.abs(seen - complex(*start) - heading * t)[: round(TRIP / PERIOD)]
        if not (distances[0] < 1).any() and (distances < ROBOT_RADIUS + PERSON_RADIUS).any():
            robot, target = disc(complex(*start), ROBOT_RADIUS), disc(complex(*goal), ROBOT_RADIUS)
            radii = np.full(about.sum(), PERSON_RADIUS)
            return Crossing(robot, 1.0, target, PERIOD, seen, velocities[steps, about], radii)


@cache
def _tracks(file: Path) -> tuple[Points, Points, Floats]:
    """Places at each step, velocities from the past step alone, and the corners of the walked area."""
    frames, people, x, y = np.loadtxt(file).T
    seconds = frames / FRAME_RATE
    t = clock(seconds.max(), PERIOD).ravel().round(6)
    own_rows = [people == person for person in np.unique(people)]
    places = np.array([np.interp(t, seconds[own], (x + 1j * y)[own], np.nan, np.nan) for own in own_rows]).T
    velocities = np.nan_to_num(np.diff(places, axis=0, prepend=places[:1]) / PERIOD)
    return places, velocities.astype(complex), np.percentile(np.column_stack([x, y]), [2, 98], axis=0)
