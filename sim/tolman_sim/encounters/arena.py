"""Villacorta-Atienza and Makarov's arena, with nothing left out.

A differential robot with inertia and delay is driven by the whole `Pilot`, and all that it knows of the
movers comes from its sonars and from the overhead tracker's reading of rendered pictures, one tick late.
"""

import math
from typing import NamedTuple

from msgspec.structs import replace

from tolman.config.robot import Body, Robot, Sonar
from tolman.geometry import Pose, wrap
from tolman.pilot import Pilot
from tolman.signals import Mover, Reading, Twist
from tolman_host.overhead.tracker import OverheadTracker, View
from tolman_sim.crowds import scenes
from tolman_sim.crowds.crossing import Crossing, disc
from tolman_sim.hardware import PAPER
from tolman_sim.overhead import OverheadCamera
from tolman_sim.paths import Line
from tolman_sim.rigs import Rig
from tolman_sim.simulation import Simulation
from tolman_sim.teachers import Teacher
from tolman_sim.trials.drive import TICK, Drive, Observer
from tolman_sim.trials.lesson import Lesson
from tolman_sim.walkers import ScriptedMover
from tolman_sim.world import Box, World, outline
from tolman_sim.worlds.course import Course

ARENA_RIG = Rig(
    Robot(
        name="puck",
        body=Body("differential", radius=0.05, max_speed=scenes.ARENA_SPEED, max_turn=6.0, max_accel=2.0),
        sonar=Sonar(tuple(22.5 * k for k in range(16)), cone_deg=22.5, max_range=4.0),
    ),
    replace(PAPER, delay=0.1, camera_range=0.0),
)
# The fence is only a line on the floor. The room round it gives the sonars something to localize by.
ROOM = World(
    outline([(-0.6, -0.7), (2.3, -0.7), (2.3, 2.1), (-0.6, 2.1)]),
    [Box(-0.45, 0.2, 0.2, 0.5), Box(1.2, 1.95, 0.6, 0.2)],
)
LEAD_IN = 0.5  # seconds for which the tracker sees the movers before the robot may go
SETTING_OFF = 0.25  # seconds that delay and inertia cost; the movers' timetable allows for them
TIME_LIMIT = 25.0
AT_GOAL = 0.25  # m
TARGET = "ball"


class Attempt(NamedTuple):
    success: bool  # it arrived inside the fence, and nothing touched it, whoever's fault
    contacts: int  # the robot's fault
    seconds: float
    drive: Drive


class WatchedPilot(Pilot):
    """Each reading comes with the tracks of the picture taken a tick earlier."""

    def __init__(self, simulation: Simulation, seed: int) -> None:
        super().__init__(ARENA_RIG.robot)
        size, markers = (scenes.ARENA_SIDE, scenes.ARENA_SIDE), {self.robot.name: ("red", "blue")}
        self._camera = OverheadCamera(simulation, size, markers, seed)
        self._overhead = OverheadTracker(*self._camera.calibrate({TARGET: "green"}))
        self._view: View | None = None
        self.watched = False

    def step(self, reading: Reading, drive: Twist | None = None, override: bool = False) -> Twist:
        if self._view is not None and self.robot.name in self._view.poses:
            reading = replace(reading, tracks=self._view.tracks_for(self.robot.name, TICK))
        if self.watched:
            self._view = self._overhead.see(reading.t, self._camera.picture())
        return super().step(reading, drive, override)


def cross(seed: int, *, host: bool = True, observer: Observer | None = None) -> Attempt:
    """Taught the straight run in the empty arena, it drives it back among movers that are timed to hit it."""
    scene = scenes.arena(seed)
    goal = (scene.target.x, scene.target.y)
    line = Line([goal, (scene.robot.x, scene.robot.y)])
    drive = _switch_on(line.pose_at(0), seed, host)
    Lesson(Course(ROOM, (line,)), ARENA_RIG).teach(drive, "run", Teacher(drive.body, line), ("goal", "start"))
    while abs(off_course := wrap(line.reversed().pose_at(0).heading - drive.body.pose.heading)) > 0.05:
        drive.tick(Twist(wz=max(-1.5, min(1.5, 2 * off_course))))
    _release_movers(drive, scene, observer)
    drive.pilot.go("goal")
    attempt = _run(drive)
    return attempt._replace(success=attempt.success and math.dist(drive.body.pose[:2], goal) < AT_GOAL)


def chase(seed: int, *, host: bool = True, observer: Observer | None = None) -> Attempt:
    """It intercepts a ball that rolls across the arena, among the same movers."""
    scene = scenes.chase(seed)
    robot, target = scene.robot, scene.target
    drive = _switch_on(Pose(robot.x, robot.y, math.atan2(target.y - robot.y, target.x - robot.x)), seed, host)
    _launch(drive.simulation, target, "green")
    _release_movers(drive, scene, observer)
    drive.pilot.chase(TARGET)
    return _run(drive)


def _switch_on(pose: Pose, seed: int, host: bool) -> Drive:
    simulation = Simulation(ROOM, seed)
    body = simulation.add_robot(ARENA_RIG.robot, pose, ARENA_RIG.hardware)
    return Drive(WatchedPilot(simulation, seed), body, host=host)


def _launch(simulation: Simulation, mover: Mover, label: str | None = None) -> None:
    """So that it is where the scene starts it when the robot gets going."""
    path = [(mover.x + mover.vx * t, mover.y + mover.vy * t) for t in (-LEAD_IN - SETTING_OFF, TIME_LIMIT)]
    speed = math.hypot(mover.vx, mover.vy)
    simulation.add_mover(ScriptedMover(path, speed, mover.radius, label, start=simulation.t))


def _release_movers(drive: Drive, scene: Crossing, observer: Observer | None) -> None:
    for place, velocity, radius in zip(scene.places[0], scene.velocities[0], scene.radii, strict=True):
        _launch(drive.simulation, disc(place, float(radius), velocity))
    assert isinstance(drive.pilot, WatchedPilot)
    drive.pilot.watched = True
    drive.observers += [observer] if observer else []
    drive.wait(LEAD_IN)
    drive.body.contacts_by_others.clear()  # before the scene begins, a mover may pass through the start


def _run(drive: Drive) -> Attempt:
    body, began = drive.body, drive.simulation.t
    while drive.pilot.status.mode != "arrived" and drive.simulation.t - began < TIME_LIMIT:
        drive.tick()
    inside = bool(((drive.track > 0) & (drive.track < scenes.ARENA_SIDE)).all())
    success = (
        drive.pilot.status.mode == "arrived" and inside and not body.contacts and not body.contacts_by_others
    )
    return Attempt(success, len(body.contacts), drive.simulation.t - began, drive)
