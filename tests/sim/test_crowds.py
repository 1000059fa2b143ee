from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from tolman import Memory
from tolman.cli.main import main
from tolman_host import plan
from tolman_sim.crowds import learning, scenes
from tolman_sim.crowds.recorded import recorded
from tolman_sim.crowds.referee import Driver, judge

ZARA = Path(__file__).parents[3] / "shared" / "data" / "crowds" / "zara1.txt"
SAMPLES = {  # scene, how many, and a bound on the mean time
    "arena": (scenes.arena, 20, 2.45),
    "curved": (partial(scenes.arena, acceleration=0.3), 6, 2.7),
    "5 people": (partial(scenes.circle, people=5), 8, 10.6),
    "20 people": (partial(scenes.circle, people=20), 3, 19),
    "doorway": (scenes.doorway, 3, 10.5),
    "stressed arena": (scenes.stressed_arena, 6, 3),
    "stressed circle": (scenes.stressed_circle, 4, 12.5),
    "moving target": (scenes.chase, 8, 2.6),
    "lane": (scenes.lane, 3, 14),
}


def go_straight(situation):
    return 99 * (situation.target.x - situation.robot.x), 99 * (situation.target.y - situation.robot.y)


def drive(crossing, memory, host=None):
    return judge(crossing, Driver.of(crossing, memory, host))


@pytest.mark.parametrize("host", [plan, None], ids=["host", "unplugged"])
@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_of_each_scene_is_crossed_untouched(name, host):
    scene, count, seconds = SAMPLES[name]
    outcomes = [drive(scene(seed), Memory.starter(), host) for seed in range(9000, 9000 + count)]
    assert {outcome.end for outcome in outcomes} == {"arrived"}
    assert np.mean([outcome.seconds for outcome in outcomes]) < seconds


@pytest.mark.skipif(not ZARA.exists(), reason="the UCY tracks are not beside the checkout")
def test_recorded_people_are_hit_by_going_straight_and_missed_by_the_anticipator():
    for seed in range(5):
        crossing = recorded(seed, ZARA)
        assert judge(crossing, go_straight).end == "collided"
        assert drive(crossing, Memory.starter()).end == "arrived"


@pytest.mark.parametrize("scene", [scenes.arena, scenes.doorway])
def test_going_straight_collides(scene):
    assert {judge(scene(seed), go_straight).end for seed in range(20)} == {"collided"}


def test_the_referee_sees_walls_time_and_contacts_between_steps():
    crossing = scenes.arena(0)
    empty = replace(crossing, places=crossing.places * np.nan)
    assert judge(empty, go_straight).end == "arrived"
    assert judge(empty, lambda _: (0, 0)) == ("timed out", 8, False)
    assert judge(empty, lambda _: (1, 0)).end == "collided"
    bullet = complex(crossing.robot.x, crossing.robot.y) + 0 * crossing.places + np.arange(-0.5, 80)[:, None]
    assert judge(replace(crossing, places=bullet), lambda _: (0, 0)) == ("collided", 0.1, False)


def test_orca_people_cross_the_circle_without_touching():
    places = scenes.circle(0, 10).places
    apart = np.abs(places[:, :, None] - places[:, None]) + np.eye(10)
    assert 0.58 < apart.min() < 0.65
    assert np.abs(places[-1] + places[0]).max() < 0.05
    assert np.abs(np.diff(places, axis=0)).max() <= 0.25 + 1e-9


def test_from_an_empty_memory_the_host_is_soon_not_needed():
    memory, answers = Memory(), []
    for seed in range(60):
        driver = Driver.of(crossing := scenes.arena(seed), memory, plan)
        assert judge(crossing, driver).end == "arrived"
        answers.append(driver.answers)
    assert sum(answers[:10]) >= 3 * sum(answers[-10:]) and answers[0] > 0


def test_the_control_dodges_without_learning():
    assert drive(scenes.arena(0), learning.FixedLibrary()).end == "arrived"


def test_training_is_reproducible_and_overwrites_nothing(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    assert [main(["memory", "train", str(file), "--answers", "5"]) for file in (first, second, first)] == [
        0,
        0,
        2,
    ]
    assert first.read_bytes() == second.read_bytes()
    assert len(Memory.from_bytes(first.read_bytes())) > 0
