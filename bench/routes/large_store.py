"""A robot that knows hundreds of rooms is switched on in one, and driven until it says where it is."""

import math
from functools import cache
from random import Random

import numpy as np

from bench.routes.scenes import BOTH_DRIVES
from tolman.arrays import Floats
from tolman.config.robot import Robot
from tolman.geometry import Pose
from tolman.mapping import lesson as teaching
from tolman.mapping.route import Route
from tolman.perception.observation import Perception
from tolman.perception.ring import Ring
from tolman.pilot import Pilot
from tolman.snapshot import Snapshot
from tolman_sim.body import SimulatedBody
from tolman_sim.paths import Line
from tolman_sim.simulation import Simulation
from tolman_sim.teachers import Teacher
from tolman_sim.trials.drive import TICK, Drive, Observer
from tolman_sim.trials.lesson import Lesson, set_down
from tolman_sim.worlds.rooms import room

EVENTS = 100_000
ROUTE_LENGTH = 20.0  # m
ALLOWED = 10.0  # m of driving
SURE = 0.9  # the confidence at which an answer counts, right or wrong
RIGHT_WITHIN = 1.0  # m
RIG = BOTH_DRIVES[0]


def logged_lesson(
    name: str, robot: Robot, body: SimulatedBody, line: Line, ends: tuple[str, str] | None = None
) -> tuple[Route, Floats]:
    """With its true track. Recording it with the whole pilot would take five times as long."""
    teacher, senses, track = Teacher(body, line), Perception(robot), []
    recording = teaching.Lesson(name, Ring.of(robot))
    if ends:
        recording.mark(ends[0])
    while not teacher.done and body.simulation.t < 200:
        track.append(body.pose[:2])
        recording.record(senses.perceive(body.read()))
        senses.sent(twist := teacher.drive())
        body.command(twist)
        body.simulation.advance(TICK)
    if ends:
        recording.mark(ends[1])
    return recording.finish(), np.array(track)


def logged_route(number: int) -> tuple[Route, Lesson]:
    random = Random(f"room {number}")
    course = room(random, [ROUTE_LENGTH], doorway=number % 3 == 2)
    simulation = Simulation(course.world, number)
    body = simulation.add_robot(RIG.robot, set_down(course.line.pose_at(0), random), RIG.hardware)
    route, track = logged_lesson(f"room {number}", RIG.robot, body, course.line)
    return route, Lesson(course, RIG, (route,), tracks=[track])


@cache
def taught_rooms(events: int) -> tuple[dict[str, Lesson], Snapshot]:
    """Each room's lesson by the name of its route, and a pilot that knows them all."""
    lessons, taught = {}, 0
    while taught < events:
        route, lesson = logged_route(len(lessons))
        lessons[route.name] = lesson
        taught += route.event_count
    return lessons, Pilot(RIG.robot, [lesson.routes[0] for lesson in lessons.values()]).snapshot()


def true_point(lesson: Lesson, event: int) -> tuple[float, float]:
    """Where an event was really taught, going by its share of the route's length."""
    outline, track = lesson.routes[0].outline(), Line(lesson.tracks[0])
    return track.at(track.length * Line(np.array(outline[: event + 1])).length / Line(outline).length)


def find_itself(seed: int, observer: Observer | None = None, events: int = EVENTS) -> dict[str, object]:
    """A lost robot only turns on the spot, so a person drives it along the route, in either direction."""
    random = Random(f"start {seed}")
    lessons, snapshot = taught_rooms(events)
    name, lesson = random.choice(list(lessons.items()))
    line = lesson.course.line if random.random() < 0.5 else lesson.course.line.reversed()
    start = random.uniform(0, line.length - ALLOWED - 1)
    pose = set_down(Pose(*line.at(start), random.uniform(-math.pi, math.pi)), random)
    body = Simulation(lesson.course.world, seed).add_robot(RIG.robot, pose, RIG.hardware)
    drive = Drive(Pilot.restore(snapshot), body, observer)
    teacher = Teacher(body, line.part(start, line.length))
    while body.distance < ALLOWED and drive.simulation.t < 120 and not teacher.done:
        drive.tick(teacher.drive())
        status = drive.pilot.status
        if status.event is not None and status.confidence >= SURE:
            right = (
                status.route == name
                and math.dist(true_point(lesson, status.event), body.pose[:2]) < RIGHT_WITHIN
            )
            return {"found": right, "wrong": not right, "metres": body.distance if right else None}
    return {"found": False, "wrong": False, "metres": None}
