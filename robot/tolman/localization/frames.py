"""Each route has a frame of its own. A move to another changes its coordinates, not its weight."""

import math
from typing import NamedTuple

import numpy as np

from tolman.fixed_point import METRE, ONE, RADIAN, Spot, degrees, metres, scaled
from tolman.localization.hypothesis import Hypothesis
from tolman.localization.parameters import MotionNoise
from tolman.mapping.atlas import Atlas
from tolman.mapping.network import Network

_PAST_AN_EVENT, _OFF_THE_LINE, _OFF_THE_TABLES = metres(0.22), metres(0.4), metres(0.6)
_JOIN_ERROR = metres(0.06), degrees(5)
_EVENTS_TO_A_JOIN = 5
_EVENTS_OF_A_LOOP = 150  # dead reckoning says little of how farther parts of a route lie


class Transfer(NamedTuple):
    """To another event, in whose frame the pose `here` is `there`."""

    event: int
    here: Spot
    there: Spot
    error: tuple[int, int] = _JOIN_ERROR  # of position and heading


def better_frame(
    hypothesis: Hypothesis, best: Hypothesis, network: Network, noise: MotionNoise
) -> Transfer | None:
    """One in which the hypothesis is much nearer to a taught line, or is with the best one."""
    atlas = network.atlas
    gap = hypothesis.spot.distance(atlas.spot(hypothesis.event))
    if gap < _PAST_AN_EVENT and hypothesis.route == best.route:
        return None
    events = atlas.events_with(hypothesis.event)
    for event in range(hypothesis.event - _EVENTS_TO_A_JOIN, hypothesis.event + _EVENTS_TO_A_JOIN + 1):
        for to, poses in network.joins.get(event, ()) if event in events else ():
            assert poses is not None
            there, route = poses[1].then(poses[0].step_to(hypothesis.spot)), atlas.route_of.item(to)
            # Where routes overlap, one place would otherwise count as two hypotheses.
            if route != hypothesis.route and best.is_near(route, there, _OFF_THE_LINE, degrees(20)):
                return Transfer(to, *poses)
            if gap > _PAST_AN_EVENT and atlas.gap_near(to, there) < gap // 2:
                return Transfer(to, *poses)
    return _another_leg(hypothesis, gap, network, noise) if gap > _OFF_THE_TABLES else None


def keeps_to_the_line(hypothesis: Hypothesis, transfer: Transfer, atlas: Atlas) -> bool:
    """One that is still short of a turning would be beside the other route's tables, and hear nothing."""
    there = transfer.there.then(transfer.here.step_to(hypothesis.spot))
    gap = atlas.gap_near(hypothesis.event, hypothesis.spot)
    return atlas.gap_near(transfer.event, there) < gap + _OFF_THE_LINE


def _another_leg(hypothesis: Hypothesis, gap: int, network: Network, noise: MotionNoise) -> Transfer | None:
    """Of its own route, which lies where the lesson's dead reckoning says, give or take its drift."""
    atlas, (x, y, _) = network.atlas, hypothesis.spot
    events = atlas.events_with(hypothesis.event)
    near = slice(
        max(hypothesis.event - _EVENTS_OF_A_LOOP, events[0]),
        min(hypothesis.event + _EVENTS_OF_A_LOOP, events[-1]) + 1,
    )
    event = near.start + int(
        np.argmin((atlas.x[near] - np.int64(x)) ** 2 + (atlas.y[near] - np.int64(y)) ** 2)
    )
    if hypothesis.spot.distance(atlas.spot(event)) >= gap // 2:
        return None
    veer = scaled(noise.veer, math.isqrt(network.apart(event, hypothesis.event) * ONE * ONE // METRE))
    return Transfer(
        event, hypothesis.spot, hypothesis.spot, (scaled(veer, METRE + gap), scaled(veer, RADIAN))
    )
