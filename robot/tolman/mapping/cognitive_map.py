"""The routes that a robot knows, by name, and the rules for changing them."""

import copy
from collections.abc import Collection, Iterable, Sequence

from msgspec import structs

from tolman.errors import InputError
from tolman.fixed_point import degrees, signed
from tolman.mapping.amendments import Amendments
from tolman.mapping.atlas import Atlas
from tolman.mapping.layout import Dispute, Layout, Proposal
from tolman.mapping.mapper import Source
from tolman.mapping.names import checked_name, folded
from tolman.mapping.namesakes import told_apart
from tolman.mapping.network import Network
from tolman.mapping.plan import Plan
from tolman.mapping.route import Route
from tolman.perception.ring import Ring

MAX_EVENTS = 4_000_000


def check_ring(route: Route, ring: Ring) -> None:
    """The sonars' order and reach, and the body's size, may differ; bearings and cones may not."""
    matched = route.ring.bearings == ring.bearings or all(
        any(abs(signed(mine - theirs)) < degrees(3) for theirs in one.bearings)
        for one, other in ((ring, route.ring), (route.ring, ring))
        for mine in other.bearings
    )
    if not matched or abs(ring.cone - route.ring.cone) > degrees(10):
        raise InputError(
            f"route {route.name!r} was taught on another ring ({route.ring}); this robot has {ring}"
        )


