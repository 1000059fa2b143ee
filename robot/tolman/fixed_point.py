"""The fixed-point units and look-up tables of the localizer.

Everything from a quantised reading to the chosen event is an integer, so every processor gives the same
answer. Tables are rounded from floats once, and a test pins their checksums.
"""

import math
from typing import NamedTuple, TypeVar

import numpy as np

from tolman.arrays import Floats, Ints
from tolman.geometry import Pose

SHIFT = 14
ONE = 1 << SHIFT  # of a sine or a gain
_HALF = ONE // 2
METRE = 1 << SHIFT
TURN = 1 << 16
RADIAN = round(TURN / math.tau)
NAT = 1 << 10  # of a log probability
CERTAIN = 1 << 16  # of a probability

BINS = 64  # bearings in a view
BIN = TURN // BINS

Whole = TypeVar("Whole", int, Ints)


def metres(length: float) -> int:
    return round(length * METRE)


def degrees(angle: float) -> int:
    return round(angle * TURN / 360)


def nats(log_odds: float) -> int:
    return round(log_odds * NAT)


def fraction(share: float) -> int:
    return round(share * ONE)


def rounded(values: Floats) -> Ints:
    return np.rint(values).astype(np.int64)


def signed(angle: Whole) -> Whole:
    """The same angle, within half a turn of zero."""
    return ((angle + 0x8000) & 0xFFFF) - 0x8000


def bin_of(angle: Ints) -> Ints:
    return ((angle + BIN // 2) >> 10) & (BINS - 1)


def scaled(value: Whole, factor: Whole | int) -> Whole:
    """A product with a factor in units of ONE, rounded, as flooring would add up to a drift."""
    return (value * factor + _HALF) >> SHIFT


_SINE = rounded(np.sin((np.arange(4096) + 0.5) * math.tau / 4096) * ONE)
_COSINE = np.roll(_SINE, -1024)
_AXES: list[tuple[int, int]] = list(zip(_COSINE.tolist(), _SINE.tolist(), strict=True))


def axis(angle: int) -> tuple[int, int]:
    """The cosine and sine of one angle."""
    return _AXES[(angle >> 4) & 4095]


def cos_sin(angle: Ints) -> tuple[Ints, Ints]:
    index = (angle >> 4) & 4095
    return _COSINE.take(index), _SINE.take(index)


def length(x: Ints, y: Ints) -> Ints:
    # The floor of a correctly rounded square root is the exact integer one.
    return np.sqrt(x * x + y * y).astype(np.int64)


def direction(x: Whole, y: Whole) -> Whole:
    """The bearing of each vector, to within 0.05 degrees."""
    wide, high = abs(x), abs(y)
    steep = high > wide
    along = wide + steep * (high - wide)
    angle = ARCTANGENT[(wide + high - along) * 1024 // (along + (along == 0))]
    angle += steep * (TURN // 4 - 2 * angle)
    angle += (x < 0) * (TURN // 2 - 2 * angle)
    bearing: Whole = angle - (y < 0) * 2 * angle
    return bearing


ARCTANGENT = rounded(np.arctan(np.arange(1025) / 1024) * TURN / math.tau)
_OCTAVE = 726_817  # 1024 ln 2, in units of NAT
_DECAY = rounded(np.exp(-np.arange(3073) * 4 / NAT) * CERTAIN)
_LOGARITHM = rounded(np.log(np.maximum(np.arange(4096), 1) / 2048) * NAT)


def probability(log_odds_against: Ints) -> Ints:
    """exp(-x), for x >= 0."""
    return _DECAY.take((log_odds_against + 2) >> 2, mode="clip")


def logarithm(total: int) -> int:
    """ln(total / CERTAIN), for total > 0."""
    octaves = total.bit_length() - 12
    mantissa = total >> octaves if octaves >= 0 else total << -octaves
    return int(_LOGARITHM[mantissa]) + (octaves - 5) * _OCTAVE // 1024


def times_exp(value: int, exponent: int) -> int:
    """value * exp(exponent / NAT), for a value and an exponent of any size."""
    octaves = -(-exponent * 1024 // _OCTAVE)
    value *= _DECAY.item((octaves * _OCTAVE // 1024 - exponent + 2) >> 2)
    return value << octaves >> 16 if octaves >= 0 else value >> 16 - octaves


def poses_at(clock: Ints, track: Ints, moments: Ints) -> Ints:
    """Poses between the rows of a track, for echoes that were already old when they were read."""
    after = np.minimum(clock.searchsorted(moments), len(clock) - 1)
    before = np.maximum(after - 1, 0)
    end, last = clock[after], track.take(after, axis=0)
    span = np.maximum(end - clock[before], 1)
    early = np.minimum(np.maximum(end - moments, 0), span)
    poses: Ints = last - (last - track.take(before, axis=0)) * early[:, None] // span[:, None]
    return poses


class Spot(NamedTuple):
    """A pose in fixed point."""

    x: int = 0
    y: int = 0
    heading: int = 0

    def then(self, step: "Spot") -> "Spot":
        (x, y, heading), (ahead, aside, turn) = self, step
        cos, sin = axis(heading)
        if aside:
            x, y = x - scaled(aside, sin), y + scaled(aside, cos)
        return Spot(x + scaled(ahead, cos), y + scaled(ahead, sin), heading + turn)

    def step_to(self, other: "Spot") -> "Spot":
        (x, y, heading), (other_x, other_y, other_heading) = self, other
        cos, sin = axis(heading)
        dx, dy = other_x - x, other_y - y
        return Spot(
            scaled(dx, cos) + scaled(dy, sin),
            scaled(dy, cos) - scaled(dx, sin),
            signed(other_heading - heading),
        )

    def distance(self, other: "Spot") -> int:
        return math.isqrt((other.x - self.x) ** 2 + (other.y - self.y) ** 2)

    def pose(self) -> Pose:
        return Pose(self.x / METRE, self.y / METRE, signed(self.heading) * math.tau / TURN)


ORIGIN = Spot()


class RandomGenerator:
    """Integer noise from the raw PCG64 stream, which numpy keeps the same in every release."""

    def __init__(self) -> None:
        self._bits = np.random.PCG64(1948)

    def uniform(self, rows: int, count: int) -> Ints:
        """Zero mean and a standard deviation of ONE."""
        raw = self._bits.random_raw(rows * count // 4 + 1).view(np.int16)[: rows * count]
        return (raw.astype(np.int64).reshape(rows, count) * 28_378 + 30_573) >> 15

    def bell(self, rows: int, count: int) -> Ints:
        """The same, but nearly normal."""
        total: Ints = self.uniform(4 * rows, count).reshape(4, rows, count).sum(axis=0)
        return total >> 1

    def chance(self) -> int:
        """Uniform below CERTAIN."""
        return int(self._bits.random_raw()) >> 48
