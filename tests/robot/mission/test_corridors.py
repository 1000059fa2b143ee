"""Bare corridors, where one reading cannot tell the place or even the way that the robot faces."""

import math
from dataclasses import replace

import pytest
from msgspec import structs

from tests.support.floor import RIG, assert_arrives, robot_in, run_until, teach
from tolman.config.robot import Sonar
from tolman.fixed_point import Spot, metres
from tolman.geometry import Pose
from tolman.localization.estimate import near_the_line
from tolman.localization.localizer import Localizer
from tolman.perception.ring import Ring
from tolman_sim import Box, World
from tolman_sim.world import outline

# 1.2 m wide, with a dead end to the west, and to the east a turn to the north.
ELL = World(walls=outline([(-9, -0.6), (5.6, -0.6), (5.6, 4), (4.4, 4), (4.4, 0.6), (-9, 0.6)]))
WEST, MIDDLE, BEND, NORTH = (-8.4, 0.0), (0.0, 0.0), (5.0, 0.0), (5.0, 3.2)


def taught(name, points, start, end, rig=RIG):
    heading = math.atan2(points[1][1] - points[0][1], points[1][0] - points[0][0])
    drive = robot_in(ELL, points[0], heading, rig=rig, seed=len(name))
    teach(drive, name, points, start, end)
    return drive.pilot.routes[name]


def joins_at_the_middle(onward):
    pilot = robot_in(routes=[taught("in", [NORTH, BEND, MIDDLE], "north", "middle")]).pilot
    pilot.adopt(taught("onward", onward, "middle", "end").to_bytes())
    return pilot.routes["in"], pilot.routes["onward"].joins


def test_a_route_that_cannot_be_the_way_back_joins_straight_on_in_a_bare_corridor():
    inward, (join,) = joins_at_the_middle([MIDDLE, WEST])
    assert math.cos(join.spot.pose().heading - inward.end.pose().heading) > 0.95


@pytest.mark.parametrize("joined", [True, False])
def test_floor_beyond_the_end_of_a_route_is_taught_only_if_another_goes_on_from_there(joined):
    pilot = robot_in(routes=[taught("in", [NORTH, BEND, MIDDLE], "north", "middle")]).pilot
    if joined:
        pilot.adopt(taught("onward", [MIDDLE, WEST], "middle", "end").to_bytes())
    network = pilot.map.network
    localizer, (end, *_) = Localizer(Ring.of(RIG.robot), network), network.places["middle"]
    localizer.start_at(end, network.atlas.spot(end))
    ahead = near_the_line(network, Spot(metres(0.6)), metres(0.75), metres(0.45))
    assert localizer.estimate.probability(ahead) == pytest.approx(float(joined), abs=0.01)


def test_a_route_that_may_be_the_way_back_is_not_joined_straight_on():
    assert joins_at_the_middle([MIDDLE, BEND, NORTH])[1] == ()


@pytest.mark.parametrize("seed", range(3))
def test_unable_to_tell_which_way_it_faces_it_keeps_to_floor_that_is_taught_either_way(seed):
    route = taught("out", [MIDDLE, BEND, NORTH], "middle", "north")
    drive = robot_in(ELL, MIDDLE, math.pi, [route], seed=seed)
    drive.pilot.locate("middle")
    drive.pilot.go("north")
    drive.until_it_ends(120, patience=5)
    assert drive.track[:, 0].min() > -0.75
    assert drive.pilot.status.mode == "lost" or math.dist(drive.body.pose[:2], NORTH) < 0.3


def test_at_a_shut_door_that_makes_a_dead_end_it_waits():
    route = taught("all", [WEST, BEND, NORTH], "west", "north")
    drive = robot_in(replace(ELL, furniture=[Box(0.0, 0.0, 0.1, 1.2)]), WEST, 0.0, [route])
    drive.pilot.locate("west")
    drive.pilot.go("north")
    run_until(drive, "blocked", 60)
    at_the_door = drive.body.x
    drive.wait(80)
    assert (drive.pilot.status.mode, abs(drive.track[-800:, 0] - at_the_door).max() < 0.5) == (
        "blocked",
        True,
    )
    drive.simulation.change_world(ELL)
    assert_arrives(drive, NORTH, 60)


def test_carried_round_in_a_corridor_it_stops_at_the_dead_end_and_claims_nothing():
    route = taught("all", [WEST, BEND, NORTH], "west", "north")
    drive = robot_in(ELL, WEST, 0.0, [route])
    drive.pilot.locate("west")
    drive.pilot.go("north")
    while drive.body.x < -3.5:
        drive.tick()
    drive.body.carry_to(Pose(-5.2, -drive.body.y, drive.body.pose.heading + math.pi))
    drive.until_it_ends(60, patience=15)
    assert drive.pilot.status.mode in ("blocked", "lost")
    assert (drive.pilot.status.confidence < 0.99, drive.body.contacts) == (True, [])


def test_a_ring_that_hears_only_ahead_does_not_join_the_way_back_straight_on():
    ring = Sonar((90.0, 50.0, 30.0, 10.0, -10.0, -30.0, -50.0, -90.0), 25.0, 5.0)
    rig = RIG._replace(robot=structs.replace(RIG.robot, sonar=ring))
    pilot = robot_in(routes=[taught("in", [NORTH, BEND, MIDDLE], "north", "middle", rig)], rig=rig).pilot
    pilot.adopt(taught("back", [MIDDLE, BEND, NORTH], "middle", "end", rig).to_bytes())
    assert pilot.routes["back"].joins == ()
