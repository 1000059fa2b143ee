"""A small sample of the trials that `make prove` runs in full."""

import pytest

from tolman_sim.encounters.people import among_people, with_nobody
from tolman_sim.trials.arena import chase_ball, repeat_run


@pytest.mark.parametrize("seed", [0, 10])
def test_the_pilot_repeats_a_route_among_people(seed):
    walk = among_people(seed)
    assert walk.outcome.untouched_arrival
    assert walk.outcome.contacts_by_others  # so they did come near


def test_it_does_not_dodge_when_nobody_is_about():
    walk = with_nobody(10)
    assert walk.outcome.untouched_arrival
    assert walk.dodges == 0


@pytest.mark.parametrize("trial", [repeat_run, chase_ball])
def test_it_gets_through_the_arena(trial):
    assert sum(trial(seed).crossed for seed in range(4)) >= 3
