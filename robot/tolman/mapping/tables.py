"""What the sonars should hear at and beside each event, worked out from the views taught near it.

An echo came from somewhere on an arc. Each is spread into points along its arc, and the points that
neighbouring views heard through are dropped. A point answers only to sonars aimed roughly the way that it was
first heard from, since a smooth wall is silent at a slant. Where the event's own view is known, it overrules.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tolman.arrays import Bools, Ints
from tolman.fixed_point import ARCTANGENT, BIN, BINS, SHIFT, bin_of, cos_sin, length, metres
from tolman.mapping.floor_echo import without_the_floor
from tolman.mapping.route import Route
from tolman.mapping.views import turned, widened
from tolman.mapping.work import Work
from tolman.perception.range_codes import AT_AN_EDGE, INFERRED, NO_ECHO, RANGES, UNKNOWN, encode

LANES = 9  # offsets to the side of an event, the middle one being the taught line
LANE = metres(0.25)
MIDDLE = LANES // 2
BLOCK = 8  # events whose tables are built together

_NEIGHBOURS = 10  # events each way; dead reckoning is not to be trusted further
_ARC_POINTS = 5
_SLANT = 591  # 1024 x tan 30 degrees
_EDGE = 12  # codes between one bearing and the next
_SAME_SURFACE = 10  # codes
_PAIRS_AT_A_TIME = 14_000  # of viewer and point: a slice of the work, which stays in the processor's cache
_OFFSETS = (np.arange(LANES) - MIDDLE) * LANE


class _Points(NamedTuple):
    x: Ints
    y: Ints
    bearing: Ints  # that each was heard along


def build_tables(route: Route, first: int) -> Work[Ints]:
    """[event, lane, bearing from its heading] for up to BLOCK events."""
    block = slice(first, first + BLOCK)
    poses, courses = route.poses[block].astype(np.int64), route.courses[block].astype(np.int64)
    around = slice(max(first - _NEIGHBOURS, 0), first + BLOCK + _NEIGHBOURS)
    nearby = without_the_floor(route, around)
    views = nearby[first - around.start :][:BLOCK]
    yield
    guessed = _shifted(widened(views, 4), courses - poses[:, 2])
    if not route.drivable:
        return guessed
    points = yield from _surfaces(route.poses[around].astype(np.int64), nearby, route.ring.cone)
    mapped = yield from _nearest_in_cones(points, poses, courses, route.ring.cone, route.ring.reach)

    # Moving each entry by the map's error on the taught line removes its bias and its drift.
    error = views.astype(np.int64) - mapped[:, MIDDLE]
    heard = views < NO_ECHO
    same = heard & (np.abs(error) <= _SAME_SURFACE)
    correction = widened(np.where(same, error + _SAME_SURFACE, UNKNOWN), 3)
    correction = np.where(correction == UNKNOWN, 0, correction - _SAME_SURFACE)
    tables = np.where(mapped == UNKNOWN, guessed, np.maximum(mapped + correction[:, None], 0))
    differs = (heard & ~same) | _always_silent(route.views, first)
    overruled = widened(np.where(differs, views, UNKNOWN), 1) != UNKNOWN
    tables[:, MIDDLE][overruled] = guessed[:, MIDDLE][overruled]
    inferred = (widened(views, 1) == UNKNOWN)[:, None]
    flagged: Ints = tables + np.where(_at_an_edge(tables), AT_AN_EDGE, inferred * INFERRED)
    return flagged


def _at_an_edge(tables: Ints) -> Bools:
    steps = np.abs(tables - turned(tables, 1)) > _EDGE
    edges: Bools = steps | turned(steps, -1)
    return edges


def _always_silent(views: Ints, first: int) -> Bools:
    """Where no echo came at a neighbouring event either, so that it was no mere dropout."""
    events = np.arange(first - 1, min(first + BLOCK, len(views)) + 1)
    near = widened(views.take(events, axis=0, mode="clip"), 1) == NO_ECHO
    near[(events < 0) | (events >= len(views))] = True
    silent: Bools = (views[first : first + BLOCK] == NO_ECHO) & (near[:-2] | near[2:])
    return silent


def _shifted(views: Ints, courses: Ints) -> Ints:
    """Each view as it would be from each lane, if all that it heard faced it squarely."""
    _, sideways = cos_sin(np.arange(BINS) * BIN - courses[:, None])
    ranges = RANGES[views][:, None] - ((sideways[:, None] * _OFFSETS[:, None]) >> SHIFT)
    return np.where(views[:, None] == UNKNOWN, UNKNOWN, encode(ranges))


def _surfaces(poses: Ints, views: Ints, cone: int) -> Work[_Points]:
    event, bearing = np.nonzero(views < NO_ECHO)
    spread = (np.arange(_ARC_POINTS) - _ARC_POINTS // 2) * cone // (_ARC_POINTS - 1)
    bearings = ((poses[event, 2] + bearing * BIN)[:, None] + spread).ravel()
    ranges = RANGES[views[event, bearing]].repeat(_ARC_POINTS)
    cos, sin = cos_sin(bearings)
    x, y = poses[event, :2].repeat(_ARC_POINTS, axis=0).T
    points = _Points(x + ((ranges * cos) >> SHIFT), y + ((ranges * sin) >> SHIFT), bearings)
    kept = yield from _borne_out(points, poses, views, cone)
    return _Points(*(part[kept] for part in points))


def _borne_out(points: _Points, poses: Ints, views: Ints, cone: int) -> Work[Bools]:
    half = max((cone + BIN) // 2 // BIN, 1)
    clear_to = _over_cone(np.where(views < NO_ECHO, RANGES[views], 0), half)
    silent = _over_cone(views == NO_ECHO, half) & (clear_to == 0)
    against, farthest = np.zeros(len(points.x), np.int64), clear_to.max(initial=0)
    for viewer, point, bearing, distance in _in_sight(points, poses[:, 0], poses[:, 1]):
        cell = viewer * BINS + bin_of(bearing - poses[:, 2].take(viewer))
        beyond, slack = clear_to.take(cell) - distance, metres(0.04) + distance // 20
        through, agrees, unheard = (
            beyond > slack,
            np.abs(beyond) <= slack,
            silent.take(cell) & (distance < farthest),
        )
        for vote, weight in ((through, 6), (unheard, 2), (agrees, -1)):
            against += weight * np.bincount(point.compress(vote), minlength=len(against))
        yield
    return against <= 0


def _nearest_in_cones(points: _Points, poses: Ints, courses: Ints, cone: int, reach: int) -> Work[Ints]:
    cos, sin = cos_sin(courses[:, None])
    x = (poses[:, :1] - ((sin * _OFFSETS) >> SHIFT)).ravel()
    y = (poses[:, 1:2] + ((cos * _OFFSETS) >> SHIFT)).ravel()
    closeness = np.zeros((len(x), 2 * BINS), np.uint8)
    for viewer, _, bearing, distance in _in_sight(points, x, y):
        # Half bins, so that a cone's edge falls within 1.4 degrees.
        half_bin = ((bearing - poses[:, 2].take(viewer // LANES) + BIN // 4) >> 9) & (2 * BINS - 1)
        ordered = np.sort(((viewer * 2 * BINS + half_bin) << 8 | encode(distance)).astype(np.int32))
        first = ordered.compress(np.diff(ordered >> 8, prepend=-1) > 0)
        closeness.put(first >> 8, UNKNOWN - (first & 255))
        yield
    nearest = UNKNOWN - _over_cone(closeness, max((cone - BIN // 4) // BIN, 1))[:, ::2].astype(np.int64)
    nearest[nearest > encode(np.array([reach + reach // 4]))] = UNKNOWN
    return nearest.reshape(len(poses), LANES, BINS)


def _in_sight(points: _Points, x: Ints, y: Ints) -> Iterator[tuple[Ints, Ints, Ints, Ints]]:
    """The pairs of viewer and point that face each other, with the bearing and distance of each."""
    cos, sin = (part.astype(np.int32) >> 4 for part in cos_sin(points.bearing))
    # Millimetre-sized units about a nearby origin keep this, the largest sum here, within 32 bits.
    point_x, x = [((each - x[0]) >> 4).astype(np.int32) for each in (points.x, x[:, None])]
    point_y, y = [((each - y[0]) >> 4).astype(np.int32) for each in (points.y, y[:, None])]
    count = max(len(point_x), 1)
    viewers = _PAIRS_AT_A_TIME // count + 1
    for first in range(0, len(x), viewers):
        dx, dy = point_x - x[first : first + viewers], point_y - y[first : first + viewers]
        ahead, aside = (dx * cos + dy * sin) >> 10, (dy * cos - dx * sin) >> 10
        pairs = np.flatnonzero(np.abs(aside) * 1024 < ahead * _SLANT)
        viewer = pairs // count
        point, ahead, aside = pairs - viewer * count, ahead.take(pairs), aside.take(pairs)
        bearing = points.bearing.take(point) + np.sign(aside) * ARCTANGENT.take(np.abs(aside) * 1024 // ahead)
        yield first + viewer, point, bearing, length(ahead, aside) << 4


def _over_cone(values: Ints, half: int) -> Ints:
    """The greatest value within `half` bins of each bearing."""
    for _ in range(half):
        values = np.maximum(values, np.maximum(turned(values, 1), turned(values, -1)))
    return values
