"""A fast test of fit, beside the slow weighing of rivals: has the robot been carried?"""

from collections.abc import Callable

import numpy as np

from tolman.episodic.atlas import Atlas
from tolman.episodic.belief import Rival
from tolman.episodic.evidence import GOOD_FIT
from tolman.episodic.fixed import degrees, nats, signed
from tolman.episodic.glance import Glance
from tolman.episodic.particles import expected_codes, particle_at
from tolman.episodic.ranges import AT_AN_EDGE, INFERRED, NO_ECHO, encode

_MISFIT = nats(-0.7)
_LIMIT = nats(0.5)  # fit below that, times seconds
_COLLAPSE = nats(0.55)
_SAME, _WELL_BEYOND = 7, 14  # codes
_SWEEP_MILLIS, _USUAL_MILLIS = 400, 3000


class Doubt:
    def __init__(self, usual_fit: int = 0) -> None:
        self.level = 0
        self._millis = 0
        self._lately = self._usually = usual_fit

    @property
    def is_new(self) -> bool:
        """The place was settled a moment ago, which is when people pick a robot up."""
        return self._millis < 1200

    def is_roused(self, fit: int, millis: int, jumped: Callable[[], bool]) -> bool:
        """By a fit that stays very bad, or by one that collapses as the ranges jump."""
        self._millis += millis
        millis = min(millis, _SWEEP_MILLIS)
        self.level = max(self.level + (_MISFIT - fit) * millis // 1000, 0)
        self._lately += (fit - self._lately) * millis // _SWEEP_MILLIS
        self._usually += (fit - self._usually) * millis // _USUAL_MILLIS
        collapsed = self._lately < min(self._usually - _COLLAPSE, GOOD_FIT)
        return self.level > _LIMIT or (collapsed and jumped())


def hears_through_walls(leader: Rival, atlas: Atlas, glance: Glance) -> bool:
    """A shut door or a crowd only shortens ranges. Many long ones mean that this is another place."""
    heard = glance.all_round(glance.spot)
    entries, nearer = expected_codes(particle_at(leader.event, leader.spot), atlas, heard.bearings)
    codes = encode(heard.ranges[:, None] + nearer)
    longer = (entries < AT_AN_EDGE) & (codes < NO_ECHO) & (codes > entries % INFERRED + _WELL_BEYOND)
    return int(longer.sum()) * 7 > len(codes)


def slid_along(leader: Rival, atlas: Atlas, glance: Glance) -> bool:
    """A taught wall has just vanished as one appeared opposite: a carry along a corridor changes no more."""
    bearings, before, after = glance.steps.latest()
    if len(bearings) < 2:
        return False
    entries = expected_codes(particle_at(leader.event, leader.spot), atlas, bearings)[0][:, 0]
    was_as_taught = np.abs(before - entries % INFERRED) <= _SAME
    vanished = was_as_taught & (entries < NO_ECHO) & (after > before + _WELL_BEYOND)
    appeared = was_as_taught & (after < before - _WELL_BEYOND)
    return bool((np.abs(signed(bearings[vanished, None] - bearings[appeared])) > degrees(150)).any())
