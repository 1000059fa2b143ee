import cmath
import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings

from tests.support.situations import CROSSER, any_movers, any_walls, between, situation
from tolman import Answer, Anticipator, Memory, Mover
from tolman.errors import InputError
from tolman.geometry import wrap
from tolman_sim.crowds.referee import least_gap

STANDING = Mover(2, 0, radius=0.3)
ROUND_THE_LEFT = [(0, 0, 0), (2.4, 2, 1.2), (4.8, 4, 0)]


def answer(rows):
    return Answer(None if rows is None else np.array(rows, float), np.zeros((0, 0)), (0, 0), 1)


def test_with_nothing_in_the_way_it_goes_straight_and_asks_nothing():
    anticipator = Anticipator(Memory())
    assert anticipator.steer(situation([Mover(2, 3, radius=0.3)])) == pytest.approx((1, 0))
    assert (anticipator.question, anticipator.source, anticipator.path) == (None, None, None)


def test_on_the_target_it_stands():
    assert Anticipator(Memory.starter()).steer(situation(target=Mover(0, 0))) == (0, 0)


def test_it_does_not_race_a_mover_to_a_target_that_it_would_be_hit_on():
    seen = situation([Mover(0.56, 1.5, vy=-2, radius=0.3)], target=Mover(0.6, 0, radius=0.2))
    anticipator = Anticipator(Memory.starter(), period=0.25)
    anticipator.steer(seen)
    assert anticipator.dodging and least_gap(seen, anticipator.path) > 0
    assert anticipator.path[-1, 0] > 1  # by when it has passed


def test_it_asks_on_a_miss_drives_the_answer_and_next_time_remembers():
    memory, seen = Memory(), situation([STANDING])
    first = Anticipator(memory)
    first.steer(seen)
    assert first.question == seen
    first.learn(seen, answer(ROUND_THE_LEFT))
    assert first.steer(situation([STANDING], t=0.3))[1] > 0
    assert (first.question, first.source, first.host_plans, first.memory_plans) == (None, "host", 1, 0)

    second = Anticipator(memory)
    second.steer(seen)
    assert (second.question, second.source, second.host_plans, second.memory_plans) == (None, "memory", 0, 1)


@pytest.mark.parametrize(("t", "source"), [(1, "host"), (30, "memory")])
def test_a_case_counts_as_the_hosts_only_in_the_encounter_that_it_was_given_for(t, source):
    anticipator = Anticipator(Memory())
    anticipator.learn(situation([STANDING]), answer(ROUND_THE_LEFT))
    anticipator.reset()
    anticipator.steer(situation([STANDING], t=t))
    assert anticipator.source == source


def test_an_answer_that_the_scene_has_overtaken_is_not_driven():
    anticipator, seen = Anticipator(Memory()), situation([STANDING])
    anticipator.steer(seen)
    anticipator.learn(seen, answer(ROUND_THE_LEFT))
    now = situation([STANDING], [(1, 0.1, 1, 2)], t=0.1)
    anticipator.steer(now)
    assert least_gap(now, anticipator.path) > 0


def test_no_way_from_the_host_teaches_nothing():
    anticipator = Anticipator(Memory())
    anticipator.learn(situation([STANDING]), answer(None))
    assert len(anticipator.memory) == 0


@pytest.mark.parametrize(
    "rows", [[(0, 0, 0), (1, math.nan, 0)], [(1, 0, 0), (0, 1, 0)], [(0, 0)], [], [(0, 0, 0), (1, 1e30, 0)]]
)
def test_a_broken_answer_is_refused(rows):
    anticipator = Anticipator(Memory())
    with pytest.raises(InputError, match="an answer's path"):
        anticipator.learn(situation([STANDING]), answer(rows))
    assert len(anticipator.memory) == 0


