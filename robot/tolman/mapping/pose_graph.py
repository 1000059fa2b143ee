"""Puts sections that matches tie together into one frame. It never steers the robot.

The unknowns of a section are the pose of each node, what is left of its scale, gain and veer, and an axis for
each group of its walls. Dead reckoning ties its nodes together, matches tie them to others, and walls pull
towards their axis. Square sections that meet share one pair of axes.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from tolman.arrays import Floats, Ints
from tolman.geometry import Pose, wrap
from tolman.mapping.least_squares import Factors, NormalEquations
from tolman.mapping.straightening import GAIN_SIGMA, RIGHT_ANGLE, Section, cis, wrapped
from tolman.mapping.submaps import Match
from tolman.mapping.work import Work
from tolman.plane import Points

NARROWING = (30.0, 8.0, 3.0, 3.0)  # widths of the robust kernel: from a rough start, and once near
_SLIP, _DRIFT, _TURN_ERROR = 0.03, 0.012, 0.025  # m and rad for each root metre; a share of each turn
_VEER_LEFT = 0.02  # rad/m
_WALL_SIGMA, _AXIS_SIGMA = 0.06, 0.04
_WALL_WIDTH = 0.1  # of that kernel; a narrow one keeps a curved wall from bending the route
_MOST_DENSE = 600  # unknowns


class PoseGraph:
    """`sections` are by the number of their first node, and each must be tied to one before it."""

    def __init__(self, sections: Mapping[int, Section], matches: Sequence[Match]) -> None:
        self.sections = list(sections.values())
        self.matches = list(matches)
        counts = [len(section.nodes) for section in self.sections]
        self.nodes = np.concatenate([first + np.arange(n) for first, n in zip(sections, counts, strict=True)])
        self.index = {node: index for index, node in enumerate(self.nodes.tolist())}
        self.section_of = np.repeat(np.arange(len(counts)), counts)
        self.along = np.concatenate([section.along[section.nodes] for section in self.sections])
        sizes = [3 + 3 * len(s.nodes) + s.walls.group.max(initial=-1) + 1 for s in self.sections]
        self._starts = np.cumsum([0, *sizes[:-1]])  # a section's three errors, its nodes, and then its axes
        self._columns = np.concatenate(
            [s + 3 + 3 * np.arange(n) for s, n in zip(self._starts, counts, strict=True)]
        )
        self._axes = self._starts + 3 + 3 * np.array(counts)
        self._x = np.zeros(sum(sizes))
        self._covariance: Floats = np.zeros((0, 0))

        self._place([s.points[s.nodes] for s in self.sections], [s.headings[s.nodes] for s in self.sections])
        self._reckoned = np.flatnonzero(np.diff(self.section_of) == 0)
        self._steps = self.between(self._reckoned, self._reckoned + 1)
        self._tie_walls()
        self._lay_out()

    @property
    def points(self) -> Points:
        return np.asarray(self._x[self._columns] + 1j * self._x[self._columns + 1])

    @property
    def headings(self) -> Floats:
        headings: Floats = self._x[self._columns + 2]
        return headings

    @property
    def axis(self) -> float:
        """That most walls lie along or across."""
        return float(np.angle(cis(4 * (self._x[self._walls[:, 0]] + self._wall_angles)).sum())) / 4

    def between(self, a: Ints, b: Ints) -> tuple[Points, Floats]:
        """Nodes `b` as seen from nodes `a`, which are indices here."""
        points, headings = self.points, self.headings
        return (points[b] - points[a]) * cis(-headings[a]), headings[b] - headings[a]

    def step(self, a: int, b: int) -> Pose:
        """The same, for two nodes by their own numbers."""
        shift, turn = (
            each.item() for each in self.between(np.array([self.index[a]]), np.array([self.index[b]]))
        )
        return Pose(shift.real, shift.imag, wrap(turn.real))

    def sigmas(self, a: Ints, b: Ints) -> tuple[Floats, Floats]:
        """Of `between`: the shift along its least certain direction, and the turn."""
        columns, jacobian = self._linearized(a, b)
        block = self._covariance[columns[:, :, None], columns[:, None]]
        covariance = jacobian @ block @ jacobian.swapaxes(1, 2)
        return np.sqrt(np.abs(np.linalg.eigvalsh(covariance[:, :2, :2])[:, 1])), np.sqrt(
            np.abs(covariance[:, 2, 2])
        )

    def strains(self) -> Floats:
        """Each match's chi-square."""
        strains: Floats = (self._matched().residual ** 2).sum(axis=1)
        return strains

    def relaxed(self, index: int) -> Section:
        """A section, with every event where the graph puts it."""
        section, own = self.sections[index], self.section_of == index
        at = section.along[section.nodes]
        turns = np.interp(section.along, at, self.headings[own] - section.headings[section.nodes])
        points = np.append(0j, np.cumsum(np.diff(section.points) * cis(turns[1:])))
        points += np.interp(section.along, at, self.points[own] - points[section.nodes])
        return section._replace(points=points, headings=section.headings + turns)

    def relax(self, widths: Sequence[float] = NARROWING, *, with_sigmas: bool = True) -> Work[None]:
        self._covariance = np.zeros((0, 0))  # before its successor is made, as each takes megabytes
        for left, width in zip(reversed(range(len(widths))), widths, strict=True):
            yield from self._improve(width, with_sigmas, last=left == 0)
            yield

    def _improve(self, width: float, with_sigmas: bool, last: bool) -> Work[None]:
        factors = [
            self._dead_reckoning(),
            self._matched().robust(width),
            *self._squared(width),
            self._priors(),
        ]
        equations = NormalEquations(factors, len(self._x))
        yield
        if with_sigmas and last:
            self._covariance = np.linalg.inv(equations.matrix())
            self._x -= self._covariance @ equations.gradient
        elif with_sigmas or len(self._x) <= _MOST_DENSE:
            self._x -= np.linalg.solve(equations.matrix(), equations.gradient)
        else:
            self._x -= yield from equations.solved_in_blocks(self._starts)

    def _place(self, points: Sequence[Points], headings: Sequence[Floats]) -> None:
        every = np.concatenate(points)
        self._x[self._columns[:, None] + np.arange(3)] = np.column_stack(
            [every.real, every.imag, np.concatenate(headings)]
        )

    def _tie_walls(self) -> None:
        walls, angles = [], []
        for index, section in enumerate(self.sections):
            event, angle, group = section.walls
            node = np.abs(section.nodes - event[:, None]).argmin(axis=1)
            walls.append(np.column_stack([self._starts[index] + 5 + 3 * node, self._axes[index] + group]))
            angles.append(angle + section.headings[event] - section.headings[section.nodes[node]])
        self._walls, self._wall_angles = np.concatenate(walls), np.concatenate(angles)

    def _lay_out(self) -> None:
        """Each section starts where its firmest match with an earlier one puts it."""
        a, b = self.ends()
        bounds = np.flatnonzero(np.diff(self.section_of)) + 1
        points, headings = self.points, self.headings
        later, tied = (
            np.maximum(self.section_of[a], self.section_of[b]),
            self.section_of[a] != self.section_of[b],
        )
        for index in range(1, len(self.sections)):
            best = max(
                np.flatnonzero(tied & (later == index)).tolist(), key=lambda k: self.matches[k].is_firm
            )
            tie = self.matches[best].reversed() if self.section_of[a[best]] == index else self.matches[best]
            fixed, moved, shift, turn = self.index[tie.a], self.index[tie.b], tie.shift, tie.turn
            own, spin = self.section_of == index, headings[fixed] + turn - headings[moved]
            points[own] = (
                points[fixed] + shift * cis(headings[fixed]) + (points[own] - points[moved]) * cis(spin)
            )
            headings[own] += spin
        self._place(np.split(points, bounds), np.split(headings, bounds))
        sums = np.zeros(len(self._x), complex)
        np.add.at(sums, self._walls[:, 1], cis(4 * (self._x[self._walls[:, 0]] + self._wall_angles)))
        self._x[self._walls[:, 1]] = np.angle(sums[self._walls[:, 1]]) / 4

    def ends(self) -> Ints:
        """The indices of each match's two nodes, as two rows."""
        return (
            np.array([(self.index[match.a], self.index[match.b]) for match in self.matches], int)
            .reshape(-1, 2)
            .T
        )

    def _linearized(self, a: Ints, b: Ints) -> tuple[Ints, Floats]:
        shift, unit = self.between(a, b)[0], cis(-self.headings[a])
        of_shift = np.column_stack([-unit, -1j * unit, -1j * shift, unit, 1j * unit, 0 * unit])
        of_turn = np.broadcast_to([0.0, 0, -1, 0, 0, 1], of_shift.shape)
        columns = np.hstack([self._columns[node, None] + np.arange(3) for node in (a, b)])
        return columns, np.stack([of_shift.real, of_shift.imag, of_turn], axis=1)

    def _errors(self, a: Ints, b: Ints, shifts: Points, turns: Floats) -> Floats:
        shift, turn = self.between(a, b)
        return np.column_stack([(shift - shifts).real, (shift - shifts).imag, wrapped(turn - turns)])

    def _dead_reckoning(self) -> Factors:
        a, (shifts, turns) = self._reckoned, self._steps
        length = self.along[a + 1] - self.along[a]
        columns, jacobian = self._linearized(a, a + 1)
        errors = self._starts[self.section_of[a], None] + np.arange(3)
        of_errors = np.zeros((len(a), 3, 3))
        of_errors[:, [0, 1, 2, 2], [0, 0, 1, 2]] = -np.column_stack([shifts.real, shifts.imag, turns, length])
        residual = self._errors(a, a + 1, shifts, turns) + (of_errors @ self._x[errors, None])[..., 0]
        sigma = (
            np.outer(np.sqrt(length), [_SLIP, _SLIP, _DRIFT])
            + np.outer(np.abs(turns), [0, 0, _TURN_ERROR])
            + 0.003
        )
        jacobian = np.concatenate([jacobian, of_errors], axis=2)
        return Factors(np.hstack([columns, errors]), jacobian / sigma[..., None], residual / sigma)

    def _matched(self) -> Factors:
        a, b = self.ends()
        shifts, turns = (
            np.array([m.shift for m in self.matches], complex),
            np.array([m.turn for m in self.matches]),
        )
        whitening = np.array([match.whitening for match in self.matches]).reshape(-1, 3, 3)
        columns, jacobian = self._linearized(a, b)
        levers = np.array([match.levers for match in self.matches]).reshape(-1, 3, 2)
        scales = self._starts[self.section_of[np.column_stack([a, b])]]
        residual = whitening @ self._errors(a, b, shifts, turns)[..., None] - levers @ self._x[scales, None]
        return Factors(
            np.hstack([columns, scales]),
            np.concatenate([whitening @ jacobian, -levers], axis=2),
            residual[..., 0],
        )

    def _squared(self, width: float) -> tuple[Factors, Factors]:
        a, b = np.sort(self.section_of[self.ends()], axis=0)
        square = np.array([section.square for section in self.sections])
        meeting = np.unique((a * len(square) + b)[(a != b) & square[a] & square[b]])
        shared = self._axes[np.column_stack(np.divmod(meeting, len(square)))]
        walls = self._aligned(self._walls, self._wall_angles, _WALL_SIGMA)
        return walls.robust(_WALL_WIDTH * width), self._aligned(
            shared, np.zeros(len(shared)), _AXIS_SIGMA
        ).robust(width)

    def _aligned(self, columns: Ints, offsets: Floats, sigma: float) -> Factors:
        skew = wrapped(self._x[columns[:, 0]] + offsets - self._x[columns[:, 1]], RIGHT_ANGLE)
        return Factors(columns, np.tile([1 / sigma, -1 / sigma], (len(skew), 1, 1)), skew[:, None] / sigma)

    def _priors(self) -> Factors:
        """Of each section's three errors. The first node holds the frame, and nothing is wholly free."""
        weights, residual = np.full(len(self._x), 1e-3), np.zeros(len(self._x))
        errors = self._starts[:, None] + np.arange(3)
        weights[errors] = 1 / np.array([(s.scale_sigma, GAIN_SIGMA, _VEER_LEFT) for s in self.sections])
        weights[3:6], residual[errors] = 1e3, self._x[errors]
        return Factors(
            np.arange(len(self._x))[:, None], weights[:, None, None], (weights * residual)[:, None]
        )
