import math
from dataclasses import replace
from random import Random

import numpy as np
import pytest

from tests.support.guided import Parts
from tolman.geometry import Pose
from tolman.perception.ring import NOT_HEARD, SILENT
from tolman.perception.steady_ranges import SteadyRanges
from tolman.signals import Reading
from tolman_sim.encounters import tight_places
from tolman_sim.rigs import RIGS
from tolman_sim.trials.lesson import switch_on, teach_course


def test_a_sparse_ring_listens_for_a_smooth_door_and_does_not_touch_it():
    reasons = set()
    outcome = tight_places.to_a_door_ajar(
        1, tight_places.NARROW_CONES, lambda drive: reasons.add(drive.pilot.status.reason)
    )
    assert not outcome.contacts and outcome.metres > 2
    assert any("smooth door" in reason for reason in reasons)


@pytest.mark.parametrize(
    ("expected", "silences", "warned"), [(2, 3, True), (2, 2, False), (math.inf, 9, False)]
)
def test_only_the_lasting_silence_of_a_taught_wall_is_a_warning(expected, silences, warned):
    local_map = Parts(RIGS["cheap"].robot).local_map
    for tick in range(silences):
        reading = Reading(0.1 * tick, (math.inf, 0.2, *[1.0] * 6), ages=(0.0,) * 8)
        local_map.update(reading, Pose(), np.ones(8, bool), np.full(8, expected))
    # The echo to the left is taken for a plane, whose normal may be 30 degrees from the way ahead.
    run = local_map.smooth_faces.free_run(1, margin=0.0)
    assert run == pytest.approx(0.2 / math.cos(math.radians(30)), abs=0.02) if warned else run > 10


def test_a_wide_robot_passes_the_door_that_it_was_taught_through():
    assert all(tight_places.through_a_narrow_door(seed).untouched_arrival for seed in (6, 9))


def test_of_two_robots_in_one_lane_one_makes_way():
    reasons = set()
    both = tight_places.in_one_lane(45, observer=lambda drive: reasons.add(drive.pilot.status.reason))
    assert all(one.untouched_arrival for one in both)
    assert any("making way" in reason for reason in reasons)


def test_at_a_shut_door_in_a_lane_it_gives_a_little_ground_and_goes_on_when_that_opens():
    random = Random(1)
    lesson = teach_course(tight_places.two_rooms(random, 0.65, 2.5), RIGS["cheap"], random)
    world = lesson.course.world
    shut = replace(world, walls=[*world.walls, (1.8, -0.4, 1.8, 0.4)])
    drive = switch_on(shut, lesson.rig, lesson.places["a"], random, lesson.routes)
    drive.tick()
    drive.pilot.locate("a")
    drive.pilot.go("b")
    drive.until_it_ends(70.0)
    along = drive.track[:, 0]
    assert drive.pilot.status.mode == "blocked"
    assert 0.6 < along[(along > 1.3).argmax() :].min() < 1.2
    drive.simulation.change_world(world)
    drive.until_it_ends(60.0)
    assert drive.pilot.status.mode == "arrived" and not drive.body.contacts


@pytest.mark.parametrize(
    ("echoes", "came", "went"),
    [
        ([1000, 940, 1060, 300, 200, 1000, SILENT, SILENT, 950], False, False),
        ([1000, 1000, 1000, 800, NOT_HEARD, 780, 760], True, False),
        ([1000, 1000, 1000, SILENT, 3000, SILENT], False, True),
    ],
)
def test_stray_pings_and_lost_echoes_are_no_sign_of_motion(echoes, came, went):
    ranges, signs = SteadyRanges(1), []
    for echo in echoes:
        ranges.hear(np.array([echo]))
        signs.append((ranges.came_within(2.0)[0], ranges.empty_to(2.0)[0]))
    assert np.any(signs, axis=0).tolist() == [came, went]
