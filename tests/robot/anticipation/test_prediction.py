import numpy as np
import pytest
from hypothesis import given, settings

from tests.support.situations import CROSSER, any_movers, any_walls, between, situation
from tolman import Mover
from tolman.anticipation import scene as scene_module
from tolman.anticipation.clearance import check
from tolman.anticipation.scene import Scene, along
from tolman.anticipation.tmnn import FRAME, TrajectoryNetwork, parabolas
from tolman_sim.crowds.referee import least_gap

LIMIT = np.array([[1, FRAME, FRAME**2], [0, 1, FRAME], [0, 0, 1]])


def trained(trajectories):
    network = TrajectoryNetwork()
    for positions in trajectories:
        network.train(positions)
    return network


def verdict(seen, rows):
    rows = np.array(rows, float)
    risk, touches = check(Scene.of(seen), rows[:, :1], rows[:, 1:2] + 1j * rows[:, 2:])
    return risk[0], touches[0]


@pytest.mark.parametrize("unit", [1, 100])
def test_the_papers_training_set_takes_the_network_to_its_limit_in_metres_or_centimetres(unit):
    couplings = trained(unit * parabolas(50, 50)).couplings
    assert np.linalg.norm(couplings - LIMIT) < 0.001 * np.linalg.norm(LIMIT)


def test_the_polynomial_is_the_network_run_frame_by_frame():
    network = trained(parabolas(200, 4))
    x, v, a = 0.3, -0.7, 0.4
    state = np.linalg.matrix_power(network.couplings, 100) @ (x, v - a * FRAME / 2, a)
    assert along(network.polynomial() @ (x, v, a), 2.0) == pytest.approx(state[0], abs=1e-6)
    assert state[0] == pytest.approx(x + 2 * v + 2 * a, abs=1e-6)


def test_it_is_the_network_that_predicts(monkeypatch):
    seen = situation([CROSSER])
    assert along(Scene.of(seen).courses[0], 2.0) == pytest.approx(2)
    monkeypatch.setattr(scene_module, "predictor", trained(parabolas(1, 4)).polynomial)
    assert abs(along(Scene.of(seen).courses[0], 2.0) - 2) > 1


@settings(max_examples=150, deadline=None, derandomize=True)
@given(any_movers, any_walls, between(0, 4), between(-2, 2), between(1, 4))
def test_the_check_agrees_with_dense_sampling(movers, walls, x, y, t):
    seen, rows = situation(movers, walls), [(0, 0, 0), (t, x, y), (t + 2, 4, 0)]
    gap = least_gap(seen, np.array(rows))
    if abs(gap) > 0.03:
        assert verdict(seen, rows)[1] == (gap < 0)


def test_a_fast_mover_is_caught_between_corners():
    assert verdict(situation([Mover(2, 60, vy=-30, radius=0.1)]), [(0, 0, 0), (4, 4, 0)])[1]


def test_an_uncertain_mover_is_given_more_room():
    sure, unsure = (situation([Mover(2, 0.8, radius=0.3, sigma=sigma)]) for sigma in (0, 0.3))
    assert verdict(sure, [(0, 0, 0), (4, 4, 0)])[0] == 0 < verdict(unsure, [(0, 0, 0), (4, 4, 0)])[0]


def test_a_robot_too_near_a_wall_may_leave_but_not_press_on():
    seen = situation(walls=[(-1, 0.1, 1, 0.1)])
    assert verdict(seen, [(0, 0, 0), (1, 0, -1)]) == (0, False)
    assert verdict(seen, [(0, 0, 0), (1, 0.5, 0.05)])[1]
