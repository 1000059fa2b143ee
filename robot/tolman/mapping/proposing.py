"""Where a part that nothing ties to the rest might lie. Corridors look alike, so a person must confirm it."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tolman.arrays import Bools, Floats, Ints
from tolman.fixed_point import BINS
from tolman.geometry import Pose
from tolman.mapping.amendments import Link
from tolman.mapping.growing import CONFLICTS, ROUGHLY, Grower, Trial
from tolman.mapping.layout import Placing, Proposal
from tolman.mapping.linking import Linker
from tolman.mapping.straightening import RIGHT_ANGLE, Section, cis, wrapped
from tolman.mapping.submaps import Match, disc
from tolman.mapping.work import Work
from tolman.plane import Points, from_rows

_SHOWN, _TRIED, _MOST_TRIED = 3, 6, 12  # it tries more while it has too few to show
_PLAUSIBLE = 0.45  # a fit
_PROBES, _LOOK_ALIKES = 12, 80  # nodes of the part, and the poses elsewhere that each is scored at
_SECTORS, _EVENTS_EACH_WAY, _FAR = 8, 6, 3.5


class Nodes(NamedTuple):
    """Every node, in the layout's frame."""

    parts: Ints
    points: Points
    headings: Floats
    axes: Floats  # of the nearest walls, from the node's heading
    looks: Floats  # [node, sector from that axis]: the mean log range


def nodes_of(grower: Grower, placings: Mapping[str, Placing]) -> Work[Nodes]:
    sections, columns = grower.sections, []
    for index, route in enumerate(sections.owners):
        placing, section = placings[route.id], (yield from sections.smooth(index))
        poses = placing.poses[sections.events[index]].astype(float)
        columns.append((np.full(len(poses), placing.part), from_rows(poses), poses[:, 2], *_looks(section)))
        yield
    return Nodes(*map(np.concatenate, zip(*columns, strict=True)))


def proposals_for(
    part: int, linker: Linker, nodes: Nodes, placings: Mapping[str, Placing], rejected: Sequence[Link]
) -> Work[list[Proposal]]:
    """Onto any larger part: first where they share a name, and then the best by looks."""
    grower, own = linker.grower, nodes.parts == part
    both_ways = [*rejected, *(link.reversed() for link in rejected)]
    known = [k for k in both_ways if grower.sections.holds(k) and placings[k.route].part == part]
    seen, proposals = [_move(link, placings) for link in known], list[Proposal]()
    named = yield from linker.unverified({grower.sections.of_node[node] for node in np.flatnonzero(own)})
    named = [seed for seed in named if nodes.parts[seed.a] < part]
    by_looks = _most_voted((yield from _look_alikes(part, grower, nodes)), nodes, _MOST_TRIED + len(known))
    for rank, guess in enumerate([*named, *by_looks]):
        if rank >= len(named) + len(known) + _TRIED and len(proposals) >= _SHOWN:
            break
        seed = yield from grower.matched(guess, 0.6, 0.1, ROUGHLY)
        link, score, mean_fit = yield from _tried(seed, grower, own)
        move, at_a_name = _move(link, placings), rank < len(named)
        plausible = mean_fit > (CONFLICTS if at_a_name else _PLAUSIBLE)
        if plausible and not any(_same(move, earlier, nodes.points[own]) for earlier in seen):
            proposals.append(Proposal(link, round(score, 2), move, at_a_name))
            seen.append(move)
    return sorted(proposals, key=lambda proposal: (not proposal.at_a_name, -proposal.score))[:_SHOWN]


def _most_voted(found: Sequence[Match], nodes: Nodes, count: int) -> list[Match]:
    """Matches that would move the part alike vote together, and the best of them stands for the rest.

    Each node has one vote to share among its look-alikes, so a bare corridor says little for any of them.
    """
    a, b = (np.array([match[end] for match in found], int) for end in (0, 1))
    lands = nodes.points[a] + np.array([match.shift for match in found]) * cis(nodes.headings[a])
    spins = nodes.headings[a] + np.array([match.turn for match in found]) - nodes.headings[b]
    alike = nodes.parts[a] == nodes.parts[a, None]
    for row, node, land, spin in zip(alike, b, lands, spins, strict=True):
        levers = nodes.points[b] - nodes.points[node]
        row &= np.abs(land + levers * cis(spin) - lands) < 0.6 + 0.08 * np.abs(levers)
        row &= np.abs(wrapped(spins - spin)) < 0.3
    votes, chosen = np.array([match.fit for match in found]) - _PLAUSIBLE, list[Match]()
    votes /= (b == b[:, None]) @ votes
    while votes.any() and len(chosen) < count:
        best = int(((alike @ votes + votes) * (votes > 0)).argmax())
        votes[alike[best]] = 0
        chosen.append(found[best])
    return chosen


