"""Takes the steady errors out of a lesson's dead reckoning, from its own echoes.

Three errors are taken to hold over a section of a route: a scale of distance, a gain of turning, and a veer.
The gain and veer are those that make walls straight, and square if they seem so. Walls ahead give the scale.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tolman.arrays import Bools, Floats, Ints
from tolman.fixed_point import BINS, METRE, TURN
from tolman.mapping.route import Route
from tolman.mapping.work import Work
from tolman.perception.range_codes import NO_ECHO, RANGES
from tolman.plane import Points, from_rows

SECTION_EVENTS = 400  # about 70 m, which bounds the work on any one
NODE_EVENTS = 8
RIGHT_ANGLE = math.pi / 2
SCALE_SIGMA, GAIN_SIGMA, VEER_SIGMA = 0.08, 0.08, 0.03  # of an unknown robot; the veer is in rad/m

_GAINS, _VEERS = np.arange(-50, 51) * 0.005 + 1, np.arange(-180, 181) * 0.0005
_WALL_EVENTS, _WALL_ECHOES = 11, 9
_WALL_RANGE, _WALL_ROUGHNESS, _WALL_LENGTH = 2.5, 0.035, 1.0
_WEAVE = 1.2  # rad that a teacher may swing through along one wall
_BEND = 0.5  # rad
_SQUARE_ENOUGH = 0.8  # of what straight walls explain; at 0.95 the Intel lab does not count as square


class Walls(NamedTuple):
    """Straight walls that were heard to the side."""

    event: Ints
    angle: Floats  # from that event's heading
    group: Ints  # the walls of one group lie along or across one axis


class Ranges:
    """Metres by [event, bearing], with nan for no echo. They stay in the route's own codes until read."""

    def __init__(self, views: Ints) -> None:
        self._views = views

    def __getitem__(self, index: slice | Ints | tuple[Ints, Ints]) -> Floats:
        return ranges_of(self._views[index])


class Section(NamedTuple):
    """Part of a route, straightened. Its last event is the next section's first."""

    points: Points
    headings: Floats
    along: Floats
    ranges: Ranges
    cone: float
    nodes: Ints  # the events that the pose graph holds
    walls: Walls
    square: bool
    scale_sigma: float


def cis(angle: Floats | float) -> Points:
    return np.asarray(np.exp(1j * angle))


def wrapped(angle: Floats, period: float = math.tau) -> Floats:
    return (angle + period / 2) % period - period / 2


