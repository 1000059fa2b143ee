"""Lays routes out on one sheet. The robot has no world frame, so this is for people only.

Routes that share places are pinned together there. Where one place is all that they share, the angle between
them is not known, and the one that overlaps least is drawn.
"""

import math

import numpy as np
from msgspec import Struct

from tolman.arrays import Floats
from tolman.geometry import Pose
from tolman.link.messages import Network, Outline

GAP = 1.5  # metres between groups of routes that share no place
SPREAD = 0.5  # shared places closer together than this say nothing about the angle
SAMPLES = 24  # points of a route that are compared, to keep it clear of others


class Sheet(Struct, frozen=True):
    network: Network
    frames: list[Pose]  # for each route, where its own frame lies on the sheet


def lay_out(network: Network) -> Sheet:
    frames: dict[str, Pose] = {}
    waiting = [route for route in network.routes if route.points]
    right_edge = 0.0
    while waiting:
        group = _grow_group(waiting)
        points = np.concatenate([frame.outward(_points(route)) for route, frame in group])
        (left, bottom), (right, top) = points.min(axis=0).tolist(), points.max(axis=0).tolist()
        shift = Pose(right_edge - left, -(bottom + top) / 2)
        frames |= {route.name: shift.then(frame) for route, frame in group}
        right_edge += right - left + GAP
    return Sheet(network, [frames.get(route.name, Pose()) for route in network.routes])


def _grow_group(waiting: list[Outline]) -> list[tuple[Outline, Pose]]:
    """Takes the first route out of `waiting`, and all that are joined to it."""
    group: list[tuple[Outline, Pose]] = []
    pins: dict[str, Floats] = {}
    drawn = np.empty((0, 2))
    route: Outline | None = waiting[0]
    while route:
        waiting.remove(route)
        places = _places(route)
        frame = _pin(route, places, pins, drawn) if group else Pose()
        group.append((route, frame))
        pins = {name: frame.outward(point) for name, point in places.items()} | pins
        drawn = np.concatenate([drawn[-10 * SAMPLES :], frame.outward(_sample(route))])
        route = next((other for other in waiting if not pins.keys().isdisjoint(other.places)), None)
    return group


def _pin(route: Outline, places: dict[str, Floats], pins: dict[str, Floats], drawn: Floats) -> Pose:
    shared = [name for name in places if name in pins]
    own, wanted = np.array([places[name] for name in shared]), np.array([pins[name] for name in shared])
    own_centre, centre = own.mean(axis=0), wanted.mean(axis=0)

    def turned(angle: float) -> Pose:
        x, y = (centre - Pose(heading=angle).outward(own_centre)).tolist()
        return Pose(x, y, angle)

    def room(frame: Pose) -> float:
        gaps = np.linalg.norm(frame.outward(_sample(route))[:, None] - drawn, axis=2).min(axis=1)
        return round(float(np.minimum(gaps, GAP).mean()), 1)

    if np.ptp(own, axis=0).max() < SPREAD:
        return max((turned(quarter * math.pi / 2) for quarter in (0, 1, -1, 2)), key=room)
    (xx, xy), (yx, yy) = (own - own_centre).T @ (wanted - centre)
    return turned(math.atan2(xy - yx, xx + yy))


def _points(route: Outline) -> Floats:
    return np.array(route.points)[:, 1:]


def _sample(route: Outline) -> Floats:
    return _points(route)[:: math.ceil(len(route.points) / SAMPLES)]


def _places(route: Outline) -> dict[str, Floats]:
    events, xs, ys = np.array(route.points).T
    return {
        name: np.array([np.interp(event, events, xs), np.interp(event, events, ys)])
        for name, event in route.places.items()
    }
