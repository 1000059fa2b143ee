"""What the map expects a sonar to hear from a particle's pose, by the lesson and by errands since."""

from typing import NamedTuple

import numpy as np

from tolman.arrays import Bools, Ints
from tolman.fixed_point import BINS, SHIFT, bin_of, cos_sin, metres
from tolman.localization.particles import EVENT, HEADING, X, Y
from tolman.mapping.atlas import Atlas
from tolman.mapping.experience import FULL, Experience
from tolman.mapping.slopes import SLOPE_SHIFT
from tolman.mapping.tables import LANE, LANES, MIDDLE
from tolman.perception.range_codes import RANGES

_PAST_THE_END = metres(0.5)  # of a route, as far as its last table holds
_BESIDE = LANES * LANE // 2


class Lookup(NamedTuple):
    """Each is [bearing, particle], or from `events` on, [particle]."""

    cells: Ints  # of the taught tables
    nearer: Ints  # than from the table's spot
    bins: Ints
    by_along: Ints  # the slope along the route
    by_aside: Ints  # and across it
    events: Ints
    lanes: Ints  # counted from the right
    on_map: Bools

    def moved_across(self, codes: Ints, lanes: Ints) -> Ints:
        """Ranges that were heard in other lanes, as they would be in the particles' own."""
        ranges: Ints = RANGES.take(codes) - ((self.by_aside * ((self.lanes - lanes) * LANE)) >> SLOPE_SHIFT)
        return ranges


def look_up(cloud: Ints, atlas: Atlas, bearings: Ints) -> Lookup:
    """`bearings` is [bearing, particle or 1]."""
    event = cloud[EVENT]
    x, y, heading, course = atlas.frames(event)
    dx, dy = cloud[X] - x, cloud[Y] - y
    cos, sin = cos_sin(course)
    along, aside = (dx * cos + dy * sin) >> SHIFT, (dy * cos - dx * sin) >> SHIFT
    lanes, in_lane = np.divmod(aside + (MIDDLE * LANE + LANE // 2), LANE)
    on_map = (np.abs(aside) < _BESIDE) & (np.abs(along) < _PAST_THE_END)
    rows = atlas.table_rows(event)
    rows[~on_map] = atlas.off_map
    bins = bin_of(cloud[HEADING] - heading + bearings)
    cells = atlas.tables.take((rows * LANES + lanes * on_map) * BINS + bins).astype(np.int64)
    by_along, by_aside = atlas.slopes.take(rows * BINS + bins, axis=1).astype(np.int64)
    nearer = (by_along * along + by_aside * (in_lane - LANE // 2)) >> SLOPE_SHIFT
    return Lookup(cells, nearer, bins, by_along, by_aside, event, lanes, on_map)


def learned_at(found: Lookup, experience: Experience) -> tuple[Ints, Ints, Ints]:
    """The shares of trust in the taught range and in the learned one, out of FULL, and that range.

    A learned range holds in the lane that it was heard from, and in the two beside it.
    """
    distrust, codes, confidence, lanes = experience.cells_at(found.events, found.bins)
    holds = (np.abs(found.lanes - lanes) <= 1) & found.on_map
    return (
        FULL - distrust,
        distrust * confidence * holds // FULL,
        found.moved_across(codes, lanes) - found.nearer,
    )
