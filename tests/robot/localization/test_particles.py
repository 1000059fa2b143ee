import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import structs

from tests.support.floor import DESK, DOOR, SINK, robot_in, teach
from tolman.fixed_point import METRE, NAT, ONE, ORIGIN, RandomGenerator, Spot, degrees, metres
from tolman.localization import particles
from tolman.localization.beam_model import expected_cells
from tolman.localization.hypothesis import summary
from tolman.localization.joining import heard_at
from tolman.localization.motion_model import move
from tolman.localization.parameters import PARAMETERS
from tolman.localization.particles import EVENT, LOG_WEIGHT, SPEED_GAIN, X
from tolman.localization.relocalizer import Relocalizer
from tolman.mapping.atlas import Atlas
from tolman_sim import World
from tolman_sim.world import outline


@pytest.fixture(scope="module")
def corner():
    drive = robot_in()
    teach(drive, "corner", [DESK, DOOR, SINK])
    return Atlas(drive.pilot.routes.values())


def copies_of(route, count):
    return Atlas(structs.replace(route, name=f"{k}", id=f"{k}") for k in range(count))


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.integers(-8 * NAT, 0), min_size=1, max_size=40))
def test_resampling_copies_each_particle_in_proportion_to_its_weight(log_weights):
    cloud = np.zeros((particles.ROWS, len(log_weights)), np.int64)
    cloud[EVENT], cloud[LOG_WEIGHT] = np.arange(len(log_weights)), log_weights
    copies = np.bincount(
        particles.resampled(cloud, 200, RandomGenerator())[EVENT], minlength=len(log_weights)
    )
    weights = np.exp(np.array(log_weights) / NAT)
    assert np.abs(copies - 200 * weights / weights.sum()).max() < 1.5


def test_no_particle_can_put_off_a_corner_by_hardly_moving(corner):
    slow, random = particles.particle_at(0, ORIGIN).repeat(100, axis=1), RandomGenerator()
    slow[SPEED_GAIN] = ONE // 3
    for _ in range(20):
        move(slow, Spot(metres(0.1), 0), corner, PARAMETERS.from_commands, random)
    assert slow[X].mean() > metres(1.3)


def test_particles_settle_on_the_same_events_however_many_come_before(corner):
    (route,) = corner.routes
    large = copies_of(route, 1_000_000 // route.event_count)
    cloud = particles.scattered(corner, 8, corner.spot(8), (metres(0.3), 0), 96, RandomGenerator())
    last = cloud.copy()
    cloud[EVENT], last[EVENT] = 8, large.firsts[-1] + 8
    particles.settle(cloud, corner)
    particles.settle(last, large)
    assert len(set(cloud[EVENT])) > 3
    assert (last[EVENT] - large.firsts[-1] == cloud[EVENT]).all()


def test_a_cloud_split_between_two_passes_over_one_spot_names_one_of_them():
    drive = robot_in()
    teach(drive, "there and back", [DESK, DOOR, DESK])
    atlas = Atlas(drive.pilot.routes.values())
    cloud = particles.scattered(atlas, 3, atlas.spot(3), (0, 0), 48, RandomGenerator())
    cloud[EVENT, :20] = atlas.size - 4
    _, event, spot, _ = summary(cloud, atlas)
    assert spot.distance(atlas.spot(event)) < metres(0.2)


def test_past_the_end_of_a_route_a_wall_alongside_is_no_nearer_but_one_ahead_is():
    drive = robot_in(World(walls=outline([(-5, -0.6), (4.8, -0.6), (4.8, 0.6), (-5, 0.6)])))
    teach(drive, "corridor", [DESK, DOOR])
    atlas = Atlas(drive.pilot.routes.values())
    past = particles.particle_at(atlas.size - 1, atlas.spot(atlas.size - 1).then(Spot(metres(0.4), 0)))
    ahead, aslant = expected_cells(past, atlas, np.array([0, degrees(45)]))[1][:, 0] / METRE
    assert (ahead, aslant) == (pytest.approx(0.4, abs=0.05), pytest.approx(0, abs=0.05))


def test_a_search_of_a_large_store_builds_tables_for_few_of_its_proposals(corner, monkeypatch):
    (route,), built = corner.routes, []
    atlas, random, relocalizer = copies_of(route, 4000), RandomGenerator(), Relocalizer(route.ring)
    monkeypatch.setattr(
        atlas, "_build", lambda block, build=atlas._build: built.append(block) or build(block)
    )
    for call in range(200):
        relocalizer.guesses(atlas, heard_at(route, call % route.event_count), [], random, 1)
    assert 10 < len(built) < 100
