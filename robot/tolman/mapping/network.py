"""Routes joined into a network.

Routes meet at named places, where the robot was surely on one while it was taught another, and at the joins
of the layout. A closed stretch is never driven. One that was found shut or taught again is a last resort.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Literal, NamedTuple

from tolman.fixed_point import Spot, metres
from tolman.mapping.amendments import Amendments, Closure
from tolman.mapping.atlas import Atlas
from tolman.mapping.crossings import Crossings
from tolman.mapping.layout import Layout
from tolman.mapping.route import Join, Route
from tolman.mapping.shared_floor import on_the_floor_of

_TOLLS = {"shut": metres(500), "retaught": metres(2)}  # for each event
_POINT = re.compile(r"(.+?) *@ *([0-9]{1,7}(?:\.[0-9]*)?) *m?")


class Bar(NamedTuple):
    """A stretch to keep off."""

    kind: Literal["closed", "shut", "retaught"]
    first: int
    last: int
    events: list[int]  # of every route on its floor
    until: float | None = None


class Network:
    def __init__(
        self, atlas: Atlas, layout: Layout = Layout(), amendments: Amendments = Amendments()
    ) -> None:
        self.atlas, self.layout = atlas, layout
        self.disputes = [dispute for dispute in layout.disputes if dispute.names_in(atlas)]
        set_aside = {
            (each.route, each.event, name) for each in self.disputes for name in each.names_in(atlas)
        }
        self.places: dict[str, list[int]] = {}
        self.places_at: dict[int, list[str]] = {}
        for first, route in zip(atlas.firsts.tolist(), atlas.routes, strict=True):
            for event, place in (mark for mark in route.marks if (route.id, *mark) not in set_aside):
                self.places.setdefault(place, []).append(first + event)
                self.places_at.setdefault(first + event, []).append(place)
        self.joins = Crossings(atlas, _joined(atlas, layout, amendments))
        self.junctions: dict[int, list[int]] = {}  # by route
        for event in sorted({*self.places_at, *self.joins}):
            self.junctions.setdefault(atlas.route_of.item(event), []).append(event)
        self.bars = list(self._bars(amendments))
        self.closed = sorted({event for bar in self.bars if bar.kind == "closed" for event in bar.events})
        tolls: Counter[int] = Counter()
        for bar in self.bars:
            tolls.update(dict.fromkeys(bar.events, _TOLLS.get(bar.kind, 0)))
        self._tolled = sorted(tolls)
        self._tolls_before = [0, *accumulate(tolls[event] for event in self._tolled)]

    def goals(self, name: str) -> list[int]:
        """The events of a place, of a point such as `hall@12.5`, or nearest to an object of that label."""
        if name in self.places:
            return self.places[name]
        if (point := self.point(name)) is not None:
            index, along = point
            route = self.atlas.routes[index]
            return [self.atlas.firsts.item(index) + route.event_at(along)] * (along < route.length + 0.5)
        seen = [
            (first + mark.event, route.spot(mark.event).distance(Spot(mark.x, mark.y)), mark.sightings)
            for first, route in zip(self.atlas.firsts.tolist(), self.atlas.routes, strict=True)
            for mark in route.landmarks
            if mark.label == name
        ]
        # Glimpses are mostly false blobs, or one object misplaced from afar.
        most = max((sightings for _, _, sightings in seen), default=0)
        firm = [(event, gap) for event, gap, sightings in seen if sightings * 5 >= most]
        nearest = min((gap for _, gap in firm), default=0)
        return [event for event, gap in firm if gap < nearest + metres(0.3)]

    def point(self, name: str) -> tuple[int, float] | None:
        """The index of the route that it names, and the metres along it."""
        if found := _POINT.fullmatch(name):
            for index, route in enumerate(self.atlas.routes):
                if route.name == found[1]:
                    return index, float(found[2])
        return None

    def toll(self, event: int, other: int) -> int:
        """For driving from one event of a route to another."""
        first, last = (event + 1, other) if event <= other else (other, event - 1)
        before = self._tolls_before
        return before[bisect_right(self._tolled, last)] - before[bisect_left(self._tolled, first)]

    def floor_of(self, first: int, last: int) -> list[int]:
        return on_the_floor_of(self.atlas, self.layout, first, last)

    def closed_by(self, closure: Closure) -> list[int]:
        """No events if its route is gone."""
        if (index := self.atlas.index_of.get(closure.route)) is None:
            return []
        first = self.atlas.firsts.item(index)
        return next(
            (bar.events for bar in self.bars if bar[1:3] == (first + closure.first, first + closure.last)), []
        )

    def apart(self, event: int, other: int) -> int:
        """The distance along a route between two of its events."""
        route, within = self.atlas.locate(event)
        along = self.atlas.routes[route].along
        return abs(along.item(within + other - event) - along.item(within))

    def _bars(self, amendments: Amendments) -> Iterator[Bar]:
        atlas = self.atlas
        for closure in amendments.closures:
            index = atlas.index_of.get(closure.route)
            if index is not None and 0 <= closure.first <= closure.last < atlas.routes[index].event_count:
                first, last = (atlas.firsts.item(index) + event for event in (closure.first, closure.last))
                yield Bar(
                    "shut" if closure.found_shut else "closed",
                    first,
                    last,
                    self.floor_of(first, last),
                    closure.until,
                )
        for patch, old in amendments.patches:
            if patch in atlas.index_of and old in atlas.index_of:
                new, index = atlas.index_of[patch], atlas.index_of[old]
                meetings = [
                    event
                    for event in self.junctions.get(index, ())
                    if new in atlas.route_of[self.across(event)]
                ]
                if len(meetings) > 1:
                    first, last = min(meetings), max(meetings)
                    floor = [
                        e for e in self.floor_of(first, last) if atlas.route_of[e] < new or first <= e <= last
                    ]
                    yield Bar("retaught", first, last, floor)

    def across(self, event: int) -> list[int]:
        """The events that a join or a name makes one with this."""
        named = (other for place in self.places_at.get(event, ()) for other in self.places[place])
        return [*self.joins.destinations(event), *named]


def _joined(atlas: Atlas, layout: Layout, amendments: Amendments) -> Iterator[Sequence[int]]:
    firsts = atlas.firsts.tolist()
    for first, route in zip(firsts, atlas.routes, strict=True):
        for join in _joins_of(route, layout, amendments):
            other = atlas.index_of.get(join.other_id)
            if other is not None and 0 <= join.other_event < atlas.routes[other].event_count:
                yield first + join.event, firsts[other] + join.other_event, *join.spot


def _joins_of(route: Route, layout: Layout, amendments: Amendments) -> Iterator[Join]:
    joins: Iterable[Join] = route.joins
    if (placing := layout.placings.get(route.id)) is not None:
        # The graph's join is the better where there are two, as it has heard both routes whole.
        found = placing.found.plain()
        twinned = {j.other_id for j in route.joins}
        near = {(j.event + by, j.other_id) for j in found if j.other_id in twinned for by in range(-8, 9)}
        own = (j for j in route.joins if j not in placing.refuted and (j.event, j.other_id) not in near)
        joins = (*found, *own)
    return (join for join in joins if not amendments.parts(route.id, join.other_id))
