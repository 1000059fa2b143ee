"""The one check that every path gets before it is driven, whoever proposed it.

Paths come as `times` and `points` of shape (corners, paths), and are checked along their whole legs.
Risk is in beats, so that it can be added to a path's time: it is the delay worth accepting to avoid it.
"""

from typing import NamedTuple

import numpy as np

from tolman.anticipation.scene import WALL_MARGIN, Points, Scene
from tolman.arrays import Bools, Floats

# What it costs to graze a mover. A far-off meeting costs less, since there is time to think again.
GRAZE_NOW = 100.0
GRAZE_LATER = 3.0
FADE = 2.0  # beats in which a margin gains half of its drift, and a graze loses most of its cost
PASSING, LINGERING = 0.5, 0.5  # the weights of each mover's worst moment, and of the time spent near it
TOUCH = 3.0
GRAZE_WALL = 3.0
HIT_WALL = 1000.0

_TINY = np.float32(1e-12)


class Verdict(NamedTuple):
    risk: Floats
    touches: Bools


def check(scene: Scene, times: Floats, points: Points) -> Verdict:
    verdict = Verdict(np.zeros(times.shape[1]), np.zeros(times.shape[1], bool))
    if len(scene.courses):
        verdict = _among_movers(scene, times, points)
    if len(scene.walls):
        by_walls = _among_walls(scene, points)
        verdict = Verdict(verdict.risk + by_walls.risk, verdict.touches | by_walls.touches)
    return verdict


def wall_distances(walls: Points, points: Points) -> Floats:
    """From each wall to each of a row of points."""
    ahead, aside, lengths = _in_wall_frames(walls, points[None])
    return np.asarray(np.sqrt(_off_wall(ahead, aside, lengths))[:, 0])


def _among_movers(scene: Scene, times: Floats, points: Points) -> Verdict:
    if scene.courses[:, 2].any():  # a long chord would stray from a parabola
        times, points = _halved(_halved(times)), _halved(_halved(points))
    basis = np.array([np.ones_like(times), times, times * times, points.real, points.imag], np.float32)
    weights = np.zeros((2, len(scene.courses), 5), np.float32)
    weights[0, :, :3], weights[0, :, 3] = scene.courses.real, -1
    weights[1, :, :3], weights[1, :, 4] = scene.courses.imag, -1
    x, y = (weights @ basis.reshape(5, -1)).reshape(2, -1, *times.shape)

    # In place from here on: these are the largest arrays of a tick.
    when, room = _nearest_to_origin(x, y)
    beats = basis[1] / np.float32(scene.beat)
    durations = beats[1:] - beats[:-1]
    when *= durations
    when += beats[:-1]
    by_mover = np.array([scene.contact, scene.margin, scene.drift, scene.latest], np.float32)
    contact, margin, drift, latest = by_mover[..., None, None]
    np.minimum(when, latest, out=when)
    np.sqrt(room, out=room)
    room -= contact
    touches = room.min(axis=(0, 1)) < 0
    fade = when + FADE
    np.divide(FADE, fade, out=fade)
    room /= margin + drift - drift * fade
    risk = np.maximum(1 - room, 0, out=room)
    risk *= risk
    risk *= risk
    fade *= fade
    risk *= GRAZE_LATER + GRAZE_NOW * fade
    lingering = (risk.sum(axis=0) * np.minimum(durations, 1)).sum(axis=0)
    return Verdict(
        scene.caution * (PASSING * risk.max(axis=1).sum(axis=0) + LINGERING * lingering + TOUCH * touches),
        touches,
    )


def _among_walls(scene: Scene, points: Points) -> Verdict:
    ahead, aside, lengths = _in_wall_frames(scene.walls, points)
    at_corners = _off_wall(ahead, aside, lengths)
    on_legs = np.minimum(_nearest_to_origin(ahead, aside)[1], _nearest_to_origin(ahead - lengths, aside)[1])
    before, after = aside[:, :-1], aside[:, 1:]
    crosses = before * after < 0
    crossing = (ahead[:, 1:] * before - ahead[:, :-1] * after) / np.where(crosses, before - after, 1)
    on_legs[crosses & (crossing >= 0) & (crossing <= lengths)] = 0
    least = np.sqrt(np.minimum(at_corners.min(axis=1), on_legs.min(axis=1)))

    # A robot that starts too near a wall is free to move, so long as it gets no nearer.
    at_start = np.sqrt(at_corners[:, 0])
    touches = (least < np.minimum(max(scene.radius, 1e-3), at_start) - 1e-4).any(axis=0)
    margin = WALL_MARGIN * scene.length
    depth, depth_at_start = (np.maximum(1 - (d - scene.radius) / margin, 0) for d in (least, at_start))
    return Verdict(GRAZE_WALL * (depth**2 - depth_at_start**2).max(axis=0) + HIT_WALL * touches, touches)


def _nearest_to_origin(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """For each leg along axis 1: how far along it is nearest to the origin, and that distance squared."""
    x0, y0 = x[:, :-1], y[:, :-1]
    dx, dy = x[:, 1:] - x0, y[:, 1:] - y0
    share = x0 * dx
    share += y0 * dy
    share /= -_TINY - dx * dx - dy * dy
    share.clip(0, 1, out=share)
    for offset, start in ((dx, x0), (dy, y0)):
        offset *= share
        offset += start
        offset *= offset
    dx += dy
    return share, dx


def _in_wall_frames(walls: Points, points: Points) -> tuple[Floats, Floats, Floats]:
    """Points along and across each wall, counted from its first end, and the walls' lengths."""
    spans = walls[:, 1] - walls[:, 0]
    turn = np.exp(-1j * np.angle(spans))
    frames = np.array([turn, 1j * turn, -walls[:, 0] * turn]).T
    basis = np.array([points.real, points.imag, np.ones(points.shape)], np.float32).reshape(3, -1)
    ahead, aside = (np.array([frames.real, frames.imag], np.float32) @ basis).reshape(2, -1, *points.shape)
    return ahead, aside, np.abs(spans).astype(np.float32)[:, None, None]


def _off_wall(ahead: Floats, aside: Floats, lengths: Floats) -> Floats:
    beyond = np.maximum(np.maximum(-ahead, ahead - lengths), 0)
    return np.asarray(beyond * beyond + aside * aside)


def _halved(corners: Floats | Points) -> np.ndarray:
    finer = corners.repeat(2, axis=0)
    return (finer[:-1] + finer[1:]) / 2
