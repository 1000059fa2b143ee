"""Points as complex numbers, x + iy: turning is one product, and a distance is `abs`."""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from tolman.arrays import Floats
from tolman.signals import Mover

Points: TypeAlias = NDArray[np.complex128]

NO_POINTS: Points = np.empty(0, np.complex128)
FAR = 1e3  # metres; stands for "nothing there" where inf would spoil the arithmetic


def from_rows(rows: Floats) -> Points:
    return np.array(rows[:, :2], np.float64, order="C").view(np.complex128)[:, 0]


def to_rows(points: Points) -> Floats:
    return np.array(points, np.complex128).view(np.float64).reshape(-1, 2)


def place_of(mover: Mover) -> complex:
    return complex(mover.x, mover.y)


def velocity_of(mover: Mover) -> complex:
    return complex(mover.vx, mover.vy)


def unit(vector: complex) -> complex:
    return vector / abs(vector) if vector else 1 + 0j


def dot(a: complex, b: complex) -> float:
    return a.real * b.real + a.imag * b.imag


def nearest(places: Points, obstacles: Points) -> Floats:
    """The distance from each place to the obstacle nearest to it."""
    distances: Floats = np.abs(places[..., None] - obstacles).min(axis=-1, initial=FAR)
    return distances


def any_within(places: Points, obstacles: Points, distance: float) -> bool:
    return bool(np.count_nonzero(np.abs(places[:, None] - obstacles) < distance))


def free_run(obstacles: Points, direction: complex, radius: float) -> float:
    """How far a disc at the origin can go before it touches an obstacle.

    What lies abeam does not count, so that a disc which already grazes a wall can leave along it.
    """
    return _run(_in_the_lane(obstacles, direction, radius), 1.0, radius)


def free_span(obstacles: Points, direction: complex, radius: float) -> float:
    """The free runs that way and the opposite way, added."""
    lane = _in_the_lane(obstacles, direction, radius)
    return _run(lane, 1.0, radius) + _run(lane, -1.0, radius)


def _in_the_lane(obstacles: Points, direction: complex, radius: float) -> list[complex]:
    """Those that the disc would sweep over, with its direction as the x axis."""
    turned = obstacles * direction.conjugate()
    lane: list[complex] = turned[np.abs(turned.imag) < radius].tolist()
    return lane


def _run(lane: list[complex], sense: float, radius: float) -> float:
    least, abeam = FAR, 0.15 * radius
    for point in lane:
        if abeam < (ahead := point.real * sense) < least + radius:
            run = ahead - math.sqrt(radius * radius - point.imag * point.imag)
            least = run if run < least else least
    return max(0.0, least)


def onto_segment(point: complex, start: complex, end: complex) -> complex:
    """The point of a segment that is nearest to another."""
    span = end - start
    share = dot(point - start, span) / dot(span, span) if span else 0.0
    return start + span * min(1.0, max(0.0, share))
