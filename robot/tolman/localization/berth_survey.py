"""Fits a berth's walls and markers to the last metre of the drive that taught it, a slice each tick.

A Hough transform proposes one wall after another. Gauss-Newton steps then adjust them together with the
errors of the lesson's dead reckoning: its two gains, its veer and its lag.
"""

import math

import numpy as np

from tolman.arrays import Floats, Ints
from tolman.fixed_point import METRE
from tolman.localization import berth_model
from tolman.localization.berth_model import RADIAN, STEEPEST, Beams, Model, reflections, trust
from tolman.mapping.drive import Drive
from tolman.plane import Points

_NEAR, _MOST_ROWS, _MOST_ECHOES = 1.0, 1500, 700  # metres from the mark; on each side of the mark
_RECKONING = np.array([0.12, 0.12, 0.06, 0.1])  # spreads of those four errors
_DRIFT, _RAW_DRIFT = 0.015, 0.06  # metres of error for each metre from the mark: once fitted, and before
_MOST_WALLS, _STEPS_A_WALL = 5, 3
_FEWEST_ECHOES, _SHORTEST_WALL, _BEYOND_THE_ENDS = 6, 0.2, 0.02
_EXPLAINS = 0.6
_NORMALS, _BIN = np.radians(np.arange(0, 360, 3)), 0.02
_FEWEST_SIGHTINGS, _MARKER_RANGE, _ONE_MARKER = 5, 2.5, 0.2
_LONGEST_RUN, _ON_THE_AXIS = 0.7, 0.2
_NUDGE = 1e-4


