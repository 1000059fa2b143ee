"""A small sample of the trials that `make prove` runs in full."""

import math

import pytest

from tolman_sim.encounters.people import among_people, with_nobody
from tolman_sim.trials.arena import chase_ball, repeat_run


@pytest.mark.parametrize("seed", [0, 10])
def test_the_pilot_repeats_a_route_among_people(seed):
    gaps = []

    def measure(drive):
        gaps.extend(math.dist((mover.x, mover.y), drive.body.pose[:2]) for mover in drive.simulation.movers)

    walk = among_people(seed, observer=measure)
    assert walk.outcome.untouched_arrival
    assert min(gaps) < 0.7  # so they did come near


def test_it_does_not_dodge_when_nobody_is_about():
    walk = with_nobody(10)
    assert walk.outcome.untouched_arrival
    assert walk.dodges == 0


@pytest.mark.parametrize("trial", [repeat_run, chase_ball])
def test_it_gets_through_the_arena(trial):
    assert sum(trial(seed).crossed for seed in range(4)) >= 3