@pytest.mark.parametrize("limits", [{"period": 0}, {"max_accel": -1}, {"delay": math.nan}, {"max_turn": 0}])
def test_impossible_limits_are_refused(limits):
    with pytest.raises(InputError, match=next(iter(limits))):
        Anticipator(Memory(), **limits)


def test_knowing_nothing_it_still_steps_out_of_the_way():
    anticipator, seen = Anticipator(Memory()), situation([Mover(1.5, 0, vx=-1, radius=0.3)])
    anticipator.steer(seen)
    assert not anticipator.safe
    assert least_gap(seen, anticipator.path) > 0.1


def test_however_long_it_waits_it_never_pushes_past_someone_who_blocks_a_corridor():
    walls = [(-1, 0.6, 5, 0.6), (-1, -0.6, 5, -0.6), (-1, -0.6, -1, 0.6)]
    anticipator, x, y = Anticipator(Memory.starter(), period=0.25), 0.0, 0.0
    for step in range(150):
        vx, vy = anticipator.steer(situation([STANDING], walls, t=step / 4, robot=Mover(x, y, radius=0.2)))
        x, y = x + vx / 4, y + vy / 4
        assert x < 2 and math.hypot(x - 2, y) > 0.55 and abs(y) < 0.4
    assert anticipator.question is not None


def test_the_mover_that_matters_is_found_among_hundreds():
    bystanders = [Mover(k % 20, 8 + k // 20, radius=0.2) for k in range(400)]
    anticipator, seen = Anticipator(Memory.starter()), situation([*bystanders, CROSSER])
    anticipator.steer(seen)
    assert anticipator.safe and least_gap(seen, anticipator.path) > 0.1


@settings(max_examples=80, deadline=None, derandomize=True)
@given(any_movers, any_walls)
def test_a_path_called_safe_touches_nothing(movers, walls):
    anticipator, seen = Anticipator(Memory.starter()), situation(movers, walls)
    assert math.hypot(*anticipator.steer(seen)) <= 1 + 1e-9
    if anticipator.safe:
        straight = np.array([(0, 0, 0), (3.8, 3.8, 0)])
        assert least_gap(seen, anticipator.path if anticipator.dodging else straight) > 0


@settings(max_examples=60, deadline=None, derandomize=True)
@given(any_movers, between(-3, 3), between(0, 1))
def test_commands_stay_within_the_bodys_limits(movers, heading, speed):
    velocity = cmath.rect(speed, heading)
    sliding = Mover(0, 0, velocity.real, velocity.imag, 0.2)
    command = complex(*Anticipator(Memory.starter(), max_accel=1).steer(situation(movers, robot=sliding)))
    assert abs(command - velocity) <= 0.1 + 1e-9

    wheeled = Mover(0, 0, velocity.real, velocity.imag, 0.2, heading=heading)
    anticipator = Anticipator(Memory.starter(), max_accel=1, max_turn=1.2)
    command = complex(*anticipator.steer(situation(movers, robot=wheeled)))
    assert not command or abs(wrap(cmath.phase(command) - heading)) <= 0.12 + 1e-9
    twist = anticipator.twist
    assert abs(twist.vx - speed) <= 0.1 + 1e-9 and twist.vy == 0 and abs(twist.wz) <= 1.2 + 1e-9


def test_it_allows_for_where_it_will_be_when_the_command_takes_effect():
    seen = situation(robot=Mover(0, 0, vy=1, radius=0.2))
    vx, vy = Anticipator(Memory(), delay=0.45).steer(seen)
    assert vy / vx == pytest.approx(-0.45 / 4)


def test_a_pickled_anticipator_carries_on_the_same():
    def at(t):
        return situation([Mover(2, 2 - t, vy=-1, radius=0.3)], t=t)

    original = Anticipator(Memory.starter(), max_accel=1, delay=0.2)
    original.steer(at(0))
    twin = pickle.loads(pickle.dumps(original))
    assert [twin.steer(at(k / 10)) for k in range(1, 9)] == [original.steer(at(k / 10)) for k in range(1, 9)]
