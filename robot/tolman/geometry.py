"""Poses on the floor."""

import math
from typing import NamedTuple

import numpy as np

from tolman.arrays import Floats
from tolman.signals import Twist


def wrap(angle: float) -> float:
    return (angle + math.pi) % math.tau - math.pi


class Pose(NamedTuple):
    x: float = 0.0
    y: float = 0.0
    heading: float = 0.0

    def then(self, step: "Pose") -> "Pose":
        """Where a step, given in this pose's frame, ends."""
        cos, sin = math.cos(self.heading), math.sin(self.heading)
        return Pose(
            self.x + cos * step.x - sin * step.y,
            self.y + sin * step.x + cos * step.y,
            wrap(self.heading + step.heading),
        )

    def step_to(self, other: "Pose") -> "Pose":
        """Another pose, as seen from this one."""
        cos, sin = math.cos(self.heading), math.sin(self.heading)
        dx, dy = other.x - self.x, other.y - self.y
        return Pose(cos * dx + sin * dy, cos * dy - sin * dx, wrap(other.heading - self.heading))

    def moved(self, twist: Twist, seconds: float) -> "Pose":
        return self.then(travel(twist, seconds))

    def outward(self, points: Floats) -> Floats:
        """Rows of x, y in this pose's frame, expressed in the frame that the pose is given in."""
        return points @ self._axes() + (self.x, self.y)

    def inward(self, points: Floats) -> Floats:
        """The inverse of `outward`."""
        return (points - (self.x, self.y)) @ self._axes().T

    def _axes(self) -> Floats:
        cos, sin = math.cos(self.heading), math.sin(self.heading)
        return np.array([[cos, sin], [-sin, cos]])


def travel(twist: Twist, seconds: float) -> Pose:
    """The step made by holding a twist."""
    turn = twist.wz * seconds
    cos, sin = math.cos(turn / 2) * seconds, math.sin(turn / 2) * seconds
    return Pose(twist.vx * cos - twist.vy * sin, twist.vx * sin + twist.vy * cos, turn)


def ramped(last: Twist, wanted: Twist, most: float, arm: float) -> Twist:
    """As much of a change as leaves no wheel, `arm` from the centre, with a speed changed by over `most`."""
    vx, vy, wz = wanted.vx - last.vx, wanted.vy - last.vy, wanted.wz - last.wz
    share = most / max(math.hypot(abs(vx) + abs(wz) * arm, vy), 1e-9)
    return wanted if share >= 1 else Twist(last.vx + vx * share, last.vy + vy * share, last.wz + wz * share)
