"""The referee's measures, on a pilot that says what the test tells it to, and the worlds of the trials."""

import math
from random import Random
from types import SimpleNamespace

import pytest

from tolman.geometry import Pose
from tolman.signals import STILL, Twist
from tolman.status import Status
from tolman_sim import IDEAL, Simulation, World
from tolman_sim.rigs import RIGS
from tolman_sim.trials.conduct import Referee
from tolman_sim.trials.drive import Drive
from tolman_sim.trials.lesson import teach_course
from tolman_sim.trials.spots import on_untaught_floor, sound_different
from tolman_sim.worlds.corridors import door_across, twin_corridors
from tolman_sim.worlds.floor_plan import FloorPlan
from tolman_sim.worlds.mazes import maze

AHEAD = Twist(vx=0.3)


@pytest.fixture(scope="module")
def lesson():
    """Its wheels are unequal, so the route's own frame bends far from the true one."""
    rig = RIGS["differential"].with_parts(encoders=True, wheel_mismatch=0.03)
    return teach_course(twin_corridors(Random(0)), rig, Random(0))


class Script:
    def __init__(self, lesson):
        self.route, self.referee = lesson.routes[0], Referee(lesson)
        self.conduct = self.referee.conduct
        self.body = Simulation(World()).add_robot(lesson.rig.robot, lesson.places["a"], IDEAL)
        self.drive = Drive(None, self.body, self.referee)

    def play(self, seconds, mode, twist=STILL, event=0, confidence=0.0, goal="b", aside=0.0):
        self.drive.pilot = SimpleNamespace(
            step=lambda reading, drive: twist,
            status=Status(mode, route=self.route.name, event=event, confidence=confidence, goal=goal),
            pose_on_route=self.route.spot(event).pose().then(Pose(0, aside)),
        )
        self.drive.wait(seconds)


def test_an_estimate_is_judged_by_where_its_event_was_really_taught(lesson):
    script, end = Script(lesson), lesson.routes[0].places["b"]
    assert math.dist(lesson.routes[0].outline()[end], lesson.points["b"]) > 5
    script.play(1, "lost", event=end, confidence=0.98)
    script.play(0.3, "lost", event=end, confidence=0.99)
    assert script.conduct.found_after is None
    script.body.carry_to(lesson.places["b"])
    script.play(0.5, "lost", event=end, confidence=1, aside=0.3)
    script.play(0.2, "lost", event=end, confidence=1, aside=0.7)
    conduct = script.conduct
    assert (conduct.ticks, conduct.sure_ticks, conduct.wrong_ticks, conduct.wrong_ticks_unfound) == (
        20,
        10,
        5,
        3,
    )
    assert conduct.found_after == pytest.approx(1.4)


def test_only_getting_somewhere_ends_a_stall(lesson):
    script = Script(lesson)
    script.play(10, "going", AHEAD)
    assert script.conduct.stalled < 2
    for _ in range(4):
        script.play(8, "going", Twist(wz=0.5))
        script.play(2, "blocked")
    assert script.conduct.stalled == pytest.approx(33, abs=1)


def test_a_brief_mode_counts_unless_an_order_or_a_stop_ended_it(lesson):
    script = Script(lesson)
    script.play(0.1, "idle", goal=None)
    script.play(0.2, "going")
    script.play(0.7, "blocked")
    script.play(2, "going")
    script.play(0.3, "arrived")
    script.play(0.1, "going", goal="a")
    conduct = script.conduct
    assert (conduct.briefest, conduct.briefest_mode, conduct.false_starts) == (0.7, "blocked", 1)


def test_after_a_carry_it_counts_the_metres_until_the_robot_gives_up(lesson):
    script = Script(lesson)
    script.play(3, "going", AHEAD)
    assert script.conduct.after_carry is None
    script.body.carry_to(Pose(9, 9))
    for mode in ("blocked", "lost", "lost"):
        script.play(4, "going", AHEAD)
        script.play(2, mode)
    assert script.conduct.after_carry == pytest.approx(2.4, abs=0.1)
    assert script.conduct.since_carry == pytest.approx(3.6, abs=0.1)


def test_spots_along_a_bare_corridor_sound_alike_and_its_end_does_not(lesson):
    assert not sound_different(lesson, Pose(8, 0), Pose(11, 0, math.pi / 2))
    assert sound_different(lesson, Pose(8, 0), Pose(-0.6, 0))


@pytest.mark.parametrize("seed", range(3))
def test_untaught_floor_is_clear_of_the_route_and_of_its_stairs(lesson, seed):
    pose, world = on_untaught_floor(lesson, Random(seed))
    assert lesson.course.line.distance_to(pose.x, pose.y) > 1.2
    assert world.clearance(pose.x, pose.y) > 0.3
    assert not world.over_stairs(pose.x, pose.y)


@pytest.mark.parametrize("seed", range(3))
def test_a_shut_door_leaves_no_way_through_a_maze(seed):
    course = maze(Random(seed), 3)
    ends = course.line.at(0), course.line.at(course.line.length)
    shut = World([*course.world.walls, door_across(course, Random(seed))])
    assert FloorPlan(course.world, 0.15).way(*ends)
    assert FloorPlan(shut, 0.15).way(*ends) is None
