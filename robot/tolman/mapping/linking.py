"""Ties each section to earlier ones where there is more than looks to go on.

A shared name, or a join that the robot made while it was taught, only nominates a match: the echoes must bear
it out. A link that a person confirmed is taken as it is.
"""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tolman.codec import pack
from tolman.geometry import Pose, wrap
from tolman.mapping.amendments import Amendments, Link
from tolman.mapping.growing import AGREES, CONFLICTS, ROUGHLY, TIGHT, Grower, Growth, Trial, pair_of
from tolman.mapping.pose_graph import PoseGraph
from tolman.mapping.sections import Sections
from tolman.mapping.submaps import Match, disc
from tolman.mapping.work import Work

SAME_SPOT = 0.7  # m, besides three sigmas
_MEASURED = 0.15  # m; the sigma of a join that the robot made while it was taught
_FITS_AT_A_NAME = 0.4
_SAME_ANGLE = 0.6
_SEAM = np.diag([100.0, 100.0, 200.0])
_NOMINEES = 3  # of a name or a route's joins, in each part

Refusals = tuple[tuple[int, int, float | None], ...]  # two nodes of one name, and `Dispute.metres`


class Nominee(NamedTuple):
    """An earlier node and a later one."""

    a: int
    b: int
    step: Pose | None  # b from a; None if a name is all that is known
    named: bool


class Step(NamedTuple):
    """What came of one section. The same digest gives the same again, so mapping can go on from here."""

    digest: str  # of the nominees so far
    growths: tuple[Growth, ...]
    refused: Refusals


