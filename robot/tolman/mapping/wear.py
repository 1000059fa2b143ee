"""Finds the stretches of a route that errands have shown to be changed, or hard to follow."""

import numpy as np

from tolman.arrays import Bools, Ints
from tolman.fixed_point import METRE
from tolman.mapping.experience import DISTRUST, FULL
from tolman.mapping.route import Route
from tolman.mapping.survey import Advice, Kind, spans
from tolman.perception.range_codes import NO_ECHO

_AROUND = 6  # events each way, about a metre
_CHANGED = 5  # one in so many taught echoes is gone
_CURES = {
    "changed": "has changed since it was taught. The robot learns what is there now",
    "hard": "is hard to follow: the robot is often unsure there. Add a colour marker and teach it again",
}


def wear(route: Route) -> list[Advice]:
    """It takes two passes running to mark a stretch, so that no passer-by does."""
    if route.learned is None:
        return []
    taught = route.views < NO_ECHO
    gone = taught & (route.learned.cells.plain()[..., DISTRUST] > FULL // 2)
    flags: dict[Kind, Bools] = {
        "changed": _CHANGED * _nearby(gone.sum(axis=1)) > _nearby(taught.sum(axis=1)),
        "hard": _nearby(route.learned.doubts > FULL // 2) > _AROUND,
    }
    found = []
    for kind, flagged in flags.items():
        for first, last in spans(flagged, _AROUND):
            start, end = (route.along.item(event) / METRE for event in (first, last))
            text = f"From {start:.0f} m to {end:.0f} m, {route.name!r} {_CURES[kind]}."
            found.append(Advice(first, last, text, kind))
    return sorted(found, key=lambda each: each.first_event)


def _nearby(counts: Ints | Bools) -> Ints:
    sums: Ints = np.convolve(counts, np.ones(2 * _AROUND + 1, np.int64))[_AROUND:-_AROUND]
    return sums
