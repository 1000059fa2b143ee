"""Hands the driving to the Anticipator while a mover threatens the way ahead."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from tolman.anticipation.anticipator import Anticipator
from tolman.anticipation.situation import Situation
from tolman.behaviour.line import Line, Stretch
from tolman.behaviour.motion import Motion
from tolman.behaviour.plane import Points, nearest, unit
from tolman.behaviour.steering import Steering
from tolman.config.robot import Body
from tolman.signals import STILL, Mover, Twist, Wall

FORESIGHT = np.linspace(0, 3.5, 29)  # seconds at which the robot on its line is compared with each mover
CLEAR_FOR = 0.3  # seconds without a threat that end a dodge
REJOIN_AFTER = 5.0  # seconds of driving along the line to the point that a dodge makes for
WALL_SECTORS = 24


class Dodger:
    def __init__(self, body: Body, motion: Motion, steering: Steering, anticipator: Anticipator) -> None:
        self._body, self._motion, self._steering = body, motion, steering
        self._anticipator = anticipator
        self._threatened = self._steered = -math.inf

    def is_needed(self, stretch: Stretch, movers: Sequence[Mover]) -> bool:
        """Whether keeping to the line at full speed would bring the robot too near a mover."""
        body, motion = self._body, self._motion
        if movers:
            ahead = stretch.line.sample(stretch.along + body.max_speed * FORESIGHT)
            ahead += (motion.position - ahead[0]) * np.exp(-FORESIGHT)
            for mover in movers:
                gaps = np.abs(complex(mover.x, mover.y) + complex(mover.vx, mover.vy) * FORESIGHT - ahead)
                if gaps.min() < 1.8 * body.radius + mover.radius + min(mover.sigma, 0.2):
                    self._threatened = motion.t
        return motion.t - self._threatened <= CLEAR_FOR

    def rejoining_point(self, stretch: Stretch, obstacles: Points) -> Mover:
        """A point on the line, well ahead, that no echo has claimed."""
        body = self._body
        reach = min(stretch.left, REJOIN_AFTER * body.max_speed)
        places = stretch.line.sample(stretch.along + reach * np.linspace(1, 0.4, 7))
        room = np.minimum(nearest(places, obstacles), 1.6 * body.radius)
        place = complex(places[0 if stretch.ends and reach == stretch.left else room.argmax()])
        return Mover(place.real, place.imag, radius=min(body.radius, 0.05))

    def dodge(
        self, target: Mover, movers: Sequence[Mover], walls: list[Wall], heading: float | None
    ) -> Twist:
        body, motion = self._body, self._motion
        robot = Mover(
            motion.position.real,
            motion.position.imag,
            motion.velocity.real,
            motion.velocity.imag,
            body.radius,
            heading=motion.heading if body.drive == "differential" else None,
        )
        anticipator = self._anticipator
        if abs(anticipator.body.period / motion.period - 1) > 0.25:
            anticipator.body = replace(anticipator.body, period=motion.period)
            anticipator.reset()
        elif motion.t - self._steered > 1.0:
            anticipator.reset()
        self._steered = motion.t
        velocity = complex(
            *anticipator.steer(Situation(motion.t, robot, body.max_speed, target, movers, walls))
        )
        if not anticipator.safe and abs(velocity) < 0.15 * body.max_speed:
            return STILL  # twisting about on the spot would only blur what the sensors know
        if body.drive == "differential" or not velocity:
            return anticipator.twist
        return self._steering.towards(velocity, abs(velocity), heading)


def walls_from_echoes(obstacles: Points, position: complex, radius: float) -> list[Wall]:
    """The nearest point in each direction, joined to its neighbour where the robot could not pass between."""
    offsets = obstacles - position
    offsets = offsets[np.abs(offsets).argsort()]
    sectors = np.floor(np.angle(offsets) * (WALL_SECTORS / math.tau))
    corners = (offsets[np.unique(sectors, return_index=True)[1]] + position).tolist()
    return [
        _wall(start, end if abs(end - start) < 3 * radius else start + 0.01j * unit(start - position))
        for start, end in zip(corners, corners[1:] + corners[:1], strict=True)
    ]


def band_edges(line: Line, along: float, half_width: float) -> list[Wall]:
    """Walls on either side of a line, which keep the Anticipator's paths on known floor."""
    marks = np.linspace(max(along - 0.4, 0.0), min(along + 2.4, line.length), 6)
    centres = line.sample(marks)
    normals = np.array([1j * line.direction(mark, 0.4) for mark in marks.tolist()])
    walls = []
    for side in (half_width, -half_width):
        edge = centres + side * normals
        # Inside a corner the edge folds over the band itself.
        corners = edge[nearest(edge, line.points) > 0.85 * half_width].tolist()
        walls += [_wall(start, end) for start, end in pairwise(corners) if start != end]
    return walls


def _wall(start: complex, end: complex) -> Wall:
    return start.real, start.imag, end.real, end.imag
