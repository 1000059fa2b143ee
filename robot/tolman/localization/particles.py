"""A cloud of particles, which are the columns of an integer matrix.

A pose is in the frame of its event's route, and is only ever used relative to that event. The gains say how
far the robot really goes, in the route's measure.
"""

import math

import numpy as np

from tolman.arrays import Ints
from tolman.fixed_point import (
    CERTAIN,
    ONE,
    ORIGIN,
    RandomGenerator,
    Spot,
    cos_sin,
    degrees,
    direction,
    length,
    metres,
    probability,
    scaled,
    signed,
)
from tolman.mapping.atlas import Atlas

X, Y, HEADING, SPEED_GAIN, TURN_GAIN, MISMATCH, EVENT, LOG_WEIGHT = range(8)
ROWS = 8

_NEARBY = np.array([0, 1, -1, 2, -2, 4, -4, 8, -8])[:, None]
_ONWARD = metres(0.05) ** 2
_WRONG_WAY = metres(0.3) ** 2
_MOVING, _OPPOSED = metres(0.01), degrees(120)


def scattered(
    atlas: Atlas, event: int, spot: Spot, spread: tuple[int, int], count: int, random: RandomGenerator
) -> Ints:
    """Particles round a pose, with this spread of position and of heading."""
    distance, angle = spread
    cloud = particle_at(event, spot).repeat(count, axis=1)
    cloud[:SPEED_GAIN] += scaled(random.bell(3, count), np.array([distance, distance, angle])[:, None])
    settle(cloud, atlas)
    return cloud


def particle_at(event: int, spot: Spot) -> Ints:
    return np.array([*spot, ONE, ONE, 0, event, 0])[:, None]


def reframed(cloud: Ints, here: Spot, there: Spot) -> Ints:
    """The particles in another frame, where the pose `here` is `there`."""
    moved = cloud.copy()
    (cos,), (sin,) = cos_sin(np.array([there.heading - here.heading]))
    dx, dy = moved[X] - here.x, moved[Y] - here.y
    moved[X] = there.x + scaled(dx, cos) - scaled(dy, sin)
    moved[Y] = there.y + scaled(dx, sin) + scaled(dy, cos)
    moved[HEADING] += there.heading - here.heading
    return moved


def settle(cloud: Ints, atlas: Atlas, onward: int = 1, step: Spot = ORIGIN) -> None:
    """Gives each particle the nearest of the events near its own.

    Where a route doubles back, two are as near. The one that leads `onward` the way of the last step wins.
    """
    events, dx, dy, courses = _nearby(cloud, atlas)
    cost = dx * dx + dy * dy - (events - cloud[EVENT]) * (onward * _ONWARD)
    if step.distance(ORIGIN) > _MOVING:
        bearing = direction(step.x * onward, step.y * onward)
        cost += (np.abs(signed(courses - (cloud[HEADING] + bearing))) > _OPPOSED) * _WRONG_WAY
    cloud[EVENT] = events.take(_least(cost))


def moved_by(cloud: Ints, step: Spot) -> Ints:
    """Exactly, and with no turn."""
    moved, (cos, sin) = cloud.copy(), cos_sin(cloud[HEADING])
    moved[X] += scaled(cos, step.x) - scaled(sin, step.y)
    moved[Y] += scaled(sin, step.x) + scaled(cos, step.y)
    return moved


def offsets_from_the_line(cloud: Ints, atlas: Atlas) -> tuple[Ints, Ints]:
    """Each particle's distance from the nearest event, and how far it is beyond an end of its route."""
    events, dx, dy, courses = _nearby(cloud, atlas)
    gaps = length(dx, dy)
    nearest = _least(gaps)
    cos, sin = cos_sin(courses.take(nearest))
    along = scaled(dx.take(nearest), cos) + scaled(dy.take(nearest), sin)
    return gaps.take(nearest), along * atlas.outward.take(events.take(nearest))


def _nearby(cloud: Ints, atlas: Atlas) -> tuple[Ints, Ints, Ints, Ints]:
    """[choice, particle]: events near its own, its offsets from them, and their courses."""
    route = atlas.route_of.take(cloud[EVENT])
    events = np.minimum(np.maximum(cloud[EVENT] + _NEARBY, atlas.firsts.take(route)), atlas.lasts.take(route))
    x, y, _, courses = atlas.frames(events)
    return events, cloud[X] - x, cloud[Y] - y, courses


def _least(costs: Ints) -> Ints:
    """The flat index of each particle's cheapest choice."""
    count = costs.shape[1]
    indices: Ints = costs.argmin(axis=0) * count + np.arange(count)
    return indices


def weights_of(cloud: Ints) -> Ints:
    return probability(cloud[LOG_WEIGHT].max() - cloud[LOG_WEIGHT])


def resampled(cloud: Ints, count: int, random: RandomGenerator) -> Ints:
    """Systematic resampling, to particles of equal weight."""
    running = weights_of(cloud).cumsum()
    picks = (np.arange(count) * CERTAIN + random.chance()) * running[-1] // (count * CERTAIN)
    chosen: Ints = cloud.take(running.searchsorted(picks, side="right"), axis=1)
    chosen[LOG_WEIGHT] = 0
    return chosen


def moments(cloud: Ints, weights: Ints) -> tuple[int, Spot, int]:
    """A cloud's middle event, mean pose and spread of position."""
    offsets, total = cloud - cloud[:, :1], int(weights.sum())
    offsets[HEADING] = signed(offsets[HEADING])
    offsets[LOG_WEIGHT] = offsets[X] * offsets[X] + offsets[Y] * offsets[Y]  # a spare row
    x, y, heading, *_, event, square = [(each + total // 2) // total for each in (offsets @ weights).tolist()]
    # Where a route passes one spot twice, the mean of the events lies on neither pass, so take the nearest.
    if event not in (events := offsets[EVENT].tolist()):
        event = min(set(events), key=lambda each: (abs(each - event), -each))
    first = cloud[:, 0].tolist()
    spot = Spot(first[X] + x, first[Y] + y, first[HEADING] + heading)
    return first[EVENT] + event, spot, math.isqrt(max(square - x * x - y * y, 0))
