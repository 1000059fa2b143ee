"""Every route in one approximate frame, and where they join. All of it can be rebuilt."""

import zlib
from collections.abc import Iterable
from typing import NamedTuple, Self

from msgspec import Struct, convert, structs

from tolman.arrays import Floats
from tolman.codec import Compact, pack, unpack
from tolman.fixed_point import Spot
from tolman.geometry import Pose
from tolman.mapping.amendments import Link
from tolman.mapping.atlas import Atlas
from tolman.mapping.route import Join, Route


class Joins(Compact):
    """A large floor has tens of thousands, which as objects would take eight times the memory."""

    def __init__(self, joins: Iterable[Join] = ()) -> None:
        self._packed = pack(tuple(joins))

    @classmethod
    def of_plain(cls, value: object) -> Self:
        return cls(convert(value, tuple[Join, ...]))

    def plain(self) -> tuple[Join, ...]:
        return unpack(self._packed, tuple[Join, ...])


class Placing(Struct, frozen=True, eq=False):
    """Of one route. Parts that nothing ties together lie side by side."""

    part: int  # 0 is the largest
    poses: Floats  # [event, (x, y, heading)], in metres and radians
    found: Joins = Joins()
    refuted: tuple[Join, ...] = ()  # of the route's own

    def pose(self, event: int) -> Pose:
        return Pose(*self.poses[event].tolist())


class Proposal(Struct, frozen=True):
    """A way to lay one part on another, by looks alone. It joins nothing until a person confirms it."""

    link: Link
    score: float  # each match adds its fit less a half
    move: Pose  # takes the part of `link.route` from where it lies to where it would
    at_a_name: bool = False  # the two share one there

    @property
    def id(self) -> str:
        """Two proposals may share both events and differ only in which way the part is turned."""
        link = self.link
        said = link.route, link.event, link.other, link.other_event, [round(10 * each) for each in link.step]
        return f"{zlib.crc32(pack(said)) >> 8:06x}"


class Dispute(NamedTuple):
    """A name that the graph puts too far from where it was given before."""

    route: str
    event: int
    other: str
    other_event: int
    metres: float | None  # None if the route's names contradict each other, and either may be the wrong one

    def names_in(self, atlas: Atlas) -> set[str]:
        """None are left once either mark is gone."""
        ends = (self.route, self.event), (self.other, self.other_event)
        routes = [(atlas.routes[atlas.index_of[id]], event) for id, event in ends if id in atlas.index_of]
        names = [{name for at, name in route.marks if at == event} for route, event in routes]
        return set.intersection(*names) if len(names) == 2 else set()


class Layout(Struct, frozen=True, eq=False):
    source: str = ""  # a digest of all that it was made from
    placings: dict[str, Placing] = {}  # by route id
    proposals: tuple[Proposal, ...] = ()
    disputes: tuple[Dispute, ...] = ()

    def withdrawn(self) -> "Layout":
        """For use until the next one, after something that its joins may rest on was taken back."""
        placings = {route: structs.replace(each, found=Joins()) for route, each in self.placings.items()}
        return Layout("withdrawn" if placings else "", placings, (), self.disputes)

    def pose_of(self, route: Route, event: int, spot: Spot) -> Pose | None:
        """Of a spot near that event, which is given in its route's frame."""
        if (placing := self.placings.get(route.id)) is None:
            return None
        return placing.pose(event).then(route.spot(event).step_to(spot).pose())
