"""What errands have taught about the routes: which taught ranges still hold, and what is there now.

A cell is one bearing of one event. The taught tables are never altered, and wherever they still fit they
leave the learned range no weight. That anchors the map, which would otherwise drift with each pass.
"""

from collections.abc import Iterable

import numpy as np

from tolman.arrays import Bools, Ints
from tolman.fixed_point import BINS, fraction, scaled
from tolman.mapping.atlas import Atlas
from tolman.mapping.route import CELL_SIZE, Learned, Route
from tolman.mapping.zipped_rows import ZippedRows

# The bytes of a cell, all zero until something is learned. The range is for one lane of the event's table.
DISTRUST, CODE, CONFIDENCE, ITS_LANE = range(CELL_SIZE)
FULL = 256  # a share of one, in those bytes
SAME_RANGE = 7  # codes; within this the beam model takes an echo for the expected surface

_RATE = fraction(0.4)  # of the way that one pass moves a value
_MOST_DISTRUST = FULL * 9 // 10
_ESTABLISHED = FULL * 55 // 100  # a range heard twice outlives one pass that hears another
_LAID_OUT = 16_000  # events, or 4 MB; past this, those not in use are dropped
_NO_CELLS: Ints = np.zeros((1, BINS, CELL_SIZE), np.uint8)


class Experience:
    """Each route's `Learned` is replaced and never altered, so snapshots and views share it.

    The routes that were lately asked about are also laid out in one array, to be looked up together.
    """

    def __init__(self, atlas: Atlas) -> None:
        self.__setstate__((atlas, {}))

    def __getstate__(self) -> tuple[Atlas, dict[str, Learned]]:
        return self._atlas, self._learned

    def __setstate__(self, state: tuple[Atlas, dict[str, Learned]]) -> None:
        self._keep(*state)

    def __bool__(self) -> bool:
        return bool(self._learned)

    def cells_at(self, events: Ints, bins: Ints) -> Ints:
        """[byte of the cell, ...]."""
        self._bring_in(events)
        words = self._cells.view(np.uint32).take(self._rows(events) * BINS + bins)
        cells = words.view(np.uint8).reshape(-1, CELL_SIZE).T.astype(np.int64, order="C")
        return cells.reshape(CELL_SIZE, *words.shape)

    def holds(self, route: Route) -> bool:
        return route.id in self._learned

    def of(self, route: Route) -> Learned | None:
        return self._learned.get(route.id)

    def use(self, atlas: Atlas, brought: Iterable[Route] = ()) -> None:
        """Carries all over to another set of routes, some of which may bring what they have learned."""
        new = {route.id: route.learned for route in brought if route.learned}
        if new or atlas is not self._atlas:
            self._keep(atlas, self._learned | new)

    def reset(self, routes: Iterable[Route]) -> None:
        gone = {route.id for route in routes}
        self._keep(self._atlas, {id: learned for id, learned in self._learned.items() if id not in gone})

    def learn(self, events: Ints, bins: Ints, heard: Ints, lanes: Ints, fits: Bools, foreseen: Ints) -> None:
        """From one pass, which names each cell once.

        `heard` is the range in that lane, `fits` says if it was the taught one, and `foreseen` is what the
        learned range made of it.
        """
        self._make_room(events)
        distrust, code, confidence, lane = self.cells_at(events, bins)
        again = ~fits & (confidence > 0) & (np.abs(heard - foreseen) <= SAME_RANGE)
        anew = ~fits & ~again & (confidence < _ESTABLISHED)
        code = np.where(anew, heard, np.where(again, _towards(foreseen, heard), code))
        confidence = _towards(np.where(anew, 0, confidence), (again | anew) * (FULL - 1))
        cells = (
            _towards(distrust, ~fits * _MOST_DISTRUST),
            code,
            confidence,
            np.where(again | anew, lanes, lane),
        )
        self._cells[self._rows(events), bins] = np.array(cells).T
        self._settle(events, changed=self._rows(events))

    def note_doubt(self, events: Ints, unsure: Bools) -> None:
        """From one pass, which names each event once."""
        self._make_room(events)
        rows = self._rows(events)
        self._doubts[rows] = _towards(self._doubts[rows].astype(np.int64), unsure * (FULL - 1))
        self._settle(events, changed=rows[:0])

    def _rows(self, events: Ints) -> Ints:
        """Row 0 stays blank, for the routes of which nothing is known."""
        routes = self._atlas.route_of.take(events)
        rows: Ints = (events + self._shifts.take(routes)) * self._known.take(routes)
        return rows

    def _routes_of(self, events: Ints) -> list[Route]:
        return [self._atlas.routes[index] for index in np.unique(self._atlas.route_of.take(events))]

    def _make_room(self, events: Ints) -> None:
        routes = self._routes_of(events)
        if blank := {route.id: _blank(route.event_count) for route in routes if not self.holds(route)}:
            self._learned |= blank
            self._lay_out([*self._spans, *blank])
        self._bring_in(events)

    def _settle(self, events: Ints, changed: Ints) -> None:
        """`changed` are the rows whose cells were written."""
        for route in self._routes_of(events):
            start, end = self._spans[route.id]
            own = changed[(start <= changed) & (changed < end)] - start
            cells = self._learned[route.id].cells.updated(self._cells[start:end], own)
            self._learned[route.id] = Learned(cells, self._doubts[start:end].copy())

    def _keep(self, atlas: Atlas, learned: dict[str, Learned]) -> None:
        counts = {route.id: route.event_count for route in atlas.routes}
        self._atlas = atlas
        self._learned = {id: each for id, each in learned.items() if len(each.doubts) == counts.get(id)}
        self._spans: dict[str, tuple[int, int]] = {}
        self._cells: Ints = _NO_CELLS
        self._lay_out([])

    def _bring_in(self, events: Ints) -> None:
        if self._any_left_out and self._left_out.take(self._atlas.route_of.take(events)).any():
            asked = [route.id for route in self._routes_of(events) if self.holds(route)]
            self._lay_out([*asked, *self._spans] if len(self._doubts) < _LAID_OUT else asked)

    def _lay_out(self, ids: Iterable[str]) -> None:
        atlas, cells, doubts, end = self._atlas, [_NO_CELLS], [_NO_CELLS[:, 0, 0]], 1
        unzipped, self._spans = self._spans, {}
        for id in dict.fromkeys(ids):
            each = self._learned[id]
            cells.append(self._cells[slice(*unzipped[id])] if id in unzipped else each.cells.plain())
            doubts.append(each.doubts)
            self._spans[id], end = (end, end + len(each.doubts)), end + len(each.doubts)
        starts = np.array([self._spans.get(route.id, (0, 0))[0] for route in atlas.routes], np.int64)
        self._known, self._shifts = starts > 0, starts - atlas.firsts
        self._left_out = np.array([self.holds(route) for route in atlas.routes], bool) & ~self._known
        self._any_left_out = bool(self._left_out.any())
        self._cells, self._doubts = np.concatenate(cells), np.concatenate(doubts)


def _blank(events: int) -> Learned:
    return Learned(ZippedRows(np.zeros((events, BINS, CELL_SIZE), np.uint8)), np.zeros(events, np.uint8))


def _towards(values: Ints, targets: Ints) -> Ints:
    """A running average. It ends at its target, which rounding alone would stop short of."""
    gaps = targets - values
    return np.where(np.abs(gaps) == 1, targets, values + scaled(gaps, _RATE))
