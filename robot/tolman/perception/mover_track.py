"""One thing that the robot's own sensors keep seeing, filtered at constant velocity."""

import math
from collections import deque
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from tolman.plane import dot, unit

ACCELERATION_NOISE = 0.12  # m²/s³
FIRST_SPEED_SIGMA = 0.7
FASTEST = 2.0  # m/s; whatever seems quicker is two things mistaken for one
SLOWEST = 0.15
COURSE_NOISE = 0.2  # m/s by which the filter's course wanders about a straight walk
LONGEST_BREAK = 0.45  # seconds between those sightings
SLOW = 0.48  # m/s; people walk quicker
PACE_PICTURES = 16  # over which a pace is measured
CAMERA, EDGE_OF_VIEW = -1, -2
EVIDENCE, BRIEF_EVIDENCE = 3.5, 1.3  # seconds of sightings on which slow and quick motion are judged


class Detection(NamedTuple):
    t: float
    position: complex
    ray: complex  # the unit direction in which it was seen
    along: float  # standard deviations, along the ray and across it
    across: float
    drift: float  # m/s; how fast dead reckoning's errors could make a fixed thing seem to move
    slide: complex  # the velocity that it would seem to have if it were the echo of a wall alongside
    sensor: int  # a sonar, CAMERA or EDGE_OF_VIEW
    label: str | None = None

    def spread(self, direction: complex) -> float:
        """The standard deviation in a direction."""
        turned = direction * self.ray.conjugate()
        return math.hypot(self.along * turned.real, self.across * turned.imag)

    def covariance(self) -> tuple[float, float, float]:
        """xx, xy, yy"""
        x, y, along, across = self.ray.real, self.ray.imag, self.along**2, self.across**2
        return along * x * x + across * y * y, (along - across) * x * y, along * y * y + across * x * x


