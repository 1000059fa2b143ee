"""How much likelier a scan is at each particle's pose than on floor that was never taught.

With g the generic echo and T the kernel about the table's range e (Probabilistic Robotics, table 6.1):

    p(z) = a g(z) + (1 - E_g[a]) T(z - e),    a = `short` if z < e, else `long`

A cell of the table is believed with some trust t, so an echo's odds are 1 + t (p / g - 1). Where errands
have heard another range, the trust that the taught one has lost goes to a second such term.
"""

from functools import cache, partial
from typing import NamedTuple

import numpy as np

from tolman.arrays import Ints
from tolman.fixed_point import CERTAIN, NAT, ONE, SHIFT, cos_sin, nats, rounded
from tolman.localization.lookup import learned_at, look_up
from tolman.localization.parameters import BeamModel
from tolman.localization.particles import EVENT, HEADING, X, Y
from tolman.mapping.atlas import Atlas
from tolman.mapping.experience import FULL, Experience
from tolman.mapping.landmarks import tolerance
from tolman.perception.predictor import row_starts
from tolman.perception.range_codes import (
    INFERRED,
    NO_ECHO,
    RANGES,
    SHARP,
    UNKNOWN,
    agreement,
    echo_kernel,
    encode,
)
from tolman.perception.ring import Ring, Sighting
from tolman.perception.scan_buffer import Echoes, Scan

_ODDS_STEP = 6  # odds are looked up in steps of 2**_ODDS_STEP
_LOG_ODDS = rounded(np.log((np.arange(8192) + 0.5) * 2**_ODDS_STEP / ONE) * NAT)
_HISTOGRAM_SPREAD = 0.2
_LANDMARK_EVENTS = 40
LANDMARK_SEEN, _LANDMARK_UNEXPECTED = nats(0.4), nats(-0.06)  # for each independent echo of the scan


class Generic(NamedTuple):
    """A scan on floor that was never taught."""

    chances: Ints  # [echo, code]
    below: Ints  # [echo, code]: the chance of a shorter echo, times ONE
    exponents: Ints  # [echo]: the share of an independent echo that each is
    echoes: int  # independent ones, times ONE
    jolt: int  # log odds that the echoes before it foretold nothing, as after a kidnap


class Scores(NamedTuple):
    """One column for each particle."""

    log_odds: Ints
    tallies: Ints  # the rows below, in echoes times ONE


# Fresh echoes that came short and long, and that could have; changes foretold less those missed; all echoes
# that the table explains, and that it can judge.
SHORT, LONG, COULD_BE_SHORT, COULD_BE_LONG, FORETOLD, EXPLAINED, JUDGED = range(7)


class _Terms(NamedTuple):
    """[echo, particle]: what one expected range makes of each echo. Each is in proportion to its trust."""

    trust: Ints
    gain: Ints  # in odds
    explained: Ints
    short: Ints
    could_be_short: Ints


