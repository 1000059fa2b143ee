"""Taught corridors and rooms, repeated among walking people, or with nobody about and a jumpy camera."""

from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from random import Random
from typing import NamedTuple

from msgspec import structs

from tolman_sim.rigs import RIGS, Rig
from tolman_sim.trials.drive import Drive, Observer
from tolman_sim.trials.errands import forwards
from tolman_sim.trials.lesson import Lesson, teach_course
from tolman_sim.trials.outcome import Outcome, judge
from tolman_sim.world import Marker
from tolman_sim.worlds.course import Course
from tolman_sim.worlds.mazes import maze
from tolman_sim.worlds.people import WORN, people_along
from tolman_sim.worlds.rooms import room

REPEATS = 10  # consecutive seeds that share one lesson
LENGTH = 12.0  # m
PEOPLE = 3
MARKERS = 6


class Walk(NamedTuple):
    drive: Drive
    outcome: Outcome
    dodges: int


def jumpy(rig: Rig) -> Rig:
    """The same robot with a worse camera and more stray echoes than even the cheap one has."""
    faults = {"false_blobs": 0.05, "split_blobs": 0.05, "missed_blobs": 0.05, "clipped_blobs": True}
    return Rig(rig.robot, structs.replace(rig.hardware, blob_noise=0.08, crosstalk=0.02, **faults))


def among_people(seed: int, rig: Rig = RIGS["differential"], observer: Observer | None = None) -> Walk:
    """Half of the people wear a colour, and half do not give way."""
    return _repeat(short_lesson(seed // REPEATS, rig), seed, PEOPLE, observer, heedless_one_in=2)


def on_an_ordinary_day(seed: int, rig: Rig = RIGS["differential"], observer: Observer | None = None) -> Walk:
    """The same people, but nine in ten of them give way."""
    return _repeat(short_lesson(seed // REPEATS, rig), seed, PEOPLE, observer, heedless_one_in=10)


def on_an_empty_floor(seed: int, rig: Rig = RIGS["differential"], observer: Observer | None = None) -> Walk:
    """The same errand as either of those."""
    return _repeat(short_lesson(seed // REPEATS, rig), seed, 0, observer)


def with_nobody(seed: int, rig: Rig = RIGS["differential"], observer: Observer | None = None) -> Walk:
    return _repeat(short_lesson(seed // REPEATS, jumpy(rig)), seed, 0, observer)


@lru_cache(maxsize=1)
def short_lesson(number: int, rig: Rig) -> Lesson:
    random = Random(f"encounter lesson {number}")
    course = room(random, doorway=number % 4 == 3) if number % 2 else maze(random, junctions=3)
    course = course._replace(legs=(course.line.part(0, min(course.line.length, LENGTH)),))
    return teach_course(_with_markers(course, random), rig, random)


def _with_markers(course: Course, random: Random) -> Course:
    """Patches of colour beside the way, some of them the colour that people wear."""
    markers: list[Marker] = []
    while len(markers) < MARKERS:
        x, y = course.line.at(random.uniform(0, course.line.length))
        x, y = x + random.uniform(-1.2, 1.2), y + random.uniform(-1.2, 1.2)
        if course.line.distance_to(x, y) > 0.4 and course.world.clearance(x, y) > 0.05:
            markers.append(Marker(x, y, random.choice([WORN, "red"]), solid=False))
    return course._replace(world=replace(course.world, markers=markers))


def _repeat(
    lesson: Lesson, seed: int, count: int, observer: Observer | None, heedless_one_in: int = 1
) -> Walk:
    random = Random(f"encounter {seed}")
    people = people_along(lesson.course, random, count, clear_of=lesson.course.line.at(0))
    for index, person in enumerate(people):
        person.gives_way = (index + seed + 1) % heedless_one_in != 0  # exact over so many seeds
    dodging = [False]

    def watch(drive: Drive) -> None:
        while people:
            drive.simulation.add_mover(people.pop())
        dodging.append(drive.pilot.status.dodging)  # also counts the sidesteps that status does not show
        if observer:
            observer(drive)

    drive, goal = forwards(lesson, random, watch)
    dodges = sum(now and not before for before, now in pairwise(dodging))
    return Walk(drive, judge(drive, goal, lesson), dodges)
