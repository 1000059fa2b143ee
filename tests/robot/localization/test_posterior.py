"""What the robot believes, and how surely, after each kind of observation."""

import math
from dataclasses import replace
from types import SimpleNamespace

import pytest
from msgspec import structs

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
    two_legs,
)
from tolman import Pilot
from tolman.changes import PlaceKept
from tolman.fixed_point import Spot, metres
from tolman.geometry import Pose
from tolman.localization.frames import Transfer, keeps_to_the_line
from tolman.localization.parameters import WHOLE
from tolman.mapping.atlas import Atlas
from tolman.signals import STILL, Twist
from tolman_sim.paths import Line
from tolman_sim.teachers import Teacher


def test_a_hint_is_checked_against_what_it_hears():
    right, wrong = at_the_desk(), at_the_desk(at=SINK)
    for drive in (right, wrong):
        assert drive.pilot.status.confidence < 0.99
        drive.wait(1.5)
    assert (right.pilot.status.place, wrong.pilot.status.place) == ("desk", None)
    assert wrong.pilot.status.confidence < 0.9


def test_looking_cannot_tell_a_place_from_a_copy_of_it_but_being_led_along_it_can():
    drive = robot_in(routes=two_legs(), seed=2)
    for _ in range(200):
        drive.tick(Twist(wz=0.6))
    assert drive.pilot.status.confidence < 0.99
    assert drive.follow(Teacher(drive.body, Line([DESK, DOOR, SINK])))
    assert (drive.pilot.status.place, drive.pilot.status.confidence >= 0.99) == ("sink", True)


def test_the_weights_sum_to_one_and_an_estimate_never_changes_once_it_is_handed_out():
    drive, seen = at_the_desk(), []
    drive.pilot.go("sink")
    for _ in range(150):
        drive.tick()
        estimate, posterior = drive.pilot._localizer.estimate, drive.pilot._localizer._posterior
        total = posterior.elsewhere + sum(each.total for each in estimate.hypotheses)
        assert total / WHOLE == pytest.approx(1)
        seen += [(each.cloud, each.cloud.tobytes()) for each in estimate.hypotheses]
    assert all(cloud.tobytes() == before for cloud, before in seen)


def test_the_goal_has_no_bearing_on_the_posterior():
    told, untold = (robot_in(routes=two_legs(), seed=3) for _ in range(2))
    told.pilot.go("door")
    for _ in range(100):
        told.tick()
        untold.pilot.step(told.reading, drive=told.sent)
    assert told.pilot.insight.posterior == untold.pilot.insight.posterior != ()


def test_standing_still_does_not_wear_its_certainty_away():
    drive = at_the_desk()
    drive.wait(2)
    for second in range(2, 1200):
        drive.pilot.step(structs.replace(drive.body.read(), t=float(second) + 1))
        drive.simulation.advance(0.1)
    assert drive.pilot.status.place == "desk"


def alter(drive, **fields):
    drive.body.read = lambda: structs.replace(type(drive.body).read(drive.body), **fields)


def test_a_drop_where_the_route_has_none_counts_against_the_place():
    drive = at_the_desk()
    drive.wait(0.1)
    doubt = 1 - drive.pilot._localizer.estimate.on_a_route
    alter(drive, cliff=True)
    drive.tick()
    assert 1 - drive.pilot._localizer.estimate.on_a_route > 20 * doubt


def test_a_lifted_robot_stops_its_wheels_and_claims_no_place_until_it_has_checked():
    drive = at_the_desk()
    drive.pilot.go("door")
    drive.wait(3)
    alter(drive, lifted=True)
    drive.wait(2)
    assert (drive.sent, drive.pilot.status.confidence) == (STILL, 0)
    assert "off the floor" in drive.pilot.status.reason
    alter(drive)
    assert_arrives(drive, DOOR)


def restarted_at(spot, world=HALL):
    before = at_the_desk()
    before.pilot.go("door")
    assert_arrives(before, DOOR)
    before.wait(2)
    x, y, heading = before.body.pose
    drive = robot_in(world, spot or (x, y), heading, seed=7)
    drive.pilot = Pilot(RIG.robot, two_legs(), place=before.pilot.kept_place)
    return drive


def test_a_kept_place_is_checked_and_then_driven_from():
    drive = restarted_at(None)
    assert 0.5 < drive.pilot.status.confidence < 0.99
    drive.pilot.go("sink")
    assert_arrives(drive, SINK, 30)


@pytest.mark.parametrize(("spot", "furniture"), [((0.2, 2.2), HALL.furniture), ((1.5, 1.0), [])])
def test_moved_while_it_was_off_it_stays_put_and_erases_the_place(spot, furniture):
    drive = restarted_at(spot, replace(HALL, furniture=furniture))
    drive.pilot.go("sink")
    run_until(drive, "lost", 20)
    assert math.dist(drive.body.pose[:2], spot) < 0.05
    assert drive.pilot.kept_place is None


def test_the_place_is_stored_once_at_each_rest_and_erased_once_on_leaving():
    drive = at_the_desk()
    drive.wait(20)
    drive.pilot.go("door")
    assert_arrives(drive, DOOR)
    drive.wait(20)
    kept = [change.place for change in drive.pilot.take_changes() if isinstance(change, PlaceKept)]
    assert [place is not None for place in kept][:3] == [True, False, True]
    drive.wait(60)
    assert drive.pilot.take_changes() == []


def test_the_kept_place_follows_a_carry_along_the_same_route():
    drive = at_the_desk()
    drive.wait(2)
    assert drive.pilot.kept_place
    drive.body.carry_to(Pose(2.9, 0.0))
    drive.pilot.locate("door")
    drive.wait(5)
    restarted = Pilot(RIG.robot, two_legs(), place=drive.pilot.kept_place)
    assert restarted.insight.pose_on_route[0] == pytest.approx(2.9, abs=0.3)


@pytest.mark.parametrize("place", [b"", b"\xc1junk", "of a deleted route"])
def test_a_kept_place_that_no_longer_makes_sense_is_dropped(place):
    routes = two_legs()
    if isinstance(place, str):
        drive = at_the_desk()
        drive.wait(2)
        place, routes = drive.pilot.kept_place, routes[1:]
        assert place
    assert Pilot(RIG.robot, routes, place=place).status.confidence == 0


def test_a_hint_at_the_place_that_it_was_carried_to_is_not_doubted_for_the_carry():
    drive = at_the_desk()
    drive.wait(1)
    drive.carry(Pose(*DOOR, 2.0), seconds=10)
    drive.pilot.locate("door")
    drive.wait(1.5)
    assert drive.pilot.status.place == "door"


@pytest.mark.parametrize(("short_by", "crosses"), [(0.1, True), (1.0, False)])
def test_a_hypothesis_changes_route_only_once_it_has_reached_the_turning(short_by, crosses):
    atlas = Atlas(two_legs())
    end, start = atlas.lasts.item(0), atlas.firsts.item(1)
    turning = Transfer(start, atlas.spot(end), atlas.spot(start))
    hypothesis = SimpleNamespace(event=end, spot=atlas.spot(end).then(Spot(metres(-short_by))))
    assert keeps_to_the_line(hypothesis, turning, atlas) == crosses
