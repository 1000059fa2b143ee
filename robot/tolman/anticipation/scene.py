"""A situation made ready for arithmetic: checked, predicted, and centred on the robot."""

import math
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tolman.anticipation.situation import Situation
from tolman.anticipation.tmnn import predictor
from tolman.arrays import Floats
from tolman.errors import InputError

Points: TypeAlias = NDArray[np.complexfloating[Any, Any]]

MAX_MOVERS = 500
MAX_WALLS = 2000
MAX_METRES = 1e7  # room for UTM coordinates
MAX_RANGE = 1e4  # of anything from the robot, and of any speed or size
MIN_SPEED = 1e-3

# Margins, in body lengths, against a mover's speed in units of the robot's. Risk begins at the margin's
# edge, and climbs steeply only in its inner half.
_HASTE = (0.0, 0.25, 1.0, 2.0)
MARGIN = (0.38, 0.5, 0.5, 0.6)
DRIFT = (0.1, 0.3, 0.55, 1.6)  # what a prediction's error adds in time
COMPANY = (0.4, 1.0, 1.0, 3.0)
STILLNESS = (1.0, 0.001, 0.001, 0.001)
SIGMAS = 2.5
WALL_MARGIN = 0.15

EARSHOT = 8  # body lengths within which a mover counts fully as company; at twice that, not at all
THRONG = 12  # the company at which caution is 1
LEAST_CAUTION, MOST_CAUTION = 0.2, 2.5
TARGET_DEPTH = 0.8  # paths end this far out from the target's centre, in its radii

_FIELDS = ("x", "vx", "ax", "y", "vy", "ay", "radius", "sigma")


