"""Steering among movers, on board: recall paths, check them, drive the best, ask the host on a miss."""

import cmath
import math
from collections import deque
from typing import Literal, NamedTuple

import numpy as np

from tolman.anticipation.body import Body, Driven, Motion
from tolman.anticipation.clearance import check, wall_distances
from tolman.anticipation.entrances import Entrances
from tolman.anticipation.memory import Memory
from tolman.anticipation.paths import Paths, adjustments, sidesteps
from tolman.anticipation.scene import MAX_RANGE, Scene, along
from tolman.anticipation.situation import Answer, Situation
from tolman.anticipation.tmnn import predictor
from tolman.arrays import Floats
from tolman.errors import InputError
from tolman.signals import STILL, Twist

Source = Literal["memory", "host"]

# Costs, in beats.
NO_RISK = 0.1
SAFE_RISK = 3.0
LOYALTY = 0.02  # what another path must gain over the one being driven, or the host's
NO_WAY = 8.0  # the price of a sidestep that leads nowhere
MOST_IMPATIENCE = 20.0  # time with no safe way adds to that price, so that a tight path wins in the end
POOR_DELAY = 8.0  # over the straight run

ENCOUNTER = 8.0  # beats for which a case that the host gave still counts as the host's plan
MOST_MOVERS = 32  # that alternatives are checked against; the chosen path is checked against all
MOST_WALLS = 48
MAX_ROWS = 10_000  # in a path from the host


class _Choice(NamedTuple):
    column: int  # among the paths compared
    cost: float
    risk: float
    exposure: float  # to entrances
    touches: bool
    waypoints: Paths
    driven: Driven

    @property
    def safe(self) -> bool:
        return self.risk <= SAFE_RISK and not self.touches