class CognitiveMap:
    """Never changes: each change makes another. Its layout may lag behind its routes."""

    def __init__(
        self,
        ring: Ring,
        routes: Iterable[Route],
        amendments: Amendments = Amendments(),
        layout: Layout = Layout(),
    ) -> None:
        self._ring = ring
        self.routes: dict[str, Route] = {}
        self.stored = tuple(routes)
        sound, self._renamings = told_apart(self.stored)
        self.mended = [route for route, old in zip(sound, self.stored, strict=True) if route is not old]
        for route in sound:
            self.check_free(route.name, replaceable=False)
            check_ring(route, ring)
            self.routes[route.name] = route
        if sum(route.event_count for route in self.routes.values()) > MAX_EVENTS:
            raise InputError(f"a robot holds at most {MAX_EVENTS:,} events; delete a route")
        self.atlas = Atlas(self.routes.values())
        self._lay(amendments, layout)

    @property
    def is_mapped(self) -> bool:
        return self.layout.source == self.digest

    @property
    def proposals(self) -> list[Proposal]:
        """Those that are still open."""
        parts = {route: placing.part for route, placing in self.layout.placings.items()}
        offered, decided = self.layout.proposals, self.amendments
        settled = {parts[each.link.route] for each in offered if each.link in decided.confirmed}
        return [
            each
            for each in offered
            if parts[each.link.route] not in settled and each.link not in decided.rejected
        ]

    @property
    def labels(self) -> set[str]:
        return set(self.atlas.landmarks)

    def joined_to(self, name: str) -> list[str]:
        """The routes that it has a measured join with."""
        atlas, joins = self.atlas, self.network.joins
        events = self.network.junctions.get(self._index(name), ())
        others = {atlas.route_of.item(to) for event in events for to in joins.destinations(event)}
        return [atlas.routes[index].name for index in sorted(others)]

    def connections(self, name: str) -> str:
        """A sentence on what a route connects to."""
        atlas, index = self.atlas, self._index(name)
        joined = [other for other in self.joined_to(name) if other != name]
        across = (to for event in self.network.junctions.get(index, ()) for to in self.network.across(event))
        met = (atlas.routes[other].name for other in sorted({atlas.route_of.item(to) for to in across}))
        named = [other for other in met if other not in (name, *joined)]
        said = [f"joins {_listed(joined)}"] * bool(joined)
        said += [f"meets {_listed(named)} only by a place's name"] * bool(named)
        return f"{name!r} {', and '.join(said) or 'connects to nothing'}"

    def named(self, name: str) -> Route:
        if name not in self.routes:
            raise InputError(f"there is no route {name!r}; {_choices('routes', self.routes)}")
        return self.routes[name]

    def check_free(self, name: str, *, replaceable: bool = True) -> None:
        if checked_name(name) in self.routes:
            otherwise = ", or ask to replace it" * replaceable
            raise InputError(f"there is already a route {name!r}; choose another name{otherwise}")

    def spelling(self, name: str, others: Iterable[str] = ()) -> str:
        """Of the place with this name, if there is one."""
        key = folded(name)
        return next((place for place in (*self.network.places, *others) if folded(place) == key), name)

    def goal(self, name: str) -> str:
        return name if name in self.atlas.landmarks else self.spelling(name)

    def check_ways(self, starts: Collection[int], goals: Sequence[str]) -> None:
        """From any of the events that it may be at, if those are known, and on from each goal."""
        network, first = self.network, goals[0]
        plan = Plan(network, network.goals(first))
        if not any(map(plan.leg_from, starts or plan.goals)) or set(plan.goals) <= set(network.closed):
            raise InputError(self._no_way(starts, first, "here"))
        for goal in dict.fromkeys(
            goals[1:] if self._ring.sees_behind else ()
        ):  # every way then runs both ways
            events = set(network.goals(goal)).difference(network.closed)
            if not any(map(plan.leg_from, events)):
                raise InputError(self._no_way(plan.goals, goal, repr(first)))

    def known_place(self, name: str) -> str:
        if (place := self.spelling(name)) not in self.network.places:
            raise InputError(f"there is no place {name!r}; {_choices('places', self.network.places)}")
        return place

    def check_goal(self, name: str) -> None:
        if not (events := self.network.goals(name)):
            if point := self.network.point(name):
                route = self.atlas.routes[point[0]]
                raise InputError(f"{route.name!r} is only {route.length:.1f} m long, so there is no {name!r}")
            known = _choices("places and objects", {*self.network.places, *self.labels})
            raise InputError(f"there is no place or object {name!r}; {known}")
        if not self.atlas.drivable[self.atlas.route_of[events]].any():
            raise InputError(
                f"{name!r} is on a route that was logged without v and w, so it cannot be driven"
            )

    def with_route(self, *routes: Route) -> "CognitiveMap":
        return self._with_routes((self.routes | {route.name: route for route in routes}).values())

    def without(self, name: str) -> "CognitiveMap":
        gone = self.named(name)
        return self._with_routes(route for route in self.routes.values() if route is not gone)

    def with_renamed(self, name: str, to: str) -> "CognitiveMap":
        old = self.named(name)
        return self._with_routes(old.renamed(to) if route is old else route for route in self.routes.values())

    def with_layout(self, layout: Layout) -> "CognitiveMap":
        changed = copy.copy(self)
        changed._lay(self.amendments, layout)
        return changed

    def with_amendments(self, amendments: Amendments) -> "CognitiveMap":
        old, changed = self.amendments, copy.copy(self)
        stands = set(old.confirmed) <= set(amendments.confirmed) and set(amendments.parted) <= set(old.parted)
        changed._lay(amendments, self.layout if stands else self.layout.withdrawn())
        return changed

    def vetted(self) -> "CognitiveMap":
        """Without the joins of a layout that was made from anything else."""
        return self if self.is_mapped else self.with_layout(self.layout.withdrawn())

    def _index(self, name: str) -> int:
        return self.atlas.routes.index(self.named(name))

    def _with_routes(self, routes: Iterable[Route]) -> "CognitiveMap":
        """The layout's joins stand for as long as nothing that they may rest on is taken away."""
        changed = CognitiveMap(self._ring, routes, self.amendments, self.layout)
        now = {route.id: route for route in changed.source.routes}
        stands = all(
            old.id in now
            and set(old.marks) <= set(now[old.id].marks)
            and set(old.joins) <= set(now[old.id].joins)
            for old in self.source.routes
        )
        return changed if stands else changed.vetted()

    def _lay(self, amendments: Amendments, layout: Layout) -> None:
        self.amendments, self.layout = amendments, layout
        self.source = Source.of(self.routes.values(), amendments)
        self.digest = self.source.digest
        self.network = Network(self.atlas, layout, amendments)
        self.warnings = [*self._renamings, *map(self._disputed, self.network.disputes)]

    def _disputed(self, dispute: Dispute) -> str:
        route, other = (
            self.atlas.routes[self.atlas.index_of[id]].name for id in (dispute.route, dispute.other)
        )
        place = min(dispute.names_in(self.atlas))
        if dispute.metres is None:
            return (
                f"the names on route {route!r} cannot all be right, so {place!r} does not count there; "
                "confirm where the route lies, or teach it again"
            )
        return (
            f"{place!r} on route {route!r} is {dispute.metres:.0f} m from {place!r} on route {other!r}, "
            f"so it does not count on {route!r}; move the place to the right spot"
        )

    def _no_way(self, starts: Collection[int], goal: str, origin: str) -> str:
        unbarred = self.with_amendments(structs.replace(self.amendments, closures=())).network
        plan = Plan(unbarred, unbarred.goals(goal))
        if any(map(plan.leg_from, starts or plan.goals)):
            return f"every way from {origin} to {goal!r} is closed; `tolman map show` lists what to reopen"
        cure = "confirm a proposed join" if self.proposals else "teach a route that leads there"
        return f"no taught way leads to {goal!r} from {origin}; {cure}, or locate the robot if it was moved"


def _listed(names: Sequence[str]) -> str:
    return f"{', '.join(map(repr, names[:12]))}{' and more' * (len(names) > 12)}"


def _choices(kind: str, names: Iterable[str]) -> str:
    listed = sorted(names)
    if not listed:
        return f"no {kind} are known yet"
    return f"the {kind} are {_listed(listed)}"
