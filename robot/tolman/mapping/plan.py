"""The shortest chain of legs through the network."""

import heapq
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator
from itertools import count, islice
from typing import NamedTuple

from tolman.fixed_point import metres
from tolman.mapping.crossings import Crossing
from tolman.mapping.network import Network

_JOIN_COST = metres(0.5)
_BLIND_JOIN_COST = metres(2.5)  # the robot must stop and look round
_NEAREST_ROUTES = 4
_EVENTS_TO_GET_OUT = 5  # of a closed stretch
Node = int | str  # an event, or a place
_Via = Node | tuple[int, int]  # or an event, and which of its crossings is taken back to it


class Leg(NamedTuple):
    end: int  # the last event on this route
    crossing: Crossing | None  # None at the goal
    cost: int  # of all the way to the goal


class Plan:
    """The way to some goals from everywhere, so that it needs no redoing when the belief jumps."""

    def __init__(self, network: Network, goals: Collection[int], closed: Collection[int] = ()) -> None:
        self.goals = goals
        self._network = network
        self._closed = sorted({*network.closed, *(e for event in closed for e in _floor_at(network, event))})
        self._nodes: dict[int, list[int]] = {}
        self._cost: dict[Node, int] = {}  # with the tolls
        self._length: dict[Node, int] = {}
        self._next: dict[Node, _Via | None] = {}
        self._latest: tuple[int, Leg | None] = (-1, None)
        order = count()
        queue: list[tuple[int, int, int, Node, _Via | None]]
        queue = [(0, next(order), 0, goal, None) for goal in goals if self._drivable(goal)]
        least: dict[Node, int] = {}  # of the costs that were queued
        while queue:
            cost, _, length, node, onward = heapq.heappop(queue)
            if node not in self._cost:
                self._cost[node], self._length[node], self._next[node] = cost, length, onward
                for before, step, via in self._leading_to(node):
                    total = cost + step
                    if isinstance(before, int) and isinstance(via, int):
                        total += network.toll(before, via)
                    if total < least.get(before, total + 1):
                        least[before] = total
                        heapq.heappush(queue, (total, next(order), length + step, before, via))

    def leg_from(self, event: int) -> Leg | None:
        if self._latest[0] != event:
            self._latest = event, self._find_leg(event)
        return self._latest[1]

    def stretches_from(self, event: int) -> list[tuple[int, int]]:
        """The first and last event of each leg. Empty if there is no way."""
        stretches = []
        while (leg := self._find_leg(event)) is not None:
            stretches.append((event, leg.end))
            if leg.crossing is None or len(stretches) > len(self._cost):
                break
            event = leg.crossing.to
        return stretches

    def event_at(self, cost: int) -> int:
        """The event that is most nearly this far from the goals."""
        atlas, misses = self._network.atlas, [(cost, goal) for goal in self.goals if self._drivable(goal)]
        for route in islice(self._nodes, _NEAREST_ROUTES):
            first, last = int(atlas.firsts[route]), int(atlas.lasts[route])
            for event in (*range(first, last, max((last - first) // 64, 4)), last):
                if (leg := self._find_leg(event)) is not None:
                    misses.append((abs(leg.cost - cost), event))
        return min(misses)[1]

    def _find_leg(self, event: int) -> Leg | None:
        network, start = self._network, self._way_out(event)
        options = [
            (self._cost[node] + network.apart(event, node) + network.toll(event, node), node)
            for node in self._either_side(start, inclusive=True)
            if node in self._cost and self._open(start, node)
        ]
        if not options:
            return None
        _, end = min(options)
        cost = self._length[end] + network.apart(event, end)
        while isinstance(onward := self._next[end], int):
            end = onward
        return Leg(end, None if onward is None else self._crossing(onward), cost)

    def _crossing(self, via: str | tuple[int, int]) -> Crossing:
        if isinstance(via, str):
            across = self._next[via]
            assert isinstance(across, int)
            return Crossing(across, None)
        to, which = via
        poses = self._network.joins[to][which].poses
        return Crossing(to, poses and (poses[1], poses[0]))

    def _leading_to(self, node: Node) -> Iterator[tuple[Node, int, _Via]]:
        network = self._network
        if isinstance(node, str):
            yield from ((event, 0, node) for event in network.places[node] if self._drivable(event))
            return
        route = network.atlas.route_of.item(node)
        if route not in self._nodes:
            goals = (goal for goal in self.goals if network.atlas.route_of[goal] == route)
            self._nodes[route] = sorted({*network.junctions.get(route, ()), *goals})
        for before in self._either_side(node, inclusive=False):
            if before not in self._cost and self._open(before, node):
                yield before, network.apart(before, node), node
        for which, before in enumerate(network.joins.destinations(node)):
            if before not in self._cost:
                yield before, _JOIN_COST, (node, which)
        for place in network.places_at.get(node, ()):
            yield place, _BLIND_JOIN_COST, node

    def _either_side(self, event: int, inclusive: bool) -> list[int]:
        nodes = self._nodes.get(self._network.atlas.route_of.item(event), [])
        index = bisect_left(nodes, event)
        return [node for node in nodes[max(index - 1, 0) : index + 2] if inclusive or node != event]

    def _open(self, start: int, end: int) -> bool:
        atlas = self._network.atlas
        # Two events' grace, for a robot that has only just passed the end of its leg.
        if end < start - 2 and not atlas.routes[atlas.route_of[start]].ring.sees_behind:
            return False
        return not _holds_any(self._closed, min(start, end), max(start, end))

    def _way_out(self, event: int) -> int:
        """The event itself, or the nearest open one if it is just within a stretch that the owner closed."""
        closed, events = self._network.closed, self._network.atlas.events_with(event)
        nearby = sorted(range(-_EVENTS_TO_GET_OUT, _EVENTS_TO_GET_OUT + 1), key=abs) if closed else ()
        ways = (event + by for by in nearby if event + by in events)
        return next((way for way in ways if not _holds_any(closed, way, way)), event)

    def _drivable(self, event: int) -> bool:
        return bool(self._network.atlas.drivable[self._network.atlas.route_of[event]])


def _floor_at(network: Network, event: int) -> list[int]:
    return network.floor_of(event, event) if 0 <= event < network.atlas.size else []


def _holds_any(ordered: list[int], first: int, last: int) -> bool:
    return bisect_left(ordered, first) < bisect_right(ordered, last)
