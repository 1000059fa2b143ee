"""Every route's sections and nodes under one numbering, straightened and drawn as submaps on demand."""

from collections.abc import Sequence

import numpy as np

from tolman.mapping.amendments import Link
from tolman.mapping.pose_graph import NARROWING, PoseGraph
from tolman.mapping.route import Route
from tolman.mapping.straightening import Section, section_nodes, straightened
from tolman.mapping.submaps import Matcher, Submap
from tolman.mapping.work import Work

_CACHED_SUBMAPS = 40  # about 3 MB; a hundred would spare only a tenth of the work


class Sections:
    def __init__(self, routes: Sequence[Route], links: Sequence[Link], right_angles: bool) -> None:
        """Each end of a link is made a node."""
        self.matcher = Matcher()
        self.routes = {route.id: route for route in routes}
        ends = [end for link in links for end in ((link.route, link.event), (link.other, link.other_event))]
        cut = [
            (route, events)
            for route in self.routes.values()
            for events in section_nodes(route, [event for owner, event in ends if owner == route.id])
        ]
        self.owners = [route for route, _ in cut]
        self.events = [events for _, events in cut]
        counts = [len(events) for events in self.events]
        self.firsts: list[int] = np.cumsum([0, *counts]).tolist()  # of the nodes, and then their number
        self.of_node: list[int] = np.repeat(np.arange(len(cut)), counts).tolist()
        self.of_route: dict[str, list[int]] = {}
        for index, route in enumerate(self.owners):
            self.of_route.setdefault(route.id, []).append(index)
        self.right_angles = right_angles
        self._ready: dict[int, tuple[Section, Section]] = {}
        self._submaps: dict[int, Submap] = {}

    def __len__(self) -> int:
        return len(self.owners)

    def holds(self, link: Link) -> bool:
        ends = (link.route, link.event), (link.other, link.other_event)
        return all(
            route in self.routes and 0 <= event < self.routes[route].event_count for route, event in ends
        )

    def locate(self, node: int) -> tuple[Route, int]:
        index = self.of_node[node]
        return self.owners[index], self.events[index].item(node - self.firsts[index])

    def node_near(self, route: str, event: int) -> int:
        index = next(index for index in self.of_route[route] if event <= self.events[index][-1])
        return self.firsts[index] + int(np.abs(self.events[index] - event).argmin())

    def straight(self, index: int) -> Work[Section]:
        if index not in self._ready:
            section = yield from straightened(self.owners[index], self.events[index], self.right_angles)
            alone = PoseGraph({0: section}, ())
            yield from alone.relax(NARROWING[1:], with_sigmas=False)
            self._ready[index] = section, alone.relaxed(0)
        return self._ready[index][0]

    def smooth(self, index: int) -> Work[Section]:
        """Also bent, node by node, to follow its own walls."""
        yield from self.straight(index)
        return self._ready[index][1]

    def submap(self, node: int) -> Work[Submap]:
        if (submap := self._submaps.pop(node, None)) is None:
            index = self.of_node[node]
            section = yield from self.smooth(index)
            submap = self.matcher.submap(section, section.nodes.item(node - self.firsts[index]))
            yield
        self._submaps[node] = submap
        if len(self._submaps) > _CACHED_SUBMAPS:
            del self._submaps[next(iter(self._submaps))]
        return submap
