import math
from dataclasses import replace
from random import Random

import msgspec
import pytest

from tests.support.floor import (
    DESK,
    DOOR,
    HALL,
    RIG,
    SINK,
    assert_arrives,
    at_the_desk,
    robot_in,
    run_until,
    teach,
    two_legs,
)  # fmt: skip
from tolman.config.hardware import Battery
from tolman.config.robot import Driving, Sonar
from tolman.geometry import Pose
from tolman.orders import Visit
from tolman.signals import STILL
from tolman_sim import Box, Post, World
from tolman_sim.hardware import PAPER
from tolman_sim.rigs import RIGS, Rig, paper_robot
from tolman_sim.trials.t_maze import seek_object, t_maze_rig, teach_t_maze
from tolman_sim.world import outline
from tolman_sim.worlds.t_maze import START, t_maze, t_maze_line

CORNER = (0.0, 2.2)
SHUT = replace(HALL, furniture=[*HALL.furniture, Box(1.9, -0.05, 0.1, 1.5)])


def test_an_errand_waits_at_its_stops_in_order():
    drive = at_the_desk()
    drive.pilot.errand([Visit("sink", wait=3), "door"])
    run_until(drive, "waiting", 60)
    assert math.dist(drive.body.pose[:2], SINK) < 0.2
    assert drive.pilot.status.later_goals == ("door",)
    drive.wait(2.5)
    assert (drive.pilot.status.mode, drive.sent) == ("waiting", STILL)
    assert_arrives(drive, DOOR)


def test_a_patrol_goes_round_a_closed_loop_the_short_way():
    drive = robot_in()
    teach(drive, "out", [DESK, DOOR, SINK], "desk", "sink")
    teach(drive, "home", [SINK, CORNER, DESK], "sink", "desk")
    before = drive.body.distance
    drive.pilot.errand(["sink", "desk"], laps=2)
    assert_arrives(drive, DESK, 180)
    assert 4 * 4.5 < drive.body.distance - before < 4 * 5.8


def test_a_loop_that_ends_where_it_began_is_driven_whole():
    drive = robot_in()
    teach(drive, "loop", [DESK, DOOR, SINK, CORNER, DESK], "start", "end")
    drive = robot_in(routes=drive.pilot.routes.values(), seed=3)
    drive.pilot.locate("start")
    drive.pilot.go("end")
    assert_arrives(drive, DESK)
    assert drive.body.distance > 9


def test_routes_join_where_one_was_taught_on_from_another_with_no_name_there():
    drive = robot_in()
    teach(drive, "hall", [DESK, DOOR], start="desk")
    teach(drive, "side", [DOOR, SINK], end="sink")
    drive.pilot.go("desk")
    assert_arrives(drive, DESK)


def test_routes_that_only_look_alike_are_not_joined():
    drive = robot_in()
    teach(drive, "hall", [DESK, DOOR], "desk", "door")
    drive.carry(Pose(*DESK), seconds=10)
    teach(drive, "again", [DESK, DOOR, SINK], end="sink")
    assert drive.pilot.routes["again"].joins == ()


def test_routes_taught_apart_join_at_a_name_at_the_angle_between_them():
    first, second = robot_in(), robot_in(at=DOOR, heading=math.pi / 2, seed=5)
    teach(first, "hall", [DESK, DOOR], "desk", "door")
    teach(second, "side", [DOOR, SINK], "door", "sink")
    first.pilot.adopt(second.pilot.routes["side"].to_bytes())
    (join,) = first.pilot.routes["side"].joins
    assert join.spot.pose().heading == pytest.approx(math.pi / 2, abs=0.2)
    first.pilot.go("sink")
    assert_arrives(first, SINK)


def test_a_shut_door_blocks_it_until_it_opens():
    drive = at_the_desk(world=SHUT)
    drive.pilot.go("door")
    run_until(drive, "blocked", 30)
    waiting_at = drive.body.pose[:2]
    drive.wait(45)
    assert drive.pilot.status.mode == "blocked"
    assert drive.pilot.status.reason
    assert math.dist(drive.body.pose[:2], waiting_at) < 0.6
    drive.simulation.change_world(HALL)
    assert_arrives(drive, DOOR)


