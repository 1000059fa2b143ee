"""A simulated tick, beside the same ring cast in plain numpy; and the time to load and plan on a map."""

import time
from functools import partial
from random import Random

import numpy as np

from bench.cpu import least_seconds
from bench.routes.courses import BUILDINGS, MAPS, NO_MAPS, building
from tolman.arrays import Floats
from tolman_sim import SimulatedBody, Simulation, rays
from tolman_sim.rigs import RIGS, Rig
from tolman_sim.teachers import Teacher
from tolman_sim.worlds.course import Course
from tolman_sim.worlds.mazes import maze
from tolman_sim.worlds.people import people_along
from tolman_sim.worlds.rooms import room
from tolman_sim.worlds.ros_map import load_map


def numpy_ring(body: SimulatedBody) -> Floats:
    """Every ray of the ring against every wall in reach: no discs, faults, camera or motion."""
    sonar, walls = body.robot.sonar, body.simulation.world.segments
    starts, spans = walls[:, :2] - body.pose[:2], walls[:, 2:] - walls[:, :2]
    near = np.hypot(*starts.T) < sonar.max_range + np.hypot(*spans.T)
    (px, py), (ex, ey) = starts[near].T, spans[near].T
    fan = np.linspace(-0.5, 0.5, int(np.ceil(sonar.cone / rays.RAY_SPACING - 1e-9)) + 1) * sonar.cone
    angles = (body.pose.heading + np.array(sonar.bearings)[:, None] + fan)[..., None]
    dx, dy = np.cos(angles), np.sin(angles)
    with np.errstate(divide="ignore", invalid="ignore"):
        cross = dx * ey - dy * ex
        along, share = (px * ey - py * ex) / cross, (px * dy - py * dx) / cross
    return np.where((along > 0) & (share >= 0) & (share <= 1), along, np.inf).min(axis=(1, 2))


def time_ticks(name: str, course: Course, rig: Rig, people: int = 0) -> None:
    simulation, start = Simulation(course.world), course.line.pose_at(0)
    body = simulation.add_robot(rig.robot, start, rig.hardware)
    for person in people_along(course, Random(0), people, clear_of=start[:2]):
        simulation.add_mover(person)
    teacher, ticks, spent, in_numpy = Teacher(body, course.line), 0, 0.0, []
    body.read()
    simulation.clearance(0.0, 0.0, 1.0)
    while not teacher.done:
        twist, began = teacher.drive(), time.thread_time()
        body.read()
        body.command(twist)
        simulation.advance(0.1)
        ticks, spent = ticks + 1, spent + time.thread_time() - began
        if ticks % 100 == 0:
            in_numpy.append(least_seconds(partial(numpy_ring, body)))
    tick = spent / ticks
    print(
        f"{name:<26}{rig.robot.name:<14}{len(course.world.segments):>6} walls {tick * 1e6:5.0f} us a tick,"
        f" {0.1 / tick:5.0f}x real time, {np.mean(in_numpy) / tick:5.1f}x the numpy ring"
    )


def main() -> None:
    courses = {"maze": maze(Random(0), 8), "room": room(Random(0), [30])}
    if not NO_MAPS:
        courses["intel"] = building("intel").course(Random(0), [50])
    for name, course in courses.items():
        for rig in ("differential", "cheap"):
            time_ticks(name, course, RIGS[rig])
    for people in (4, 40):
        time_ticks(f"room, {people} people", courses["room"], RIGS["cheap"], people)
    for name in () if NO_MAPS else BUILDINGS:
        loading = least_seconds(partial(load_map, next((MAPS / name).glob("*.yaml"))))
        planning = least_seconds(partial(building(name).course, Random(0), [50]))
        print(f"{name:<26}loads in {loading * 1e3:4.0f} ms; 50 m are planned in {planning * 1e3:4.0f} ms")
