"""Whenever the robot is held back, the governor names the limit that binds."""

import math

import numpy as np
import pytest

from tests.support.guided import Parts, corridor, guided, rig_with
from tolman import Mover, Reading, Tracks, Twist
from tolman.control.line import Straightener
from tolman.control.wish import Wish
from tolman.geometry import Pose
from tolman.mission.action import Stand, Turn, Way
from tolman_sim import Box, ScriptedMover
from tolman_sim.rigs import CHEAP_ROBOT

AHEAD, OPEN, NAN = Twist(vx=0.3), [math.inf] * 8, math.nan
FENCE = [(-2, -2, 0.2, -2), (0.2, -2, 0.2, 2), (0.2, 2, -2, 2), (-2, 2, -2, -2)]
ACROSS = Way(np.column_stack([np.full(10, -0.45), np.arange(10) * 0.15 - 0.3]), np.zeros(10), ends=False)
BEHIND = Straightener(0.5).stretch(ACROSS, 0j)


def sensing(sonar=OPEN, **more):
    parts = Parts(CHEAP_ROBOT)
    parts.local_map.update(Reading(0.0, sonar, ages=[0.0] * 8, **more), Pose(), np.ones(8, bool), None)
    return parts


@pytest.mark.parametrize(
    ("sensed", "wish", "name", "words"),
    [
        ({}, Wish(Twist(NAN)), "bad command", "finite"),
        ({"sonar": [0.15, *OPEN[1:]]}, Wish(AHEAD), "braking distance", "in the way"),
        ({"sonar": [NAN, *OPEN[1:]]}, Wish(AHEAD), "failed sonar", "Sonar 0"),
        ({"sonar": [NAN] * 8}, Wish(AHEAD), "no sonar", "No sonar"),
        ({"sonar": [math.inf, NAN, *OPEN[2:]]}, Wish(AHEAD), "half blind", "poorly"),
        ({"sonar": [NAN] * 8}, Wish(AHEAD, override=True), "override", "creep"),
        ({"bumper": True}, Wish(AHEAD), "bumper or drop", "bumper"),
        ({"cliff": True}, Wish(Twist(-0.3)), "bumper or drop", "drop"),
        ({}, Wish(AHEAD, band=BEHIND), "taught floor", "taught"),
        ({"tracks": Tracks(0.0, [], FENCE)}, Wish(AHEAD, fenced=True), "arena fence", "arena"),
        ({"tracks": Tracks(0.0, [Mover(0.5, 0, -1, 0, 0.2)])}, Wish(AHEAD), "tracked mover", "Giving way"),
        ({}, Wish(AHEAD, quarry=Mover(0.35, 0, radius=0.1)), "pursuit", "chasing"),
        # Of two that hold, the lesser binds.
        ({"sonar": [0.25, NAN, *OPEN[2:]]}, Wish(AHEAD), "half blind", "poorly"),
        ({"sonar": [0.1, NAN, *OPEN[2:]]}, Wish(AHEAD), "braking distance", "in the way"),
        (
            {"sonar": [*OPEN[:4], NAN, *OPEN[5:]], "bumper": True},
            Wish(Twist(-0.3)),
            "failed sonar",
            "Sonar 4",
        ),
    ],
)
def test_the_limit_that_is_named_sets_the_speed(sensed, wish, name, words):
    twist, limit, feedback = sensing(**sensed).governor.limit(wish)
    assert limit.name == name and words in limit.reason
    assert limit.speed < 0.3
    assert abs(twist.vx) == pytest.approx(limit.speed, abs=1e-9 if limit.speed > 0.07 else 0.07)
    assert feedback.obstruction == (None if limit.speed else limit.reason)


def test_a_limit_that_does_not_hold_the_robot_back_is_not_named():
    parts = sensing([0.15, NAN, *OPEN[2:]])
    for action in (Stand(), Turn(0.6)):
        assert parts.act(action).limit is None
    assert parts.governor.limit(Wish(Twist(vx=0.07))).limit is None


def test_a_stall_is_named():
    robot = guided(corridor(3), rig_with(encoders=True))
    robot.body.stalled = True
    robot.run(3)
    assert robot.limit.name == "stall"


@pytest.mark.parametrize(
    ("boxes", "walker", "names"),
    [
        ([Box(2, 0.55, 0.3, 0.5), Box(2, -0.55, 0.3, 0.5)], False, {"tight squeeze"}),
        ([Box(2, 0, 0.3, 1.6)], False, {"no way"}),
        ([], True, {"people"}),
    ],
)
def test_a_robot_that_drives_straight_but_slowly_says_why(boxes, walker, names):
    robot, named = guided(corridor(1.6, 12, furniture=boxes), rig_with(), [(0, 0), (11, 0)]), set()
    if walker:
        robot.simulation.add_mover(ScriptedMover([(4, 0.5), (-0.6, 0.5)], 1.0))
    top = rig_with().robot.body.max_speed
    robot.run(1)
    for _ in range(150):
        before = robot.sent
        robot.run(0.1)
        if robot.sent.vx < 0.7 * top and robot.sent.vx <= before.vx and abs(robot.sent.wz) < 0.2:
            assert robot.limit is not None
        if robot.limit is not None:
            named.add(robot.limit.name)
    assert names <= named
