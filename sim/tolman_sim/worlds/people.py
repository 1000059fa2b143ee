"""People who have business along a course."""

import math
from random import Random

import numpy as np

from tolman.status import Point
from tolman_sim.walkers import Person
from tolman_sim.worlds.course import Course
from tolman_sim.worlds.floor_plan import FloorPlan

WALKING_SPEED = (0.5, 1.2)  # m/s
WORN = "blue"  # the label of marked people


def people_along(
    course: Course, random: Random, count: int, *, clear_of: Point, marked: float = 0.5
) -> list[Person]:
    """Each walks to and fro through a point of the course, and starts away from `clear_of`.

    Half of them give way, and the share `marked` wear a colour.
    """
    plan, line = FloorPlan(course.world), course.line
    people: list[Person] = []
    while len(people) < count:
        through = line.at(random.uniform(0, line.length))
        out = plan.wander(through, random.uniform(3, 12), random)
        back = out and plan.wander(through, random.uniform(3, 12), random, been=[out])
        if out and back and math.dist(out.at(out.length), clear_of) > 1.5:
            path = np.vstack([out.points[::-1], back.points])
            label = WORN if random.random() < marked else None
            people.append(
                Person(path, random.uniform(*WALKING_SPEED), label=label, gives_way=len(people) % 2 == 0)
            )
    return people
