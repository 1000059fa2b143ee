"""Teaches a scene's routes to a `Pilot`, then sends it on the scene's errand."""

import math
from collections import Counter
from random import Random
from typing import NamedTuple

from tolman.errors import InputError, JobError
from tolman.status import Point
from tolman_sim.scenes.scene import Scene
from tolman_sim.teachers import DockLeaver
from tolman_sim.trials.drive import Drive, Observer
from tolman_sim.trials.errands import PATIENCE, time_limit
from tolman_sim.trials.lesson import BETWEEN_DRIVES, Lesson, set_down, switch_on, teacher_for
from tolman_sim.trials.map_referee import MapReferee
from tolman_sim.trials.outcome import Outcome, judge
from tolman_sim.worlds.course import Course


class Played(NamedTuple):
    lesson: Lesson
    drive: Drive
    goal: str  # the last that it set out for
    outcome: Outcome


def play(scene: Scene, seed: int = 0, observer: Observer | None = None, *, host: bool = False) -> Played:
    """It stops at the first goal that the robot fails to reach."""
    random, errand = Random(seed), scene.errand
    lesson = teach_scene(scene, random, observer)
    start = errand.start or scene.legs[0].start
    pose = lesson.places[start]
    if errand.heading_deg is not None:
        pose = pose._replace(heading=math.radians(errand.heading_deg))
    docked = scene.world.dock is not None and scene.world.dock.holds(pose)
    pose = pose if docked else set_down(pose, random)
    drive = switch_on(scene.world, scene.rig, pose, random, lesson.routes, observer, host=host)
    MapReferee(lesson.routes, lesson.poses).confirm_right_proposals(drive.pilot)
    scene.populate(drive.simulation)
    drive.tick()
    if errand.hint:
        drive.pilot.locate(start)
    for goal in errand.go or [scene.legs[-1].end]:
        try:
            drive.pilot.go(goal)
        except InputError as error:
            raise JobError(f"the robot would not go to {goal!r}: {error}") from None
        drive.until_it_ends(time_limit(lesson), math.inf if scene.people else PATIENCE)
        outcome = judge(drive, _true_goal(lesson, drive, goal), lesson)
        if not outcome.arrived:
            break
    return Played(lesson, drive, goal, outcome)


def teach_scene(scene: Scene, random: Random, observer: Observer | None = None) -> Lesson:
    lesson = Lesson(Course(scene.world, tuple(leg.line for leg in scene.legs)), scene.rig)
    drive = switch_on(scene.world, scene.rig, scene.start, random, (), observer)
    taught: Counter[str] = Counter()
    for leg in scene.legs:
        if (on_the_dock := scene.dock_of(leg)) is not None:
            drive.carry(on_the_dock, BETWEEN_DRIVES)
        elif math.dist(drive.body.pose[:2], leg.line.at(0)) > 0.2:
            drive.carry(leg.line.pose_at(0), BETWEEN_DRIVES)
        name = f"{leg.start}-{leg.end}"
        taught[name] += 1
        teacher = teacher_for(drive, leg.line, random, clumsy=leg.clumsy)
        if on_the_dock is not None:
            teacher = DockLeaver(drive.body, leg.line, teacher)
        lesson.teach(
            drive, name if taught[name] == 1 else f"{name}-{taught[name]}", teacher, (leg.start, leg.end)
        )
        if lesson.failure:
            raise JobError(f"while teaching {name!r}, {lesson.failure}")
    return lesson


def _true_goal(lesson: Lesson, drive: Drive, goal: str) -> Point:
    if goal in lesson.places:
        return lesson.points[goal]
    spots = [lesson.nearest_taught(marker) for marker in lesson.course.world.markers if marker.label == goal]
    return min(spots, key=lambda spot: math.dist(spot, drive.body.pose[:2]))