def test_after_two_minutes_blocked_it_waits_for_a_person():
    drive = at_the_desk(world=SHUT)
    drive.pilot.go("door")
    run_until(drive, "paused", 160)
    assert drive.simulation.t > 120
    drive.simulation.change_world(HALL)
    drive.wait(3)
    assert drive.sent == STILL
    drive.pilot.resume()
    assert_arrives(drive, DOOR)


def test_blocked_it_takes_another_taught_way():
    drive = robot_in()
    teach(drive, "short", [DESK, DOOR], "desk", "door")
    teach(drive, "long", [DOOR, SINK, CORNER, DESK], "door", "desk")
    drive.simulation.change_world(SHUT)
    drive.pilot.go("door")
    assert_arrives(drive, DOOR, 150)
    assert drive.track[-400:, 1].max() > 2


def test_carried_in_mid_drive_on_a_floor_with_no_drops_it_finds_itself_and_carries_on():
    drive = at_the_desk(rig=RIG.without_drops())
    drive.pilot.go("door")
    drive.wait(6)
    drive.body.carry_to(Pose(3.0, 1.8, 2.0))
    assert_arrives(drive, DOOR, 150)


def test_in_an_untaught_room_it_only_turns_and_says_lost_until_it_is_put_back():
    drive = at_the_desk()
    drive.pilot.go("sink")
    drive.wait(5)
    drive.simulation.change_world(World(walls=outline([(-3, -2.5), (6, -3), (6, 4), (-4, 3)])))
    before = drive.body.distance
    run_until(drive, "lost", 20)
    drive.wait(20)
    assert drive.body.distance - before < 0.6
    assert "fits no taught place" in drive.pilot.status.reason
    drive.simulation.change_world(HALL)
    drive.body.carry_to(Pose(*DOOR, -2.0))
    drive.pilot.locate("door")
    assert_arrives(drive, SINK)


def test_a_wrong_hint_given_twice_is_no_surer():
    drive = robot_in(routes=two_legs(), seed=1)
    drive.pilot.locate("door")
    drive.pilot.locate("door")
    assert drive.pilot.status.confidence < 0.99
    drive.pilot.go("door")
    drive.wait(6)
    assert drive.pilot.status.mode != "arrived"


def test_a_wrong_hint_is_no_arrival():
    drive = robot_in(routes=two_legs())
    drive.pilot.locate("sink")
    drive.pilot.go("sink")
    run_until(drive, "lost", 20)
    assert drive.body.distance < 0.5


def test_a_ring_that_hears_only_ahead_repeats_but_does_not_drive_back():
    ring = Sonar((90.0, 50.0, 30.0, 10.0, -10.0, -30.0, -50.0, -90.0), 25.0, 5.0)
    rig = RIG._replace(robot=msgspec.structs.replace(RIG.robot, sonar=ring))
    drive = robot_in(rig=rig)
    teach(drive, "hall", [DESK, DOOR, SINK], "desk", "sink")
    drive.pilot.go("desk")
    run_until(drive, "lost", 20)
    assert "no taught way" in drive.pilot.status.reason
    drive.carry(Pose(*DESK, 2.5), seconds=10)
    drive.pilot.locate("desk")
    drive.pilot.go("sink")
    assert_arrives(drive, SINK)


def on_battery(home):
    robot = msgspec.structs.replace(RIG.robot, battery=Battery(7.2, 6.8, 6.4), driving=Driving(home=home))
    drive = at_the_desk(rig=RIG._replace(robot=robot))
    volts, read = [8.0], drive.body.read
    drive.body.read = lambda: msgspec.structs.replace(read(), battery=volts[0])
    drive.pilot.go("sink")
    drive.wait(6)
    return drive, volts


def test_a_low_battery_sends_it_home_and_an_empty_one_stops_it():
    drive, volts = on_battery(home="desk")
    volts[0] = 6.6
    assert_arrives(drive, DESK)
    with pytest.raises(ValueError, match="battery is low"):
        drive.pilot.go("door")
    volts[0] = 8.0
    drive.wait(6)
    assert drive.pilot.status.charge == "ok"
    assert "ran low on the way to 'sink'" in drive.pilot.status.reason
    volts[0] = 6.0
    drive.wait(6)
    drive.tick(msgspec.structs.replace(STILL, vx=0.2))
    assert (drive.sent, drive.pilot.status.charge) == (STILL, "empty")


