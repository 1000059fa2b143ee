"""A lesson that records no more, and the long work of making it a route of the map."""

from typing import NamedTuple

from tolman.fixed_point import Spot
from tolman.localization.joining import joined_by_name, with_joins_checked
from tolman.mapping.atlas import Atlas
from tolman.mapping.cognitive_map import CognitiveMap
from tolman.mapping.lesson import Lesson, route_from
from tolman.mapping.route import Route


class Addition(NamedTuple):
    route: Route  # with its joins
    cognitive_map: CognitiveMap  # that holds it

    @classmethod
    def of(cls, route: Route, before: CognitiveMap) -> "Addition":
        route = joined_by_name(route, before.routes.values(), route.marks)
        return cls(route, before.with_route(route.with_learned(None)))


class ClosedLesson:
    def __init__(self, lesson: Lesson, spot: Spot, cut_short: str = "") -> None:
        self.name, self.cut_short = lesson.name, cut_short
        self.spot = spot  # of the robot then, in the local frame
        self.after_gap = False  # there has been a gap in the readings since
        self._pieces, self._names_a_place = lesson.close(), bool(lesson.places)
        self._made: tuple[CognitiveMap, Addition | None] | None = None

    def __getstate__(self) -> dict[str, object]:
        """The work comes out the same when it is done again."""
        return {**vars(self), "_made": None}

    def added_to(self, before: CognitiveMap) -> Addition | None:
        """None if the robot never moved. It touches no other object, so a thread may do it beforehand."""
        if (made := self._made) is None or made[0] is not before:
            made = self._made = before, self._add_to(before)
        return made[1]

    def _add_to(self, before: CognitiveMap) -> Addition | None:
        if not self._pieces:
            return None
        route = route_from(self._pieces, draft=bool(self.cut_short))
        if route.event_count < 2 and not (self._names_a_place and self.name not in before.routes):
            return None
        met = {join.other_id for join in route.joins}
        others = Atlas(other for other in before.routes.values() if other.id in met)
        addition = Addition.of(with_joins_checked(route, others), before)
        atlas = addition.cognitive_map.atlas
        if not self.cut_short:
            atlas.prebuild([atlas.lasts.item(atlas.index_of[route.id])])
        return addition