class MoverTrack:
    def __init__(self, number: int, sighting: Detection) -> None:
        self.number = number
        self.label = sighting.label
        self.seen = sighting.t
        self.hits = 1
        self.misses = 0  # pings in a row that passed through it
        self.moved = -math.inf  # when it was last proven to move
        self.position, self.velocity = sighting.position, 0j  # when last seen
        self.course = 0j  # the velocity, steadied for looking seconds ahead
        self._quickest = 0.0  # of its measured paces
        self._steady = False  # the camera has watched it hold one course
        # The covariance of the position x, y and the velocity u, v.
        self._place = sighting.covariance()  # xx, xy, yy
        self._cross = (0.0, 0.0, 0.0, 0.0)  # xu, xv, yu, yv
        self._pace = (FIRST_SPEED_SIGMA**2, 0.0, FIRST_SPEED_SIGMA**2)  # uu, uv, vv
        self._sightings = deque([sighting], maxlen=80)

    @property
    def is_slow(self) -> bool:
        """Whether it is known to be slower than a walker."""
        return self._steady and self._quickest < SLOW

    @property
    def keeps_going(self) -> bool:
        """Whether the camera has watched it advance for a second or more, however slowly."""
        seen = self._pictures()
        if len(seen) < 10:
            return False
        drift = sum(one.drift for one in seen) / len(seen)
        return min(abs(_fitted_velocity(seen)), abs(self.course) + COURSE_NOISE / 2) > SLOWEST + drift / 2

    def steady_course(self) -> complex:
        """The straight line through the camera's last seconds, unless the mover has plainly left it.

        Echoes are placed in the middle of their cones, and swing the filter's course from side to side.
        """
        seen = self._pictures()
        if len(seen) < 6:
            return self.course
        fitted = _fitted_velocity(seen)
        doubt = min(max(abs(self.course - fitted) / COURSE_NOISE - 1, 0.0), 1.0)
        return fitted + doubt * (self.course - fitted)

    def at(self, t: float) -> complex:
        return self.position + self.velocity * (t - self.seen)

    def sigma(self, t: float) -> float:
        xx, _, yy = self._spread(t)
        return math.sqrt((xx + yy) / 2)

    def surprise(self, sighting: Detection) -> float:
        """The squared Mahalanobis distance of a sighting."""
        error = sighting.position - self.at(sighting.t)
        if abs(error) > 1.5:
            return math.inf
        (xx, xy, yy), (sxx, sxy, syy) = self._spread(sighting.t), sighting.covariance()
        xx, xy, yy = xx + sxx, xy + sxy, yy + syy
        x, y = error.real, error.imag
        return (yy * x * x - 2 * xy * x * y + xx * y * y) / (xx * yy - xy * xy)

    def update(self, sighting: Detection) -> None:
        """A Kalman step, written out: at this size numpy's calls would cost more than the arithmetic."""
        elapsed = max(sighting.t - self.seen, 0.0)
        xx, xy, yy = self._spread(sighting.t)
        (xu, xv, yu, yv), (uu, uv, vv) = self._cross, self._pace
        noise = ACCELERATION_NOISE * elapsed
        xu, xv = xu + elapsed * (uu + noise / 2), xv + elapsed * uv
        yu, yv = yu + elapsed * uv, yv + elapsed * (vv + noise / 2)
        uu, vv = uu + noise, vv + noise
        self.seen += elapsed
        self.position += self.velocity * elapsed

        sxx, sxy, syy = sighting.covariance()
        sxx, sxy, syy = sxx + xx, sxy + xy, syy + yy
        determinant = sxx * syy - sxy * sxy
        (ax, ay), (bx, by), (cx, cy), (dx, dy) = (  # the gain's rows, for x, y, u and v
            ((with_x * syy - with_y * sxy) / determinant, (with_y * sxx - with_x * sxy) / determinant)
            for with_x, with_y in ((xx, xy), (xy, yy), (xu, yu), (xv, yv))
        )
        error = sighting.position - self.position
        self.position += complex(ax, bx) * error.real + complex(ay, by) * error.imag
        self.velocity += complex(cx, dx) * error.real + complex(cy, dy) * error.imag
        self.velocity *= FASTEST / max(abs(self.velocity), FASTEST)
        self._place = (xx - ax * xx - ay * xy, xy - ax * xy - ay * yy, yy - bx * xy - by * yy)
        self._cross = (
            xu - ax * xu - ay * yu,
            xv - ax * xv - ay * yv,
            yu - bx * xu - by * yu,
            yv - bx * xv - by * yv,
        )
        self._pace = (uu - cx * xu - cy * yu, uv - cx * xv - cy * yv, vv - dx * xv - dy * yv)

        self.course += (self.velocity - self.course) * min(
            1.0, max(2 * elapsed, 2 / (self.hits + 1) * (self.hits < 8))
        )
        self.hits, self.misses = self.hits + 1, 0
        self.label = self.label or sighting.label
        self._sightings.append(sighting)
        while self._sightings[0].t < sighting.t - EVIDENCE:
            self._sightings.popleft()
        self._measure_pace(sighting)
        still_going = sighting.t - self.moved < 1.0 and abs(self.course) > SLOWEST + sighting.drift / 2
        if still_going or self._is_moving():
            self.moved = sighting.t

    def _measure_pace(self, latest: Detection) -> None:
        if self._steady:
            self._quickest = max(self._quickest, abs(self.course) - COURSE_NOISE)
        if latest.sensor != CAMERA or self._quickest >= SLOW or abs(self.course) < SLOWEST:
            return
        if len(seen := self._pictures()[-PACE_PICTURES:]) == PACE_PICTURES:
            course, lately = _fitted_velocity(seen), _fitted_velocity(seen[PACE_PICTURES // 2 :])
            self._quickest = max(self._quickest, abs(course))
            self._steady |= abs(course) > SLOWEST + latest.drift / 2 and abs(lately - course) < SLOWEST

    def _pictures(self) -> list[Detection]:
        return [one for one in self._sightings if one.sensor == CAMERA]

    def _spread(self, t: float) -> tuple[float, float, float]:
        """The covariance of the position at a time: xx, xy, yy."""
        elapsed = max(t - self.seen, 0.0)
        (xx, xy, yy), (xu, xv, yu, yv), (uu, uv, vv) = self._place, self._cross, self._pace
        wander = ACCELERATION_NOISE * elapsed**3 / 3
        return (
            xx + elapsed * (2 * xu + elapsed * uu) + wander,
            xy + elapsed * (xv + yu + elapsed * uv),
            yy + elapsed * (2 * yv + elapsed * vv) + wander,
        )

    def _is_moving(self) -> bool:
        """Different sensors disagree about where a thing is, so only the latest one's sightings count."""
        last = self._sightings[-1]
        if abs(self.velocity) < SLOWEST or self.hits < 3 or last.sensor == EDGE_OF_VIEW:
            return False
        seen = [sighting for sighting in self._sightings if sighting.sensor == last.sensor]
        # Strays and false blobs can line up by chance, but they come few and far between.
        breaks = [index for index in range(1, len(seen)) if seen[index].t - seen[index - 1].t > LONGEST_BREAK]
        seen = seen[max(breaks, default=0) :]
        recent = [sighting for sighting in seen if sighting.t > last.t - BRIEF_EVIDENCE]
        # A sonar knows only the range.
        direction = unit(self.velocity) if last.sensor == CAMERA else last.ray
        direction *= math.copysign(1, dot(direction, self.velocity))
        return _advances(recent, direction) or (len(seen) > len(recent) and _advances(seen, direction))


def _fitted_velocity(seen: list[Detection]) -> complex:
    middle = sum(one.t for one in seen) / len(seen)
    spread = sum((one.t - middle) ** 2 for one in seen)
    return sum((one.t - middle) * one.position for one in seen) / spread if spread else 0j


def _advances(seen: list[Detection], direction: complex) -> bool:
    """Whether sightings advance steadily, by more than noise and drift explain.

    A blob that splits or an echo that strays makes one jump; only a mover keeps going.
    """
    seconds = seen[-1].t - seen[0].t
    if len(seen) < (6 if seen[0].sensor == CAMERA else 3) or seconds < 0.45:
        return False
    size = len(seen) // 3
    stages = [
        (median(one.t for one in third), median(dot(one.position, direction) for one in third))
        for third in (seen[:size], seen[size:-size], seen[-size:])
    ]
    noise = 1.3 * seen[len(seen) // 2].spread(direction) * math.sqrt(2 / size)
    least = sum(one.drift + max(dot(one.slide, direction), 0.0) for one in seen) / len(seen) + SLOWEST / 3
    return all(there - here > noise + least * (then - now) for (now, here), (then, there) in pairwise(stages))