def section_nodes(route: Route, wanted: Sequence[int]) -> list[Ints]:
    """For each section, the route's events that are nodes: its ends, places, wanted ones and every eighth."""
    last = route.event_count - 1
    cuts = np.linspace(0, last, last // SECTION_EVENTS + 2).astype(int).tolist()
    marks = [*wanted, *(event for event, _ in route.marks)]
    nodes = []
    for start, end in pairwise(cuts):
        regular = range(start, end - NODE_EVENTS // 2, NODE_EVENTS)
        nodes.append(np.unique([start, end, *regular, *(mark for mark in marks if start < mark < end)]))
    return nodes


def ranges_of(views: Ints) -> Floats:
    return np.where(views < NO_ECHO, RANGES[views] / METRE, np.nan).astype(np.float32)


def straightened(route: Route, nodes: Ints, right_angles: bool) -> Work[Section]:
    events = slice(nodes[0], nodes[-1] + 1)
    points, headings = from_rows(route.poses[events] / METRE), route.poses[events, 2] * (math.tau / TURN)
    along, ranges = (route.along[events] - route.along[nodes[0]]) / METRE, ranges_of(route.views[events])
    walls = _walls(points, headings, ranges)
    true_headings, square, scale, scale_sigma = headings, False, 1.0, SCALE_SIGMA
    if len(walls.event):
        yield
        gain, veer, square = _gain_and_veer(walls, headings, along, right_angles)
        yield
        true_headings = gain * headings + veer * along
        nearby = np.exp(-np.abs(along[:, None] - along[walls.event]) / 3)
        axis = np.angle((nearby * cis(4 * (true_headings[walls.event] + walls.angle))).sum(axis=1)) / 4
        # A wall that is met aslant comes nearer too slowly.
        aslant = np.abs(wrapped(true_headings - axis, RIGHT_ANGLE)) > 0.15
        scale, scale_sigma = _scale(points, headings, np.where(aslant[:, None], np.nan, ranges))
    bends = true_headings - headings
    steps = scale * np.diff(points) * cis((bends[1:] + bends[:-1]) / 2)
    yield
    return Section(
        np.append(0j, steps.cumsum()),
        true_headings,
        scale * along,
        Ranges(route.views[events]),
        route.ring.cone * math.tau / TURN,
        nodes - nodes[0],
        walls._replace(group=0 * walls.group) if square else walls,
        square,
        scale_sigma,
    )


def _nearest_around(ranges: Floats, bearing: int, bins: int = 1) -> Floats:
    nearest: Floats = np.fmin.reduce(ranges[:, np.arange(bearing - bins, bearing + bins + 1)], axis=1)
    return nearest


def _lines(windows: Points) -> tuple[Floats, Bools]:
    """The direction of each row of echoes, and whether enough lie in line once two strays are dropped."""
    on_line = np.isfinite(windows)
    windows = np.nan_to_num(windows)
    for strays_left in 2, 1, 0:
        count = on_line.sum(axis=1).clip(min=1)
        centred = (windows - ((windows * on_line).sum(axis=1) / count)[:, None]) * on_line
        direction = np.angle((centred**2).sum(axis=1)) / 2
        aligned = centred * cis(-direction)[:, None]
        if strays_left:
            aside = np.abs(aligned.imag)
            on_line &= (aside < aside.max(axis=1, keepdims=True)) | (aside < 1.5 * _WALL_ROUGHNESS)
    is_smooth = (aligned.imag**2).sum(axis=1) < count * _WALL_ROUGHNESS**2
    is_long = (aligned.real**2).sum(axis=1) > count * _WALL_LENGTH**2 / 12
    return direction, is_smooth & is_long & (count >= _WALL_ECHOES)


def _walls(points: Points, headings: Floats, ranges: Floats) -> Walls:
    """Lines through the echoes from either side, grouped by the straight run that they were heard on."""
    events, angles = np.zeros(0, int), np.zeros(0)
    for side in (BINS // 4, 3 * BINS // 4) * (len(points) > _WALL_EVENTS):
        distance = _nearest_around(ranges, side, bins=3)
        distance = np.where(distance < _WALL_RANGE, distance, np.nan)
        ends = points + distance * cis(headings + side * math.tau / BINS)
        direction, is_line = _lines(sliding_window_view(ends, _WALL_EVENTS))
        steady = np.ptp(sliding_window_view(headings, _WALL_EVENTS), axis=1) < _WEAVE
        middle = np.flatnonzero(is_line & steady) + _WALL_EVENTS // 2
        events, angles = (
            np.append(events, middle),
            np.append(angles, direction[is_line & steady] - headings[middle]),
        )
    if len(events) < 5:
        return Walls(events[:0], angles[:0], events[:0])
    bends_so_far = np.cumsum(np.abs(headings[3:] - headings[:-3]) > _BEND)
    return Walls(events, angles, np.unique(bends_so_far[events - 1], return_inverse=True)[1])


def _gain_and_veer(
    walls: Walls, headings: Floats, along: Floats, right_angles: bool
) -> tuple[float, float, bool]:
    """The likeliest on a grid, and whether the walls are square. Angles times four add up if they are."""
    veers = np.array([cis(4 * metres * _VEERS).astype(np.complex64) for metres in along[walls.event]])
    gains = cis(4 * (_GAINS[:, None] * headings[walls.event] + walls.angle)).astype(np.complex64)
    veer_cost, gain_cost = (_VEERS / VEER_SIGMA) ** 2 / 2, ((_GAINS[:, None] - 1) / GAIN_SIGMA) ** 2 / 2
    in_group = walls.group == np.arange(walls.group.max() + 1)[:, None]
    straight = np.abs((in_group * gains[len(_GAINS) // 2]) @ veers).sum(axis=0)
    square = np.abs(gains @ veers)
    if (
        right_angles
        and (square - veer_cost - gain_cost).max() >= _SQUARE_ENOUGH * (straight - veer_cost).max()
    ):
        gain, veer = np.unravel_index((2 * square - veer_cost - gain_cost).argmax(), square.shape)
        return _GAINS[gain].item(), _VEERS[veer].item(), True
    return 1.0, _VEERS[(2 * straight - veer_cost).argmax()].item(), False  # straight walls hide the gain


def _scale(points: Points, headings: Floats, ranges: Floats) -> tuple[float, float]:
    """And its sigma. What lies ahead or behind comes nearer or falls back by the true distance driven."""
    ratios, weights = np.ones(1), np.full(1, 0.1)
    for bearing, sign in (0, -1), (BINS // 2, 1):
        distance = _nearest_around(ranges, bearing)
        for gap in 4, 7, 10:
            reckoned = ((points[gap:] - points[:-gap]) * cis(-headings[:-gap])).real
            ratio = sign * (distance[gap:] - distance[:-gap]) / reckoned.clip(min=0.5)
            one_wall = (reckoned > 0.5) & (ratio > 0.7) & (ratio < 1.4)
            one_wall &= np.abs(headings[gap:] - headings[:-gap]) < 0.15
            weight = reckoned**2 / (distance[gap:] ** 2 + distance[:-gap] ** 2).clip(min=0.01)
            ratios, weights = np.append(ratios, ratio[one_wall]), np.append(weights, weight[one_wall])
    order = np.argsort(ratios)
    median = ratios[order][np.searchsorted(weights[order].cumsum(), weights.sum() / 2)]
    variance = 0.03**2 + 0.12**2 / weights.sum()
    share = SCALE_SIGMA**2 / (SCALE_SIGMA**2 + variance)
    return float(1 + share * (median - 1)), math.sqrt(share * variance)
