"""Ranges as one-byte codes, and how well a heard range agrees with an expected one.

A range counts from the robot's centre. Codes are logarithmic, as a sonar's errors grow with distance.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from tolman.arrays import Floats, Ints
from tolman.fixed_point import CERTAIN, METRE, NAT, metres, nats, rounded

NO_ECHO = 254
UNKNOWN = 255  # expected: never taught from here
# Added to an expected code that is less to be relied on.
INFERRED = 256  # no taught sonar pointed this way, and the wall may be too aslant to answer
AT_AN_EDGE = 512  # a small error of pose would put something else in the cone
FAR = metres(1000)  # stands for no echo among ranges

_PER_E_FOLD = 48
_KNEE = 0.2  # metres; below it the codes are nearly linear
_STEP = 7  # ranges are looked up in steps of 2**_STEP, 8 mm

_CODES = rounded(_PER_E_FOLD * np.log1p(((np.arange(3072) + 0.5) * 2**_STEP / METRE) / _KNEE))
_CODES[-1] = NO_ECHO
RANGES = rounded(_KNEE * np.expm1(np.arange(256) / _PER_E_FOLD) * METRE)
RANGES[NO_ECHO:] = FAR


def encode(ranges: Ints) -> Ints:
    return _CODES.take(ranges >> _STEP, mode="clip")


def heard_codes(ranges: Ints, reach: int) -> Ints:
    """The same, but no echo for a range beyond the sonars' reach."""
    codes = encode(ranges)
    codes[ranges >= reach] = NO_ECHO
    return codes


SHARP = 0.065  # spread of a log range about a table's entry
BLUNT = 0.14  # about an event's bare view, heard from an unknown offset

_CHANCE_OF_MISS = 0.25  # "anywhere": this share of no echo, the rest even over a hundred codes
_CHANCE_OF_CODE = (1 - _CHANCE_OF_MISS) / 100
ANY_SURFACE = rounded(np.where(np.arange(256) == NO_ECHO, _CHANCE_OF_MISS, _CHANCE_OF_CODE) * CERTAIN)


@cache
def echo_kernel(reach: int, spread: float, dropout: float) -> Ints:
    """[code of a surface, code heard]: probability. A Student kernel, whose part out of reach is no echo."""
    codes, edge = np.arange(256), int(encode(np.array([reach]))[0])
    kernel = _student(codes - codes[:, None], spread * _PER_E_FOLD)
    kernel *= (1 - dropout) / kernel.sum(axis=1, keepdims=True)
    kernel[:, NO_ECHO] = kernel[:, edge + 1 :].sum(axis=1) + dropout
    kernel[:, edge + 1 : NO_ECHO] = kernel[:, UNKNOWN] = 0
    return rounded(kernel * CERTAIN).astype(np.int32)


class _Reliability(NamedTuple):
    shorter: (
        float  # odds of a stray short range; people and moved boxes shorten more often than they lengthen
    )
    longer: float
    dropout: float
    best_match: float  # nats; without a cap, the most richly taught place outscores the true one


_RELIABILITIES = (  # of plain, inferred and edge entries
    _Reliability(0.22, 0.14, 0.1, 1.6),
    _Reliability(0.25, 0.45, 0.2, 1.45),
    _Reliability(0.5, 0.5, 0.15, 1.3),
)
BY_LUCK = nats(0.45)  # nats that the best of many wrong places scores; only more than this is evidence


@cache
def agreement(reach: int, spread: float) -> Ints:
    return rounded(log_odds(reach, spread) * NAT).astype(np.int16)


def log_odds(reach: int, spread: float) -> Floats:
    """[heard code, expected code]: of hearing that here, against hearing it anywhere."""
    edge = int(encode(np.array([reach]))[0])
    return np.hstack([_scores(edge, spread * _PER_E_FOLD, kind) for kind in _RELIABILITIES])


def _scores(edge: int, width: float, reliability: _Reliability) -> Floats:
    shorter, longer, dropout, best_match = reliability
    heard, expected = np.arange(256)[:, None], np.arange(256)[None, :]
    stray = np.where(heard < expected, shorter, longer)
    odds = 0.75 * _student(heard - expected, width) / _CHANCE_OF_CODE + stray
    odds[:, NO_ECHO] = shorter + 0.75 * _beyond(heard[:, 0] - edge, width) * 0.05 / _CHANCE_OF_CODE
    odds[NO_ECHO] = (dropout + 0.8 * _beyond(expected[0] - edge, width)) / _CHANCE_OF_MISS
    scores: Floats = np.minimum(np.log(odds), best_match) - BY_LUCK / NAT
    scores[:, UNKNOWN] = 0
    return scores


def _student(gap: Ints, width: float) -> Floats:
    density: Floats = 0.375 / width * (1 + (gap / width) ** 2 / 4) ** -2.5
    return density


def _beyond(gap: Ints, width: float) -> Floats:
    """The chance that a range this many codes past the sonar's reach is out of it."""
    chance: Floats = 0.5 + 0.5 * np.tanh(gap / (1.5 * width))
    return chance
