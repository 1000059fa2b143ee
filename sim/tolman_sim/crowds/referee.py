"""Drives a crossing and judges it. Its geometry is its own, so that it can catch the robot's mistakes."""

import cmath
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from tolman.anticipation.anticipator import Anticipator
from tolman.anticipation.memory import Memory
from tolman.anticipation.scene import Points
from tolman.anticipation.situation import Answer, Situation
from tolman.arrays import Floats
from tolman.geometry import wrap
from tolman.signals import Mover
from tolman_sim.crowds.crossing import Crossing, disc

NO_WARNING = 0.6  # seconds

Host = Callable[[Situation], Answer]
Steer = Callable[[Situation], tuple[float, float]]


class Outcome(NamedTuple):
    end: Literal["arrived", "collided", "timed out"]
    seconds: float
    ambushed: bool = False  # hit by someone whose track had only just begun


@dataclass
class Driver:
    """An Anticipator and, unless it is unplugged, a host whose answers come one step late."""

    anticipator: Anticipator
    host: Host | None = None
    answers: int = 0

    @classmethod
    def of(cls, crossing: Crossing, memory: Memory, host: Host | None = None) -> "Driver":
        limits, period = crossing.handicap, crossing.period
        return cls(
            Anticipator(memory, period, limits.max_accel, limits.max_turn, limits.late_steps * period), host
        )

    def __call__(self, situation: Situation) -> tuple[float, float]:
        if self.host and (question := self.anticipator.question):
            self.anticipator.learn(question, self.host(question))
            self.answers += 1
        return self.anticipator.steer(situation)


def judge(crossing: Crossing, steer: Steer, seed: int = 0) -> Outcome:
    """Contacts count along the whole of each step, whoever is at fault."""
    rng, period, robot = np.random.default_rng(seed), crossing.period, crossing.robot
    walls = np.array(crossing.walls, float).reshape(-1, 4).view(complex)
    commands = deque([complex(robot.vx, robot.vy)] * crossing.handicap.late_steps)
    for step in range(len(crossing.places) - 1):
        commands.append(complex(*steer(observe(crossing, step, robot, rng))))
        before, robot = complex(robot.x, robot.y), _moved(crossing, robot, commands.popleft())
        after = complex(robot.x, robot.y)
        gaps = _distances(crossing.places[step] - before, crossing.places[step + 1] - after) - crossing.radii
        if (gaps < robot.radius).any() or (len(walls) and _hits_wall(walls, before, after, robot.radius)):
            earlier = crossing.places[max(step + 1 - round(NO_WARNING / period), 0), gaps < robot.radius]
            return Outcome("collided", (step + 1) * period, bool(np.isnan(earlier).any()))
        target = _target_at(crossing, step + 1)
        if abs(complex(target.x, target.y) - after) < target.radius:
            return Outcome("arrived", (step + 1) * period)
    return Outcome("timed out", (len(crossing.places) - 1) * period)


def observe(crossing: Crossing, step: int, robot: Mover, rng: np.random.Generator) -> Situation:
    target, movers = _target_at(crossing, step), crossing.movers_at(step, rng)
    return Situation(step * crossing.period, robot, crossing.speed, target, movers, crossing.walls)


def opening(crossing: Crossing, step: int = 0) -> Situation:
    """What the robot sees from its start."""
    return observe(crossing, step, crossing.robot, np.random.default_rng(0))


def least_gap(situation: Situation, path: Floats) -> float:
    """The least room that a timed path leaves, to movers on their parabolas and to walls, by sampling."""
    t = np.linspace(0, path[-1, 0], 2000)
    points = np.interp(t, path[:, 0], path[:, 1] + 1j * path[:, 2]).astype(complex)
    return min((float(gaps.min()) for gaps in _gaps(situation, t, points)), default=np.inf)


def _gaps(situation: Situation, t: Floats, points: Points) -> Iterator[Floats]:
    for m in situation.movers:
        places = complex(m.x, m.y) + complex(m.vx, m.vy) * t + complex(m.ax, m.ay) * t**2 / 2
        yield np.abs(places - points) - m.radius - situation.robot.radius
    for x0, y0, x1, y1 in situation.walls:
        yield _distances(complex(x0, y0) - points, complex(x1, y1) - points) - situation.robot.radius


def _target_at(crossing: Crossing, step: int) -> Mover:
    target = crossing.target
    velocity = complex(target.vx, target.vy)
    return disc(complex(target.x, target.y) + velocity * step * crossing.period, target.radius, velocity)


def _moved(crossing: Crossing, robot: Mover, command: complex) -> Mover:
    limits, period, heading = crossing.handicap, crossing.period, robot.heading
    velocity, command = complex(robot.vx, robot.vy), _capped(command, crossing.speed)
    if heading is not None and limits.max_turn is not None:
        error = wrap(cmath.phase(command) - heading) if command else 0.0
        heading = wrap(heading + _capped(error, limits.max_turn * period).real)
        facing = cmath.rect(1, heading)
        velocity, command = abs(velocity) * facing, max((command / facing).real, 0) * facing
    velocity += _capped(command - velocity, (limits.max_accel or np.inf) * period)
    x, y = robot.x + velocity.real * period, robot.y + velocity.imag * period
    return Mover(x, y, velocity.real, velocity.imag, robot.radius, heading=heading)


def _capped(vector: complex, most: float) -> complex:
    return vector * most / abs(vector) if abs(vector) > most else vector


def _distances(starts: Points, ends: Points) -> Floats:
    """From the origin to segments."""
    spans = ends - starts
    shares = -(starts * spans.conj()).real / (np.abs(spans) ** 2 + 1e-30)
    return np.asarray(np.abs(starts + spans * shares.clip(0, 1)))


def _hits_wall(walls: Points, before: complex, after: complex, radius: float) -> bool:
    """Whether a step comes too near a wall. One shorter than the body cannot cross a wall unnoticed."""
    starts = np.concatenate([walls[:, 0] - after, before - walls.ravel()])
    ends = np.concatenate([walls[:, 1] - after, after - walls.ravel()])
    return bool(_distances(starts, ends).min() < radius)
