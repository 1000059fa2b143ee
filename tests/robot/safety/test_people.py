import math

import numpy as np
import pytest

from tests.support.guided import Parts, corridor, guided, rig_with
from tolman.control.wish import Wish
from tolman.geometry import Pose
from tolman.mission.action import ByHand
from tolman.perception.cone import Cone
from tolman.perception.strangers import Stranger, _is_nearer_part
from tolman.signals import STILL, Reading, Twist
from tolman_sim import Person, Post, ScriptedMover, World

PATH = [(0, 0), (6, 0)]
RIGS = ["differential", "cheap"]


def speeds(robot, seconds):
    """The true speed at each tick."""
    return [robot.run(0.1) or robot.body.velocity.vx for _ in range(round(10 * seconds))]


@pytest.mark.parametrize("rig", RIGS)
@pytest.mark.parametrize("pace", [0.5, 1.2])
def test_it_never_closes_on_somebody_who_walks_round_and_round_it(rig, pace):
    robot = guided(corridor(8), rig, PATH)
    circle = [(0.36 * math.cos(k * math.tau / 24), 0.36 * math.sin(k * math.tau / 24)) for k in range(24)]
    robot.run(1, lambda: ByHand(robot.sent))
    robot.simulation.add_mover(ScriptedMover([*circle, circle[0]], pace, repeat=True))
    robot.run(1, lambda: ByHand(robot.sent))
    assert np.mean(speeds(robot, 4)) < 0.05
    assert not robot.body.contacts


def passed_by_a_walker(rig, gives_way=False):
    robot = guided(corridor(1.6 if gives_way else 1.2, length=50), rig, [(0, 0), (48, 0)])
    walker = Person([(4, 0), (-0.7, 0)], 1.0, repeat=False, gives_way=gives_way)
    robot.simulation.add_mover(walker)
    robot.run(9)
    assert walker.x < robot.body.x - 1 and not robot.body.contacts
    robot.simulation.remove_mover(walker)
    return robot


def test_a_slow_ring_goes_gently_after_being_walked_into_and_keeps_right_until_people_are_long_gone():
    robot = passed_by_a_walker("cheap")
    assert robot.body.contacts_by_others
    assert 0.1 < np.mean(speeds(robot, 8)) < 0.22
    aside = robot.body.y
    robot.run(115)
    assert np.median(speeds(robot, 3)) > 0.25
    assert aside < robot.body.y - 0.05


@pytest.mark.parametrize("rig", RIGS)
def test_somebody_who_gives_way_slows_it_only_while_they_pass(rig):
    robot = passed_by_a_walker(rig, gives_way=True)
    assert robot.local_map.people_about
    assert np.mean(speeds(robot, 3)) > 0.24


@pytest.mark.parametrize("rig", RIGS)
def test_something_put_down_beside_the_way_holds_it_up_only_briefly(rig):
    robot = guided(corridor(3), rig, PATH)
    robot.run(2)
    robot.simulation.drop(robot.body.x + 0.55, 0.5)
    assert min(speeds(robot, 1)) < 0.2
    assert max(speeds(robot, 3)) > 0.25


def test_among_people_a_leg_that_it_has_come_up_to_is_not_taken_for_one_who_brushed_past():
    robot = passed_by_a_walker("cheap")
    robot.run(2, STILL)
    leg = robot.body.pose.then(Pose(0.3, 0.0))
    robot.simulation.change_world(World(furniture=[Post(leg.x, leg.y, 0.02)]))
    robot.run(3, STILL)
    robot.run(2, Twist(0.03))
    robot.run(1, Twist(wz=0.4))  # which puts it between two cones
    robot.run(2, STILL)
    assert robot.local_map.people_about
    assert np.hypot(*(robot.local_map.obstacles - robot.pose[:2]).T).min() < 0.25


@pytest.mark.parametrize(("moving", "lost"), [(0.0, 2), (0.9, 3)])
def test_a_few_lost_echoes_in_a_row_do_not_say_that_a_cone_is_empty(moving, lost):
    cone = Cone(1, 0.2, background=2.0, moving=moving)
    assert [cone.answers(0.1 * k, math.inf) for k in range(lost + 1)] == [False] * lost + [True]


def test_among_heedless_people_an_echo_that_is_lost_ahead_slows_it_further():
    robot, limits = passed_by_a_walker("cheap"), []
    robot.run(6, STILL, sonar=(0.7,) * 8, ages=(0.0,) * 8)
    for ahead in (0.7, math.inf):
        robot.run(0.1, STILL, sonar=(ahead, *[0.7] * 7), ages=(0.0,) * 8)
        limits.append(robot.parts.governor.limit(Wish(Twist(vx=0.3), steered=True)).limit)
    assert limits[-1].name == limits[-2].name == "hiding places"
    assert limits[-1].speed < limits[-2].speed - 0.03


def test_a_nearer_echo_that_may_be_a_wall_does_not_hide_somebody_who_closes_in():
    walker = Stranger(t=0.0, sensor=0, rim=0j, beam=1 + 0j, echo=0.6, moving=0.99, rate=1.2)
    nearer = walker._replace(sensor=1, echo=walker.echo - 0.1)
    assert _is_nearer_part(nearer, walker) and not _is_nearer_part(nearer._replace(moving=0.4), walker)


def speed_allowed_beside(ranges):
    """With somebody abeam, whose echoes a quick ring has just heard at these ranges."""
    parts = Parts(rig_with("differential").robot)
    for tick, echo in enumerate([2.0] * 8 + ranges):
        reading = Reading(0.1 * tick, (*[2.0] * 4, echo, *[2.0] * 11), ages=(0.0,) * 16)
        parts.local_map.update(reading, Pose(), np.ones(16, bool), None)
    return parts.governor.limit(Wish(Twist(vx=0.3), steered=True)).limit.speed


def test_it_creeps_for_somebody_who_closes_in_but_not_for_one_who_keeps_their_distance():
    assert speed_allowed_beside([0.45, 0.33, 0.21]) < 0.05
    assert speed_allowed_beside([0.22, 0.21, 0.21]) > 0.1
