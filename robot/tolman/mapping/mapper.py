"""From routes to a layout: straighten each, link them, relax each part, and read off the joins."""

import hashlib
import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from msgspec import structs

from tolman.arrays import Floats, Ints
from tolman.codec import pack
from tolman.fixed_point import METRE, RADIAN, Spot
from tolman.geometry import Pose, wrap
from tolman.mapping.amendments import Amendments
from tolman.mapping.growing import STRAINED, Grower, Pair, pair_of
from tolman.mapping.layout import Dispute, Joins, Layout, Placing
from tolman.mapping.linking import SAME_SPOT, Linker, Step
from tolman.mapping.proposing import nodes_of, proposals_for
from tolman.mapping.route import Join, Route
from tolman.mapping.sections import Sections
from tolman.mapping.straightening import RIGHT_ANGLE, cis
from tolman.mapping.work import Work
from tolman.plane import from_rows

METHOD = 3  # a layout that was made by another is made again
MAX_MAPPED_EVENTS = 30_000  # about 5 km; later routes meet only at their names and their own joins
_PARTS_PROPOSED = 4
_BETWEEN_PARTS = 9.0  # m, so that their pictures do not overlap
_SAME_LINE = 0.3  # m
_FALSE_JOIN = 0.4, 0.25  # m and rad
_SPIN = 0.6  # rad from one event to the next
_EVENTS_EACH_WAY, _JOIN_SPACING = 6, 5


class Source(NamedTuple):
    """All that a layout is made from."""

    routes: tuple[Route, ...]
    amendments: Amendments

    @classmethod
    def of(cls, routes: Iterable[Route], amendments: Amendments) -> "Source":
        mapped, events = {}, 0
        for route in routes:
            if route.drivable and route.id not in mapped and events + route.event_count <= MAX_MAPPED_EVENTS:
                mapped[route.id], events = route, events + route.event_count
        return cls(tuple(mapped.values()), amendments)

    @property
    def digest(self) -> str:
        """No name counts, but only which marks share one."""
        if not self.routes:
            return ""
        places: dict[str, int] = {}
        routes = [
            (route.id, route.joins, [(at, places.setdefault(name, len(places))) for at, name in route.marks])
            for route in sorted(self.routes, key=lambda route: route.id)
        ]
        decided = self.amendments.confirmed, self.amendments.rejected, self.amendments.parted
        return hashlib.sha256(pack((METHOD, routes, decided, self.amendments.right_angles))).hexdigest()[:16]


def mapped(source: Source, steps: list[Step]) -> Work[Layout]:
    """`steps` is kept up to date, to spare the next call the matching even if this one is given up."""
    if not source.routes:
        return Layout()
    sections = Sections(source.routes, source.amendments.confirmed, source.amendments.right_angles)
    linker = Linker(sections, source.amendments)
    yield from linker.link(steps)
    disputes = []
    for a, b, metres in (refusal for step in steps for refusal in step.refused):
        (other, other_event), (route, event) = sections.locate(a), sections.locate(b)
        disputes.append(Dispute(route.id, event, other.id, other_event, metres))
    layout = Layout(source.digest, (yield from _placings(linker.grower)), (), tuple(disputes))
    false_angles, placings = (yield from linker.false_angles()), {}
    for route in source.routes:
        false = (join for join in route.joins if (route.id, join.event, join.other_id) in false_angles)
        refuted = *_refuted(route, sections, layout), *false
        placings[route.id] = structs.replace(layout.placings[route.id], refuted=refuted)
    proposals = []
    # Those that were taught last are the ones that a person is waiting to hear about.
    if apart := [part for part in dict.fromkeys(each.part for each in reversed(placings.values())) if part]:
        nodes = yield from nodes_of(linker.grower, placings)
        for part in apart[:_PARTS_PROPOSED]:
            proposals += yield from proposals_for(part, linker, nodes, placings, source.amendments.rejected)
    return structs.replace(layout, placings=placings, proposals=tuple(proposals))


def _placings(grower: Grower) -> Work[dict[str, Placing]]:
    sizes = np.bincount(grower.part_of, [len(events) for events in grower.sections.events])
    placings, right = {}, 0.0
    for part, first in enumerate(np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)].tolist()):
        poses, sound = yield from _relaxed(grower, first)
        pairs, found = {route: list[Pair]() for route in poses}, {}
        for pair in sound:
            pairs[grower.sections.locate(pair[1])[0].id].append(pair)
        for route, own in pairs.items():
            found[route] = yield from _joins(grower.sections.routes[route], own, grower.sections, poses)
        across = np.concatenate([rows[:, 0] for rows in poses.values()])
        shift = right + _BETWEEN_PARTS - across.min() if part else 0.0
        right = across.max() + shift
        for route, rows in poses.items():
            rows[:, 0] += shift
            placings[route] = Placing(part, rows.astype(np.float32), found[route])
    return placings


