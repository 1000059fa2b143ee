"""How to get there now, and whether it is safe."""

import numpy as np

from tolman.anticipation.anticipator import Anticipator
from tolman.anticipation.memory import Memory
from tolman.anticipation.situation import Answer, Situation
from tolman.arrays import Bools, Floats
from tolman.behaviour.follower import Follower
from tolman.behaviour.guard import Guard
from tolman.behaviour.line import Straightener, Way
from tolman.behaviour.motion import Motion
from tolman.behaviour.plane import to_rows
from tolman.behaviour.ring import Ring
from tolman.behaviour.steering import Steering
from tolman.behaviour.surroundings import Surroundings
from tolman.config.robot import Robot
from tolman.geometry import Pose
from tolman.signals import STILL, Mover, Reading, Twist

__all__ = ["Navigator", "Way"]


class Navigator:
    """Each tick: `sense`, then at most one of `follow`, `explore` and `chase`, then `guard`."""

    def __init__(self, robot: Robot, memory: Memory) -> None:
        self._robot = robot
        self.anticipator = Anticipator(memory)
        self.reset()

    def reset(self) -> None:
        robot = self._robot
        self._ring, self._motion = Ring(robot), Motion()
        self._surroundings = Surroundings(self._ring, self._motion, 1.5)
        self._steering = Steering(robot.body, self._ring, self._motion)
        self._straightener = Straightener(0.06)
        self._follower = Follower(robot, self._motion, self._steering)
        self._guard = Guard(robot, self._ring, self._motion, self._surroundings)
        self.obstruction: str | None = None
        self.reached = False
        self.question: Situation | None = None
        self.movers: tuple[Mover, ...] = ()
        self.moving_echoes: Bools = np.zeros(len(self._ring.bearings), bool)

    @property
    def obstacles(self) -> Floats:
        return to_rows(self._surroundings.points)

    def sense(self, reading: Reading, pose: Pose, fresh: Bools, expected: Floats | None) -> None:
        self.obstruction = None
        self._motion.update(reading.t, pose)
        self._ring.hear(reading, fresh)
        self._surroundings.update()
        self._guard.sense(reading)

    def follow(self, way: Way) -> Twist:
        stretch = self._straightener.stretch(way, self._motion.position)
        twist = self._follower.follow(stretch, self._surroundings.points)
        if self._follower.blocked:
            self.obstruction = "Something is in the way, and there is no room to go round it."
        return twist

    def explore(self, label: str) -> Twist:
        return STILL

    def chase(self, track_id: int | str) -> Twist:
        return STILL

    def guard(self, twist: Twist, override: bool = False) -> Twist:
        sent, why = self._guard.check(twist, override)
        self.obstruction = why or self.obstruction
        self._steering.sent = sent
        return sent

    def learn(self, question: Situation, answer: Answer) -> None:
        self.anticipator.learn(question, answer)
