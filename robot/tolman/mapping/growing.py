"""Matches submaps wherever the pose graph says that two passes must be near, surest first.

Only a window of sections is solved at a time, so the work on a lesson does not grow with the floor.
Leaving constraints out can only widen a covariance, so the window never makes the graph surer than it is.
"""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from tolman.arrays import Floats, Ints
from tolman.mapping.amendments import Amendments
from tolman.mapping.pose_graph import NARROWING, PoseGraph
from tolman.mapping.sections import Sections
from tolman.mapping.straightening import cis
from tolman.mapping.submaps import Match
from tolman.mapping.work import Work
from tolman.plane import Points

AGREES, CONFLICTS = 0.5, 0.25  # fits
STRAINED = 12.0  # chi-square
TIGHT = 0.15  # m; the sigma within which two nodes may be joined
ROUGHLY = 0.3  # m; the sigma of a spot that a person named or confirmed
_HOLDS = 0.33  # a fit; a slow ring hears one spot this unlike from two headings, yet places it as well
_WELL_KNOWN = 0.12  # m of sigma, at which one more match would add little
_WINDOW = 110  # nodes
_LOOSEST = 1.1  # m of sigma; past this a search would find look-alikes
_NARROWEST, _WIDEST = 0.6, 3.0  # m of search
_SHORTEST_LOOP = 8.0  # m
_PARTNERS = 3  # earlier passes that one node is matched with
_ENOUGH_ECHOES = 30

Pair = tuple[int, int]


class Growth(NamedTuple):
    tried: tuple[Pair, ...] = ()
    held: tuple[Match, ...] = ()  # in the graph
    tight: tuple[Pair, ...] = ()
    implied: tuple[Pair, ...] = ()  # known well enough through other matches to need none of their own


class Trial(NamedTuple):
    growth: Growth
    graph: PoseGraph
    score: float  # each match adds what its fit has over AGREES, and each strained one costs 0.3
    mean_fit: float
    agreements: int
    conflicts: int


