"""Follows shapes on the floor from picture to picture, each as a disc with a velocity."""

import itertools
import math
from typing import NamedTuple

import cv2
import numpy as np

from tolman.arrays import Floats
from tolman.signals import Mover

ACCELERATION_NOISE = 0.3  # m²/s³; a walker's changes of pace and heading
FASTEST = 2.0  # m/s, which bounds a new disc's first step
SETTLED = 3  # pictures; until then a disc may be a flicker, and its velocity is a guess
COAST = 0.5  # seconds that a settled disc outlasts its last sighting
UNEXPLAINED_POINTS = 12  # of an outline, which then hold one more disc


class Circle(NamedTuple):
    centre: Floats
    radius: float


class Disc:
    """A constant-velocity Kalman filter; both axes share one covariance."""

    def __init__(self, name: int | str, t: float, circle: Circle, noise: float) -> None:
        self.name, self.seen, self.sightings = name, t, 1
        self.position, self.radius = circle
        self.velocity = np.zeros(2)
        self._t, self._noise = t, noise
        self._covariance = np.diag([noise**2, FASTEST**2])

    @property
    def sigma(self) -> float:
        return math.sqrt(self._covariance[0, 0])

    def predict(self, t: float) -> None:
        dt, self._t = t - self._t, t
        self.position = self.position + self.velocity * dt
        step = np.array([[1, dt], [0, 1]])
        drift = ACCELERATION_NOISE * np.array([[dt**3 / 3, dt**2 / 2], [dt**2 / 2, dt]])
        self._covariance = step @ self._covariance @ step.T + drift

    def correct(self, circle: Circle) -> None:
        # A shape that grows or shrinks shifts its centre by as much without having moved.
        variance = self._noise**2 + 4 * (circle.radius - self.radius) ** 2
        gain = self._covariance[0] / (self._covariance[0, 0] + variance)
        surprise = circle.centre - self.position
        self.velocity = self.velocity + gain[1] * surprise
        self._covariance = self._covariance - np.outer(gain, self._covariance[0])
        self.position, self.radius = circle  # what is seen is the best word on where it is now
        self.seen, self.sightings = self._t, self.sightings + 1

    def mover(self) -> Mover:
        (x, y), (vx, vy) = self.position.tolist(), self.velocity.tolist()
        return Mover(x, y, vx, vy, self.radius, id=self.name, sigma=self.sigma)


class DiscTracker:
    def __init__(self, pixel: float) -> None:
        """`pixel` is a pixel's size on the floor."""
        self.discs: list[Disc] = []
        self._pixel = pixel
        self._numbers = itertools.count(1)

    def update(self, t: float, outlines: list[Floats]) -> None:
        self.discs = [disc for disc in self.discs if t - disc.seen <= COAST]
        for disc in self.discs:
            disc.predict(t)
        free, circles = list(self.discs), []
        for outline in outlines:
            inside = [disc for disc in free if disc.sightings >= SETTLED and _holds(outline, disc.position)]
            if len(inside) > 1:
                free = [disc for disc in free if disc not in inside]
                circles += self._share_out(outline, inside)
            else:
                circles.append(enclosing(outline))
        for circle in self._match(free, circles):
            self.discs.append(Disc(next(self._numbers), t, circle, self._pixel))
        self.discs = [disc for disc in self.discs if disc.seen == t or disc.sightings >= SETTLED]

    def rename(self, disc: Disc, name: str) -> None:
        for other in self.discs:
            if other.name == name:
                other.name = next(self._numbers)
        disc.name = name

    def _share_out(self, outline: Floats, discs: list[Disc]) -> list[Circle]:
        """Things that touch make one shape: each keeps its radius, and is fitted to its part of the outline.

        Returns a circle round whatever they leave uncovered.
        """
        owners = _beyond_rims(outline, discs).argmin(axis=0)
        for index, disc in enumerate(discs):
            rim = outline[owners == index]
            if len(rim) >= UNEXPLAINED_POINTS:
                disc.correct(Circle(_fit_centre(rim, disc), disc.radius))
        uncovered = outline[_beyond_rims(outline, discs).min(axis=0) > 3 * self._pixel]
        return [enclosing(uncovered)] if len(uncovered) >= UNEXPLAINED_POINTS else []

    def _match(self, discs: list[Disc], circles: list[Circle]) -> list[Circle]:
        """Pairs the closest first, and returns the circles that no disc claims."""
        pairs = sorted(
            (distance + abs(circle.radius - disc.radius), one, other)
            for one, disc in enumerate(discs)
            for other, circle in enumerate(circles)
            if (distance := math.dist(disc.position, circle.centre))
            < max(disc.radius, circle.radius) + 3 * disc.sigma
        )
        waiting, unclaimed = dict(enumerate(discs)), dict(enumerate(circles))
        for _, one, other in pairs:
            if one in waiting and other in unclaimed:
                waiting.pop(one).correct(unclaimed.pop(other))
        return list(unclaimed.values())


def enclosing(points: Floats) -> Circle:
    centre, radius = cv2.minEnclosingCircle((points * 1000).astype(np.float32))  # its tolerances suit pixels
    return Circle(np.array(centre) / 1000, radius / 1000)


def _holds(outline: Floats, point: Floats) -> bool:
    return cv2.pointPolygonTest(outline.astype(np.float32), point.tolist(), measureDist=False) >= 0


def _beyond_rims(points: Floats, discs: list[Disc]) -> Floats:
    return np.array([np.hypot(*(points - disc.position).T) - disc.radius for disc in discs])


def _fit_centre(rim: Floats, disc: Disc) -> Floats:
    """Least squares on the distance from the rim, held to the prediction where an arc says little."""
    offsets = rim - disc.position
    distances = np.hypot(*offsets.T).clip(1e-9)
    outward = offsets / distances[:, None]
    shift = np.linalg.solve(outward.T @ outward + 2 * np.eye(2), outward.T @ (distances - disc.radius))
    return np.asarray(disc.position + shift, float)
