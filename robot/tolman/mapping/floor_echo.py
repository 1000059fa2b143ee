"""Finds where a lesson heard the floor. That echo travels with the robot, so it tells nothing of place."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tolman.arrays import Bools, Ints
from tolman.fixed_point import BINS, bin_of, cos_sin, degrees, scaled, signed
from tolman.mapping.route import Route
from tolman.mapping.views import widened
from tolman.perception.range_codes import RANGES, UNKNOWN
from tolman.perception.ring import Ring

_DIRECTIONS = 8
_STRETCH = 12  # events
_STEADY, _SAME_ECHO = 4, 6  # codes
_MOSTLY = 0.75
_SAME_FLOOR = 64  # events each way


def looks_along(route: Route, events: slice = slice(None)) -> Ints:
    """[event, direction from the way of travel]."""
    forward = bin_of(route.courses[events] - route.poses[events, 2])
    bearings = (forward[:, None] + np.arange(_DIRECTIONS) * BINS // _DIRECTIONS) % BINS
    return np.take_along_axis(widened(route.views[events], 4), bearings, axis=1).astype(np.int16)


def hears_the_floor(route: Route, looks: Ints, along: Ints) -> Bools:
    """Where an echo ahead stays put as the robot drives through it, and no side wall is in the cone."""
    floor = np.zeros(len(looks), bool)
    if len(looks) >= _STRETCH and route.drivable:
        ahead, left, right = sliding_window_view(looks[:, [0, 2, 6]], _STRETCH, axis=0).swapaxes(0, 1)
        usual = np.median(ahead, axis=1).astype(int)
        steady = (np.abs(ahead - usual[:, None]) <= _STEADY).mean(axis=1) >= _MOSTLY
        grazing = scaled(RANGES[usual], cos_sin(np.array([_edge_ahead(route.ring)]))[1])
        clear = RANGES[np.median(np.minimum(left, right), axis=1).astype(int)] > grazing
        driven = along[_STRETCH - 1 :] - along[: len(usual)]
        for first in np.flatnonzero(steady & clear & (RANGES[usual] < driven)):
            floor[first : first + _STRETCH] = True
    return floor


def _edge_ahead(ring: Ring) -> int:
    """How far to the side the foremost sonar hears: where it points, half its cone, and a wavering course."""
    return min(abs(signed(bearing)) for bearing in ring.bearings) + ring.cone // 2 + degrees(5)


def without_the_floor(route: Route, events: slice) -> Ints:
    """The views of some events, less every echo at the range at which the floor was heard near them."""
    near, views = slice(max(events.start - _SAME_FLOOR, 0), events.stop + _SAME_FLOOR), route.views[events]
    looks = looks_along(route, near)
    if len(echoes := looks[hears_the_floor(route, looks, route.along[near]), 0]):
        floor = int(np.median(echoes))
        # The floor hides all beyond it. Door frames that keep pace along a corridor soon give way.
        if (looks[:, 0] <= floor + _SAME_ECHO).mean() >= _MOSTLY:
            views = views.copy()
            views[np.abs(views.astype(int) - floor) <= _SAME_ECHO] = UNKNOWN
    return views
