"""What each sonar should hear at the likeliest pose.

The map is looked up once for each scan, at every bearing. Until the next, each range follows its slope.
"""

import cmath
import math

import numpy as np

from tolman.arrays import Floats
from tolman.fixed_point import BIN, BINS, METRE, TURN, bin_of
from tolman.localization.estimate import Estimate
from tolman.localization.hypothesis import Hypothesis
from tolman.localization.lookup import learned_at, look_up
from tolman.localization.parameters import WHOLE
from tolman.localization.particles import particle_at
from tolman.mapping.atlas import Atlas
from tolman.mapping.experience import Experience
from tolman.mapping.slopes import SLOPE_SHIFT
from tolman.perception.range_codes import NO_ECHO, RANGES, UNKNOWN, encode
from tolman.perception.ring import Ring
from tolman.plane import NO_POINTS

_AIMS = BIN * np.arange(-2, 3)
_STRAIGHT = len(_AIMS) // 2
_ALL_ROUND = BIN * np.arange(BINS)[:, None]


class Outlook:
    def __init__(self, ring: Ring, experience: Experience) -> None:
        self._radius, self._experience = ring.radius, experience
        count = len(ring.bearings)
        self._aims = ring.from_the_centre(np.arange(count), np.full(count, METRE))[0][:, None] + _AIMS
        self._best: Hypothesis | None = None
        self._askew = 0  # its heading, from that of its event
        self._ranges = np.zeros((2, BINS))
        self._slopes = NO_POINTS  # times a step of the robot, the real part is how much nearer each comes

    def foretell(self, estimate: Estimate, atlas: Atlas) -> tuple[Floats, Floats] | tuple[None, None]:
        """Metres from the rim, unless the robot is as likely anywhere else.

        First each sonar's own range: inf for no echo, nan where neither lesson nor errands say. Then, as
        [sonar, aim], what was taught for its cone and a little to either side. At an edge the tables cannot
        say which of two surfaces will answer, but either is no surprise.
        """
        if (best := estimate.best) is None or best.total < WHOLE // 2:
            return None, None
        if best is not self._best:
            self._look_round(best, atlas)
        ahead, aside, turn = estimate.since
        ranges = (
            self._ranges - (self._slopes * complex(ahead, aside)).real if ahead or aside else self._ranges
        )
        bins = bin_of(self._aims + (self._askew + turn))
        return ranges[0].take(bins[:, _STRAIGHT]), ranges[1].take(bins)

    def _look_round(self, best: Hypothesis, atlas: Atlas) -> None:
        heading = atlas.heading.item(best.event)
        self._best, self._askew = best, best.spot.heading - heading
        found = look_up(particle_at(best.event, best.spot._replace(heading=heading)), atlas, _ALL_ROUND)
        known = found.cells < UNKNOWN
        expected = taught = RANGES.take(found.cells & UNKNOWN) - found.nearer
        if self._experience:
            kept, confidence, learned = learned_at(found, self._experience)
            replaced = confidence > kept
            known, expected = known | replaced, np.where(replaced, learned, taught)
        ranges = (np.array([expected, taught]) - self._radius) / METRE
        ranges[0][encode(expected) == NO_ECHO] = math.inf
        ranges[0][~known] = math.nan
        self._ranges = ranges[..., 0]
        to_the_route = math.tau * (best.spot.heading - atlas.course.item(best.event)) / TURN
        slopes = (found.by_along - 1j * found.by_aside)[:, 0]
        self._slopes = slopes * cmath.rect(1 / (METRE << SLOPE_SHIFT), to_the_route)
