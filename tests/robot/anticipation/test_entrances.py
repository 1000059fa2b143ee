import pytest

from tests.support.situations import situation
from tolman import Anticipator, Memory, Mover

FAR_OFF = Mover(0, 30, radius=0.3, id="bystander")
AT_THE_DOOR = [Mover(4, 0.2, vy=1, radius=0.3, id=name) for name in ("first", "second")]
TARGET = Mover(8, 0, radius=0.2)


def after(*sightings, pause=0.1):
    """An Anticipator that has seen each of these groups in turn, and then a clear floor for a while."""
    anticipator = Anticipator(Memory.starter())
    times = [0.1 * tick for tick in range(len(sightings) + 1)]
    for t, movers in zip([*times, times[-1] + pause], [*sightings, [], []], strict=True):
        anticipator.steer(situation([FAR_OFF, *movers], t=t, target=TARGET))
    return anticipator


def test_it_gives_room_to_a_place_where_tracks_came_and_went_without_calling_it_unsafe():
    anticipator = after([], AT_THE_DOOR)
    assert anticipator.path[:, 2].min() < -0.6
    assert anticipator.safe and anticipator.question is None


def test_in_time_the_place_is_forgotten():
    assert not after([], AT_THE_DOOR, pause=30).dodging


def test_movers_without_ids_mark_no_place():
    assert not after([], [Mover(4, 0.2, vy=1, radius=0.3)]).dodging


def test_ids_that_change_every_tick_do_not_keep_it_from_the_target():
    anticipator, x, y = Anticipator(Memory.starter()), 0.0, 0.0
    for tick in range(60):
        beside_the_target = [Mover(4, side, radius=0.3, id=f"{tick} {side}") for side in (-1, 1)]
        vx, vy = anticipator.steer(situation(beside_the_target, t=0.1 * tick, robot=Mover(x, y, radius=0.2)))
        x, y = x + 0.1 * vx, y + 0.1 * vy
    assert (x, y) == pytest.approx((4, 0), abs=0.2)