def _tried(seed: Match, grower: Grower, own: Bools) -> Work[tuple[Link, float, float]]:
    """Its pin, score and mean fit, without the trial's large graph."""
    trial = yield from grower.tried_with(seed, grower.sections.of_node[seed.b])
    return _pin(trial, grower, own), trial.score, trial.mean_fit


def _pin(trial: Trial, grower: Grower, own: Bools) -> Link:
    """The match that holds the part best, as the grown graph has it. The seed was only made to hold."""
    seed, *others = (match for match in trial.growth.held if own[match.a] != own[match.b])
    pin = max((match for match in others if match.is_firm), key=lambda match: match.fit, default=seed)
    ends = (pin.a, pin.b) if own[pin.b] else (pin.b, pin.a)
    (other, other_event), (route, event) = map(grower.sections.locate, ends)
    return Link(route.id, event, other.id, other_event, trial.graph.step(*ends))


def _look_alikes(part: int, grower: Grower, nodes: Nodes) -> Work[list[Match]]:
    own, others = np.flatnonzero(nodes.parts == part), np.flatnonzero(nodes.parts < part)
    spots = np.rint(nodes.points[others].real) * 1e5 + np.rint(nodes.points[others].imag)
    others = others[np.unique(spots, return_index=True)[1]]  # one node for each square metre
    candidates = {}
    for b in np.unique(own[np.linspace(0, len(own) - 1, _PROBES).astype(int)]).tolist():
        turned = np.stack([np.roll(nodes.looks[b], quarters * _SECTORS // 4) for quarters in range(4)])
        unlike = np.nan_to_num(np.abs(nodes.looks[others, None] - turned), nan=0.3).clip(max=0.6).sum(axis=2)
        which, quarters = np.divmod(np.argsort(unlike, axis=None, kind="stable")[:_LOOK_ALIKES], 4)
        for a in np.unique(others[which]).tolist():
            if grower.may_join(a, b):
                candidates[a, b] = nodes.axes[a] - nodes.axes[b] + quarters[others[which] == a] * RIGHT_ANGLE
        yield
    found, shifts = [], disc(1.2, 0.2)
    for a, b in sorted(candidates):  # the probes' few submaps stay cached, and each other one is made once
        submaps = (yield from grower.sections.submap(a)), (yield from grower.sections.submap(b))
        fits, _ = yield from grower.sections.matcher.scores(*submaps, shifts, candidates[a, b])
        for turn, row in zip(candidates[a, b].tolist(), fits, strict=True):
            if row.max() > _PLAUSIBLE:
                found.append(Match(a, b, complex(shifts[row.argmax()]), turn, fit=float(row.max())))
    return sorted(found, key=lambda match: match.b)


def _looks(section: Section) -> tuple[Floats, Floats]:
    event, angle, _ = section.walls
    nearby = np.exp(-np.abs(section.along[section.nodes, None] - section.along[event]) / 2)
    axes = np.angle((nearby * cis(4 * (section.headings[event] + angle))).sum(axis=1)) / 4
    events = (section.nodes[:, None] + np.arange(-_EVENTS_EACH_WAY, _EVENTS_EACH_WAY + 1)).clip(
        0, section.nodes[-1]
    )
    node, which, bearing = np.nonzero(np.isfinite(section.ranges[events]))
    heard = events[node, which]
    angles = section.headings[heard] + bearing * (math.tau / BINS) - axes[node]
    cells = node * _SECTORS + np.rint(angles * _SECTORS / math.tau).astype(int) % _SECTORS
    logs, size = np.log(section.ranges[heard, bearing].clip(0.2, _FAR)), len(axes) * _SECTORS
    counts = np.bincount(cells, minlength=size)
    looks = np.where(counts > 1, np.bincount(cells, logs, size) / counts.clip(min=1), np.nan)
    return axes - section.headings[section.nodes], looks.reshape(-1, _SECTORS)


def _move(link: Link, placings: Mapping[str, Placing]) -> Pose:
    there = placings[link.other].pose(link.other_event).then(link.step)
    return there.then(placings[link.route].pose(link.event).step_to(Pose()))


def _same(move: Pose, other: Pose, points: Points) -> bool:
    gaps = complex(move.x - other.x, move.y - other.y) + points * (cis(move.heading) - cis(other.heading))
    return bool(np.abs(gaps).mean() < 1.0)
