"""The half of the pilot that changes its map, and keeps the localizer, the errand and the store in step."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping

from msgspec import structs

from tolman import changes
from tolman.codec import unpack
from tolman.config.robot import Robot
from tolman.errors import InputError
from tolman.link.floor import Floor, Way
from tolman.link.floor_view import floor_at_rest, way_view
from tolman.localization import whereabouts
from tolman.localization.closed_lesson import Addition
from tolman.localization.learner import Learner
from tolman.localization.localizer import Localizer
from tolman.mapping import amending, places
from tolman.mapping.amendments import Amendments
from tolman.mapping.cartographer import Cartographer
from tolman.mapping.cognitive_map import CognitiveMap, check_ring
from tolman.mapping.layout import Layout
from tolman.mapping.lesson import Lesson
from tolman.mapping.plan import Plan
from tolman.mapping.route import Route
from tolman.mission.mission import Mission
from tolman.perception.ring import Ring

MAX_UNDOS = 20
_SURE_OF_A_DOOR = 0.5  # the shut door itself casts doubt, and one in the wrong spot costs only a longer way
_MAX_CHANGES = 4096  # kept for a caller who never takes them


class MapEditor:
    def __init__(
        self, robot: Robot, routes: Iterable[Route], amendments: Amendments, layout: Layout, maps_itself: bool
    ) -> None:
        self._ring = Ring.of(robot)
        routes = tuple(routes)
        taught = [route.with_learned(None) for route in routes]
        self._map = CognitiveMap(self._ring, taught, amendments, layout).vetted()
        self._cartographer, self._maps_itself = Cartographer(amendments.clock), maps_itself
        self._localizer = Localizer(self._ring, self._map.network)
        self._experience = self._localizer.experience
        self._experience.use(self._map.atlas, routes)
        self._learner = Learner(self._ring, self._experience, self._map.atlas)
        self._mission = Mission(robot)
        self._lesson: Lesson | None = None
        self._changes: list[changes.Change] = []
        self._undos: deque[amending.Before] = deque(maxlen=MAX_UNDOS)

    def rename_place(self, place: str, to: str) -> None:
        self._edit(places.renamed(self._map, place, to))

    def remove_place(self, place: str) -> None:
        self._edit(places.removed(self._map, place))

    def undo(self) -> None:
        """Takes back the last edit of places or of the map."""
        if not self._undos:
            raise InputError("nothing has been edited since the robot started or its routes last changed")
        namings, amendments, taught = self._undos[-1]
        if taught is not None:
            self.delete(taught)
            return
        if namings:
            self._change_places(places.restored(self._map, namings))
        self._amend(amending.undone(self.amendments, amendments))
        self._undos.pop()

    def confirm_join(self, proposal: str) -> None:
        self._edit_map(amending.confirm_join, proposal)

    def reject_join(self, proposal: str) -> None:
        self._edit_map(amending.reject_join, proposal)

    def remove_join(self, route: str, other: str) -> None:
        self._edit_map(amending.remove_join, route, other)

    def allow_join(self, route: str, other: str) -> None:
        self._edit_map(amending.allow_join, route, other)

    def close(self, route: str, start: float | str, end: float | str, minutes: float | None = None) -> None:
        """On every route that shares the floor. Each end is a place, or metres along the route."""
        self._edit_map(amending.close, route, start, end, minutes)

    def reopen(
        self, route: str | None = None, start: float | str | None = None, end: float | str | None = None
    ) -> None:
        self._edit_map(amending.reopen, route, start, end)

    def assume_walls(self, square: bool) -> None:
        self._edit_map(amending.assume_walls, square)

    def remap(self, packed_layout: bytes) -> None:
        """One that was made from routes which have since changed is passed over."""
        if (layout := unpack(packed_layout, Layout)).source == self._map.digest:
            self._lay(layout)

    def finish_mapping(self) -> None:
        """Does at once the work that would be spread over the next ticks."""
        if not self._map.is_mapped:
            self._lay(self._cartographer.finish(self._map))

    def floor(self) -> Floor:
        """As the `floor` message has it. It finishes the mapping first, so keep it out of a control loop."""
        self.finish_mapping()
        return floor_at_rest(self._map, self._cartographer.clock)

    def preview(self, goal: str) -> Way:
        """The way that it would take from here. Nothing changes."""
        goal, network, estimate = self._map.goal(goal), self._map.network, self._localizer.estimate
        self._map.check_goal(goal)
        if not (starts := whereabouts.likely_events(estimate)):
            raise InputError("the robot does not know where it is, so it cannot tell the way; locate it")
        self._map.check_ways(starts, [goal])
        plan = Plan(network, network.goals(goal))
        return way_view(network, goal, next(filter(None, map(plan.stretches_from, starts))))

    def rename(self, route: str, to: str) -> None:
        self._check_not_being_taught(route, to)
        self._use(self._map.with_renamed(route, to))
        self._changes.append(changes.RouteRenamed(route, to))
        self._undos.clear()

    def delete(self, route: str) -> None:
        self._check_not_being_taught(route)
        self._use(self._map.without(route))
        self._changes.append(changes.RouteDeleted(route))
        self._undos.clear()

    def adopt(self, packed_route: bytes, replace: bool = False) -> None:
        """Takes on a route from `Route.to_bytes`."""
        route = Route.from_bytes(packed_route)
        check_ring(route, self._ring)
        self._check_not_being_taught(route.name)
        if not replace:
            self._map.check_free(route.name)
        self._add(Addition.of(route, self._map))

    def unlearn(self, route: str | None) -> None:
        """Resets what errands have taught about a route, or with None about every route."""
        routes = list(self.routes.values()) if route is None else [self._map.named(route)]
        learned = [each for each in routes if self._experience.holds(each)]
        self._learner.forget()
        self._experience.reset(learned)
        self._note_learned(learned)

    def with_learned(self, route: str) -> Route:
        """The route, with what errands have taught about it so far, for a file or for another pilot."""
        taught = self._map.named(route)
        return taught.with_learned(self._experience.of(taught))

    @property
    def routes(self) -> Mapping[str, Route]:
        return self._map.routes

    @property
    def map(self) -> CognitiveMap:
        """As it is now; the value never changes."""
        return self._map

    @property
    def amendments(self) -> Amendments:
        return structs.replace(self._map.amendments, clock=self._cartographer.clock)

    @property
    def places(self) -> set[str]:
        return set(self._map.network.places)

    @property
    def labels(self) -> set[str]:
        return self._map.labels

    @property
    def lesson(self) -> str | None:
        """The route being taught, even while an emergency stop hides that."""
        return None if self._lesson is None else self._lesson.name

    def _note_learned(self, routes: list[Route]) -> None:
        """Copies of a route under other names share what it learns."""
        ids = {route.id for route in routes}
        self._changes = [
            each for each in self._changes if not (isinstance(each, changes.RouteLearned) and each.id in ids)
        ]
        for route in self.routes.values():
            if route.id in ids:
                self._note(changes.RouteLearned(route.name, route.id, self._experience.of(route)))

    def _note(self, change: changes.Change) -> None:
        self._changes.append(change)
        del self._changes[:-_MAX_CHANGES]

    def _add(self, addition: Addition) -> None:
        route, cognitive_map = addition
        self._use(cognitive_map)
        self._experience.use(self._map.atlas, [route])
        self._changes.append(changes.RouteSaved(route))
        self._undos.clear()

    def _sure_event(self, purpose: str) -> int:
        if (event := whereabouts.sure_event(self._localizer.estimate, self._map.atlas)) is None:
            raise InputError(f"cannot {purpose}: the robot is not surely on a route")
        return event

    def _edit(self, routes: list[Route]) -> None:
        before = tuple(places.naming_of(self.routes[route.name]) for route in routes)
        self._change_places(routes)
        self._undos.append(amending.Before(before, self.amendments))

    def _edit_map(self, edit: Callable[..., Amendments], *arguments: object) -> None:
        before = self.amendments
        self._amend(edit(self._map.with_amendments(before), *arguments))
        self._undos.append(amending.Before((), before))

    def _amend(self, amendments: Amendments, replan: bool = True) -> None:
        if amendments != self._map.amendments:
            replan &= structs.replace(amendments, clock=self._map.amendments.clock) != self._map.amendments
            self._adopt(self._map.with_amendments(amendments), replan)
            self._note(changes.MapAmended(amendments))

    def _lay(self, layout: Layout) -> None:
        self._adopt(self._map.with_layout(layout))
        self._note(changes.MapLaidOut(layout))

    def _mind_the_map(self, t: float, at_rest: bool) -> None:
        if (amendments := self._cartographer.tick(self._map.amendments, t)) is not None:
            self._amend(amendments)
        steering, estimate = self._mission.steering, self._localizer.estimate
        if steering and steering.shut is not None and estimate.confidence >= _SURE_OF_A_DOOR:
            # The journey has already chosen between waiting and another way.
            self._amend(amending.found_shut(self._map, self.amendments, steering.shut), replan=False)
        if self._maps_itself and not self._map.is_mapped:
            layout = self._cartographer.advance(self._map, at_rest)
            if layout is not None:
                self._lay(layout)

    def _change_places(self, routes: list[Route]) -> None:
        self._check_not_teaching()
        cognitive_map = self._map.with_route(*routes)
        task = self._mission.task
        if task is not None and (lost := task.goals & self.places - set(cognitive_map.network.places)):
            raise InputError(f"the errand goes to {min(lost)!r}; stop that first")
        self._use(cognitive_map)
        self._changes += map(changes.RouteSaved, routes)

    def _use(self, cognitive_map: CognitiveMap) -> None:
        self._changes += map(changes.RouteSaved, self._map.mended)
        self._adopt(cognitive_map)

    def _adopt(self, cognitive_map: CognitiveMap, replan: bool = True) -> None:
        self._map = cognitive_map
        self._localizer.use(cognitive_map.network)
        if replan:
            self._mission.replan()

    def _check_not_teaching(self) -> None:
        if self._lesson is not None:
            raise InputError(f"the robot is being taught {self._lesson.name!r}; stop that first")

    def _check_not_being_taught(self, *routes: str) -> None:
        if self._lesson is not None and self._lesson.name in routes:
            raise InputError(f"{self._lesson.name!r} is being taught; stop that first")
