import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from msgspec.structs import replace

from tests.support.situations import CROSSER, any_movers, any_walls, situation
from tolman import Answer, Mover
from tolman.codec import pack, unpack
from tolman.errors import InputError
from tolman_host import plan
from tolman_host.cir import lattice
from tolman_host.cir.marching import march
from tolman_sim.crowds.referee import least_gap, opening
from tolman_sim.crowds.scenes import ARENA_FENCE, doorway
from tolman_sim.experiments.cir.experiences import CROSSED, GOAL, THREE, in_arena

every_method = pytest.mark.parametrize("method", ["spacetime", "marching", "lattice"])
NOBODY = np.zeros((0, 7))
RING = GOAL + 0.15 * np.exp(2j * np.pi * np.arange(8) / 8)
UNSOLVABLE = {
    "fleeing": in_arena([], Mover(0.6, 0.76, vx=0.7, radius=0.05)),
    "ringed": in_arena([Mover(p.real, p.imag, radius=0.08) for p in RING]),
    "swept": in_arena([Mover(1, 0.15 * k, vx=-0.45, radius=0.08) for k in range(11)]),
}


def assert_drivable(seen, path):
    t, x, y = path[-1]
    target = seen.target
    assert path[0].tolist() == pytest.approx([0, seen.robot.x, seen.robot.y])
    assert math.hypot(target.x + target.vx * t - x, target.y + target.vy * t - y) <= target.radius + 1e-6
    steps = np.diff(path, axis=0)
    assert (np.hypot(steps[:, 1], steps[:, 2]) <= steps[:, 0] * seen.speed + 1e-6).all()
    assert least_gap(seen, path) > -1e-6


def cir_at(answer, x, y):
    return answer.cir[int((y - answer.origin[1]) / answer.cell), int((x - answer.origin[0]) / answer.cell)]


@every_method
@pytest.mark.parametrize("seen", THREE)
def test_the_papers_situations_are_solved(method, seen):
    path = plan(seen, method).path
    assert_drivable(seen, path)
    assert path[-1, 0] < (3.2 if method == "lattice" else 2.7)


@every_method
@pytest.mark.parametrize("name", UNSOLVABLE)
def test_an_unsolvable_scene_has_no_path(method, name):
    assert plan(UNSOLVABLE[name], method).path is None


@every_method
def test_on_an_open_floor_the_cir_is_distance_over_speed(method):
    answer = plan(
        situation(speed=0.5, robot=Mover(10, 20, radius=0.2), target=Mover(14, 20, radius=0.2)), method
    )
    for x, y in ((14, 20), (12, 21.5), (9, 18.7)):
        assert cir_at(answer, x, y) * 0.5 == pytest.approx(math.hypot(x - 10, y - 20), abs=2.5 * answer.cell)


def test_where_the_papers_front_freezes_cells_the_default_front_comes_back_later():
    frozen, later = (plan(situation([CROSSER]), method, cell=0.1).cir for method in ("marching", "spacetime"))
    assert np.isinf(frozen).sum() > 20
    assert np.isfinite(later).all()


@pytest.mark.parametrize(
    "seen",
    [
        opening(doorway(1)),
        replace(
            in_arena([Mover(0.75, 0.7594, vy=0.02, radius=0.08)]),
            walls=[*ARENA_FENCE, (0.75, 0, 0.75, 0.6), (0.75, 0.92, 0.75, 1.5)],
        ),
    ],
)
def test_only_the_default_method_waits_for_a_door_to_clear(seen):
    assert_drivable(seen, plan(seen).path)
    assert plan(seen, "marching").path is None
    assert plan(seen, horizon=1.5).path is None


@pytest.mark.parametrize("method", ["spacetime", "marching"])
@pytest.mark.parametrize(
    "walls",
    [
        [(2, -6, 2, 5)],
        [(-1, 1, 1, 1), (1, 1, 1, -1), (1, -1, -1, -1)],
        [(1, -40, 1, 1), (1, 2, 1, 40), (3, -40, 3, -2), (3, -1, 3, 40)],
    ],
)
def test_it_finds_the_way_round_walls(method, walls):
    seen = situation(walls=walls)
    assert_drivable(seen, plan(seen, method).path)