class Grower:
    def __init__(self, sections: Sections, amendments: Amendments) -> None:
        self.sections = sections
        self.tight: set[Pair] = set()
        self.implied: set[Pair] = set()
        self.part_of = list(range(len(sections)))  # the first section that each is tied to, however remotely
        self._amendments = amendments
        self._tried: set[Pair] = set()
        self._agreed: set[int] = set()  # the nodes that some match agrees with
        self._partners: Counter[int] = Counter()
        self._ties: dict[int, dict[int, list[Match]]] = defaultdict(dict)

    def keep(self, growth: Growth) -> None:
        pairs = [*growth.tried, *growth.implied]
        self._tried.update(pairs)
        self._partners.update(later for _, later in pairs)
        self._agreed.update(
            node for match in growth.held if match.fit >= AGREES and match.judged for node in match[:2]
        )
        self.implied.update(growth.implied)
        self.tight.update(growth.tight)
        for match in growth.held:
            a, b = self.sections.of_node[match.a], self.sections.of_node[match.b]
            self._ties[a][b] = self._ties[b][a] = [*self._ties[a].get(b, ()), match]
            first, other = sorted((self.part_of[a], self.part_of[b]))
            if first != other:
                self.part_of = [first if part == other else part for part in self.part_of]

    def reached_from(self, start: int) -> dict[int, int]:
        """The sections of a part, breadth first, each with the one that it was reached from."""
        before, queue = {start: start}, deque([start])
        while queue:
            for other in self._ties[index := queue.popleft()]:
                if other not in before:
                    before[other] = index
                    queue.append(other)
        return before

    def graph_of(self, chosen: Sequence[int], seeds: Sequence[Match] = ()) -> Work[PoseGraph]:
        straight = {}
        for index in chosen:
            straight[self.sections.firsts[index]] = yield from self.sections.straight(index)
        inside = set(chosen)
        held = [m for a in chosen for b, ms in self._ties[a].items() if b in inside and a <= b for m in ms]
        return PoseGraph(straight, [*held, *seeds])

    def window(self, index: int, seed: Match | None = None, towards: int | None = None) -> Work[PoseGraph]:
        """Round a section, relaxed. It reaches the section `towards` if it can."""
        path: list[int] = []
        if towards is not None and index in (before := self.reached_from(towards)):
            while (last := path[-1] if path else index) != towards:
                path.append(before[last])
        chosen = yield from self._neighbourhood(index, seed, path)
        graph = yield from self.graph_of(chosen, [seed] if seed else [])
        yield from graph.relax()
        return graph

    def tried_with(self, seed: Match, index: int) -> Work[Trial]:
        """What would follow if a match of this section were true. It must hold in every direction."""
        return (yield from self.grown((yield from self.window(index, seed)), [seed]))

    def grown(self, graph: PoseGraph, seeds: Iterable[Match] = ()) -> Work[Trial]:
        """Changes the graph, but not what is kept."""
        tried = {pair_of(seed): seed for seed in seeds}
        held, partners = list(tried.values()), Counter[int]()
        implied, agreed = dict[Pair, None](), set[int]()
        while pairs := self._due(graph, {*tried, *implied}, partners):
            a, b = np.array(pairs).T
            count, before = len(held), agreed.copy()
            columns = graph.nodes[a], graph.nodes[b], *graph.between(a, b), *graph.sigmas(a, b)
            for first, second, shift, turn, sigma, swing in zip(*(c.tolist() for c in columns), strict=True):
                if self._partners[second] + partners[second] >= _PARTNERS:
                    continue
                if all(node in agreed or node in self._agreed for node in (first, second)):
                    if second in agreed and second not in before:
                        continue  # until the graph has taken in its first match
                    if sigma <= _WELL_KNOWN:
                        partners[second] += 1
                        implied[first, second] = None
                        continue
                partners[second] += 1
                guess, swing = Match(first, second, shift, turn), min(max(2.5 * swing, 0.07), 0.3)
                radius = min(max(3 * sigma, _NARROWEST), _WIDEST)
                match = tried[first, second] = yield from self.matched(guess, radius, swing)
                held += [match] * (match.fit >= _least_fit(radius))
                agreed.update(match[:2] * (match.fit >= AGREES))
            if len(held) > count:
                graph.matches += held[count:]
                yield from graph.relax(NARROWING[1:3])
        every = [pair_of(match) for match in graph.matches]
        strained = {pair for pair, strain in zip(every, graph.strains(), strict=True) if strain > STRAINED}
        sigmas = graph.sigmas(*graph.ends())[0]
        tight = (
            pair
            for pair, sigma in zip(every, sigmas, strict=True)
            if sigma <= TIGHT and pair not in self.tight
        )
        telling = {pair: match.fit for pair, match in tried.items() if match.judged > _ENOUGH_ECHOES}
        strained &= tried.keys()
        return Trial(
            Growth(tuple(tried), tuple(held), tuple(tight), tuple(implied)),
            graph,
            sum(fit - AGREES for fit in telling.values()) - 0.3 * len(strained),
            sum(telling.values()) / max(len(telling), 1),
            sum(match.fit >= AGREES and pair not in strained for pair, match in tried.items()),
            len(strained | {pair for pair, fit in telling.items() if fit < CONFLICTS}),
        )

    def matched(self, guess: Match, radius: float, swing: float, prior: float = math.inf) -> Work[Match]:
        a, b = (yield from self.sections.submap(guess.a)), (yield from self.sections.submap(guess.b))
        return (yield from self.sections.matcher.match(a, b, guess, radius, swing, prior))

    def may_join(self, a: int, b: int) -> bool:
        return not self._amendments.parts(self.sections.locate(a)[0].id, self.sections.locate(b)[0].id)

    def _due(self, graph: PoseGraph, tried: set[Pair], partners: Counter[int]) -> list[Pair]:
        """Indices of each node and its nearest on another pass, if those are among the surest left."""
        gaps = np.abs(graph.points - graph.points[:, None])
        one_section = graph.section_of == graph.section_of[:, None]
        gaps[one_section & (np.abs(graph.along - graph.along[:, None]) < _SHORTEST_LOOP)] = np.inf
        nearest, parted = gaps < 1.2 + 2 * _LOOSEST, np.diff(graph.section_of) != 0
        nearest[:, 1:] &= parted | (gaps[:, 1:] <= gaps[:, :-1])
        nearest[:, :-1] &= parted | (gaps[:, :-1] < gaps[:, 1:])
        a, b = np.nonzero((nearest | nearest.T) & (graph.nodes[:, None] < graph.nodes))
        fresh = [
            self._partners[pair[1]] + partners[pair[1]] < _PARTNERS
            and pair not in self._tried
            and pair not in tried
            and not self._follow_on(*pair)
            and self.may_join(*pair)
            for pair in zip(graph.nodes[a].tolist(), graph.nodes[b].tolist(), strict=True)
        ]
        a, b = a[fresh], b[fresh]
        sigmas = graph.sigmas(a, b)[0]
        near = (sigmas < _LOOSEST) & (gaps[a, b] < 1.2 + 2 * sigmas)
        due: Ints = np.flatnonzero(near & (sigmas <= max(0.3, 1.2 * sigmas[near].min(initial=_LOOSEST))))
        due = due[np.argsort(gaps[a[due], b[due]], kind="stable")]
        return list(zip(a[due].tolist(), b[due].tolist(), strict=True))

    def _follow_on(self, a: int, b: int) -> bool:
        """They are one pass, across the seam between two sections."""
        return b - a < 5 and self.sections.locate(a)[0] is self.sections.locate(b)[0]

    def _neighbourhood(self, index: int, seed: Match | None, path: Sequence[int]) -> Work[list[int]]:
        """Grows along ties, always by the section that best covers what of this one is still bare."""
        sections, chosen, room = self.sections, list[int](), _WINDOW
        own = yield from sections.smooth(index)
        placed: dict[int, tuple[Points, Floats]] = {index: (own.points[own.nodes], own.headings[own.nodes])}
        nearness, covered = {index: np.zeros(len(own.nodes))}, np.ones(len(own.nodes))
        due = [index, *({sections.of_node[seed.a], sections.of_node[seed.b]} - {index} if seed else path)]
        while nearness and (room > 0 or len(chosen) < 2):
            best = (
                due.pop(0) if due else max(nearness, key=lambda other: (nearness[other] / covered**2).sum())
            )
            covered += nearness.pop(best)
            chosen.append(best)
            room -= len(sections.events[best])
            ties = [max(matches, key=lambda match: match.is_firm) for matches in self._ties[best].values()]
            for tie in [*([seed] if seed and best == index else []), *ties]:
                a, b, shift, turn, *_ = tie if sections.of_node[tie.a] == best else tie.reversed()
                if (other := sections.of_node[b]) not in placed:
                    section = yield from sections.smooth(other)
                    points, headings = section.points[section.nodes], section.headings[section.nodes]
                    point, heading = (each[a - sections.firsts[best]] for each in placed[best])
                    spin = heading + turn - headings[b - sections.firsts[other]]
                    points = (
                        point
                        + shift * cis(heading)
                        + (points - points[b - sections.firsts[other]]) * cis(spin)
                    )
                    placed[other] = points, headings + spin
                    nearness[other] = np.exp(-np.abs(placed[index][0][:, None] - points).min(axis=1) / 3)
        return chosen


def _least_fit(radius: float) -> float:
    """The best chance fit grows as the log of the area searched. At the widest, a match must stand alone."""
    return _HOLDS + (AGREES - _HOLDS) * math.log(radius / _NARROWEST, _WIDEST / _NARROWEST)


def pair_of(match: Match) -> Pair:
    return min(match.a, match.b), max(match.a, match.b)