@dataclass(frozen=True)
class Scene:
    """A course is the coefficients of 1, t and t² in a predicted position."""

    origin: complex  # the robot, in the situation's frame
    speed: float
    radius: float
    length: float  # a body length: the robot's radius plus a typical mover's. Every margin scales with it.
    target: Points  # its course
    target_radius: float
    courses: Points  # (movers, 3)
    contact: Floats  # for each mover, the distance between centres at which it touches the robot
    margin: Floats  # the room to keep beyond that now
    drift: Floats  # and how much more in the end
    latest: Floats  # beats: a later meeting counts as this soon, since waiting changes nothing if it stands
    caution: float  # the weight of risk against time: a near miss is harder to recover from in a throng
    walls: Points  # (walls, 2)
    period: float  # a command holds this long, so a moving target cannot be met sooner

    @classmethod
    def of(cls, situation: Situation, period: float = 0.0) -> "Scene":
        discs, walls = _checked(situation)
        origin = complex(discs[0, 0], discs[0, 3])
        courses = (discs[:, :3] + 1j * discs[:, 3:6] - (origin, 0, 0)) @ predictor().T
        radii, sigmas = discs[2:, 6], discs[2:, 7]
        radius, speed = float(discs[0, 6]), float(situation.speed)
        typical = float(np.sort(radii)[len(radii) // 2]) if len(radii) else radius
        length = max(radius + min(typical, max(3 * radius, speed)), 0.02 * speed)
        haste = np.abs(courses[2:, 1]) / speed
        ranges = np.abs(courses[2:, 0]) / length
        nearness = (2 - ranges / EARSHOT).clip(0, 1)
        company = float(nearness @ np.interp(haste, _HASTE, COMPANY))
        return cls(
            origin=origin,
            speed=speed,
            radius=radius,
            length=length,
            target=courses[1],
            target_radius=float(discs[1, 6]),
            courses=courses[2:],
            contact=radii + radius,
            margin=np.interp(haste, _HASTE, MARGIN) * length + SIGMAS * np.hypot(sigmas, discs[0, 7]),
            drift=np.interp(haste, _HASTE, DRIFT) * length,
            latest=ranges / np.interp(haste, _HASTE, STILLNESS),
            caution=min(max((company / THRONG) ** 1.5, LEAST_CAUTION), MOST_CAUTION),
            walls=walls.view(np.complex128) - origin,
            period=period,
        )

    @property
    def beat(self) -> float:
        """The seconds that the robot takes over a body length: the unit of all waits and costs."""
        return self.length / self.speed

    def later(self, seconds: float, moved: complex) -> "Scene":
        """The scene after some time, in which the robot moves. Its margins are those of the older news."""
        advance = np.array([[1, 0, 0], [seconds, 1, 0], [seconds**2, 2 * seconds, 1]])
        return replace(
            self,
            origin=self.origin + moved,
            target=self.target @ advance - (moved, 0, 0),
            courses=self.courses @ advance - (moved, 0, 0),
            margin=self.margin + self.drift * min(seconds / self.beat, 1) / 4,
            walls=self.walls - moved,
        )

    def with_only(self, movers: NDArray[Any], walls: NDArray[Any]) -> "Scene":
        return replace(
            self,
            courses=self.courses[movers],
            contact=self.contact[movers],
            margin=self.margin[movers],
            drift=self.drift[movers],
            latest=self.latest[movers],
            walls=self.walls[walls],
        )

    def meet_target(self, points: Points, times: Floats) -> tuple[Points, Floats]:
        """Where and when straight runs from these points and times reach the target.

        A target that outruns the robot is chased to where it comes nearest.
        """
        inside = TARGET_DEPTH * self.target_radius
        if not self.target[1:].any():
            offset = self.target[0] - points
            distance = np.abs(offset)
            run = np.maximum(distance - inside, 0)
            return points + offset * (run / (distance + 1e-12)), times + run / self.speed
        runs = np.linspace(0, 1, 40)[:, None] ** 2 * 6 * (np.abs(self.target[0] - points) + self.length)
        lacking = np.abs(along(self.target, times + runs / self.speed) - points) - inside - runs
        last = np.maximum(np.maximum(lacking, 0).argmin(axis=0), 1), np.arange(len(points))
        before = last[0] - 1, last[1]
        share = np.clip(lacking[before] / np.maximum(lacking[before] - lacking[last], 1e-12), 0, 1)
        run = runs[before] + share * (runs[last] - runs[before])
        meetings = np.maximum(times + run / self.speed, self.period)
        offset = along(self.target, meetings) - points
        run = (np.abs(offset) - inside).clip(0, self.speed * (meetings - times))
        return points + offset * (run / (np.abs(offset) + 1e-12)), meetings

    def straight_run(self) -> tuple[complex, float]:
        """Where and when the robot would reach the target if nothing were in the way."""
        points, times = self.meet_target(np.zeros(1, complex), np.zeros(1))
        return complex(points[0]), float(times[0])


def along(course: Points, t: Floats) -> Points:
    return np.asarray(course[0] + t * (course[1] + t * course[2]))


def _checked(situation: Situation) -> tuple[Floats, Floats]:
    """The robot, the target and the movers as rows of `_FIELDS`, and the walls as rows of their ends."""
    for name, most in (("movers", MAX_MOVERS), ("walls", MAX_WALLS)):
        if (count := len(getattr(situation, name))) > most:
            raise InputError(f"the situation has {count} {name}; the limit is {most}")
    if not MIN_SPEED <= situation.speed <= MAX_RANGE:
        raise InputError(f"speed must be from {MIN_SPEED} to {MAX_RANGE:.0f} m/s, not {situation.speed}")
    robot = situation.robot
    if not math.isfinite(situation.t + (robot.heading or 0)):
        raise InputError(f"t and the robot's heading must be finite, not {situation.t} and {robot.heading}")
    if not (abs(robot.x) <= MAX_METRES and abs(robot.y) <= MAX_METRES):
        raise InputError(f"the robot must be within {MAX_METRES:.0f} m of 0, not at {robot.x}, {robot.y}")

    everyone = (robot, situation.target, *situation.movers)
    discs = np.array([(m.x, m.vx, m.ax, m.y, m.vy, m.ay, m.radius, m.sigma) for m in everyone], float)
    fine = np.abs(discs - (robot.x, 0, 0, robot.y, 0, 0, 0, 0)) <= MAX_RANGE
    fine[:, 6:] &= discs[:, 6:] >= 0
    if not fine.all():
        row, column = np.argwhere(~fine)[0]
        name = ("robot", "target")[row] if row < 2 else f"movers[{row - 2}]"
        raise InputError(f"{name}.{_FIELDS[column]} is out of range: {discs[row, column]}")

    try:
        walls = np.array(situation.walls, float, order="C").reshape(len(situation.walls), 4)
    except ValueError:
        raise InputError("each wall must be four numbers: x0, y0, x1, y1") from None
    fine = np.abs(walls - (robot.x, robot.y) * 2) <= MAX_RANGE
    if not fine.all():
        row = np.argwhere(~fine)[0, 0]
        raise InputError(f"walls[{row}] is out of range: {walls[row].tolist()}")
    return discs, walls