@pytest.mark.parametrize(("aside", "reachable"), [(0.3, False), (0.42, True)])
def test_a_target_that_someone_stands_by_is_reached_only_if_part_of_it_is_free(aside, reachable):
    assert (plan(situation([Mover(4, aside, radius=0.3)])).path is not None) == reachable


def test_it_threads_a_door_little_wider_than_the_robot():
    seen = situation(walls=[(2, -40, 2, 0.6), (2, 1.08, 2, 40)])
    assert_drivable(seen, plan(seen).path)


@pytest.mark.parametrize(
    "seen",
    [
        situation(target=Mover(0, 0, radius=0.2)),
        situation(target=Mover(4, 1)),
        situation(target=Mover(300, 100, radius=0.2)),
        situation([CROSSER], robot=Mover(0, 0)),
        situation([Mover(2, 0, radius=0.3)], robot=Mover(0, 0), target=Mover(4, 0)),
        situation(target=Mover(4, 0, vx=0.8, radius=0.2)),
        situation(target=Mover(6, 2, vx=-2, radius=0.2)),
        situation([Mover(5e6 + 2, 2, vy=-1, radius=0.3)], robot=Mover(5e6, 0), target=Mover(5e6 + 4, 0)),
    ],
)
def test_unusual_sizes_and_targets(seen):
    assert_drivable(seen, plan(seen).path)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(any_movers, any_walls)
def test_any_path_can_be_driven(movers, walls):
    seen = situation(movers, walls)
    answer, marched = plan(seen), plan(seen, "marching").path
    assert answer.path is not None or marched is None
    for path in (answer.path, answer.roomy, marched):
        if path is not None:
            assert_drivable(seen, path)


def test_an_answer_crosses_the_link_small_and_whole():
    answer = plan(CROSSED)
    packed = pack(answer)
    assert len(packed) < 12_000
    assert np.array_equal(unpack(packed, Answer).path, answer.path)


@pytest.mark.parametrize("side", [80, 400])
def test_marching_is_within_half_a_cell_of_the_true_distance(side):
    rows, columns = np.indices((side, side))
    times = march(np.zeros((side, side), bool), 10.3 + 39.6j, NOBODY)
    assert np.abs(times - np.hypot(columns - 10.3, rows - 39.6)).max() < 0.5


def test_the_lattices_front_is_round_and_is_stopped_by_a_narrow_gap():
    walls = np.zeros((60, 60), bool)
    walls[:, 50:53] = True
    walls[29:31] = False
    times = lattice.spread(walls, (30, 25), NOBODY)
    assert [times[30, 40], times[42, 34], times[15, 25]] == pytest.approx([15, 15, 15], abs=0.4)
    assert np.isinf(times[:, 54:]).all()


@pytest.mark.parametrize(
    ("seen", "options", "message"),
    [
        (situation([CROSSER, Mover(1, math.nan)]), {}, r"movers\[1\].y is out of range: nan"),
        (situation([Mover(1, 1, radius=-1)]), {}, r"movers\[0\].radius"),
        (situation(target=Mover(math.inf, 0)), {}, "target.x"),
        (situation(speed=0), {}, "speed"),
        (situation(t=math.nan), {}, "t and"),
        (situation(walls=[(0, 0, 1)]), {}, "four numbers"),
        (situation(walls=[(0, 0, 1, math.inf)]), {}, r"walls\[0\]"),
        (situation([CROSSER] * 501), {}, "limit is 500"),
        (situation(walls=[(0, 1, 1, 1)] * 2001), {}, "limit is 2000"),
        (situation(), {"method": "astar"}, "method must be"),
        (situation(), {"cell": 1e-5}, "at most 400 cells"),
        (situation(), {"cell": 0.01, "method": "lattice"}, "at most 200 cells"),
        (situation(), {"horizon": -1}, "horizon"),
    ],
)
def test_bad_input_is_refused_by_name(seen, options, message):
    with pytest.raises(InputError, match=message):
        plan(seen, **options)


def test_numba_is_loaded_only_for_planning():
    subprocess.run(
        [sys.executable, "-c", "import sys, tolman_host; sys.exit('numba' in sys.modules)"], check=True
    )
