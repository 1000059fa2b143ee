"""What was heard within a few metres of one node, and how two such submaps lie to one another."""

import math
from typing import NamedTuple

import numpy as np

from tolman.arrays import Floats, Ints
from tolman.mapping.beams import DIRECTIONS, Grid, beams_of, direction_of, with_next_directions
from tolman.mapping.straightening import Section, cis
from tolman.mapping.work import Work
from tolman.plane import Points

CELL = 0.1
_EVENTS_EACH_WAY, _REACH = 14, 3.5
_SIDE = 160  # cells
_LEVELS = 15  # a cell packs two numbers, so that one sum adds both: how solid it is, and how well known
_DOUBT = 20  # echoes' worth of "no fit", so that a small overlap scores little
_TURN_STEP = 0.035
_TEMPERATURE = 0.025  # of fit; turns the scores of poses into their probabilities
_LEAST_SIGMA, _LEAST_TURN_SIGMA = 0.08, 0.03
_NEAR_THE_PEAK = 0.6  # m
_RIDGE = 0.23  # a sigma, as a share of that; level scores would give 0.5
_NUDGE = 0.3  # m; the echoes that clash after this are those that fix a match
_LOOK_UPS_A_SLICE, _LOOK_UPS_AT_ONCE = 400_000, 50_000
_VALUE_BITS = 9
_VALUES = np.array(
    [solid * 65536 + known for solid in range(-_LEVELS, _LEVELS + 1) for known in range(_LEVELS + 1)],
    np.int32,
)


class Submap(NamedTuple):
    """In its node's frame."""

    cells: Ints  # each that sound reached: its index of [direction, row, column], then that of its value
    echoes: Points  # thinned, and only those that the submap itself bears out
    angles: Floats
    origins: Points  # where the robot was as it heard each
    own_fit: float = 1.0


class Match(NamedTuple):
    """Node `b` as seen from node `a`."""

    a: int
    b: int
    shift: complex
    turn: float
    whitening: Floats = np.zeros((3, 3))  # the root of the information; a row is 0 where echoes say nothing
    fit: float = (
        1.0  # 1 is as good as a submap fits itself, and below 0 its echoes lie in the other's free space
    )
    judged: float = 0.0  # echoes that fell where the other had listened
    levers: Floats = np.zeros((3, 2))  # what a unit of error in each submap's scale adds to each whitened row

    def reversed(self) -> "Match":
        """The pose alone."""
        return Match(self.b, self.a, complex(-self.shift * cis(-self.turn)), -self.turn)

    @property
    def is_firm(self) -> bool:
        return bool(self.whitening.any(axis=1).all())


