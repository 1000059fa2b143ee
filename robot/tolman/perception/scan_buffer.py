"""Gathers echoes into scans, each as if heard at one moment, by carrying them along by dead reckoning."""

from collections import deque
from typing import NamedTuple

import numpy as np

from tolman.arrays import Ints
from tolman.fixed_point import BINS, ORIGIN, RADIAN, SHIFT, Spot, bin_of, cos_sin, degrees, metres, poses_at
from tolman.perception.predictor import Prediction, Predictor, PredictorParameters
from tolman.perception.ring import NOT_HEARD, Ring, Sighting, from_millimetres

STRIDE = metres(0.14)  # of motion between scans
_A_RADIAN = metres(0.5)  # counts as this much motion
_LONGEST_WAIT = 500  # milliseconds between scans
_MOST_ECHOES = 24  # in a panorama
_STALE_DISTANCE, _STALE_TURN, _STALE_MILLIS = metres(0.2), degrees(100), 4000


class Echoes(NamedTuple):
    """From the robot's centre, with bearings from its heading."""

    bearings: Ints
    ranges: Ints


class Scan(NamedTuple):
    millis: int  # since the scan before
    echoes: Echoes  # each sonar's latest, unless an earlier scan had it
    prediction: Prediction
    panorama: Echoes  # all that was lately heard from about here, which a turn on the spot fills in
    sightings: tuple[Sighting, ...]


def effort_of(step: Spot) -> int:
    return step.distance(ORIGIN) + abs(step.heading) * _A_RADIAN // RADIAN


class ScanBuffer:
    def __init__(self, ring: Ring, parameters: PredictorParameters) -> None:
        self.predictor = Predictor(len(ring.bearings), ring.reach, parameters)
        self._ring = ring
        self._clock = 0
        self._poses: deque[tuple[int, int, int, int]] = deque(maxlen=32)  # clock, x, y, heading
        self._unscanned: list[tuple[int, Ints, Ints]] = []  # the clock, ranges and ages of each reading
        self._sightings: tuple[Sighting, ...] = ()
        self._scanned_at, self._scanned_from = -_LONGEST_WAIT, ORIGIN
        # For each bearing of the local frame: when, x, y, heading, bearing, range.
        self._around = np.full((6, BINS), -_STALE_MILLIS, np.int64)

    def forget(self) -> None:
        """Makes the next scan come at once, and count as the first."""
        self.predictor.forget()
        self._scanned_at = self._clock - _LONGEST_WAIT

    def add(
        self,
        millis: int,
        spot: Spot,
        ranges: Ints,
        ages: Ints,
        sightings: tuple[Sighting, ...],
        after_gap: bool,
    ) -> Scan | None:
        """Takes one reading, made at a spot of the local frame, and returns a scan if one is due."""
        self._clock += millis
        if after_gap:
            self._unscanned, self._around[0] = [], self._clock - _STALE_MILLIS
        if not self._poses or self._clock - self._poses[-1][0] >= 50:
            self._poses.append((self._clock, *spot))
        self._unscanned.append((self._clock, ranges, ages))
        self._sightings = sightings or self._sightings
        waited = self._clock - self._scanned_at
        due = after_gap or waited >= _LONGEST_WAIT or effort_of(self._scanned_from.step_to(spot)) >= STRIDE
        return self._scan(spot, waited) if due else None

    def _scan(self, spot: Spot, millis: int) -> Scan | None:
        latest = {
            sonar: (sonar, heard, clock - age)
            for clock, ranges, ages in self._unscanned
            for sonar, (heard, age) in enumerate(zip(ranges.tolist(), ages.tolist(), strict=True))
            if heard != NOT_HEARD
        }
        self._unscanned = []
        if not latest:
            return None
        sonars, millimetres, moments = np.array(sorted(latest.values())).T
        poses = np.array([*self._poses, (self._clock, *spot)])
        x, y, heading = poses_at(poses[:, 0], poses[:, 1:], moments).T
        bearings, ranges = self._ring.from_the_centre(sonars, from_millimetres(millimetres))
        bearings = heading + bearings
        heard = np.array([moments, x, y, heading, bearings, ranges])
        self._around[:, bin_of(bearings)] = heard
        echoes, sightings = _seen_from(spot, heard), self._sightings
        self._sightings = ()
        self._scanned_at, self._scanned_from = self._clock, spot
        prediction = self.predictor.observe(spot, sonars, *echoes)
        return Scan(millis, echoes, prediction, self._panorama(spot), sightings)

    def _panorama(self, spot: Spot) -> Echoes:
        when, x, y, heading = self._around[:4]
        near = (
            (when > self._clock - _STALE_MILLIS)
            & ((x - spot.x) ** 2 + (y - spot.y) ** 2 < _STALE_DISTANCE**2)
            & (np.abs(heading - spot.heading) < _STALE_TURN)
        ).nonzero()[0]
        if len(near) > _MOST_ECHOES:
            near = near[np.arange(_MOST_ECHOES) * len(near) // _MOST_ECHOES]
        return _seen_from(spot, self._around.take(near, axis=1))


def _seen_from(spot: Spot, heard: Ints) -> Echoes:
    _, x, y, _, bearings, ranges = heard
    cos, sin = cos_sin(bearings)
    return Echoes(bearings - spot.heading, ranges + (((x - spot.x) * cos + (y - spot.y) * sin) >> SHIFT))
