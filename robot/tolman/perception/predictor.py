"""Foretells each echo from the recent ones. What it fails to foretell makes events, and evidence of place.

This is Endo and Arkin's temporal-difference predictor with a distribution for its output. A surface that was
heard lately from about the same direction either runs beside the way and keeps its range, or faces the sonar
and comes nearer. Each sonar learns from its errors how often it is the second.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from tolman.arrays import Bools, Ints
from tolman.fixed_point import (
    CERTAIN,
    NAT,
    ONE,
    SHIFT,
    Spot,
    cos_sin,
    degrees,
    fraction,
    length,
    metres,
    probability,
)
from tolman.perception.range_codes import ANY_SURFACE, SHARP, echo_kernel, heard_codes


class PredictorParameters(Struct, frozen=True):
    reach: int = metres(0.2)  # an echo says 1/e as much of a spot this far off
    repeats: int = 2 * CERTAIN  # an echo counts 1/e as much after this many from the same spot and direction
    bearing_spread: int = degrees(6)  # of the directions that an echo speaks for
    persistence: int = fraction(0.5)  # the most that recent echoes foretell; the rest is new surfaces
    least_change: int = fraction(0.1)  # the share of changes that even a steady view is taken to have
    dropout: float = 0.05  # chance that a surface gives no echo
    learning_rate: int = fraction(0.01)  # for each echo


PREDICTOR = PredictorParameters()

_MEMORY = 360  # echoes
_HEARD_ENOUGH = 4 * CERTAIN
_NEAREST = 4  # of them foretell each new one
_HALF_HEARD = CERTAIN // 20  # the nearness at which a direction counts as half heard


class Prediction(NamedTuple):
    """One row for each echo of a scan."""

    codes: Ints  # as heard
    foretold: Ints  # [echo, code]: probability, leaving out that of a new surface
    changes: Bools  # the recent echoes made this one less likely than any new surface is
    freshness: Ints  # how far it is independent of them, up to ONE
    sharpening: int  # times ONE: scales `foretold` to the rate at which changes have really been coming

    @property
    def view_changed(self) -> bool:
        """By more than noise and missed echoes explain."""
        return 6 * int(self.changes.sum()) > len(self.changes)


class Predictor:
    def __init__(self, sonars: int, reach: int, parameters: PredictorParameters) -> None:
        self._parameters, self._reach = parameters, reach
        self._facing = np.full(sonars, ONE // 2)
        self._past = np.zeros((4, 0), np.int64)  # x, y, bearing, range
        echo_kernel(reach, SHARP, parameters.dropout)  # now, and not in some tick
        self._usual = 0
        self.error = 0  # the share of the last scan that was change, up to ONE
        self.surprised = False  # that was well above the usual share
        self.surprises = 0

    def forget(self) -> None:
        self._past = self._past[:, :0]

    def observe(self, spot: Spot, sonars: Ints, bearings: Ints, ranges: Ints) -> Prediction:
        """Echoes heard from a spot of the local frame, with bearings from its heading."""
        codes, bearings = heard_codes(ranges, self._reach), bearings + spot.heading
        foretold, heard_before = self._foretell(spot, sonars, bearings, codes)
        as_heard = foretold.take(row_starts(codes) + codes)
        changes = as_heard * CERTAIN < foretold.sum(axis=1) * ANY_SURFACE.take(codes)
        # An echo that says nothing new is not kept, or standing still would wipe the memory and count again.
        new = changes | (heard_before < _HEARD_ENOUGH)
        freshness = new * probability(heard_before * NAT // self._parameters.repeats) // (CERTAIN // ONE)
        self.error = int(np.count_nonzero(changes)) * ONE // max(len(codes), 1)
        # A passer-by changes a few echoes again and again. A new scene changes half of them at once.
        np.maximum(freshness, changes * min(2 * self.error, ONE), out=freshness)
        news = np.empty((4, len(codes)), np.int64)
        news[0], news[1], news[2], news[3] = spot.x, spot.y, bearings, ranges
        self._past = np.concatenate([self._past[:, -_MEMORY:], news.compress(new, axis=1)], axis=1)
        self.surprised = 2 * self.error > 3 * self._usual
        self.surprises += self.surprised
        sharpening = (
            (ONE - max(self._usual, self._parameters.least_change)) * ONE // self._parameters.persistence
        )
        self._usual += (self.error - self._usual) // 8
        return Prediction(codes, foretold, changes, freshness, sharpening)

    def _foretell(self, spot: Spot, sonars: Ints, bearings: Ints, codes: Ints) -> tuple[Ints, Ints]:
        """Each echo's distribution, and how many echoes, in units of CERTAIN, came from there before."""
        parameters, (x, y, bearing, ranges) = self._parameters, self._past
        if len(x) == 0:
            return np.zeros((len(codes), 256), np.int64), np.zeros(len(codes), np.int64)
        dx, dy = x - spot.x, y - spot.y
        turns = bearings.astype(np.int16)[:, None] - bearing.astype(np.int16)  # which wrap round as angles do
        askew = _askew(parameters.bearing_spread).take(np.abs(turns).view(np.uint16), mode="clip")
        nearness = probability(length(dx, dy) * NAT // parameters.reach + askew)
        heard_before = nearness.sum(axis=1)
        # The index breaks ties, which processors would settle differently.
        ranked = (nearness << 10 | np.arange(len(x))).astype(np.int32)
        ranked.sort(axis=1)
        nearest = ranked[:, -_NEAREST:].astype(np.int64)
        weights, which = nearest >> 10, nearest & 1023
        trust = parameters.persistence * heard_before // (heard_before + _HALF_HEARD)
        weights = weights * trust[:, None] // np.maximum(weights.sum(axis=1, keepdims=True), 1)
        cos, sin = cos_sin(bearing.take(which))
        kept = ranges.take(which)
        closed = kept + ((dx.take(which) * cos + dy.take(which) * sin) >> SHIFT)
        kernel = echo_kernel(self._reach, SHARP, parameters.dropout)
        kernels = kernel.take(heard_codes(np.array([kept, closed]), self._reach), axis=0)
        both = np.einsum("gekc,ek->gec", kernels, weights.astype(np.int32)) >> SHIFT
        share = self._facing.take(sonars)
        beside, facing = (both * np.array([ONE - share, share])[:, :, None]) >> SHIFT
        heard = row_starts(codes) + codes
        self._facing[sonars] = self._learned(share, beside.take(heard), facing.take(heard), codes)
        return beside + facing, heard_before

    def _learned(self, share: Ints, beside: Ints, facing: Ints, codes: Ints) -> Ints:
        """The temporal difference is between the share foretold and the share that the echo bore out."""
        either = beside + facing
        difference = (facing * ONE - either * share) // (either + ANY_SURFACE.take(codes) + 1)
        learned = share + ((difference * self._parameters.learning_rate) >> SHIFT)
        kept: Ints = np.minimum(np.maximum(learned, ONE // 16), ONE - ONE // 16)
        return kept


def row_starts(codes: Ints) -> Ints:
    """Where each echo's row begins in a flat table of [echo, code]."""
    return np.arange(0, 256 * len(codes), 256)


@cache
def _askew(spread: int) -> Ints:
    """Log odds against one echo speaking for another, by the angle between them, until they are hopeless."""
    return np.arange(5 * spread) ** 2 * NAT // (2 * spread**2)
