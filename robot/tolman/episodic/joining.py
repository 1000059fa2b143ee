"""Measures the angle between two routes that meet at a named place, from what each was taught there."""

from collections.abc import Iterable

import numpy as np
from msgspec import structs

from tolman.arrays import Ints
from tolman.episodic import particles as model
from tolman.episodic.atlas import Atlas
from tolman.episodic.fixed import BIN, BINS, ORIGIN, Spot, cos_sin, degrees, metres, nats, scaled, signed
from tolman.episodic.glance import Heard
from tolman.episodic.ranges import RANGES, UNKNOWN
from tolman.episodic.route import Join, Route

_NUDGE = metres(0.12)  # a person sets a robot down this near to "the same place"
_NUDGES = np.array([[0, _NUDGE, -_NUDGE, 0, 0], [0, 0, 0, _NUDGE, -_NUDGE]])
_EVENTS_EACH_WAY = 14
_CLEAR_LEAD = nats(0.25)
_ROUTES_A_PLACE = 4


def joined_by_name(route: Route, others: Iterable[Route]) -> Route:
    """The route with a join wherever the angle is beyond doubt. At a symmetrical place, it is not."""
    others = [route, *reversed([other for other in others if other.name != route.name])]
    joins = list(route.joins)
    for event, place in route.marks:
        meetings = [
            (other, theirs)
            for other in others
            for theirs, name in other.marks
            if name == place
            and route.drivable
            and other.drivable
            and (other is not route or theirs < event - 3)
        ]
        for other, theirs in meetings[:_ROUTES_A_PLACE]:
            known = any(join.other_id == other.id and abs(join.event - event) <= 1 for join in joins)
            if not known and (spot := _pose_on(other, theirs, route, event)) is not None:
                joins.append(Join(event, other.id, theirs, spot))
    return structs.replace(route, joins=tuple(joins))


def _pose_on(other: Route, theirs: int, route: Route, event: int) -> Spot | None:
    atlas, there = Atlas([other]), other.spot(theirs)
    guesses = np.zeros((model.ROWS, BINS * _NUDGES.shape[1]), np.int64)
    guesses[:2] = np.array(there[:2])[:, None] + _NUDGES.repeat(BINS, axis=1)
    guesses[model.HEADING] = np.tile(there.heading + np.arange(BINS) * BIN, _NUDGES.shape[1])
    guesses[model.EVENT] = theirs
    fits = _fits(guesses, ORIGIN, atlas, route, event)
    # An angle that lays one route along the other must fit there too. Leaving its floor costs nothing.
    for way in (1, -1):
        moved = guesses.copy()
        for later in range(event + 2 * way, event + _EVENTS_EACH_WAY * way, 2 * way):
            if 0 <= later < route.event_count:
                moved[: model.EVENT] = guesses[: model.EVENT]
                step = route.spot(event).step_to(route.spot(later))
                fits += np.minimum(_fits(moved, step, atlas, route, later), 0) // 4
    best = int(fits.argmax())
    elsewhere = np.abs(signed(guesses[model.HEADING] - guesses[model.HEADING, best])) > degrees(40)
    if fits[best] < 0 or fits[best] - fits[elsewhere].max() < _CLEAR_LEAD:
        return None
    return Spot(*guesses[:3, best].tolist())


def _fits(guesses: Ints, step: Spot, atlas: Atlas, route: Route, event: int) -> Ints:
    """Moves the guesses by a step, and scores an event's view from there."""
    cos, sin = cos_sin(guesses[model.HEADING])
    guesses[model.X] += scaled(cos, step.x) - scaled(sin, step.y)
    guesses[model.Y] += scaled(sin, step.x) + scaled(cos, step.y)
    guesses[model.HEADING] += step.heading
    model.settle(guesses, atlas)
    bearings = np.flatnonzero(route.views[event] != UNKNOWN)
    heard = Heard(bearings * BIN, RANGES[route.views[event, bearings]])
    return model.echo_scores(guesses, atlas, heard, route.ring)[0]
