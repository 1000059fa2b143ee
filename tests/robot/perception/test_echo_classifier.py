import math

import numpy as np
import pytest

from tolman.geometry import Pose
from tolman.perception.crowd import Crowd
from tolman.perception.echo_classifier import LIKELY, SURE, SUSPECT
from tolman.perception.local_map import LocalMap
from tolman.signals import Reading
from tolman_sim.rigs import CHEAP_ROBOT


def verdicts(echoes, taught=None, before=2.4):
    """On each echo from ahead, as the robot stands in a quiet room."""
    local_map, found = LocalMap(CHEAP_ROBOT), []
    nearby = None if taught is None else np.full((8, 5), taught)
    for tick, ahead in enumerate([before] * 10 + echoes):
        reading = Reading(0.1 * tick, (ahead, *[2.0] * 7), ages=(0.0,) * 8)
        local_map.update(reading, Pose(), np.ones(8, bool), None if nearby is None else nearby[:, 2], nearby)
        found.append(local_map.classifier.moving.get(0, 0.0))
    return found[10:]


def test_a_sudden_echo_is_a_wall_if_the_lesson_heard_one_there():
    assert verdicts([0.8], taught=0.8)[0] < SUSPECT < verdicts([0.8])[0] < verdicts([0.8], taught=2.4)[0]


@pytest.mark.parametrize("taught", [None, 2.4])
def test_an_echo_that_keeps_closing_becomes_surely_a_mover(taught):
    assert verdicts(np.arange(1.5, 0.3, -0.1).tolist(), taught)[-1] > SURE


@pytest.mark.parametrize("echo", [0.1, 0.5])
def test_what_stays_put_becomes_furniture_though_the_lesson_never_heard_it(echo):
    found = verdicts([echo] * 80, taught=2.4)
    assert found[0] > LIKELY and found[-1] < SUSPECT


def test_a_wall_that_answers_only_now_and_then_is_no_mover():
    assert max(verdicts(([math.inf] * 4 + [0.6]) * 4, taught=0.6, before=0.6)) < SUSPECT


def after(*stretches):
    crowd = Crowd()
    for seconds, nearest in stretches:
        for _ in range(round(10 * seconds)):
            crowd.update(0.1, nearest, walking=True)
    return crowd


def test_the_rate_of_heedless_people_rises_with_a_touch_and_fades():
    passed, touched = (3, 0.3), (0.5, 0.02)
    assert after(passed).people_about and not after((0.3, 0.3)).people_about
    assert after(passed, touched).heedless > 10 * after(passed).heedless > 0
    assert after(passed, touched, (60, math.inf)).heedless < after(passed, touched).heedless / 2
    assert not after((600, 0.3), (120, math.inf)).people_about


def test_a_sonar_that_comes_back_after_a_long_failure_hears_furniture():
    local_map, t = LocalMap(CHEAP_ROBOT), 0.0
    for ahead, seconds in [(2.0, 0.1)] * 10 + [(0.3, 0.1)] * 3 + [(math.nan, 0.5)] * 1500 + [(0.3, 0.1)]:
        t += seconds
        fresh = np.array([not math.isnan(ahead), *[True] * 7])
        local_map.update(Reading(t, (ahead, *[2.0] * 7), ages=(0.0,) * 8), Pose(), fresh, None)
    assert local_map.classifier.moving[0] < SUSPECT
