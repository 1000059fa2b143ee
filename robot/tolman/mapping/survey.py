"""Finds the stretches of a route where the sonars alone will struggle, so that a marker can be put there."""

from collections.abc import Iterable, Iterator
from typing import Literal

import numpy as np
from msgspec import Struct

from tolman.arrays import Bools, Ints
from tolman.fixed_point import METRE
from tolman.mapping.floor_echo import hears_the_floor, looks_along
from tolman.mapping.route import Route
from tolman.perception.range_codes import NO_ECHO, UNKNOWN

_STRETCH = 20  # events, about 4 m
_SAME = 8  # codes, about 18%
_MOST_COMPARED = 20_000  # events of other routes, the latest first
_MARKER_HELPS = 12  # events each way
_FLOOR = "has an echo ahead that never comes nearer, which is the floor or someone walking in front"
_FLOOR_CURE = "Raise the sonars, tilt them up or set max_range below that echo,"

ONE_WAY = "The range sensors do not cover the robot's back, so teach the way back as a route of its own."


Kind = Literal["taught", "changed", "hard"]  # found in the lesson, or else on errands since


class Advice(Struct, frozen=True):
    first_event: int
    last_event: int
    text: str
    kind: Kind = "taught"


def advice(route: Route, others: Iterable[Route] = ()) -> list[Advice]:
    looks = looks_along(route)
    unmarked = np.ones(route.event_count, bool)
    for landmark in route.landmarks:
        unmarked[max(landmark.event - _MARKER_HELPS, 0) : landmark.event + _MARKER_HELPS] = False
    bare = _featureless(looks)
    floor = hears_the_floor(route, looks, route.along)
    found = [_advise(route, span, "is featureless") for span in spans(bare & unmarked & ~floor)]
    found += [_advise(route, span, _FLOOR, _FLOOR_CURE) for span in spans(floor)]
    undecided, compared = unmarked & ~bare & ~floor, 0
    for other in [route, *reversed([each for each in others if each.id != route.id])]:
        if (compared := compared + other.event_count) > _MOST_COMPARED and other is not route:
            break
        alike = _alike(looks, looks_along(other), other is route) & undecided & ~_shared(route, other)
        twin = "another part of it" if other is route else f"part of {other.name!r}"
        found += [_advise(route, span, f"looks like {twin}") for span in spans(alike)]
        undecided &= ~alike
    if route.drivable and route.length > 1 and not route.ring.sees_behind:
        found.append(Advice(0, 0, f"{route.name!r} leads one way only. {ONE_WAY}"))
    return sorted(found, key=lambda each: each.first_event)


def _differences(one: Ints, other: Ints) -> Ints:
    differ = (np.abs(one - other) > _SAME) & (one != UNKNOWN) & (other != UNKNOWN)
    count: Ints = differ.sum(axis=-1, dtype=np.int16)
    return count


def _featureless(looks: Ints) -> Bools:
    """Where a metre further on sounds the same, apart from the odd missed echo."""
    changes = _differences(looks[5:], looks[:-5])
    bare = np.zeros(len(looks), bool)
    for first in np.flatnonzero(_sums(changes, _STRETCH - 5) <= (_STRETCH - 5) // 3):
        bare[first : first + _STRETCH] = True
    return bare | ((looks >= NO_ECHO).all(axis=1))


def _alike(looks: Ints, others: Ints, same_route: bool) -> Bools:
    alike = np.zeros(len(looks), bool)
    for first in range(0, len(looks) - _STRETCH + 1, _STRETCH // 4):
        starts = np.arange(len(others) - _STRETCH + 1)
        if same_route:
            starts = starts[np.abs(starts - first) > _STRETCH]
        # Most stretches are ruled out within a few events.
        total = np.zeros(len(starts), np.int64)
        for offset in range(_STRETCH):
            total += _differences(others[starts + offset], looks[first + offset])
            starts, total = starts[total <= offset // 2 + 4], total[total <= offset // 2 + 4]
        alike[first : first + _STRETCH] |= len(starts) > 0
    return alike


def _shared(route: Route, other: Route) -> Bools:
    """Where the two routes are known to run over the same floor."""
    shared = np.zeros(route.event_count, bool)
    for join in route.joins:
        if join.other_id == other.id:
            shared[max(join.event - _STRETCH // 2, 0) : join.event + _STRETCH // 2] = True
    return shared


def _sums(values: Ints, window: int) -> Ints:
    running = np.cumsum(np.append(0, values))
    sums: Ints = running[window:] - running[: max(len(running) - window, 0)]
    return sums


def spans(flags: Bools, shortest: int = _STRETCH // 2) -> Iterator[tuple[int, int]]:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2).tolist()
    return ((first, end - 1) for first, end in edges if end - first >= shortest)


def _advise(route: Route, span: tuple[int, int], fault: str, cure: str = "") -> Advice:
    start, end = (int(route.along[event]) / METRE for event in span)
    cure = cure or f"Put a colour marker near {(start + end) / 2:.0f} m"
    return Advice(
        *span, f"From {start:.0f} m to {end:.0f} m, {route.name!r} {fault}. {cure} and teach it again."
    )
