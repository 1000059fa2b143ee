"""Proposes places that look like what the robot hears, at a fixed cost however many events there are."""

from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np

from tolman.arrays import Ints
from tolman.fixed_point import (
    BIN,
    BINS,
    RandomGenerator,
    Spot,
    bin_of,
    cos_sin,
    degrees,
    metres,
    nats,
    scaled,
)
from tolman.localization.beam_model import likeness
from tolman.localization.hypothesis import Hypothesis
from tolman.localization.particles import LOG_WEIGHT, scattered
from tolman.mapping.atlas import Atlas
from tolman.mapping.views import signatures_of, widened
from tolman.perception.range_codes import BLUNT, UNKNOWN, agreement, encode
from tolman.perception.ring import Ring
from tolman.perception.scan_buffer import Echoes

_SHORTLIST = 192  # events tried at every heading in one call
_SIFTED = 1 << 15  # events whose signatures are compared in one call
# Every second call supposes that the robot is this far to the left of the taught line.
_OFFSETS = [metres(aside) for aside in (0.35, -0.35, 0.7, -0.7, 0.5, -0.5, 0)]
_TRIAL_PARTICLES, _TRIAL_ECHOES = 192, 12
_TRIAL_SPREAD = metres(0.2), degrees(6)
_KNOWN = metres(0.25), degrees(12)
_PROMISING = nats(0.15)  # per echo
_BAR_STEP = nats(0.015)


class Relocalizer:
    def __init__(self, ring: Ring) -> None:
        self._ring = ring
        agreement(ring.reach, BLUNT)  # now, and not in some tick
        self._worth_a_table = _PROMISING
        self._calls = 0
        self._tried: deque[tuple[int, int]] = deque(maxlen=36)

    def guesses(
        self,
        atlas: Atlas,
        heard: Echoes,
        known: Sequence[Hypothesis],
        random: RandomGenerator,
        count: int,
        near: int | None = None,
    ) -> list[tuple[Ints, int]]:
        """Weighted particles and a likeness, for a few likely places that are not known yet.

        They come from the next part of the atlas, or else from near the given event.
        """
        found: list[tuple[Ints, int]] = []
        for event, spot in self._proposals(atlas, heard, near):
            if not any(each.is_near(atlas.route_of.item(event), spot, *_KNOWN) for each in known):
                cloud = scattered(atlas, event, spot, _TRIAL_SPREAD, _TRIAL_PARTICLES, random)
                scores = likeness(cloud, atlas, heard, self._ring)
                cloud[LOG_WEIGHT] = _TRIAL_ECHOES * scores
                found.append((cloud, int(scores.max())))
            if len(found) == count:
                break
        return found

    def _proposals(self, atlas: Atlas, heard: Echoes, near: int | None) -> Iterator[tuple[int, Spot]]:
        """Events and poses, the likeliest first."""
        if len(heard.ranges) == 0:
            return
        self._calls += 1
        if self._tried and self._calls % 2:
            self._tried.popleft()  # so that a place gets another chance
        aside = _OFFSETS[self._calls // 2 % len(_OFFSETS)] if self._calls % 2 == 0 else 0
        heard = Echoes(heard.bearings, heard.ranges + scaled(cos_sin(heard.bearings)[1], aside))
        if near is None:
            events = self._shortlist(atlas, heard)
        else:
            events = np.arange(max(near - 16, 0), min(near + 17, atlas.size))
        scores = self._scores(atlas.views(events), heard)
        for _ in range(12):
            row, column = divmod(int(scores.argmax()), BINS // 2)
            if scores[row, column] < _PROMISING * len(heard.ranges):
                return
            event, turn, fit = int(events[row]), 2 * column, scores.item(row, column) // len(heard.ranges)
            alike = np.abs(events - event) <= 2
            scores[np.ix_(alike, np.arange(column - 2, column + 3) % (BINS // 2))] = 0
            if not any(abs(event - e) <= 1 and (turn - t + 2) % BINS <= 4 for e, t in self._tried):
                if atlas.outgrows_its_cache and not self._is_among_the_best(fit):
                    return
                self._tried.append((event, turn))
                x, y, heading = atlas.spot(event)
                yield event, Spot(x, y, heading + turn * BIN).then(Spot(0, aside))

    def _is_among_the_best(self, fit: int) -> bool:
        """The bar settles where one proposal in four clears it."""
        clears = fit >= self._worth_a_table
        self._worth_a_table += 3 * _BAR_STEP if clears else -_BAR_STEP
        return clears

    def _sifts(self, atlas: Atlas) -> bool:
        # A ring that hears one way only has no signature that is the same for every heading.
        return atlas.size > 4 * _SHORTLIST and self._ring.sees_behind

    def _parts(self, atlas: Atlas) -> int:
        return -(-atlas.size // (_SIFTED if self._sifts(atlas) else _SHORTLIST))

    def _shortlist(self, atlas: Atlas, heard: Echoes) -> Ints:
        parts = self._parts(atlas)
        part = self._calls // 2 % parts
        if not self._sifts(atlas):
            return np.arange(part, atlas.size, parts)
        first, last = atlas.size * part // parts, atlas.size * (part + 1) // parts
        view = np.full((1, BINS), UNKNOWN, np.uint8)
        view[0, bin_of(heard.bearings)] = encode(heard.ranges)
        wanted, stored = signatures_of(view).T, atlas.signatures[:, first:last]
        gaps = (np.maximum(stored, wanted) - np.minimum(stored, wanted)).sum(axis=0, dtype=np.uint16)
        # The event number breaks ties, which `partition` would settle differently on different processors.
        ranked = gaps.astype(np.int32) << 15 | np.arange(last - first, dtype=np.int32)
        events: Ints = first + np.sort(np.partition(ranked, _SHORTLIST)[:_SHORTLIST] & _SIFTED - 1)
        return events

    def _scores(self, views: Ints, heard: Echoes) -> Ints:
        """[event, every second turn from its heading]."""
        filled = widened(views, 4).astype(np.intp)
        twice = np.concatenate([filled, filled], axis=1)
        table = agreement(self._ring.reach, BLUNT)
        scores = np.zeros((len(views), BINS // 2), np.int32)
        for bearing, code in zip(bin_of(heard.bearings).tolist(), encode(heard.ranges).tolist(), strict=True):
            scores += table[code].take(twice[:, bearing : bearing + BINS : 2])
        return scores
