"""Ranges as one-byte codes, and how well a heard range agrees with an expected one.

A range counts from the robot's centre. Codes are logarithmic, as a sonar's errors grow with distance.
"""

from functools import cache

import numpy as np

from tolman.arrays import Floats, Ints
from tolman.episodic.fixed import METRE, NAT, metres, rounded

NO_ECHO = 254
UNKNOWN = 255  # expected: never taught from here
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


SHARP = 0.06  # spread of a log range about a table's entry
BLUNT = 0.14  # about an event's bare view, heard from an unknown offset

_CHANCE_OF_MISS = 0.25  # "anywhere": this share of no echo, the rest even over a hundred codes
_CHANCE_OF_CODE = (1 - _CHANCE_OF_MISS) / 100
_DROPOUT = 0.1
_SHORTER, _LONGER = 0.25, 0.12  # a person or a moved box shortens a range more often than it lengthens one
_BEST_MATCH = 1.6  # nats; without a cap, the most richly taught place outscores the true one
BY_LUCK = 0.45  # nats that the best of many wrong places scores; only more than this is evidence


@cache
def agreement(reach: int, spread: float) -> Ints:
    """[heard code, expected code]: the log odds of hearing that here, against hearing it anywhere."""
    edge = int(encode(np.array([reach]))[0])
    heard, expected = np.arange(256)[:, None], np.arange(256)[None, :]
    width = spread * _PER_E_FOLD
    stray = np.where(heard < expected, _SHORTER, _LONGER)
    odds = 0.75 * _student(heard - expected, width) / _CHANCE_OF_CODE + stray
    odds[:, NO_ECHO] = _SHORTER + 0.75 * _beyond(heard[:, 0] - edge, width) * 0.05 / _CHANCE_OF_CODE
    odds[NO_ECHO] = (_DROPOUT + 0.8 * _beyond(expected[0] - edge, width)) / _CHANCE_OF_MISS
    scores = np.minimum(np.log(odds), _BEST_MATCH) - BY_LUCK
    scores[:, UNKNOWN] = 0
    return rounded(scores * NAT).astype(np.int16)


def _student(gap: Ints, width: float) -> Floats:
    density: Floats = 0.375 / width * (1 + (gap / width) ** 2 / 4) ** -2.5
    return density


def _beyond(gap: Ints, width: float) -> Floats:
    """The chance that a range this many codes past the sonar's reach is out of it."""
    chance: Floats = 0.5 + 0.5 * np.tanh(gap / (1.5 * width))
    return chance