class BerthSurvey:
    def __init__(self, drive: Drive, mark: int) -> None:
        first = max(mark - _MOST_ROWS, 0)
        rows = slice(first, mark + _MOST_ROWS)
        steps = drive.steps[rows]
        self._ring, self._mark = drive.ring, mark - first
        self._strides, self._turns = (steps[:, 0] + 1j * steps[:, 1]) / METRE, steps[:, 2] / RADIAN
        self._clock = np.cumsum(drive.millis[rows]) / 1000
        self._values = np.zeros(len(_RECKONING))  # then x and y of each marker, and two for each wall
        positions, headings = self._poses(self._values, self._clock)
        far = np.cumsum(np.abs(positions) > _NEAR)
        near = (far == far[self._mark]) & (np.abs(positions) <= _NEAR)
        self.outward, self.run = _way_out(positions[near])

        (row, sensor), ranges = berth_model.echoes_in(drive.ring, drive.ranges[rows] * near[:, None])
        kept = _thinned(np.rint(positions[row] / 0.05) + 100 * np.rint(headings[row] / 0.2), sensor)
        row, self._sensors, self._ranges = row[kept], sensor[kept], ranges[kept]
        self._heard_at = self._clock[row] - drive.ages[rows][row, self._sensors] / 1000
        self._away = np.abs(positions[row])
        self._find_markers(drive, [first + row for row in np.flatnonzero(near).tolist()], first)
        self._ends = np.zeros((0, 2))
        self._unexplained = np.ones(len(row), bool)
        self._accepted, self._fit = (self._values, self._ends), 0
        self._steps = 0
        self.model: Model | None = None  # once it is finished

    def work(self) -> None:
        if self._steps % _STEPS_A_WALL == 0:
            self._add_a_wall()
        self._adjust()
        self._steps += 1
        if self._steps % _STEPS_A_WALL == 0:
            self._judge_the_wall()
        if self._steps == _MOST_WALLS * _STEPS_A_WALL:
            markers = dict(zip(self._labels, self._markers(self._values).tolist(), strict=True))
            self.model = Model(np.hstack([self._walls(self._values), self._ends]), markers)

    def _poses(self, values: Floats, times: Floats) -> tuple[Points, Floats]:
        speed, turn, veer, lag = values[:4].tolist()
        turns = self._turns * (1 + turn) + veer * self._strides.real
        headings = np.cumsum(turns)
        headings -= headings[self._mark]
        positions = np.cumsum(self._strides * (1 + speed) * np.exp(1j * (headings - turns)))
        positions -= positions[self._mark]
        return np.interp(times - lag, self._clock, positions), np.interp(times - lag, self._clock, headings)

    def _reckoned(self, values: Floats) -> tuple[Beams, tuple[Points, Floats]]:
        """The beam of each echo, and the pose at each sighting."""
        positions, headings = self._poses(values, np.concatenate([self._heard_at, self._seen_at]))
        count = len(self._heard_at)
        beams = berth_model.beams_of(self._ring, self._sensors, positions[:count], headings[:count])
        return beams, (positions[count:], headings[count:])

    def _markers(self, values: Floats) -> Points:
        return values[4 : 4 + 2 * len(self._labels)].copy().view(complex)

    def _walls(self, values: Floats) -> Floats:
        return values[4 + 2 * len(self._labels) :].reshape(-1, 2)

    def _find_markers(self, drive: Drive, rows: list[int], first: int) -> None:
        """Of each colour, the object that was seen most often."""
        near = [
            (row - first, each)
            for row, each in drive.sightings
            if rows[0] <= row <= rows[-1] and each.distance < _MARKER_RANGE * METRE
        ]
        near = near[:: len(near) // _MOST_ECHOES + 1]
        labels = np.array([each.label for _, each in near], str)
        times = self._clock[[row for row, _ in near]]
        seen = np.array(
            [each.distance / METRE * np.exp(1j * each.bearing / RADIAN) for _, each in near], complex
        )
        positions, headings = self._poses(self._values, times)
        points = positions + seen * np.exp(1j * headings)
        self._labels: list[str] = []
        which = np.full(len(near), -1)
        for label in sorted(set(labels.tolist())):
            own = np.flatnonzero(labels == label)
            together = np.abs(points[own, None] - points[own]) < _ONE_MARKER
            if len(own := own[together[together.sum(axis=1).argmax()]]) >= _FEWEST_SIGHTINGS:
                which[own] = len(self._labels)
                self._labels.append(label)
                self._values = np.append(
                    self._values, np.median([points[own].real, points[own].imag], axis=1)
                )
        self._seen, self._seen_at, self._which = seen[which >= 0], times[which >= 0], which[which >= 0]

    def _add_a_wall(self) -> None:
        beams, left = self._reckoned(self._values)[0], self._unexplained
        ranges, _, slant = reflections(beams, _NORMALS, np.zeros(len(_NORMALS)))
        distances = (self._ranges[:, None] - ranges) * np.cos(slant)
        echo, normal = np.nonzero((slant < STEEPEST) & left[:, None])
        reach = math.ceil(2 * (_NEAR + berth_model.FARTHEST) / _BIN)
        cells = normal * 2 * reach + (np.rint(distances[echo, normal] / _BIN).astype(int) + reach)
        squareness = np.cos(beams.axes[echo] - _NORMALS[normal]) ** 4  # what is heard aslant may be a corner
        precision = 1 / self._noise(self._ranges, np.arange(len(left)))[echo]
        votes = np.convolve(np.bincount(cells, squareness * precision, minlength=3), [1, 2, 1], "same")
        best, offset = divmod(int(votes.argmax()), 2 * reach)
        wall = np.array([_NORMALS[best], (offset - reach) * _BIN])

        ranges, across, slant = (part[:, 0] for part in reflections(beams, wall[:1], wall[1:]))
        slack = 2 * np.hypot(berth_model.range_noise(ranges), _BIN / 2 + _RAW_DRIFT * self._away)
        fits = left & (slant < STEEPEST) & (ranges > 0) & (np.abs(ranges - self._ranges) < slack)
        self._unexplained = left & ~fits
        if fits.sum() >= _FEWEST_ECHOES:
            self._values = np.append(self._values, wall)
            self._ends = np.vstack([self._ends, _ends_of(across[fits])])

    def _judge_the_wall(self) -> None:
        """Corners and people suggest walls that are not there. Few echoes pass through a real one."""
        beams, walls = self._reckoned(self._values)[0], np.hstack([self._walls(self._values), self._ends])
        echoes, answering = berth_model.answering(beams, walls)
        expected, across, _ = (
            part[echoes, answering] for part in reflections(beams, walls[:, 0], walls[:, 1])
        )
        fits = np.abs(expected - self._ranges[echoes]) < 2 * self._noise(expected, echoes)
        fit, own = int(fits.sum()), across[fits & (answering == len(walls) - 1)]
        added = len(walls) > len(self._accepted[1])
        # A shorter echo says nothing against it, since something may stand in front.
        tests = np.sum((answering == len(walls) - 1) & (fits | (self._ranges[echoes] > expected)))
        if not added or fit - self._fit >= max(_FEWEST_ECHOES, _EXPLAINS * tests):
            if added and len(own):
                self._ends[-1] = _ends_of(own)
            self._accepted, self._fit = (self._values, self._ends), fit
        self._values, self._ends = self._accepted

    def _noise(self, ranges: Floats, echoes: Ints) -> Floats:
        return np.hypot(berth_model.range_noise(ranges), _DRIFT * self._away[echoes])

    def _adjust(self) -> None:
        values = self._values
        beams, poses = reckoned = self._reckoned(values)
        echoes, walls = berth_model.answering(beams, np.hstack([self._walls(values), self._ends]))
        heard = self._ranges[echoes]

        def ranges_at(values: Floats, beams: Beams) -> Floats:
            return reflections(beams, *self._walls(values).T)[0][echoes, walls]

        def errors_at(values: Floats, beams: Beams, poses: tuple[Points, Floats]) -> Floats:
            sightings = berth_model.sighting_errors(self._seen, self._markers(values)[self._which], *poses)
            return np.concatenate([(heard - ranges_at(values, beams)) / noise, sightings])

        noise = self._noise(ranges_at(values, beams), echoes)
        errors = errors_at(values, beams, poses)
        # Only the errors of reckoning move the robot.
        nudged = [
            errors_at(each, *(self._reckoned(each) if index < len(_RECKONING) else reckoned))
            for index, each in enumerate(values + np.eye(len(values)) * _NUDGE)
        ]
        slopes = (np.array(nudged) - errors) / _NUDGE
        # The priors hold the reckoning's errors near nought, and only damp the rest.
        stiffness = np.append(_RECKONING, np.full(len(values) - 4, 0.1)) ** -2
        pull = np.append(values[:4], np.zeros(len(values) - 4)) * stiffness
        weighted = slopes * trust(errors)
        self._values = values - np.linalg.solve(
            weighted @ slopes.T + np.diag(stiffness), weighted @ errors + pull
        )


def _ends_of(across: Floats) -> tuple[float, float]:
    """A sonar that drives straight at a wall hears only one point of it."""
    low, middle, high = np.percentile(across, [3, 50, 97]).tolist()
    half = _SHORTEST_WALL / 2
    return min(low - _BEYOND_THE_ENDS, middle - half), max(high + _BEYOND_THE_ENDS, middle + half)


def _way_out(track: Points) -> tuple[int, float]:
    """1 if the robot leaves forwards and -1 if backwards, and how far the taught floor runs straight out."""
    straight = track.real[np.abs(track.imag) < _ON_THE_AXIS]
    farthest = float(straight[np.abs(straight).argmax()])
    return 1 if farthest > 0 else -1, min(abs(farthest), _LONGEST_RUN)


def _thinned(cells: Points, sensors: Ints) -> Ints:
    """Indices of echoes, such that a long wait at one pose does not crowd out the rest."""
    _, group = np.unique(cells + 1000j * sensors, return_inverse=True)
    order = np.argsort(group, kind="stable")
    rank = np.arange(len(order)) - np.searchsorted(group[order], group[order])
    return order[np.argsort(rank, kind="stable")][:_MOST_ECHOES]
