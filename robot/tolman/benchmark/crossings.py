"""Scenes in which people are about to cross the robot's path, so that its memory has to answer."""

import cmath
import time

import numpy as np

from tolman.anticipation.anticipator import Anticipator
from tolman.anticipation.memory import Memory
from tolman.anticipation.situation import Situation
from tolman.config.robot import Body
from tolman.signals import Mover

SCENES = 200
PEOPLE = 3


def crossing(body: Body, random: np.random.Generator) -> Situation:
    distance = max(3.0, 12 * body.radius)
    people = []
    for _ in range(PEOPLE):
        meeting = random.uniform(0.4, 0.7) * distance
        velocity = cmath.rect(random.uniform(1, 2) * body.max_speed, random.uniform(1, 5.3))
        start = meeting - velocity * meeting / body.max_speed
        people.append(Mover(start.real, start.imag, velocity.real, velocity.imag, radius=0.2))
    robot, target = Mover(0, 0, radius=body.radius), Mover(distance, 0, radius=0.1)
    return Situation(0.0, robot, body.max_speed, target, people)


def time_recalls(body: Body, memory: Memory) -> list[float]:
    """The seconds from each new scene to a checked path."""
    random = np.random.default_rng(0)
    anticipator = Anticipator(memory)
    timings = []
    for _ in range(SCENES):
        situation = crossing(body, random)
        anticipator.reset()
        began = time.perf_counter()
        anticipator.steer(situation)
        timings.append(time.perf_counter() - began)
    return timings
