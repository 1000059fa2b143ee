"""The ways in which a taught robot is put to the test. Each returns the drive and the true goal."""

import math
from collections.abc import Callable
from random import Random

from tolman.geometry import Pose
from tolman.status import Point
from tolman_sim.paths import Line
from tolman_sim.trials.drive import Drive, Observer
from tolman_sim.trials.lesson import Lesson, set_down, switch_on
from tolman_sim.world import World
from tolman_sim.worlds.furnishing import move_furniture

Errand = Callable[[Lesson, Random, Observer | None], tuple[Drive, Point]]

PATIENCE = 60.0  # s lost or blocked, in a world where nothing will change
FAR = 2.5  # m; a goal or a carry that is any nearer would prove little


def time_limit(lesson: Lesson) -> float:
    return 90 + 3 * lesson.course.line.length / lesson.rig.robot.body.max_speed


def forwards(lesson: Lesson, random: Random, observer: Observer | None) -> tuple[Drive, Point]:
    """From the first place, which it is told, to the last."""
    return _finish(lesson, *_start_named(lesson, lesson.course.world, random, observer))


def backwards(lesson: Lesson, random: Random, observer: Observer | None) -> tuple[Drive, Point]:
    """The way back, which was never taught."""
    return _finish(lesson, *_start_named(lesson, lesson.course.world, random, observer, back=True))


def after_moving_furniture(lesson: Lesson, random: Random, observer: Observer | None) -> tuple[Drive, Point]:
    return _finish(lesson, *_start_named(lesson, move_furniture(lesson.course, random), random, observer))


def from_anywhere(lesson: Lesson, random: Random, observer: Observer | None) -> tuple[Drive, Point]:
    """Switched on somewhere along a route, facing any way, with no hint."""
    goal = random.choice(list(lesson.places))
    pose = _anywhere(lesson, random, away_from=[lesson.points[goal]])
    return _finish(
        lesson, switch_on(lesson.course.world, lesson.rig, pose, random, lesson.routes, observer), goal
    )


def carried_off(lesson: Lesson, random: Random, observer: Observer | None) -> tuple[Drive, Point]:
    """Moved to somewhere else on the routes in mid-drive, between one reading and the next."""
    drive, goal = _start_named(lesson, lesson.course.world, random, observer, back=random.random() < 0.5)
    drive.pilot.go(goal)
    after, deadline = random.uniform(0.15, 0.7) * Line(lesson.tracks[0]).length, time_limit(lesson)
    while (
        drive.body.distance < after and drive.simulation.t < deadline and drive.pilot.status.mode != "arrived"
    ):
        drive.tick()
    if drive.pilot.status.mode != "arrived":
        drive.body.carry_to(_anywhere(lesson, random, away_from=[drive.body.pose[:2], lesson.points[goal]]))
    drive.until_it_ends(time_limit(lesson), PATIENCE)
    return drive, lesson.points[goal]


def _start_named(
    lesson: Lesson, world: World, random: Random, observer: Observer | None, *, back: bool = False
) -> tuple[Drive, str]:
    """Half of the time it faces as it was taught, and otherwise any way."""
    start, *_, goal = reversed(lesson.places) if back else lesson.places
    pose = set_down(lesson.places[start], random)
    if random.random() < 0.5:
        pose = pose._replace(heading=random.uniform(-math.pi, math.pi))
    drive = switch_on(world, lesson.rig, pose, random, lesson.routes, observer)
    drive.tick()
    drive.pilot.locate(start)
    return drive, goal


def _anywhere(lesson: Lesson, random: Random, away_from: list[Point]) -> Pose:
    line, world, far = lesson.course.line, lesson.course.world, FAR
    while True:
        pose = set_down(
            Pose(*line.at(random.uniform(0, line.length)), random.uniform(-math.pi, math.pi)), random
        )
        fits = world.clearance(pose.x, pose.y) > lesson.rig.robot.body.radius + 0.05
        if fits and all(math.dist(pose[:2], point) > far for point in away_from):
            return pose
        far -= 0.001  # a small course may have no floor so far from both


def _finish(lesson: Lesson, drive: Drive, goal: str) -> tuple[Drive, Point]:
    drive.pilot.go(goal)
    drive.until_it_ends(time_limit(lesson), PATIENCE)
    return drive, lesson.points[goal]
