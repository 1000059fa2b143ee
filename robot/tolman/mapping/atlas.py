"""Every route's events under one numbering, with their tables built on demand."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from tolman.arrays import Ints
from tolman.fixed_point import BINS, Spot
from tolman.mapping.blocks import CACHED_BLOCKS, Block, block_of
from tolman.mapping.route import SIGNATURE_SIZE, Route
from tolman.mapping.tables import BLOCK, LANES
from tolman.mapping.work import Work, finished
from tolman.perception.range_codes import UNKNOWN

_AHEAD = 0, 5, -5, 11, -11  # events
_SLICES = 4  # a tick


class Atlas:
    """Never changes: another set of routes makes another atlas."""

    def __init__(self, routes: Iterable[Route]) -> None:
        self.routes = tuple(routes)
        self.index_of = {route.id: index for index, route in enumerate(self.routes)}
        counts = np.array([route.event_count for route in self.routes], np.int64)
        self.firsts = np.cumsum(counts) - counts
        self.lasts = self.firsts + counts - 1
        self.size = int(counts.sum())
        self.route_of = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
        self.drivable = np.array([route.drivable for route in self.routes], bool)
        self._frames = np.empty((4, self.size), np.int32)
        self.x, self.y, self.heading, self.course = self._frames[:4]
        self._frames[:3] = _stacked([route.poses for route in self.routes], 3).T
        self.course[:] = _stacked([route.courses[:, None] for route in self.routes], 1)[:, 0]
        self.outward = np.zeros(self.size, np.int8)  # -1 where a drivable route starts, 1 where it ends
        self.outward[self.firsts[self.drivable]], self.outward[self.lasts[self.drivable]] = -1, 1
        self.signatures = _stacked([route.signatures for route in self.routes], SIGNATURE_SIZE).T.copy()
        self.landmarks = self._landmarks()
        self.code_counts = np.zeros(UNKNOWN + 1, np.int64)  # of the ranges that were taught, from a sample
        for route in self.routes[:: len(self.routes) // 256 + 1]:
            self.code_counts[:UNKNOWN] += np.bincount(route.views[:4096].ravel(), minlength=256)[:UNKNOWN]

        blocks = -(-counts // BLOCK)
        self.outgrows_its_cache = int(blocks.sum()) > CACHED_BLOCKS
        self._row_of = np.full(self.size, -1, np.int16)
        self._ahead: Work[None] | None = None
        self._served: Sequence[int] = ()  # events that need no more built
        self._events_in = [(0, 0)] * CACHED_BLOCKS
        self._built = 0  # blocks; the oldest makes way for the next
        self._cache = np.zeros((CACHED_BLOCKS * BLOCK + 1, LANES, BINS), np.uint16)
        self._cache[-1] = UNKNOWN
        self.tables = self._cache.reshape(-1)
        self.slopes = np.zeros((2, (CACHED_BLOCKS * BLOCK + 1) * BINS), np.int8)
        self.off_map = CACHED_BLOCKS * BLOCK  # the row that knows nothing

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_ahead": None}

    def locate(self, event: int) -> tuple[int, int]:
        """The index of an event's route, and its number along that route."""
        index = self.route_of.item(event)
        return index, event - self.firsts.item(index)

    def events_with(self, event: int) -> range:
        """All those of its route."""
        route = self.route_of.item(event)
        return range(self.firsts.item(route), self.lasts.item(route) + 1)

    def spot(self, event: int) -> Spot:
        return Spot(self.x.item(event), self.y.item(event), self.heading.item(event))

    def frames(self, events: Ints) -> Ints:
        """[(x, y, heading, course), ...] of some events."""
        return self._frames.take(events, axis=1).astype(np.int64)

    def gap_near(self, event: int, spot: Spot) -> int:
        """From a spot to the nearest event within eight of this one, on its route."""
        route, (here_x, here_y, _) = self.route_of.item(event), spot
        nearby = slice(max(event - 8, self.firsts.item(route)), min(event + 8, self.lasts.item(route)) + 1)
        points = zip(self.x[nearby].tolist(), self.y[nearby].tolist(), strict=True)
        return math.isqrt(min([(x - here_x) ** 2 + (y - here_y) ** 2 for x, y in points]))

    def views(self, events: Ints) -> Ints:
        routes = self.route_of[events]
        pairs = zip(routes.tolist(), (events - self.firsts[routes]).tolist(), strict=True)
        return np.array([self.routes[route].views[event] for route, event in pairs])

    def table_rows(self, events: Ints) -> Ints:
        """Each event's row of `tables` and of `slopes`. Valid until the next call."""
        while (rows := self._row_of.take(events)).min() < 0:
            finished(self._build(int(events[rows < 0][0])))
        return rows.astype(np.int64)

    def prebuild(self, events: Iterable[int]) -> None:
        """All the tables, or those round these events if the cache cannot hold all. Any thread may do it."""
        for event in self._round(events) if self.outgrows_its_cache else range(self.size):
            finished(self._block_at(event))

    def build_ahead(self, events: Sequence[int]) -> None:
        """A few slices of the tables that clouds at these events may soon need, to spare a scan that."""
        if self._ahead is None and events != self._served:
            missing = next((event for event in self._round(events) if self._row_of.item(event) < 0), None)
            self._ahead, self._served = (None, events) if missing is None else (self._build(missing), ())
        if self._ahead is not None and len(list(itertools.islice(self._ahead, _SLICES))) < _SLICES:
            self._ahead = None

    def _round(self, events: Iterable[int]) -> Iterator[int]:
        """One event of each block within reach of a cloud, which may be nudged along its route."""
        spans = [(event, self.events_with(event)) for event in events]
        for step in _AHEAD:
            for event, route in spans:
                yield min(max(event + step, route[0]), route[-1])

    def _block_at(self, event: int) -> Work[Block]:
        index, within = self.locate(event)
        return block_of(self.routes[index], within - within % BLOCK)

    def _build(self, event: int) -> Work[None]:
        tables, slopes, _ = yield from self._block_at(event)
        if self._row_of[event] >= 0:  # a scan could not wait for it
            return
        slot, self._built = self._built % CACHED_BLOCKS, self._built + 1
        self._cache[slot * BLOCK :][: len(tables)] = tables
        self.slopes[:, slot * BLOCK * BINS :][:, : slopes.shape[1]] = slopes
        self._row_of[slice(*self._events_in[slot])] = -1
        start = event - self.locate(event)[1] % BLOCK
        self._events_in[slot] = start, start + len(tables)
        self._row_of[start : start + len(tables)] = slot * BLOCK + np.arange(len(tables))

    def _landmarks(self) -> dict[str, Ints]:
        """By label: rows of event, x and y, in order of event."""
        found: dict[str, list[tuple[int, int, int]]] = {}
        for first, route in zip(self.firsts.tolist(), self.routes, strict=True):
            for landmark in route.landmarks:
                found.setdefault(landmark.label, []).append((first + landmark.event, landmark.x, landmark.y))
        return {label: np.array(sorted(rows)).T.copy() for label, rows in found.items()}


def _stacked(parts: Sequence[Ints], width: int) -> Ints:
    return np.concatenate(parts) if parts else np.zeros((0, width), np.int32)
