"""What the leader's table says that the sonars should hear from here."""

import numpy as np

from tolman.arrays import Floats, Ints
from tolman.episodic.fixed import METRE
from tolman.episodic.localizer import Localizer
from tolman.episodic.particles import expected_codes, particle_at
from tolman.episodic.ranges import AT_AN_EDGE, INFERRED, NO_ECHO, RANGES, UNKNOWN, encode

_WELL_BEYOND = 14  # codes, about a third


def expected_ranges(localizer: Localizer) -> Floats | None:
    """For each sonar, from the rim: inf for no echo, nan where the route does not say."""
    if localizer.leader is None or localizer.leader.fit <= 0:
        return None
    codes, nearer = _entries(localizer, np.array(localizer.ring.bearings))
    codes = np.where(codes < INFERRED, codes, UNKNOWN)
    ranges = (RANGES[codes] - nearer - localizer.ring.radius) / METRE
    return np.where(codes < NO_ECHO, ranges, np.where(codes == NO_ECHO, np.inf, np.nan))


def hears_through_walls(localizer: Localizer) -> bool:
    """A shut door or a crowd only shortens ranges. Many long ones mean that this is another place."""
    heard = localizer.glance.all_round(localizer.glance.spot)
    entries, nearer = _entries(localizer, heard.bearings)
    codes = encode(heard.ranges + nearer)
    longer = (entries < AT_AN_EDGE) & (codes < NO_ECHO) & (codes > entries % INFERRED + _WELL_BEYOND)
    return int(longer.sum()) * 7 > len(codes)


def _entries(localizer: Localizer, bearings: Ints) -> tuple[Ints, Ints]:
    assert localizer.leader is not None
    particle = particle_at(localizer.leader.event, localizer.spot())
    entries, nearer = expected_codes(particle, localizer.atlas, bearings)
    return entries[:, 0], nearer[:, 0]
