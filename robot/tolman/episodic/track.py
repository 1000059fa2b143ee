"""Where a drive went, by dead reckoning, and where each of its echoes was heard."""

from typing import NamedTuple

import numpy as np

from tolman.arrays import Ints
from tolman.episodic.drive import NOT_HEARD, Drive, from_millimetres
from tolman.episodic.fixed import ONE, cos_sin, scaled


class Echoes(NamedTuple):
    row: Ints
    x: Ints
    y: Ints
    bearing: Ints
    range: Ints


def track_of(drive: Drive) -> Ints:
    """[row, (x, y, heading)] in the route's frame."""
    return _reckoned(drive.steps.astype(np.int64), ONE)


def _reckoned(steps: Ints, turn_gain: int) -> Ints:
    heading = scaled(np.cumsum(steps[:, 2]), turn_gain)
    cos, sin = cos_sin(np.append(0, heading[:-1]))
    x = np.cumsum(scaled(steps[:, 0], cos) - scaled(steps[:, 1], sin))
    y = np.cumsum(scaled(steps[:, 0], sin) + scaled(steps[:, 1], cos))
    return np.stack([x, y, heading], axis=1)


def echoes_along(drive: Drive, track: Ints) -> Echoes:
    row, sonar = np.nonzero(drive.ranges != NOT_HEARD)
    clock = np.cumsum(drive.millis, dtype=np.int64)
    x, y, heading = poses_at(clock, track, clock[row] - drive.ages[row, sonar]).T
    bearing = heading + np.array(drive.ring.bearings)[sonar]
    return Echoes(row, x, y, bearing, from_millimetres(drive.ranges[row, sonar]))


def poses_at(clock: Ints, track: Ints, moments: Ints) -> Ints:
    """Poses between the rows of a track, for echoes that were already old when they were read."""
    after = np.minimum(np.searchsorted(clock, moments), len(clock) - 1)
    before = np.maximum(after - 1, 0)
    span = np.maximum(clock[after] - clock[before], 1)
    early = np.clip(clock[after] - moments, 0, span)
    return track[after] - (track[after] - track[before]) * early[:, None] // span[:, None]