def test_a_sag_is_ridden_out_and_with_no_home_a_low_battery_pauses():
    drive, volts = on_battery(home=None)
    volts[0] = 3.0
    drive.wait(5)
    volts[0] = 8.0
    drive.wait(1)
    assert (drive.pilot.status.mode, drive.pilot.status.charge) == ("going", "ok")
    volts[0] = 6.6
    run_until(drive, "paused", 10)
    assert drive.pilot.status.reason == "the battery is low"


@pytest.mark.parametrize(
    ("visits", "laps"), [([], 1), (["door"], 0), (["door"], 10**20), ([Visit("door", wait=math.nan)], 1)]
)
def test_a_senseless_errand_is_refused(visits, laps):
    with pytest.raises(ValueError, match=r"an errand|wait at"):
        at_the_desk().pilot.errand(visits, laps)


def test_a_patrol_that_would_never_move_is_refused():
    with pytest.raises(ValueError, match="'desk' alone would never move"):
        at_the_desk().pilot.errand(["desk", "Desk"], laps=None)


@pytest.mark.parametrize("gap", [0, 10])
@pytest.mark.parametrize("side", ["left", "right"])
def test_a_robot_put_back_at_a_look_alike_start_does_not_take_it_for_the_end(side, gap):
    drive = robot_in(world=t_maze(side), rig=t_maze_rig(RIGS["cheap"]))
    for arm in ("left", "right"):
        teach(drive, arm, t_maze_line(arm).points)
        drive.carry(START, gap)
    assert [route.joins for route in drive.pilot.routes.values()] == [(), ()]
    drive.carry(START, 10)
    drive.pilot.go("red")
    drive.until_it_ends(180, 20)
    assert math.dist(drive.body.pose[:2], t_maze_line(side).points[-1]) < 0.3
    assert drive.pilot.status.mode == "arrived"


@pytest.mark.parametrize("seed", range(4))
def test_two_untied_lessons_down_one_corridor_do_not_count_as_look_alikes(seed):
    random = Random(seed)
    drive, goal = seek_object(teach_t_maze(seed, Rig(paper_robot("differential"), PAPER), random), random)
    assert drive.pilot.status.mode == "arrived" and math.dist(drive.body.pose[:2], goal) < 0.25


def test_a_hint_given_before_the_first_reading_after_a_carry_holds():
    drive = at_the_desk()
    drive.tick()
    drive.carry(Pose(*DOOR, 1.0), seconds=10)
    drive.pilot.locate("door")
    drive.pilot.go("sink")
    assert_arrives(drive, SINK)
    assert drive.body.distance < 2.6


def test_a_route_that_doubles_back_over_itself_is_driven_to_its_end():
    drive = robot_in()
    teach(drive, "there and back", [DESK, DOOR, (1.0, -0.1)], "desk", "shelf")
    drive = robot_in(routes=drive.pilot.routes.values(), seed=4)
    drive.pilot.locate("desk")
    drive.pilot.go("shelf")
    assert_arrives(drive, (1.0, -0.1), 40)


def test_it_carries_straight_on_once_people_who_stood_round_it_have_gone():
    drive = at_the_desk()
    drive.pilot.go("sink")
    drive.wait(9)
    x, y, _ = drive.body.pose
    crowd = [
        Post(x + 0.5 * math.cos(angle), y + 0.45 * math.sin(angle), 0.2) for angle in (0, -1.5, 2.2, 3.4)
    ]
    drive.simulation.change_world(replace(HALL, furniture=[*HALL.furniture, *crowd]))
    drive.wait(20)
    drive.simulation.change_world(HALL)
    assert_arrives(drive, SINK, 20)


def test_it_does_not_stand_for_ever_just_short_of_a_goal_that_something_is_up_against():
    drive = at_the_desk(world=replace(HALL, furniture=[*HALL.furniture, Box(3.19, 0, 0.1, 0.3)]))
    drive.pilot.go("door")
    assert_arrives(drive, DOOR, 60, within=0.3)