class Anticipator:
    """Call `steer` every `period` seconds. It never waits for the host.

    `max_turn` applies when the situation gives the robot a heading; such a robot only drives forwards.
    `delay` is the time from a command to the wheels.
    """

    def __init__(
        self,
        memory: Memory,
        period: float = 0.1,
        max_accel: float | None = None,
        max_turn: float | None = None,
        delay: float = 0.0,
    ) -> None:
        self.memory = memory
        self.body = Body(period, max_accel, max_turn, delay)
        self.memory_plans = 0
        self.host_plans = 0
        predictor()  # it is trained now, and not in some tick
        self._learned_at: deque[float] = deque(maxlen=256)  # when the memory's newest cases were asked for
        self.reset()

    def reset(self) -> None:
        """Forgets the path being driven and where tracks began, as when the frame has changed."""
        self.question: Situation | None = None
        self.source: Source | None = None  # who chose the dodge being driven
        self.dodging = False  # off the straight run
        self.safe = True  # False when the command is only the least bad
        self.path: Floats | None = None  # rows of t, x, y, while dodging
        self.twist = STILL  # the last command, in the robot's own frame
        self._t = -math.inf
        self._kept: Paths | None = None  # this and the offers are in the situation's frame and clock
        self._offers: list[Paths] = []
        self._host_heard_at = -math.inf
        self._impatience = 0.0
        self._entrances = Entrances()
        self._in_flight: deque[tuple[complex, float]] = deque(
            maxlen=math.ceil(self.body.delay / self.body.period - 1e-9)
        )

    def steer(self, situation: Situation) -> tuple[float, float]:
        """The velocity to command now, in the situation's frame."""
        scene = self.body.wary(Scene.of(situation, self.body.period))
        if situation.t < self._t:
            self._learned_at.clear()
            self.reset()
        if not 0 < situation.t - self._t < 3 * self.body.period:
            self._in_flight.clear()
        self._t = situation.t
        self._entrances.watch(situation, scene.beat)
        scene, motion = self._after_delay(situation, scene)

        choice = None if self.dodging else self._best(scene, motion, Paths.straight())
        if choice is None or choice.risk + choice.exposure > NO_RISK:
            choice = self._dodge(scene, motion)
        else:
            self.safe = True
        waited = self.body.period / scene.beat * (-0.25 if self.safe else 1)
        self._impatience = min(max(self._impatience + waited, 0), MOST_IMPATIENCE)
        self._offers = []
        self.question = situation if not self.safe or self._is_poor(scene, choice) else None
        self.path = _rows(scene, choice, self.body.delay) if self.dodging else None
        return self._command(situation, motion, choice)

    def learn(self, question: Situation, answer: Answer) -> None:
        """Remembers the host's answer. The next `steer` checks it, and drives it if it is still the best."""
        scene = Scene.of(question)
        found = [rows for rows in (answer.path, answer.roomy) if rows is not None]
        paths = [Paths.simplified(_checked_rows(rows, scene)) for rows in found]
        self._host_heard_at = question.t
        if question.t <= self._t:
            self._offers = [Paths(path.points, path.times + question.t) for path in paths]
        if paths and paths[-1].times.any() and self.memory.store(scene, paths[-1].seen_from(scene.origin, 0)):
            self._learned_at.append(question.t)

    def _after_delay(self, situation: Situation, scene: Scene) -> tuple[Scene, Motion]:
        """The scene and the robot's motion when this tick's command will reach the wheels."""
        robot, body = situation.robot, self.body
        velocity, moved, turned = complex(robot.vx, robot.vy), 0j, 0.0
        unsent = [(velocity, 0.0)] * ((self._in_flight.maxlen or 0) - len(self._in_flight))
        commands = [*unsent, *self._in_flight]
        for index, (velocity, turn_rate) in enumerate(commands):
            seconds = min(body.period, body.delay - body.period * (len(commands) - 1 - index))
            moved, turned = moved + velocity * seconds, turned + turn_rate * seconds
        heading = None if robot.heading is None else robot.heading + turned
        return scene.later(body.delay, moved) if commands else scene, Motion(velocity, heading)

    def _dodge(self, whole: Scene, motion: Motion) -> _Choice:
        scene, now = _nearby(whole), self._t + self.body.delay
        offers = [offer.seen_from(scene.origin, now) for offer in self._offers]
        kept = [] if self._kept is None else [adjustments(self._kept.seen_from(scene.origin, now), scene)]
        recalled, cases = self.memory.recall(scene)
        paths = Paths.joined([*offers, *kept, Paths.straight(), recalled])
        first_recalled = paths.times.shape[1] - len(cases)
        choice = self._best(scene, motion, paths, favoured=len(offers) + len(kept))
        if not choice.safe and choice.column >= first_recalled:  # a near miss may need only a nudge
            nudged = adjustments(choice.waypoints, scene)
            choice = self._best(scene, motion, nudged)._replace(column=choice.column)
        if scene is not whole:
            choice = self._best(whole, motion, choice.waypoints)._replace(column=choice.column)
        self.safe = choice.safe

        if not self.safe:
            reflex = self._best(whole, motion, sidesteps(whole), arrive=False)
            if reflex.cost + NO_WAY + (0 if choice.touches else self._impatience) < choice.cost:
                self._kept, self.source, self.dodging = None, None, True
                return reflex
        self.dodging = bool(choice.waypoints.times.any())
        if not self.dodging:
            self._kept, self.source = None, None
            return choice
        if choice.column < len(offers):
            self._note_source("host")
        elif choice.column >= first_recalled:
            case = int(cases[choice.column - first_recalled])
            self.memory.credit(case)
            just_learned = sum(0 <= self._t - t < ENCOUNTER * scene.beat for t in self._learned_at)
            self._note_source("host" if case >= len(self.memory) - just_learned else "memory")
        self._kept = Paths(choice.waypoints.points + scene.origin, choice.waypoints.times + now)
        return choice

    def _note_source(self, source: Source) -> None:
        if source != self.source:
            self.host_plans += source == "host"
            self.memory_plans += source == "memory"
        self.source = source

    def _best(
        self, scene: Scene, motion: Motion, paths: Paths, favoured: int = 0, arrive: bool = True
    ) -> _Choice:
        """The path of least time and risk, as this body would drive it."""
        times, points = paths.corners(scene, arrive)
        driven = self.body.drive(scene, motion, times, points)
        risk, touches = check(scene, *driven.held(self.body.period))
        exposure = self._entrances.exposure(scene, times, points)
        seconds = driven.times[-1] if arrive else np.abs(scene.target[0] - points[-1]) / scene.speed
        costs = seconds / scene.beat + risk + exposure
        costs[:favoured] -= LOYALTY
        costs[times[-2] == 0] -= NO_RISK * arrive  # a dodge must be worth leaving the straight run
        best = int(costs.argmin())
        waypoints = Paths(points[1:-1, best, None], times[1:-1, best, None])
        one = Driven(driven.times[:, best], driven.points[:, best], driven.velocity[best], driven.turn[best])
        prices = float(costs[best]), float(risk[best]), float(exposure[best])
        return _Choice(best, *prices, bool(touches[best]), waypoints, one)

    def _is_poor(self, scene: Scene, choice: _Choice) -> bool:
        """Whether the path is so slow that the host, unless it has just spoken, may know better."""
        if not self.dodging or self._t - self._host_heard_at < 3 * scene.beat:
            return False
        return choice.cost - choice.exposure - scene.straight_run()[1] / scene.beat > POOR_DELAY

    def _command(self, situation: Situation, motion: Motion, choice: _Choice) -> tuple[float, float]:
        velocity, turn = complex(choice.driven.velocity), float(choice.driven.turn)
        turn_rate = turn / self.body.period
        self._in_flight.append((velocity, turn_rate))
        if motion.heading is None:
            self.twist = Twist(velocity.real, velocity.imag)
            return velocity.real, velocity.imag
        facing = cmath.rect(1, motion.heading + turn)
        self.twist = Twist((velocity / facing).real, 0.0, turn_rate)
        if turn and abs(velocity) < 1e-3 * situation.speed:
            velocity = 1e-3 * situation.speed * facing  # a turn on the spot: only the direction counts
        return velocity.real, velocity.imag


