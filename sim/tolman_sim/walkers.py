"""Things that move by themselves: scripted discs and people."""

import math
from collections.abc import Sequence

from tolman.arrays import Floats
from tolman.status import Point
from tolman_sim.body import SimulatedBody
from tolman_sim.paths import Line
from tolman_sim.simulation import Simulation

PERSON_RADIUS = 0.2
PERSONAL_SPACE = 0.15  # m that a person who gives way leaves round a robot
PATIENCE = 3.0  # s that a person tries to get past before turning back
OFF_STAGE = (1e6, 1e6)
SIDESTEPS = (0.0, -0.4, 0.4, -0.8, 0.8, -1.2, 1.2, -1.6, 1.6)  # rad, in order of preference


class ScriptedMover:
    """A disc that keeps to its path and its timetable, through anything.

    It sets off at time `start`. With `repeat` it goes to and fro, or round and round a closed path.
    """

    def __init__(
        self,
        path: Sequence[Point] | Floats,
        speed: float,
        radius: float = PERSON_RADIUS,
        label: str | None = None,
        start: float = 0.0,
        repeat: bool = False,
    ) -> None:
        self.line, self.speed, self.radius, self.label = Line(path), speed, radius, label
        self.start, self.repeat = start, repeat
        self.x, self.y = self.line.at(0)
        self.vx = self.vy = 0.0
        self._closed = self.line.at(0) == self.line.at(self.line.length)

    def step(self, simulation: Simulation, seconds: float) -> None:
        self._go_to(*self._point(self.speed * max(simulation.t + seconds - self.start, 0)), seconds)

    def _point(self, walked: float) -> Point:
        length = self.line.length
        if not (self.repeat and length):
            return self.line.at(walked)
        return self.line.at(walked % length if self._closed else length - abs(walked % (2 * length) - length))

    def _go_to(self, x: float, y: float, seconds: float) -> None:
        self.vx, self.vy = (x - self.x) / seconds, (y - self.y) / seconds
        self.x, self.y = x, y


class Person(ScriptedMover):
    """Walks a path, but not through walls or robots.

    One who gives way steers round a robot well ahead. One who does not walks into it, then squeezes past.
    """

    def __init__(
        self,
        path: Sequence[Point] | Floats,
        speed: float,
        radius: float = PERSON_RADIUS,
        label: str | None = None,
        start: float = 0.0,
        repeat: bool = True,
        gives_way: bool = True,
    ) -> None:
        super().__init__(path, speed, radius, label, start, repeat)
        self.gives_way = gives_way
        self._walked = 0.0
        self._direction = 1
        self._held_up = 0.0

    def step(self, simulation: Simulation, seconds: float) -> None:
        if simulation.t < self.start:
            return
        stride = self.speed * seconds
        # The aim runs ahead of the person, and on past a robot that stands on it.
        aim = self._point(self._walked)
        if math.dist(aim, (self.x, self.y)) < 0.7 or self._gap(simulation, *aim) < PERSONAL_SPACE:
            self._walked += 1.5 * stride * self._direction
            self._held_up = 0.0
        elif (held_up := self._held_up + seconds) > PATIENCE:
            self._direction *= -1
            self._walked += 1.4 * self._direction
            self._held_up = 0.0
        else:
            self._held_up = held_up
        self._go_to(*self._stride_towards(simulation, aim, stride), seconds)

    def _stride_towards(self, simulation: Simulation, aim: Point, stride: float) -> Point:
        stride = min(stride, math.dist(aim, (self.x, self.y)))
        straight = math.atan2(aim[1] - self.y, aim[0] - self.x)
        gap = self._gap(simulation, self.x, self.y)
        for sidestep in SIDESTEPS:
            dx, dy = math.cos(straight + sidestep), math.sin(straight + sidestep)
            x, y = self.x + dx * stride, self.y + dy * stride
            room = simulation.clearance(x, y, self.radius)
            if room < self.radius and room < simulation.clearance(self.x, self.y, self.radius):
                continue
            if gap > 1.5:
                return x, y
            if self.gives_way:
                ahead = (self._gap(simulation, x + dx * far, y + dy * far) for far in (0, 0.25, 0.5, 0.75))
                if min(ahead) >= min(gap, PERSONAL_SPACE):
                    return x, y
            elif self._gap(simulation, x, y) >= min(gap, 0):
                return x, y
            elif gap > 0.001:
                return self.x + dx * gap, self.y + dy * gap
        return self.x, self.y

    def _gap(self, simulation: Simulation, x: float, y: float) -> float:
        gaps = [math.hypot(body.x - x, body.y - y) - body.radius for body in simulation.bodies]
        return min(gaps, default=math.inf) - self.radius


class Follower:
    """Somebody who walks behind a robot, in its tracks, as people do while they teach it."""

    def __init__(self, body: SimulatedBody, behind: float = 1.0) -> None:
        self.radius = PERSON_RADIUS
        self.label: str | None = None
        self._body, self._behind = body, behind
        self._tracks: list[Point] = [(body.x, body.y)]
        self.x, self.y = OFF_STAGE  # until there is room behind the robot

    def step(self, simulation: Simulation, seconds: float) -> None:
        here = (self._body.x, self._body.y)
        if math.dist(here, self._tracks[-1]) > 0.03:
            self._tracks.append(here)
        far_enough = (point for point in reversed(self._tracks) if math.dist(point, here) >= self._behind)
        self.x, self.y = next(far_enough, OFF_STAGE)