class Beam:
    def __init__(
        self, ring: Ring, atlas: Atlas, model: BeamModel, experience: Experience | None = None
    ) -> None:
        self._experience = experience
        self._atlas, self._model, self._sonars = atlas, model, len(ring.bearings)
        self._reach = ring.reach
        _kernels(ring.reach, model.dropouts), agreement(ring.reach, SHARP)  # now, and not in some tick
        self._trust = np.repeat(model.trust, 256) * (np.arange(3 * 256) & UNKNOWN != UNKNOWN)
        counts = atlas.code_counts @ echo_kernel(ring.reach, _HISTOGRAM_SPREAD, model.dropouts[0] / 2)
        self._histogram = counts * (CERTAIN * 9 // 10) // max(int(counts.sum()), 1) + CERTAIN // 2560

    def generic(self, scan: Scan) -> Generic:
        codes, foretold, _, freshness, sharpening = scan.prediction
        unforetold = CERTAIN - foretold.sum(axis=1, keepdims=True)
        chances = foretold + unforetold * self._histogram // CERTAIN
        each = self._model.independent_echoes // self._sonars
        anew = self._histogram.take(codes)
        gain = (chances.take(row_starts(codes) + codes) - anew) * ONE // anew
        jolt = (
            -int(_log(ONE + ((gain * sharpening) >> SHIFT)).sum()) * self._model.jolt_echoes // self._sonars
        )
        exponents = (freshness * each) >> SHIFT
        return Generic(
            chances, (chances.cumsum(axis=1) - chances) >> 2, exponents, sum(exponents.tolist()), jolt
        )

    def score(self, cloud: Ints, rates: Ints, scan: Scan, generic: Generic) -> Scores:
        """`rates` is [(short, long), particle]."""
        codes, _, changes, freshness, _ = scan.prediction
        found = look_up(cloud, self._atlas, scan.echoes.bearings[:, None])
        cells, trust, compare = (
            found.cells,
            self._trust.take(found.cells),
            partial(self._compare, codes, generic, rates),
        )
        if self._experience:
            kept, confidence, ranges = learned_at(found, self._experience)
            taught = compare(cells, RANGES.take(cells & UNKNOWN) - found.nearer, trust * kept // FULL)
            learned = compare(INFERRED, ranges, self._model.trust[1] * confidence // FULL)
            terms = _Terms(*map(np.add, taught, learned))
        else:
            terms = compare(cells, RANGES.take(cells & UNKNOWN) - found.nearer, trust)
        trust, gain, explained, short, could_be_short = terms
        log_odds = (generic.exponents @ _log(ONE + gain)) >> SHIFT
        short, could_be_short, fresh = freshness @ short, freshness @ could_be_short, freshness @ trust
        long = fresh - freshness @ explained - short
        changed = (changes & (codes < NO_ECHO)).nonzero()[0]
        foretold = (2 * explained.take(changed, axis=0) - trust.take(changed, axis=0)).sum(axis=0)
        tallies = np.array(
            [short, long, could_be_short, fresh - could_be_short, foretold, explained.sum(0), trust.sum(0)]
        )
        tallies[:FORETOLD] >>= SHIFT
        return Scores(log_odds, tallies)

    def _compare(
        self, codes: Ints, generic: Generic, rates: Ints, kinds: Ints | int, ranges: Ints, trust: Ints
    ) -> _Terms:
        heard, rows, expected = codes[:, None], row_starts(codes)[:, None], encode(ranges)
        below, is_short, excess = generic.below.take(rows + expected), heard < expected, rates[0] - rates[1]
        surface = ONE - rates[1] - ((excess * below) >> SHIFT)
        kernels = _kernels(self._reach, self._model.dropouts)
        kernel = kernels.take((kinds & ~UNKNOWN) + expected + heard * kernels.shape[1])
        hit = np.minimum(surface * kernel // generic.chances.take(rows + heard), self._model.best_odds)
        odds = hit + rates[1] + excess * is_short
        explained = trust * hit // odds
        gain = (trust * (odds - ONE)) >> SHIFT
        return _Terms(trust, gain, explained, (trust - explained) * is_short, (trust * below) >> SHIFT)


@cache
def _kernels(reach: int, dropouts: tuple[float, ...]) -> Ints:
    """[code heard, cell]."""
    return np.vstack([echo_kernel(reach, SHARP, dropout) for dropout in dropouts]).T.copy()


def _log(odds: Ints) -> Ints:
    return _LOG_ODDS.take(odds >> _ODDS_STEP, mode="clip")


def expected_cells(cloud: Ints, atlas: Atlas, bearings: Ints) -> tuple[Ints, Ints]:
    """[bearing, particle]: the table's cell, and how much nearer the particle is than the table's spot."""
    return look_up(cloud, atlas, bearings[:, None])[:2]


def likeness(cloud: Ints, atlas: Atlas, echoes: Echoes, ring: Ring) -> Ints:
    """For each particle, the mean log odds of echoes that have no history, against any surface."""
    cells, nearer = expected_cells(cloud, atlas, echoes.bearings)
    table = agreement(ring.reach, SHARP)
    scores = table.take(encode(echoes.ranges[:, None] + nearer) * table.shape[1] + cells)
    mean: Ints = scores.sum(axis=0, dtype=np.int64) // max(len(echoes.ranges), 1)
    return mean


def landmark_odds(cloud: Ints, atlas: Atlas, sighting: Sighting) -> Ints:
    """Log odds from a blob whose label is that of some landmark."""
    events, xs, ys = atlas.landmarks[sighting.label]
    nearest = np.searchsorted(events, cloud[EVENT]) + np.arange(-2, 2)[:, None]
    event = events.take(nearest, mode="clip")
    dx, dy = xs.take(nearest, mode="clip") - cloud[X], ys.take(nearest, mode="clip") - cloud[Y]
    cos, sin = cos_sin(cloud[HEADING] + sighting.bearing)
    depth, aside = ((dx * cos + dy * sin) >> SHIFT) - sighting.distance, (dy * cos - dx * sin) >> SHIFT
    misfit = (depth**2 + 2 * aside**2) * LANDMARK_SEEN // tolerance(sighting.distance) ** 2
    in_view = (atlas.route_of.take(event) == atlas.route_of.take(cloud[EVENT])) & (
        np.abs(event - cloud[EVENT]) < _LANDMARK_EVENTS
    )
    scores: Ints = np.where(in_view, LANDMARK_SEEN - misfit, _LANDMARK_UNEXPECTED).max(axis=0)
    return np.maximum(scores, _LANDMARK_UNEXPECTED)