def _nearby(scene: Scene) -> Scene:
    """A scene with no more than the movers and walls that matter most, so that a tick's work is bounded."""
    if len(scene.courses) <= MOST_MOVERS and len(scene.walls) <= MOST_WALLS:
        return scene
    aim, seconds = scene.straight_run()
    times = np.linspace(0, 1, 24) ** 1.5 * (seconds + 10 * scene.beat)
    places = along(scene.courses.T[..., None], times)
    off_line = wall_distances(np.array([[0, aim]]), places.ravel()).reshape(places.shape)
    out_of_reach = np.maximum(np.abs(places) - scene.speed * times, 0)
    remoteness = (off_line + out_of_reach + 0.15 * scene.speed * times).min(axis=1) - scene.contact
    line = np.linspace(0, aim, 6)
    wall_remoteness = (wall_distances(scene.walls, line) + 0.15 * np.abs(line)).min(axis=1)
    return scene.with_only(
        remoteness.argsort(kind="stable")[:MOST_MOVERS], wall_remoteness.argsort(kind="stable")[:MOST_WALLS]
    )


def _rows(scene: Scene, choice: _Choice, delay: float) -> Floats:
    times, points = choice.driven.times, choice.driven.points + scene.origin
    new = np.concatenate([[True], times[1:] > times[:-1]])
    return np.column_stack([times[new] + delay, points[new].real, points[new].imag])


def _checked_rows(rows: Floats, scene: Scene) -> Floats:
    rows = np.asarray(rows, float)
    if rows.ndim != 2 or rows.shape[1] != 3 or not 1 <= len(rows) <= MAX_ROWS:
        raise InputError(f"an answer's path must be 1 to {MAX_ROWS} rows of t, x, y")
    in_range = np.abs(rows - (0, scene.origin.real, scene.origin.imag)) <= 2 * MAX_RANGE
    if not in_range.all() or (np.diff(rows[:, 0], prepend=0) < 0).any():
        raise InputError("an answer's path must be finite, near the robot, and run forwards in time")
    return rows
