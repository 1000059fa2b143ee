"""A small furnished hall with a `Pilot` in it, for tests of teaching and errands."""

import math
from functools import cache
from random import Random

from tolman.geometry import Pose
from tolman_sim import Box, Marker, World
from tolman_sim.paths import Line
from tolman_sim.rigs import RIGS
from tolman_sim.teachers import Teacher
from tolman_sim.trials.lesson import switch_on
from tolman_sim.world import outline

RIG = RIGS["differential"]
DESK, DOOR, SINK = (0.0, 0.0), (3.0, 0.0), (3.0, 2.2)
HALL = World(
    walls=outline([(-0.7, -0.8), (4.2, -0.8), (4.2, 3.0), (1.0, 3.4), (-0.7, 2.9)]),
    furniture=[Box(1.5, 1.1, 1.6, 0.8), Box(3.9, 1.3, 0.4, 0.6), Box(0.6, -0.65, 0.5, 0.25)],
    markers=[Marker(3.0, -0.55, "red")],
)


def robot_in(world=HALL, at=DESK, heading=0.0, routes=(), rig=RIG, seed=0):
    return switch_on(world, rig, Pose(*at, heading), Random(seed), routes)


def teach(drive, name, points, start=None, end=None, **options):
    drive.pilot.teach(name, **options)
    drive.wait(0.4)
    if start:
        drive.pilot.mark(start)
    assert drive.follow(Teacher(drive.body, Line(points)))
    if end:
        drive.pilot.mark(end)
    drive.pilot.stop()


@cache
def two_legs():
    """Desk to door, then door to sink."""
    drive = robot_in()
    teach(drive, "hall", [DESK, DOOR], "desk", "door")
    teach(drive, "side", [DOOR, SINK], "door", "sink")
    return tuple(drive.pilot.routes.values())


def at_the_desk(**options):
    drive = robot_in(routes=two_legs(), seed=1, **options)
    drive.pilot.locate("desk")
    return drive


def run_until(drive, mode, seconds):
    for _ in range(round(seconds * 10)):
        drive.tick()
        if drive.pilot.status.mode == mode:
            return
    raise AssertionError(f"not {mode} after {seconds} s: {drive.pilot.status}")


def assert_arrives(drive, point, seconds=90, within=0.2):
    run_until(drive, "arrived", seconds)
    assert math.dist(drive.body.pose[:2], point) < within
    assert not drive.body.contacts
