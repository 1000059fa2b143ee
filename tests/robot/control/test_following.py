import math
import pickle

import numpy as np
import pytest

from tests.support.guided import Guided, corridor, guided, rig_with
from tolman.mission.action import Follow
from tolman_sim import Box, Simulation, World

RIGS = ["differential", "holonomic", "cheap"]
SHORT = [(0, 0), (3, 0)]


def arrives_untouched(robot, seconds=60):
    return robot.run(seconds) and not robot.body.contacts


@pytest.mark.parametrize("rig", RIGS)
def test_it_starts_facing_away_and_comes_to_rest_on_the_goal(rig):
    robot = guided(corridor(), rig, SHORT, heading=math.pi)
    assert arrives_untouched(robot, 25)
    robot.run(1)
    assert robot.miss < 0.04


@pytest.mark.parametrize(
    ("rig", "period"),
    [
        (rig_with(sonar={"bearings_deg": (0.0,), "cone_deg": 30.0}), 0.1),
        (rig_with("holonomic", sonar={"bearings_deg": (-40.0, 0.0, 25.0)}), 0.1),
        (rig_with(sonar={"bearings_deg": (-90.0, -50.0, -10.0, 10.0, 50.0, 170.0), "cone_deg": 15.0}), 0.1),
        (rig_with(body={"radius": 0.04, "max_speed": 0.15, "max_turn": 4.0}), 0.1),
        (rig_with(body={"radius": 0.35, "max_speed": 1.0, "max_turn": 2.0}), 0.05),
        ("cheap", 0.02),
        ("differential", 0.3),
    ],
)
def test_other_rings_bodies_and_tick_rates_turn_a_corner(rig, period):
    world = World(walls=[(-1, 0.7, 1.3, 0.7), (1.3, 0.7, 1.3, 3), (-1, -0.7, 2.7, -0.7), (2.7, -0.7, 2.7, 3)])
    assert arrives_untouched(guided(world, rig, [(0, 0), (2, 0), (2, 1.5)], period=period))


def test_a_weaving_line_is_driven_straighter():
    x = np.arange(0, 5, 0.05)
    robot = guided(corridor(2), "differential", np.column_stack([x, 0.1 * np.sin(x * math.tau / 1.2)]))
    assert arrives_untouched(robot)
    assert np.std([pose.y for pose in robot.trail if 1 < pose.x < 4]) < 0.035


@pytest.mark.parametrize("rig", RIGS)
def test_a_line_that_doubles_back_is_followed_to_its_tip(rig):
    robot = guided(corridor(2), rig, [(0, 0), (1.5, 0), (0.3, 0.1)])
    assert arrives_untouched(robot)
    assert max(pose.x for pose in robot.trail) > 1.3


def test_a_sliding_body_holds_the_taught_heading():
    robot = guided(corridor(3), "holonomic", SHORT, heading=1.5)
    robot.headings[:] = 1.5
    assert arrives_untouched(robot)
    assert all(abs(pose.heading - 1.5) < 0.2 for pose in robot.trail)


@pytest.mark.parametrize("rig", RIGS)
@pytest.mark.parametrize("error", [0.1, -0.1])
def test_a_narrow_doorway_with_the_localizer_off(rig, error):
    world = corridor(3, walls=[(1.8, 0.35, 1.8, 2), (1.8, -0.35, 1.8, -2)])
    assert arrives_untouched(guided(world, rig, SHORT, error=(0, error)), 25)


@pytest.mark.parametrize("rig", RIGS)
def test_it_goes_round_a_box_within_the_band(rig):
    robot = guided(corridor(2.4, furniture=[Box(1.8, 0.05, 0.3, 0.3)]), rig, SHORT)
    assert arrives_untouched(robot)
    assert robot.widest < 0.5


@pytest.mark.parametrize("rig", RIGS)
def test_it_waits_rather_than_leave_the_band(rig):
    robot = guided(corridor(5, furniture=[Box(1.5, 0, 0.3, 0.9)]), rig, SHORT)
    assert not robot.run(25)
    assert robot.widest < 0.5
    assert not robot.body.contacts
    assert all(robot.obstructions[-50:])

    robot.simulation.change_world(corridor(5))
    assert arrives_untouched(robot, 25)
    assert robot.obstructions[-1] is None


def test_a_wider_band_lets_it_round():
    world = corridor(5, furniture=[Box(1.5, 0, 0.3, 0.9)])
    assert arrives_untouched(guided(world, rig_with(driving={"max_detour": 1.0}), SHORT))


def test_stray_echoes_slow_it_but_do_not_turn_it_aside():
    robot = guided(corridor(), rig_with("cheap", crosstalk=0.05), SHORT)
    assert arrives_untouched(robot, 35)
    assert robot.widest < 0.25


@pytest.mark.parametrize("rig", ["differential", "cheap"])
def test_two_robots_that_meet_head_on_pass(rig):
    simulation = Simulation(corridor(1.4), seed=1)
    east, west = Guided(simulation, rig, [(0, 0), (4, 0)]), Guided(simulation, rig, [(4, 0), (0, 0)])
    while simulation.t < 80 and not (east.arrived and west.arrived):
        east.tick()
        west.tick()
        simulation.advance(0.1)
    assert east.arrived and west.arrived
    assert not east.body.contacts and not west.body.contacts


def test_a_pickled_controller_carries_on_alike():
    robot = guided(corridor(2.4, furniture=[Box(1.8, 0.05, 0.3, 0.3)]), "cheap", SHORT)
    robot.run(4)
    twin = pickle.loads(pickle.dumps(robot.parts))
    way = robot.way()
    assert twin.act(Follow(way)) == robot.parts.act(Follow(way))
