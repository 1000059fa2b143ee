"""Drives a course both ways: `python timed_errand.py SCENE RIG SEED`. It runs on the first release too.

Prints the processor seconds of each `Pilot.step` that ended in the mode `going`.
"""

import json
import sys
import time
from random import Random

from tolman import Pilot, Reading, Twist
from tolman_sim import Simulation
from tolman_sim.rigs import RIGS
from tolman_sim.trials.drive import Drive
from tolman_sim.trials.lesson import set_down, teach_course
from tolman_sim.worlds.mazes import maze
from tolman_sim.worlds.people import people_along
from tolman_sim.worlds.rooms import room

LONGEST = 120.0  # seconds
WALKERS = 3


class TimedPilot(Pilot):
    seconds = 0.0

    def step(self, reading: Reading, drive: Twist | None = None, override: bool = False) -> Twist:
        began = time.thread_time()
        twist = super().step(reading, drive, override)
        self.seconds = time.thread_time() - began
        return twist


def driving_steps(scene: str, rig_name: str, seed: int) -> list[float]:
    random, rig = Random(seed), RIGS[rig_name]
    course = maze(random, 3) if scene == "maze" else room(random)
    lesson = teach_course(course, rig, random)
    simulation, pilot = Simulation(course.world, seed), TimedPilot(rig.robot, lesson.routes)
    body = simulation.add_robot(rig.robot, set_down(lesson.places["a"], Random(seed)), rig.hardware)
    if scene == "people":
        for person in people_along(course, Random(seed), WALKERS, clear_of=body.pose[:2]):
            simulation.add_mover(person)
    drive, steps = Drive(pilot, body), []
    drive.wait(3)  # in which the map is laid out
    pilot.locate("a")
    for goal in "ba":  # the way back uses what the way there has taught
        pilot.go(goal)
        deadline = simulation.t + LONGEST
        while simulation.t < deadline and pilot.status.mode not in ("arrived", "paused"):
            drive.tick()
            if pilot.status.mode == "going":
                steps.append(pilot.seconds)
    return steps


if __name__ == "__main__":
    print(json.dumps(driving_steps(sys.argv[1], sys.argv[2], int(sys.argv[3]))))
