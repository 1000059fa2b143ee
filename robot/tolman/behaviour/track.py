"""One thing that the robot's own sensors keep seeing, filtered at constant velocity."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from tolman.arrays import Floats
from tolman.behaviour.plane import dot

ACCELERATION_NOISE = 0.35  # m²/s³
FIRST_SPEED_SIGMA = 0.7
FASTEST = 2.0  # m/s; whatever seems quicker is two things mistaken for one
SLOWEST = 0.2
EVIDENCE = 1.5  # seconds of sightings on which motion is judged


@dataclass(frozen=True)
class Sighting:
    t: float
    position: complex
    ray: complex  # the unit direction in which it was seen
    along: float  # standard deviations, along the ray and across it
    across: float
    drift: float  # m/s; how fast dead reckoning's errors could make a fixed thing seem to move
    label: str | None = None  # None for an echo

    def spread(self, direction: complex) -> float:
        """The standard deviation in a direction."""
        turned = direction * self.ray.conjugate()
        return math.hypot(self.along * turned.real, self.across * turned.imag)

    def covariance(self) -> tuple[float, float, float]:
        """xx, xy, yy"""
        x, y, along, across = self.ray.real, self.ray.imag, self.along**2, self.across**2
        return along * x * x + across * y * y, (along - across) * x * y, along * y * y + across * x * x


class Track:
    def __init__(self, number: int, sighting: Sighting) -> None:
        self.number = number
        self.label = sighting.label
        self.born = self.seen = sighting.t
        self.hits = 1
        self.misses = 0  # pings in a row that passed through it
        self.heard = sighting.label is None  # by a sonar, where the route has nothing
        self.moved = -math.inf  # when it was last proven to move
        self.position, self.velocity = sighting.position, 0j  # when last seen
        xx, xy, yy = sighting.covariance()
        self._covariance: Floats = np.diag([xx, yy, FIRST_SPEED_SIGMA**2, FIRST_SPEED_SIGMA**2])
        self._covariance[0, 1] = self._covariance[1, 0] = xy
        self._sightings = deque([sighting], maxlen=40)

    @property
    def suspect(self) -> bool:
        """Whether it is worth slowing down for, even if it is not proven to move."""
        return self.heard or (self.hits >= 4 and abs(self.velocity) > 0.45)

    def at(self, t: float) -> complex:
        return self.position + self.velocity * (t - self.seen)

    def sigma(self, t: float) -> float:
        xx, _, yy = self._spread(t)
        return math.sqrt((xx + yy) / 2)

    def speed_sigma(self, direction: complex) -> float:
        (xx, xy), (_, yy) = self._covariance[2:, 2:].tolist()
        x, y = direction.real, direction.imag
        return math.sqrt(max(xx * x * x + 2 * xy * x * y + yy * y * y, 0.0))

    def surprise(self, sighting: Sighting) -> float:
        """The squared Mahalanobis distance of a sighting."""
        error = sighting.position - self.at(sighting.t)
        if abs(error) > 1.5:
            return math.inf
        xx, xy, yy = (a + b for a, b in zip(self._spread(sighting.t), sighting.covariance(), strict=True))
        x, y = error.real, error.imag
        return (yy * x * x - 2 * xy * x * y + xx * y * y) / (xx * yy - xy * xy)

    def update(self, sighting: Sighting) -> None:
        elapsed = max(sighting.t - self.seen, 0.0)
        step = np.eye(4)
        step[0, 2] = step[1, 3] = elapsed
        covariance = step @ self._covariance @ step.T
        for axis in (0, 1):
            covariance[axis, axis] += ACCELERATION_NOISE * elapsed**3 / 3
            covariance[axis + 2, axis + 2] += ACCELERATION_NOISE * elapsed
            covariance[axis, axis + 2] += ACCELERATION_NOISE * elapsed**2 / 2
            covariance[axis + 2, axis] = covariance[axis, axis + 2]
        self.seen += elapsed
        self.position += self.velocity * elapsed

        xx, xy, yy = sighting.covariance()
        (pxx, pxy), (_, pyy) = covariance[:2, :2].tolist()
        xx, xy, yy = xx + pxx, xy + pxy, yy + pyy
        gain = covariance[:, :2] @ np.array([[yy, -xy], [-xy, xx]]) / (xx * yy - xy * xy)
        error = sighting.position - self.position
        x, y, vx, vy = (gain @ (error.real, error.imag)).tolist()
        self.position += complex(x, y)
        self.velocity += complex(vx, vy)
        self.velocity *= FASTEST / max(abs(self.velocity), FASTEST)
        covariance -= gain @ covariance[:2]
        self._covariance = (covariance + covariance.T) / 2

        self.hits, self.misses = self.hits + 1, 0
        self.label = self.label or sighting.label
        self.heard |= sighting.label is None
        self._sightings.append(sighting)
        while self._sightings[0].t < sighting.t - EVIDENCE:
            self._sightings.popleft()
        if self._is_moving():
            self.moved = sighting.t

    def _spread(self, t: float) -> tuple[float, float, float]:
        """The covariance of the position at a time: xx, xy, yy."""
        elapsed = max(t - self.seen, 0.0)
        (xx, xy, xu, xv), (_, yy, yu, yv), (_, _, uu, uv), (_, _, _, vv) = self._covariance.tolist()
        wander = ACCELERATION_NOISE * elapsed**3 / 3
        return (
            xx + elapsed * (2 * xu + elapsed * uu) + wander,
            xy + elapsed * (xv + yu + elapsed * uv),
            yy + elapsed * (2 * yv + elapsed * vv) + wander,
        )

    def _is_moving(self) -> bool:
        """Whether it has advanced steadily, by more than noise and drift explain.

        A blob that splits or an echo that strays makes one jump; only a mover keeps going.
        """
        speed = abs(self.velocity)
        if speed < SLOWEST or self.hits < 4:
            return False
        direction = self.velocity / speed
        # A camera's idea of distance changes as a marker is uncovered, so alone it must show more.
        legs, least = (3, 0.3) if self.heard else (4, 0.6)
        marks = [self._sightings[-1]]
        for sighting in reversed(self._sightings):
            if marks[-1].t - sighting.t >= 0.19:
                advance = dot(marks[-1].position - sighting.position, direction)
                if advance < 0.5 * SLOWEST * (marks[-1].t - sighting.t):
                    return False
                marks.append(sighting)
                seconds = marks[0].t - sighting.t
                noise = 2 * math.hypot(marks[0].spread(direction), sighting.spread(direction))
                drift = seconds * max(mark.drift for mark in marks)
                travel = dot(marks[0].position - sighting.position, direction)
                if len(marks) > legs and travel > max(least, noise) + drift:
                    return True
        return False
