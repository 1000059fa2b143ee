import math
from random import Random

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.floor import DESK, HALL, RIG, robot_in, teach, two_legs
from tolman import Pilot, Route, Twist
from tolman.fixed_point import ONE, TURN, Spot, metres
from tolman.geometry import Pose
from tolman.localization.logged import DriveLog, localize_log, route_from_log
from tolman.mapping.atlas import Atlas
from tolman.mapping.events import build_route
from tolman.mapping.floor_echo import without_the_floor
from tolman.mapping.network import Network
from tolman.mapping.plan import Plan
from tolman.mapping.route import Join
from tolman.mapping.survey import advice
from tolman.perception.predictor import PREDICTOR, Predictor
from tolman.perception.range_codes import RANGES
from tolman_sim import Marker, World
from tolman_sim.rigs import RIGS
from tolman_sim.world import outline

quick = settings(derandomize=True, max_examples=60, deadline=None)


def driven(*moves, rig=RIG):
    drive = robot_in(rig=rig)
    drive.pilot.teach("hall")
    for twist, seconds in moves:
        for _ in range(round(seconds * 10)):
            drive.tick(twist)
    drive.wait(0.5)
    drive.pilot.stop()
    return drive, drive.pilot.routes["hall"]


def closing_on_a_wall(parameters=PREDICTOR):
    """What one sonar foretells of each echo from a wall ahead. Only a break surprises it."""
    predictor, chances = Predictor(1, metres(9), parameters), []
    for step in range(41):
        distance = metres(0.2 * step)
        ranges = np.array([metres(8.4) - distance if step < 40 else metres(3)])
        codes, foretold, *_ = predictor.observe(Spot(distance), np.array([0]), np.array([0]), ranges)
        chances.append(foretold[0, codes[0]])
        assert predictor.surprised == (step == 40)
    return chances


def test_the_predictor_learns_that_a_wall_faces_it_and_is_surprised_by_a_break():
    unlearning = closing_on_a_wall(msgspec.structs.replace(PREDICTOR, learning_rate=0))
    gains = np.divide(closing_on_a_wall(), np.maximum(unlearning, 1))
    assert gains[39] > 1.05 > gains[5]


