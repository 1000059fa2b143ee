"""The joins of a network, from either end. A large floor has thousands, so they are kept as arrays."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from tolman.fixed_point import Spot
from tolman.mapping.atlas import Atlas


class Crossing(NamedTuple):
    """Leads to another route's event. `poses` is one pose in both routes' frames, where that is known."""

    to: int
    poses: tuple[Spot, Spot] | None


class Crossings(Mapping[int, Sequence[Crossing]]):
    """By event, in order. An event that has none is not listed, but gives an empty list."""

    def __init__(self, atlas: Atlas, joins: Iterable[Sequence[int]]) -> None:
        """Each join is an event, another, and the first one's x, y and heading in the other's frame."""
        self._atlas = atlas
        self._joins = np.fromiter(chain.from_iterable(joins), np.int64).reshape(-1, 5)
        ends = self._joins[:, :2].ravel()
        self._ends = np.argsort(ends, kind="stable").astype(np.int32)  # twice a join's row, plus which end
        self._to = ends[self._ends ^ 1].astype(np.int32)
        counts = np.bincount(ends, minlength=atlas.size)
        self._events, self._starts = np.flatnonzero(counts), np.append(0, counts.cumsum()).astype(np.int32)

    def __getitem__(self, event: int) -> list[Crossing]:
        if event not in self:
            return []
        crossings = []
        for end in self._ends[self._starts.item(event) : self._starts.item(event + 1)].tolist():
            first, other, *spot = self._joins[end // 2].tolist()
            poses = self._atlas.spot(first), Spot(*spot)
            crossings.append(Crossing(first, poses[::-1]) if end % 2 else Crossing(other, poses))
        return crossings

    def destinations(self, event: int) -> list[int]:
        """Where each of its crossings leads, which is far quicker to tell than their poses."""
        events: list[int] = self._to[self._starts.item(event) : self._starts.item(event + 1)].tolist()
        return events

    def __contains__(self, event: Any) -> bool:
        return 0 <= event < len(self._starts) - 1 and self._starts.item(event) < self._starts.item(event + 1)

    def __iter__(self) -> Iterator[int]:
        return iter(self._events.tolist())

    def __len__(self) -> int:
        return len(self._events)
