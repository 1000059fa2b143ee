"""Turns a cognitive map into the messages that show its floor."""

import struct
import zlib
from collections.abc import Iterator, Sequence

import numpy as np

from tolman.arrays import Ints
from tolman.fixed_point import METRE
from tolman.link.floor import Closed, Floor, Image, Junction, Line, Offer, Way
from tolman.mapping.cognitive_map import CognitiveMap
from tolman.mapping.layout import Proposal
from tolman.mapping.network import Network
from tolman.mapping.picture import pictures
from tolman.mapping.work import Work, finished
from tolman.status import Point

_EVENTS_A_POINT = 2
_MOST_POINTS = 1000  # of a way or a closed stretch
_MOST_LEGS = 200
_ONE_JUNCTION = 15  # events between two joins, at most


def images_of(cognitive_map: CognitiveMap) -> Work[tuple[Image, ...]]:
    """For a map whose layout is up to date."""
    drawn = yield from pictures(
        {route.id: route for route in cognitive_map.source.routes}, cognitive_map.layout
    )
    return tuple(
        Image(part, (round(x, 3), round(y, 3)), cell, shades.shape[1], shades.shape[0], png_of(shades[::-1]))
        for part, ((x, y), cell, shades) in enumerate(drawn)
    )


def floor_view(
    cognitive_map: CognitiveMap, images: Sequence[Image], *, boot: str, t: float, clock: float
) -> Floor:
    """`clock` is the amendments' at the time `t`."""
    network, atlas, lines = cognitive_map.network, cognitive_map.atlas, []
    for index, route in enumerate(atlas.routes):
        if (placing := network.layout.placings.get(route.id)) is not None:
            events = np.unique([*range(0, route.event_count, _EVENTS_A_POINT), route.event_count - 1])
            along = (route.along[events] / METRE).round(2).tolist()
            points = zip(along, _points(network, atlas.firsts[index] + events), strict=True)
            rows = tuple((metres, x, y) for metres, (x, y) in points)
            lines.append(Line(route.name, placing.part, rows, cognitive_map.connections(route.name)))
    closures = (
        Closed(
            bar.kind,
            *_stretch(network, bar.first, bar.last),
            None if bar.until is None else round(t + bar.until - clock, 1),
            _points(network, np.arange(bar.first, bar.last + 1), _MOST_POINTS),
        )
        for bar in network.bars
    )
    return Floor(
        boot,
        t,
        not cognitive_map.is_mapped,
        tuple(images),
        tuple(lines),
        {
            name: spots[0]
            for name, events in network.places.items()
            if (spots := _points(network, np.array(events)))
        },
        tuple(_junctions(network)),
        tuple(_offer(cognitive_map, proposal) for proposal in cognitive_map.proposals),
        tuple(closures),
        tuple(cognitive_map.warnings),
        _kept_apart(cognitive_map),
    )


def floor_at_rest(cognitive_map: CognitiveMap, clock: float) -> Floor:
    """With no runtime, so its time is 0."""
    return floor_view(cognitive_map, finished(images_of(cognitive_map)), boot="", t=0.0, clock=clock)


def way_view(network: Network, goal: str, stretches: Sequence[tuple[int, int]]) -> Way:
    events = np.concatenate(
        [np.linspace(start, end, abs(end - start) + 1, dtype=int) for start, end in stretches]
    )
    length = sum(network.apart(start, end) for start, end in stretches) / METRE
    legs = [_stretch(network, start, end) for start, end in stretches if start != end]
    return Way(goal, round(length, 1), tuple(legs[:_MOST_LEGS]), _points(network, events, _MOST_POINTS))


def png_of(shades: Ints) -> bytes:
    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = struct.pack(">IIBBBBB", shades.shape[1], shades.shape[0], 8, 0, 0, 0, 0)
    rows = zlib.compress(np.pad(shades, ((0, 0), (1, 0))).tobytes())  # each starts with its filter, none
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", rows) + chunk(b"IEND", b"")


def _points(network: Network, events: Ints, most: int | None = None) -> tuple[Point, ...]:
    """Of those events that the layout holds."""
    if most is not None and len(events) > most:
        events = events[np.linspace(0, len(events) - 1, most, dtype=int)]
    points = []
    for index, event in map(network.atlas.locate, events.tolist()):
        if (placing := network.layout.placings.get(network.atlas.routes[index].id)) is not None:
            x, y, _ = placing.pose(event)
            points.append((round(x, 2), round(y, 2)))
    return tuple(points)


def _stretch(network: Network, start: int, end: int) -> tuple[str, float, float]:
    index, within = network.atlas.locate(start)
    route = network.atlas.routes[index]
    return (
        route.name,
        round(route.along.item(within) / METRE, 1),
        round(route.along.item(within + end - start) / METRE, 1),
    )


def _junctions(network: Network) -> Iterator[Junction]:
    atlas, pairs = network.atlas, dict[tuple[int, int], list[int]]()
    for event in network.joins:
        for to in network.joins.destinations(event):
            if to < event:
                pairs.setdefault((atlas.route_of.item(event), atlas.route_of.item(to)), []).append(event)
    for (_, other), events in pairs.items():
        for run in np.split(np.array(events), np.flatnonzero(np.diff(events) > _ONE_JUNCTION) + 1):
            name, start, end = _stretch(network, run.item(0), run.item(-1))
            for middle in _points(network, np.array([(run[0] + run[-1]) // 2])):
                yield Junction(name, atlas.routes[other].name, start, end, middle)


def _kept_apart(cognitive_map: CognitiveMap) -> tuple[tuple[str, str], ...]:
    decided, names = cognitive_map.amendments, {route.id: route.name for route in cognitive_map.atlas.routes}
    pairs = [*decided.parted, *((link.route, link.other) for link in decided.rejected)]
    return tuple(
        {frozenset((a, b)): (names[a], names[b]) for a, b in pairs if a in names and b in names}.values()
    )


def _offer(cognitive_map: CognitiveMap, proposal: Proposal) -> Offer:
    atlas, link, placings = cognitive_map.atlas, proposal.link, cognitive_map.layout.placings
    route, other = (atlas.routes[atlas.index_of[id]] for id in (link.route, link.other))
    x, y, _ = placings[other.id].pose(link.other_event)
    why = ", as a name that they share suggests" * proposal.at_a_name
    text = (
        f"{route.name!r} at {route.along[link.event] / METRE:.0f} m may be the same spot as {other.name!r} "
        f"at {other.along[link.other_event] / METRE:.0f} m{why}"
    )
    move = round(proposal.move.x, 3), round(proposal.move.y, 3), round(proposal.move.heading, 4)
    at = round(x, 2), round(y, 2)
    return Offer(proposal.id, placings[route.id].part, route.name, other.name, at, move, proposal.score, text)