def test_an_echo_that_flickers_counts_for_little_but_a_new_scene_counts_in_full():
    predictor, random, sonars = Predictor(16, metres(9), PREDICTOR), Random(1), np.arange(16)

    def counted(first, rest):
        ranges = np.array([metres(first), *[metres(rest)] * 15])
        return predictor.observe(Spot(), sonars, sonars * TURN // 16, ranges).freshness.sum() / ONE

    flickering = [counted(random.uniform(0.3, 4), 1) for _ in range(40)]
    assert flickering[0] == 16 and max(flickering[10:]) < 0.2
    assert counted(8, 3) >= 15


def test_events_come_from_surprises_and_are_never_far_apart():
    route = two_legs()[0]
    drive = route.drive()
    calm = build_route("calm", msgspec.structs.replace(drive, surprises=np.zeros_like(drive.surprises)))
    assert drive.surprises.any()
    assert not np.array_equal(route.poses, calm.poses)
    assert np.diff(route.along).max() < metres(0.25)


def test_pausing_and_backing_up_leave_no_trace():
    ahead = Twist(vx=0.3)
    drive, route = driven((ahead, 5), (Twist(), 3), (Twist(vx=-0.2), 4), (ahead, 7))
    assert (np.diff(route.outline()[:, 0]) > 0).all()
    assert route.length == pytest.approx(drive.body.x, abs=0.3)


def test_a_spin_reveals_how_far_the_robot_really_turns():
    rig = RIG._replace(hardware=msgspec.structs.replace(RIG.hardware, turn_gain=0.85, gain_spread=0))
    drive, route = driven((Twist(vx=0.3), 2), (Twist(wz=1), math.tau / 0.85), (Twist(vx=0.3), 3), rig=rig)
    assert route.end.pose().heading == pytest.approx(drive.body.pose.heading, abs=0.25)


def test_a_route_comes_back_from_its_bytes_and_rebuilds_from_its_drive():
    route = two_legs()[0]
    back = Route.from_bytes(route.to_bytes())
    assert back.to_bytes() == route.to_bytes() == build_route("hall", back.drive()).to_bytes()


@quick
@given(st.data())
def test_a_damaged_route_is_refused(data):
    packed = bytearray(two_legs()[0].to_bytes())
    at = data.draw(st.integers(0, len(packed) - 1))
    packed[at] ^= 0x80
    for damaged in (packed, packed[:at]):
        with pytest.raises(ValueError, match="route"):
            Route.from_bytes(bytes(damaged))


@quick
@given(st.integers(0, 10_000))
def test_a_plan_is_the_shortest_chain_of_legs(seed):
    random, base = Random(seed), msgspec.structs.replace(two_legs()[0], marks=(), joins=())
    count, events = 4, base.event_count
    routes = [
        msgspec.structs.replace(
            base,
            id=str(index),
            joins=tuple(
                Join(
                    random.randrange(events), str(random.randrange(count)), random.randrange(events), base.end
                )
                for _ in range(random.randrange(3))
            ),
        )
        for index in range(count)
    ]
    costs = np.full((count * events,) * 2, np.inf)
    for first in range(0, count * events, events):
        costs[first : first + events, first : first + events] = np.abs(base.along[:, None] - base.along)
    for index, route in enumerate(routes):
        for join in route.joins:
            one, other = index * events + join.event, int(join.other_id) * events + join.other_event
            costs[one, other] = costs[other, one] = min(costs[one, other], metres(0.5))
    for via in range(len(costs)):
        costs = np.minimum(costs, costs[:, via, None] + costs[via])
    goal = random.randrange(len(costs))
    plan = Plan(Network(Atlas(routes)), [goal])
    legs = [plan.leg_from(event) for event in range(len(costs))]
    assert [math.inf if leg is None else leg.cost for leg in legs] == costs[:, goal].tolist()


def surveyed(world, end):
    drive = robot_in(world=world)
    teach(drive, "hall", [DESK, end])
    return [each.text for each in advice(drive.pilot.routes["hall"])]


def test_advice_names_a_bare_corridor_until_it_has_markers():
    walls = outline([(-0.6, -0.6), (18, -0.6), (18, 0.6), (-0.6, 0.6)])
    (text,) = surveyed(World(walls=walls), (17, 0))
    assert "is featureless" in text
    markers = [Marker(x, 0.5, "red", radius=0.04) for x in (5, 9, 13)]
    assert surveyed(World(walls=walls, markers=markers), (17, 0)) == []
    assert surveyed(HALL, (3, 0)) == []


@pytest.mark.parametrize("rig", ["differential", "cheap"])
@pytest.mark.parametrize("floor", [1.0, math.inf])
def test_advice_tells_an_echo_from_the_floor_from_the_walls_of_a_corridor(rig, floor):
    drive = robot_in(World(walls=outline([(-1, -0.5), (9, -0.5), (9, 0.5), (-1, 0.5)])), rig=RIGS[rig])
    read, noise = drive.body.read, np.random.default_rng(0)

    def hear():
        reading = read()
        return msgspec.structs.replace(
            reading, sonar=np.minimum(reading.sonar, floor * noise.normal(1, 0.02))
        )

    drive.body.read = hear
    teach(drive, "hall", [DESK, (5, 0)])
    assert any("the floor" in each.text for each in advice(drive.pilot.routes["hall"])) == (floor == 1)
    route = drive.pilot.routes["hall"]
    dropped = route.views[:16][without_the_floor(route, slice(0, 16)) != route.views[:16]]
    assert bool(len(dropped)) == (floor == 1)
    assert np.all(np.abs(RANGES[dropped] / metres(1) - 1.15) < 0.25)


def test_advice_names_the_route_that_a_stretch_looks_like():
    drive = robot_in(world=World(walls=HALL.walls, furniture=HALL.furniture))
    for name in ("first", "second"):
        drive.carry(drive.body.pose._replace(x=0, y=0, heading=0), seconds=10)
        teach(drive, name, [DESK, (3, 0), (3, 2.2)])
    (found,) = advice(drive.pilot.routes["second"], drive.pilot.routes.values())
    assert "looks like part of 'first'" in found.text


def test_a_log_without_motion_localizes_but_cannot_be_driven():
    drive, rows = robot_in(), []
    drive.observers.append(lambda drive: rows.append((drive.reading.t, drive.reading.sonar)))
    teach(drive, "hall", [DESK, (3, 0), (3, 2.2)])
    log = DriveLog(*map(np.array, zip(*rows, strict=True)))
    answers = [row for row, _ in localize_log(RIG.robot, log, DriveLog(log.t[50:], log.sonar[50:]))]
    assert np.mean([row is not None and abs(row - 50 - k) < 10 for k, row in enumerate(answers)]) > 0.9
    route = msgspec.structs.replace(route_from_log("log", RIG.robot, log), marks=((5, "shelf"),))
    with pytest.raises(ValueError, match="cannot be driven"):
        Pilot(RIG.robot, [route]).go("shelf")


def test_a_log_of_two_drives_is_not_made_into_one_route():
    drive, rows = robot_in(), []
    drive.observers.append(lambda drive: rows.append((drive.reading.t, drive.reading.sonar, 0.0, 0.0)))
    drive.wait(2)
    drive.carry(Pose(3.0, 2.0, 1.0), 8.0)
    drive.wait(2)
    log = DriveLog(*map(np.array, zip(*rows, strict=True)))
    with pytest.raises(ValueError, match="moved during the gap before t = 10"):
        route_from_log("log", RIG.robot, log)