def _joins(route: Route, pairs: list[Pair], sections: Sections, poses: dict[str, Floats]) -> Work[Joins]:
    """From the pairs whose later node is on that route."""
    joins, is_a_lap = {}, _is_a_lap(route, poses[route.id])
    for pair in pairs:
        for join in _joins_near(pair, sections, poses):
            if not (is_a_lap and join.other_id == route.id):
                joins[join.event, join.other_id, join.other_event // 20] = join
        yield
    return Joins(joins.values())


def _is_a_lap(route: Route, poses: Floats) -> bool:
    """Whoever gives the two ends of a loop different names wants it driven whole, with no short cut."""
    (start, first), (end, last) = min(route.marks, default=(0, "")), max(route.marks, default=(0, ""))
    return first != last and math.dist(poses[start, :2], poses[end, :2]) < SAME_SPOT


def _refuted(route: Route, sections: Sections, layout: Layout) -> tuple[Join, ...]:
    """A wrong name was also a wrong hint, so while names contradict, no join of their lesson stands."""
    if any(dispute.route == route.id and dispute.metres is None for dispute in layout.disputes):
        return route.joins
    own, refuted = layout.placings[route.id], []
    for join in route.joins:
        other = sections.routes.get(join.other_id)
        if other and layout.placings[other.id].part == own.part and 0 <= join.other_event < other.event_count:
            said = layout.pose_of(other, join.other_event, join.spot)
            x, y, turn = own.pose(join.event).step_to(said or own.pose(join.event))
            refuted += [join] * (math.hypot(x, y) > _FALSE_JOIN[0] or abs(turn) > _FALSE_JOIN[1])
    return tuple(refuted)


def _relaxed(grower: Grower, first: int) -> Work[tuple[dict[str, Floats], list[Pair]]]:
    """The poses of one part's routes, with its walls upright, and the pairs of nodes that may join."""
    chosen = list(grower.reached_from(first))
    graph = yield from grower.graph_of(chosen)
    yield from graph.relax(with_sigmas=False)
    turn = -graph.axis - RIGHT_ANGLE * round((graph.headings[0] - graph.axis) / RIGHT_ANGLE)
    poses: dict[str, Floats] = {}
    for position, index in enumerate(chosen):
        route, events, section = (
            grower.sections.owners[index],
            grower.sections.events[index],
            graph.relaxed(position),
        )
        points = section.points * cis(turn)
        rows = poses.setdefault(route.id, np.zeros((route.event_count, 3)))
        rows[events[0] : events[-1] + 1] = np.column_stack(
            [points.real, points.imag, section.headings + turn]
        )
        yield
    sound = [
        pair_of(match)
        for match, strain in zip(graph.matches, graph.strains(), strict=True)
        if match.judged and strain <= STRAINED and pair_of(match) in grower.tight
    ]
    matched = {node for pair in sound for node in pair}
    return poses, [*sorted(filter(matched.issuperset, grower.implied)), *sound]


def _joins_near(pair: Pair, sections: Sections, poses: dict[str, Floats]) -> list[Join]:
    """For the later route: at both ends of where the two lines run together, and every metre between."""
    (other, their_node), (route, node) = map(sections.locate, pair)
    theirs, ours = (
        _steady_near(middle, poses[owner.id]) for owner, middle in ((other, their_node), (route, node))
    )
    gaps = np.abs(from_rows(poses[route.id][ours])[:, None] - from_rows(poses[other.id][theirs]))
    together = np.flatnonzero(gaps.min(axis=1, initial=np.inf) < _SAME_LINE).tolist()
    joins = []
    for index in sorted(
        {*together[:1], *together[-1:], *(k for k in together if ours[k] % _JOIN_SPACING == 0)}
    ):
        event, other_event = ours.item(index), theirs.item(gaps[index].argmin())
        x, y, turn = Pose(*poses[other.id][other_event].tolist()).step_to(
            Pose(*poses[route.id][event].tolist())
        )
        step = Spot(round(x * METRE), round(y * METRE), round(wrap(turn) * RADIAN))
        joins.append(Join(event, other.id, other_event, other.spot(other_event).then(step)))
    return joins


def _steady_near(middle: int, poses: Floats) -> Ints:
    """The events that are not at a spin, where a route's frame has a kink of its own."""
    events = np.arange(max(middle - _EVENTS_EACH_WAY, 0), min(middle + _EVENTS_EACH_WAY + 1, len(poses)))
    nearby = (events[:, None] + np.arange(-1, 2)).clip(0, len(poses) - 1)
    steady: Ints = events[np.abs(np.diff(poses[nearby, 2])).max(axis=1) < _SPIN]
    return steady