class Matcher:
    def __init__(self) -> None:
        self._unpacked: list[tuple[Ints, Ints]] = [  # the cells that are set, and the grid
            (np.zeros(0, np.int32), np.zeros(DIRECTIONS * _SIDE**2, np.int32)) for _ in range(2)
        ]

    def submap(self, section: Section, event: int) -> Submap:
        near = slice(max(event - _EVENTS_EACH_WAY, 0), event + _EVENTS_EACH_WAY + 1)
        points = (section.points[near] - section.points[event]) * cis(-section.headings[event])
        beams = beams_of(
            points, section.headings[near] - section.headings[event], section.ranges[near], _REACH
        )
        rays = beams.spread(section.cone)
        grid = Grid.around(np.concatenate([rays.ends, points]), CELL)
        hits, passes = map(with_next_directions, grid.counts(rays, direction_of(rays.angle), DIRECTIONS))
        reached = np.flatnonzero(hits + passes > 0)
        direction, row, column = np.unravel_index(reached, hits.shape)
        hits, passes = hits.take(reached), passes.take(reached)
        solid, known = (np.rint(_LEVELS * (hits + sign * passes) / (hits + passes + 0.3)) for sign in (-1, 1))
        cells = (direction * _SIDE + row) * _SIDE + column + _cell_at(np.array(grid.corner))
        values = ((solid + _LEVELS) * (_LEVELS + 1) + known).astype(np.int32)
        whole = Submap(cells.astype(np.int32) << _VALUE_BITS | values, beams.ends, beams.angle, beams.origin)

        coarse = np.rint(beams.ends.real / 0.15) * 1e3 + np.rint(beams.ends.imag / 0.15)
        kept = np.unique(coarse * DIRECTIONS + direction_of(beams.angle + 0.1) // 2, return_index=True)[1]
        heard = self._sums(whole, _cells(beams.ends[kept], beams.angle[kept]), np.zeros(1, np.int32))
        kept, heard = kept[heard >> 16 >= 4], heard[heard >> 16 >= 4]
        own_fit = max(float(_fit(2 * heard.sum(keepdims=True))[0]), 0.3)
        return whole._replace(
            echoes=beams.ends[kept], angles=beams.angle[kept], origins=beams.origin[kept], own_fit=own_fit
        )

    def scores(self, a: Submap, b: Submap, shifts: Points, turns: Floats) -> Work[tuple[Floats, Floats]]:
        """The fit and the echoes judged, as [turn, shift] of b in a's frame: each one's echoes in the other.

        The shifts lie on a grid of whole cells round their mean.
        """
        centre, spins = shifts.mean(), cis(turns)[:, None]
        theirs = _cells(b.echoes * spins + centre, b.angles + turns[:, None])
        ours = _cells((a.echoes - centre) / spins, a.angles - turns[:, None])
        forth, back = _offsets(shifts - centre), _offsets((centre - shifts) / spins)
        totals = np.zeros(back.shape, np.int64)
        batch = max(_LOOK_UPS_A_SLICE // (len(shifts) * (len(a.echoes) + len(b.echoes)) + 1), 1)
        echoes = max(len(a.echoes), len(b.echoes), 1)
        width = _LOOK_UPS_AT_ONCE // (min(batch, len(turns)) * echoes) + 1  # shifts
        for first in range(0, len(turns), batch):
            some = slice(first, first + batch)
            for start in range(0, len(shifts), width):
                few = slice(start, start + width)
                totals[some, few] = self._sums(a, forth[few], theirs[some, None])
                totals[some, few] += self._sums(b, back[some, few], ours[some, None])
            yield
        return _fit(totals) / math.sqrt(a.own_fit * b.own_fit), (totals & 65535) / _LEVELS

    def match(
        self, a: Submap, b: Submap, guess: Match, radius: float, swing: float, prior: float = math.inf
    ) -> Work[Match]:
        """Within a radius and a swing of the guess. The spread of the good scores gives the covariance.

        In a direction that the echoes leave open the guess stands, with the sigma `prior`.
        """
        steps = math.ceil(swing / _TURN_STEP)
        offsets, turns = disc(radius), guess.turn + _TURN_STEP * np.arange(-steps, steps + 1)
        fits, judged = yield from self.scores(a, b, guess.shift + offsets, turns)
        of_turns = _probabilities(fits).sum(axis=1)
        turn = float(of_turns @ turns)
        offset, axes, sigmas = _located(offsets, fits, judged, radius)
        whitening = np.zeros((3, 3))
        whitening[:2, :2] = axes.T / np.where(np.isfinite(sigmas), sigmas, prior)[:, None]
        whitening[2, 2] = (2 * of_turns @ (turns - turn) ** 2 + _LEAST_TURN_SIGMA**2) ** -0.5
        fit, overlap = float(fits.max()), float(judged.flat[fits.argmax()])
        found = Match(guess.a, guess.b, guess.shift + offset, turn, whitening, fit, overlap)

        ways, levers = axes[0] + 1j * axes[1], np.zeros((3, 2))
        levers[:2, 0] = self._levers(b, a, found.reversed(), ways) / sigmas
        levers[:2, 1] = -self._levers(a, b, found, ways / cis(turn)) / sigmas
        return found._replace(levers=levers)

    def _levers(self, a: Submap, b: Submap, match: Match, ways: Points) -> Floats:
        """How far along each way of its own frame b had been reckoned, where it heard what fixes that way.

        A match lays features on features. Between those and the nodes lies dead reckoning, of doubtful scale.
        """
        spin = cis(match.turn)
        cells = _cells(b.echoes * spin + match.shift, b.angles + match.turn)
        nudges = _offsets(_NUDGE * spin * ways[:, None] * np.array([0, -1, 1]))
        heard = self._sums(a, nudges, cells[:, None, None, None])
        clashes = (heard & 65535) - (heard >> 16)
        weights = (clashes[..., 1] + clashes[..., 2] - 2 * clashes[..., 0]).clip(min=0)
        along = (b.origins[:, None] * ways.conj()).real
        return np.asarray((weights * along).sum(axis=0) / weights.sum(axis=0).clip(min=1))

    def _sums(self, submap: Submap, offsets: Ints, cells: Ints) -> Ints:
        """The two submaps that were used last stay unpacked, each in a whole grid."""
        if self._unpacked[1][0] is not submap.cells:
            self._unpacked.reverse()
        held, grid = self._unpacked[1]
        if held is not submap.cells:
            grid.put(held >> _VALUE_BITS, 0, mode="clip")
            values = _VALUES.take(submap.cells & (2**_VALUE_BITS - 1))
            grid.put(submap.cells >> _VALUE_BITS, values, mode="clip")
            self._unpacked[1] = submap.cells, grid
        sums: Ints = grid.take(offsets[..., None] + cells, mode="clip").sum(axis=-1, dtype=np.int32)
        return sums


def disc(radius: float, step: float = CELL) -> Points:
    line = step * np.arange(-math.ceil(radius / step), math.ceil(radius / step) + 1)
    square = (line + 1j * line[:, None]).ravel()
    inside: Points = square[np.abs(square) <= radius + step / 2]
    return inside


def _located(offsets: Points, fits: Floats, judged: Floats, radius: float) -> tuple[complex, Floats, Floats]:
    """The offset, its principal axes as columns, and its sigma along each: infinite along a ridge of scores.

    The fit grows with the overlap, which would slide two passes together along a bare corridor. So near its
    peak, poses are also scored by their surplus: the echoes that agree, beyond the share that do at the peak.
    """
    best, near = int(fits.argmax()), min(radius, _NEAR_THE_PEAK)
    peak, overlap = complex(offsets[best % len(offsets)]), float(judged.flat[best])
    centre = peak * min((radius - near) / max(abs(peak), CELL), 1)
    agreeing = fits * (judged + _DOUBT)
    surplus = (agreeing - judged * agreeing.flat[best] / max(overlap, 1)) / (overlap + _DOUBT)
    surplus[:, np.abs(offsets - centre) > near + CELL / 2] = -np.inf

    (_, of_fit), (mean, of_surplus) = _moments(offsets, fits), _moments(offsets, surplus)
    variances, axes = np.linalg.eigh(of_fit + of_surplus)
    bounded = np.diag(axes.T @ of_fit @ axes) < min(0.3 * radius, 0.4) ** 2
    bounded &= np.diag(axes.T @ of_surplus @ axes) < (_RIDGE * near) ** 2
    sigmas = np.where(bounded, np.sqrt(variances + _LEAST_SIGMA**2), np.inf)
    return complex(*axes @ (bounded * (mean @ axes))), axes, sigmas


def _probabilities(scores: Floats) -> Floats:
    weights: Floats = np.exp((scores - scores.max()) / _TEMPERATURE)
    weights /= weights.sum()
    return weights


def _moments(shifts: Points, scores: Floats) -> tuple[Floats, Floats]:
    """The mean and covariance of the shift, from scores as [turn, shift]."""
    rows, weights = np.stack([shifts.real, shifts.imag]), _probabilities(scores).sum(axis=0)
    errors = rows - (mean := rows @ weights)[:, None]
    return mean, (errors * weights) @ errors.T


def _fit(sums: Ints) -> Floats:
    fit: Floats = (sums >> 16) / ((sums & 65535) + _DOUBT * _LEVELS)
    return fit


def _offsets(shifts: Points) -> Ints:
    offsets: Ints = (np.rint(shifts.imag / CELL) * _SIDE + np.rint(shifts.real / CELL)).astype(np.intp)
    return offsets


def _cell_at(points: Points) -> Ints:
    return _offsets(points) + (_SIDE + 1) * (_SIDE // 2)


def _cells(points: Points, angles: Floats) -> Ints:
    return _cell_at(points) + direction_of(angles) * _SIDE**2
