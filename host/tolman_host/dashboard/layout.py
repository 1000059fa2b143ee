"""Lays routes out on one sheet. The robot has no world frame, so this is for people only.

Where the robot measured how two routes meet, they are drawn so. Others are pinned together at the places that
they share; if that is one place, the angle is not known, and the one that overlaps least is drawn.
"""

import math
from collections import defaultdict, deque

import numpy as np
from msgspec import Struct

from tolman.arrays import Floats
from tolman.geometry import Pose
from tolman.link.messages import Network, Outline

GAP = 1.5  # metres between groups of routes that do not meet
SPREAD = 0.5  # shared places closer together than this say nothing about the angle
SAMPLES = 24  # points of a route that are compared, to keep it clear of others


class Sheet(Struct, frozen=True):
    network: Network
    frames: list[Pose]  # for each route, where its own frame lies on the sheet


def lay_out(network: Network) -> Sheet:
    routes = {route.name: route for route in network.routes if route.points}
    junctions = _Junctions(routes)
    frames: dict[str, Pose] = {}
    right_edge = 0.0
    for first in routes:
        if first in frames:
            continue
        group = junctions.group_round(first)
        points = np.concatenate([frame.outward(_points(routes[name])) for name, frame in group.items()])
        (left, bottom), (right, top) = points.min(axis=0).tolist(), points.max(axis=0).tolist()
        shift = Pose(right_edge - left, -(bottom + top) / 2)
        frames |= {name: shift.then(frame) for name, frame in group.items()}
        right_edge += right - left + GAP
    return Sheet(network, [frames.get(route.name, Pose()) for route in network.routes])


class _Junctions:
    def __init__(self, routes: dict[str, Outline]) -> None:
        self._routes = routes
        self._through: dict[str, list[str]] = defaultdict(list)  # the routes through each place
        self._joined: dict[str, dict[str, Pose]] = defaultdict(dict)  # others' frames within each route's
        for name, route in routes.items():
            for place in route.places:
                self._through[place].append(name)
            for other in sorted(route.joins.keys() & routes.keys()):
                self._joined[other][name] = Pose(*route.joins[other])
                self._joined[name][other] = Pose(*route.joins[other]).step_to(Pose())

    def group_round(self, first: str) -> dict[str, Pose]:
        """The frames of all the routes that `first` leads to. A measured join comes before a shared name."""
        group: dict[str, Pose] = {}
        pins: dict[str, Floats] = {}
        drawn = np.empty((0, 2))
        waiting: deque[tuple[str, Pose | None]] = deque([(first, Pose())])
        while waiting:
            name, measured = waiting.popleft()
            if name in group:
                continue
            route = self._routes[name]
            places, sample = _places(route), _points(route)[:: math.ceil(len(route.points) / SAMPLES)]
            frame = group[name] = measured or _pin(sample, places, pins, drawn)
            drawn = np.concatenate([drawn[-4 * SAMPLES :], frame.outward(sample)])
            waiting.extendleft((other, frame.then(step)) for other, step in self._joined[name].items())
            for place, point in places.items():
                if place not in pins:
                    pins[place] = frame.outward(point)
                    waiting.extend((other, None) for other in self._through[place])
        return group


def _pin(sample: Floats, places: dict[str, Floats], pins: dict[str, Floats], drawn: Floats) -> Pose:
    shared = [name for name in places if name in pins]
    own, wanted = np.array([places[name] for name in shared]), np.array([pins[name] for name in shared])
    own_centre, centre = own.mean(axis=0), wanted.mean(axis=0)

    def turned(angle: float) -> Pose:
        x, y = (centre - Pose(heading=angle).outward(own_centre)).tolist()
        return Pose(x, y, angle)

    def room(frame: Pose) -> float:
        gaps = np.abs((frame.outward(sample) @ (1, 1j))[:, None] - drawn @ (1, 1j)).min(axis=1)
        return round(float(np.minimum(gaps, GAP).mean()), 1)

    if np.ptp(own, axis=0).max() < SPREAD:
        return max((turned(quarter * math.pi / 2) for quarter in (0, 1, -1, 2)), key=room)
    (xx, xy), (yx, yy) = (own - own_centre).T @ (wanted - centre)
    return turned(math.atan2(xy - yx, xx + yy))


def _points(route: Outline) -> Floats:
    return np.array(route.points)[:, 1:]


def _places(route: Outline) -> dict[str, Floats]:
    events, xs, ys = np.array(route.points).T
    return {
        name: np.array([np.interp(event, events, xs), np.interp(event, events, ys)])
        for name, event in route.places.items()
    }
