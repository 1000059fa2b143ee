"""Where the robot is, and how surely. The localizer hands out a new one each tick, and nothing alters it."""

from collections.abc import Callable, Iterable
from functools import reduce
from operator import or_

import numpy as np
from msgspec import Struct

from tolman.arrays import Bools, Ints
from tolman.fixed_point import ORIGIN, Spot, metres
from tolman.localization.hypothesis import Hypothesis
from tolman.localization.parameters import WHOLE
from tolman.localization.particles import (
    EVENT,
    X,
    Y,
    moved_by,
    offsets_from_the_line,
    reframed,
    settle,
    weights_of,
)
from tolman.mapping.atlas import Atlas
from tolman.mapping.network import Network

SURE, UNLIKELY = 0.99, 0.2
SAME_PLACE = metres(0.5)
_NEGLIGIBLE = WHOLE // 10_000
_EVENTS_TO_AN_END = 8
_MAP_ERROR = metres(0.08)  # all the particles share the tables' errors, so their spread leaves those out


class Estimate(Struct, frozen=True, eq=False):
    hypotheses: tuple[
        Hypothesis, ...
    ] = ()  # the likeliest first; the rest of the probability is untaught floor
    confidence: float = 0.0  # the probability of being within SAME_PLACE of the likeliest pose
    since: Spot = ORIGIN  # the robot's motion since the hypotheses were brought up to date

    @property
    def best(self) -> Hypothesis | None:
        return self.hypotheses[0] if self.hypotheses else None

    @property
    def spot(self) -> Spot:
        """The likeliest pose, in its route's frame."""
        return self.hypotheses[0].spot.then(self.since)

    @property
    def on_a_route(self) -> float:
        """The probability of being on or about any taught route."""
        return sum(each.weight for each in self.hypotheses) / WHOLE

    def probability(self, holds: Callable[[Hypothesis], Bools | bool]) -> float:
        """Of being on a taught route, at one of the particles for which something holds."""
        total = 0
        for hypothesis in self.hypotheses:
            if isinstance(which := holds(hypothesis), np.ndarray):
                weights = weights_of(hypothesis.cloud)
                total += hypothesis.weight * int(weights @ which) // int(weights.sum())
            elif which:
                total += hypothesis.weight
        return total / WHOLE


def at(route: int, spot: Spot) -> Callable[[Hypothesis], Bools | bool]:
    """Being within SAME_PLACE of a spot, facing any way."""

    def holds(hypothesis: Hypothesis) -> Bools | bool:
        if hypothesis.route != route or hypothesis.spot.distance(spot) > SAME_PLACE + 3 * hypothesis.spread:
            return False
        return _squared_gaps(hypothesis.cloud, spot) < (SAME_PLACE - _MAP_ERROR) ** 2

    return holds


def at_one_of(atlas: Atlas, events: Iterable[int]) -> Callable[[Hypothesis], Bools | bool]:
    places = [at(atlas.route_of.item(event), atlas.spot(event)) for event in events]
    return lambda hypothesis: reduce(or_, (place(hypothesis) for place in places), False)


def near_the_line(
    network: Network, step: Spot, band: int, overrun: int
) -> Callable[[Hypothesis], Bools | bool]:
    """Being within a band round the taught line after a step, and little past an end that joins no other."""
    atlas = network.atlas

    def within(cloud: Ints) -> Bools:
        gaps, beyond = offsets_from_the_line(cloud, atlas)
        return (gaps < band) & (beyond < overrun)

    def holds(hypothesis: Hypothesis) -> Bools | bool:
        if hypothesis.weight < _NEGLIGIBLE:
            return False
        gap = atlas.gap_near(hypothesis.event, hypothesis.spot.then(step))
        if gap + 3 * hypothesis.spread < overrun:
            return True
        taught = within(cloud := moved_by(hypothesis.cloud, step))
        events = atlas.events_with(hypothesis.event)
        for end in (events[0], events[-1]):
            for to, poses in network.joins[end] if abs(end - hypothesis.event) <= _EVENTS_TO_AN_END else ():
                assert poses is not None
                across = reframed(cloud, *poses)
                across[EVENT] = to
                settle(across, atlas)
                taught |= within(across)
        return taught

    return holds


def _squared_gaps(cloud: Ints, spot: Spot) -> Ints:
    gaps: Ints = (cloud[X] - spot.x) ** 2 + (cloud[Y] - spot.y) ** 2
    return gaps