class Linker:
    def __init__(self, sections: Sections, amendments: Amendments) -> None:
        self.grower = Grower(sections, amendments)
        self._sections, self._amendments = sections, amendments
        self._growths: list[Growth] = []
        self._refused: set[int] = set()
        self._nominated = self._nominees()

    def link(self, steps: list[Step]) -> Work[None]:
        """Keeps the steps that are still good, and replaces the rest as it goes."""
        sections, digest, confirmed = self._sections, "", self._confirmed()
        for index, route in enumerate(sections.owners):
            parted = [pair for pair in self._amendments.parted if route.id in pair]
            source = route.id, sections.events[index], self._nominated[index], confirmed[index], parted
            digest = hashlib.sha256(pack((digest, source, sections.right_angles))).hexdigest()[:16]
            if index < len(steps) and steps[index].digest == digest:
                for growth in steps[index].growths:
                    self._keep(growth)
            else:
                before = len(self._growths)
                refused = yield from self._link(index, self._nominated[index], confirmed[index])
                steps[index:] = [Step(digest, tuple(self._growths[before:]), refused)]
            self._refused.update(later for _, later, _ in steps[index].refused)
            yield
        del steps[len(sections) :]

    def unverified(self, part: Collection[int]) -> Work[list[Match]]:
        """How these sections might lie at the names that they share with others, as seen from the others."""
        seeds, of_node = [], self._sections.of_node
        pairs = [each[:2] for nominees in self._nominated.values() for each in nominees if each.named]
        for a, b in [pair for pair in pairs if (of_node[pair[0]] in part) != (of_node[pair[1]] in part)][
            -_NOMINEES:
        ]:
            seeds += yield from self.seeds(*((a, b) if of_node[b] in part else (b, a)))
        return seeds

    def false_angles(self) -> Work[set[tuple[str, int, str]]]:
        """Of the joins at names that tied no parts together, those at which the submaps do not fit.

        Such an angle was taken from one view. Each is given as its route, its event and the other route.
        """
        false, sections, part_of = set(), self._sections, self.grower.part_of
        for link in self._own_joins():
            if link.event in dict(sections.routes[link.route].marks):
                a, b, step = self._between_nodes(link)
                apart = part_of[sections.of_node[a]] != part_of[sections.of_node[b]]
                if apart and not (yield from self.seeds(a, b, step)):
                    false.add((link.route, link.event, link.other))
        return false

    def seeds(self, a: int, b: int, step: Pose | None = None) -> Work[list[Match]]:
        """The matches that fit near a known step, or else at any angle on the spot."""
        guesses = [] if step is None else [Match(a, b, complex(step.x, step.y), step.heading)]
        if step is None:
            turns = np.arange(72) * math.tau / 72
            submaps = (yield from self._sections.submap(a)), (yield from self._sections.submap(b))
            fits = (yield from self._sections.matcher.scores(*submaps, disc(0.4), turns))[0].max(axis=1)
            around = np.max([np.roll(fits, by) for by in range(-6, 7)], axis=0)
            peaks = np.flatnonzero((fits >= around) & (fits >= _FITS_AT_A_NAME - 0.1))
            guesses = [Match(a, b, 0j, turn) for turn in turns[peaks[np.argsort(-fits[peaks])[:4]]].tolist()]
        seeds = []
        for guess in guesses:
            swing, prior = (0.1, ROUGHLY) if step is None else (0.2, _MEASURED)
            seeds.append((yield from self.grower.matched(guess, 0.6, swing, prior)))
        return [seed for seed in seeds if seed.fit >= _FITS_AT_A_NAME]

    def _link(self, index: int, nominees: Sequence[Nominee], confirmed: Sequence[Nominee]) -> Work[Refusals]:
        grower, first = self.grower, self._sections.firsts[index]
        if self._sections.events[index][0] > 0:
            self._keep(Growth(held=(Match(first - 1, first, 0j, 0.0, _SEAM),)))
        trial = yield from grower.grown((yield from grower.window(index)))
        self._keep(trial.growth)
        for a, b, step, _ in confirmed:
            assert step is not None
            seed = yield from grower.matched(
                Match(a, b, complex(step.x, step.y), step.heading), 0.3, 0.04, ROUGHLY
            )
            trial = yield from grower.tried_with(seed, index)
            self._keep(trial.growth)
        graph, vouched_for, sure_part = trial.graph, len(self._growths), set(grower.reached_from(index))

        linking, tries = list[Nominee](), Counter[tuple[int, int]]()
        nominees = [each for each in nominees if each.a not in self._refused]
        for nominee in nominees:
            part = grower.part_of[self._sections.of_node[nominee.a]]
            tries[key := (nominee.b if nominee.named else -1, part)] += 1
            apart = part != grower.part_of[index] and tries[key] <= _NOMINEES
            if apart and (grown := (yield from self._try(nominee, index))):
                graph, linking = grown, [*linking, nominee]

        refused, tries = [], Counter[tuple[int, int]]()
        for nominee in nominees:
            a, b, _, named = nominee
            if grower.part_of[theirs := self._sections.of_node[a]] != grower.part_of[index]:
                continue
            tries[key := (b if named else -1, 0)] += 1
            if tries[key] > (1 if named else _NOMINEES):
                continue
            if a not in graph.index:
                graph = yield from grower.window(index, towards=theirs)
            if a not in graph.index:  # round a loop that is too long for any verdict
                graph = (yield from self._try(nominee, index)) or graph
            elif (metres := (yield from self._check(nominee, graph))) is not None and named:
                refused.append((a, b, round(metres, 1)))
                # If this name would have made a link just as well, the one that did may be the wrong one.
                if theirs not in sure_part:
                    unlinked = Grower(self._sections, self._amendments)
                    for growth in self._growths[:vouched_for]:
                        unlinked.keep(growth)
                    if (yield from self._borne_out(nominee, index, unlinked)):
                        self.grower, self._growths = unlinked, self._growths[:vouched_for]
                        return tuple((each.a, each.b, None) for each in (nominee, *linking) if each.named)
        return tuple(refused)

    def _try(self, nominee: Nominee, index: int) -> Work[PoseGraph | None]:
        if trial := (yield from self._borne_out(nominee, index, self.grower)):
            self._keep(trial.growth)
        return trial.graph if trial else None

    def _borne_out(self, nominee: Nominee, index: int, grower: Grower) -> Work[Trial | None]:
        """An angle is never chosen by its score: laying one corridor along another always scores best.

        A name with no measured step behind it must fit as well as any other match.
        """
        seeds = yield from self.seeds(*nominee[:3])
        if len(seeds) != 1 or (nominee.step is None and seeds[0].fit < AGREES):
            return None
        trial = yield from grower.tried_with(seeds[0], index)
        return (
            trial
            if trial.mean_fit > (AGREES + CONFLICTS) / 2 and trial.agreements >= 2 * trial.conflicts
            else None
        )

    def _check(self, nominee: Nominee, graph: PoseGraph) -> Work[float | None]:
        """The metres by which the graph refutes it. If it does not, it may close a loose loop."""
        x, y, turn = graph.step(nominee.a, nominee.b)
        sigma = graph.sigmas(*np.array([[graph.index[nominee.a]], [graph.index[nominee.b]]]))[0].item()
        if (metres := math.dist((x, y), (nominee.step or Pose())[:2])) > SAME_SPOT + 3 * sigma:
            return metres
        if sigma > TIGHT and pair_of(Match(nominee.a, nominee.b, 0j, 0)) not in map(pair_of, graph.matches):
            seeds = yield from self.seeds(*nominee[:3])
            for seed in [seed for seed in seeds if abs(wrap(seed.turn - turn)) < _SAME_ANGLE][:1]:
                graph.matches.append(seed)
                yield from graph.relax()
                self._keep((yield from self.grower.grown(graph, [seed])).growth)
        return None

    def _keep(self, growth: Growth) -> None:
        self.grower.keep(growth)
        self._growths.append(growth)

    def _nominees(self) -> dict[int, list[Nominee]]:
        """By the later section. Names come first, since a person vouches for them."""
        sections, nominees = self._sections, defaultdict[int, list[Nominee]](list)
        steps = {(a, b): step for a, b, step in map(self._between_nodes, self._own_joins()) if a != b}
        marked: dict[str, list[int]] = defaultdict(list)
        for route in sections.routes.values():
            for event, place in sorted(route.marks):
                b = sections.node_near(route.id, event)
                for a in marked[place][:1] + marked[place][:0:-1]:
                    if a != b and self.grower.may_join(a, b):
                        measured = steps.get((a, b))
                        step = measured and Pose(heading=measured.heading)
                        nominees[sections.of_node[b]].append(Nominee(a, b, step, named=True))
                marked[place].append(b)
        # Every fourth first, so that the few which are tried lie apart.
        for _, ((a, b), step) in sorted(enumerate(steps.items()), key=lambda each: each[0] % 4):
            if self.grower.may_join(a, b):
                nominees[sections.of_node[b]].append(Nominee(a, b, step, named=False))
        return nominees

    def _confirmed(self) -> dict[int, list[Nominee]]:
        confirmed = defaultdict(list)
        for link in self._amendments.confirmed:
            if self._sections.holds(link):
                a, b, step = self._between_nodes(link)
                if self.grower.may_join(a, b):
                    confirmed[self._sections.of_node[b]].append(Nominee(a, b, step, named=False))
        return confirmed

    def _own_joins(self) -> Iterator[Link]:
        routes = self._sections.routes
        for route in routes.values():
            for event, other, other_event, spot in route.joins:
                if self._sections.holds(Link(route.id, event, other, other_event, Pose())):
                    yield Link(
                        route.id,
                        event,
                        other,
                        other_event,
                        routes[other].spot(other_event).step_to(spot).pose(),
                    )

    def _between_nodes(self, link: Link) -> tuple[int, int, Pose]:
        """The nodes nearest to a link's ends, the earlier first, and the step between them."""
        nodes, to_nodes = [], []
        for owner, event in (link.other, link.other_event), (link.route, link.event):
            nodes.append(self._sections.node_near(owner, event))
            route, at_node = self._sections.locate(nodes[-1])
            to_nodes.append(route.spot(event).step_to(route.spot(at_node)).pose())
        step = to_nodes[0].step_to(link.step.then(to_nodes[1]))
        return (
            (nodes[0], nodes[1], step) if nodes[0] <= nodes[1] else (nodes[1], nodes[0], step.step_to(Pose()))
        )
