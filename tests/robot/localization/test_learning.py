"""Learning from repeats, in a hall whose cupboard is moved across the way from where it was taught."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from msgspec import structs

from tests.support.floor import DESK, DOOR, HALL, RIG, assert_arrives, at_the_desk, two_legs
from tests.support.runtime import store_route, tolman
from tolman import Pilot, changes, orders
from tolman.backup.create import create
from tolman.backup.restore import restore
from tolman.errors import InputError
from tolman.fixed_point import BINS
from tolman.mapping.atlas import Atlas
from tolman.mapping.experience import CODE, CONFIDENCE, DISTRUST, FULL, Experience
from tolman.mapping.route import CELL_SIZE, Learned, Route
from tolman.mapping.wear import wear
from tolman.mapping.zipped_rows import ZippedRows
from tolman.store.database import Store
from tolman.store.edits import edit
from tolman_sim import Box
from tolman_sim.testbed.room import running, taught_route
from tolman_sim.testbed.waiting import until

CHANGED = replace(HALL, furniture=[*HALL.furniture[1:], Box(2.0, -0.63, 1.6, 0.3)])


def shuttle(drive, passes):
    for goal, point in ([("door", DOOR), ("desk", DESK)] * 3)[:passes]:
        drive.pilot.go(goal)
        assert_arrives(drive, point)
    return drive


@cache
def seasoned():
    return shuttle(at_the_desk(world=CHANGED), 6).pilot.with_learned("hall")


def worn(route):
    """As if every echo had gone, and each pass had been unsure."""
    cells = np.zeros((route.event_count, BINS, CELL_SIZE), np.uint8)
    cells[..., DISTRUST] = 200
    return route.with_learned(Learned(ZippedRows(cells), np.full(route.event_count, 200, np.uint8)))


def on_the_way(route):
    """The share of echoes that the tables explain, and how far the expected ranges are from the heard."""
    drive, fits, misses = at_the_desk(world=CHANGED), [], []
    pilot = drive.pilot = Pilot(RIG.robot, [route])
    pilot.locate("desk")
    pilot.go("door")
    while pilot.status.mode != "arrived":
        drive.tick()
        estimate = pilot._localizer.estimate
        if 1.3 < drive.body.x < 2.2:
            fits.append(estimate.best.fit)
            expected, _ = pilot._outlook.foretell(estimate, pilot.map.atlas)
            heard = np.minimum(drive.reading.sonar, 4)
            misses.append(np.mean(np.abs(np.minimum(expected, 4) - heard) > 0.15))
    return np.mean(fits), np.mean(misses)


def test_it_comes_to_expect_moved_furniture_and_marks_the_stretch():
    (fit_before, missed_before), (fit, missed) = on_the_way(two_legs()[0]), on_the_way(seasoned())
    assert fit > 1.2 * fit_before and missed < 0.7 * missed_before
    [stretch] = wear(seasoned())
    assert stretch.kind == "changed" and stretch.first_event < seasoned().event_at(1.5) < stretch.last_event
    assert seasoned().with_learned(None).to_bytes() == two_legs()[0].to_bytes()


def test_an_unchanged_hall_is_not_marked_and_replay_is_exact_from_mid_errand():
    drive = shuttle(at_the_desk(), 1)
    drive.pilot.go("desk")
    drive.wait(9)
    twin = Pilot.restore(drive.pilot.snapshot())
    drive.observers.append(lambda _: twin.step(drive.reading) == drive.sent or pytest.fail("they differ"))
    assert_arrives(drive, DESK)
    route = drive.pilot.with_learned("hall")
    assert route.learned and not wear(route) and twin.with_learned("hall").to_bytes() == route.to_bytes()
    handed = [each for each in drive.pilot.take_changes() if isinstance(each, changes.RouteLearned)]
    assert [each.route for each in handed].count("hall") == 1


@pytest.mark.parametrize("halt", [orders.Stop(), orders.Pause()])
def test_an_errand_that_does_not_arrive_teaches_nothing(halt):
    drive = at_the_desk(world=CHANGED)
    drive.pilot.go("door")
    while drive.body.x < 2.7:
        drive.tick()
    drive.pilot.apply(halt)
    drive.wait(1)
    assert drive.pilot.with_learned("hall").learned is None
    drive.pilot.go("door")
    assert_arrives(drive, DOOR)
    touched = drive.pilot.with_learned("hall").learned.cells.plain().any(axis=(1, 2))
    assert touched[-3:].any() and not touched[:-5].any()


def test_a_reset_pilot_drives_as_one_that_never_learned():
    drive, reset = at_the_desk(), Pilot(RIG.robot, [seasoned(), two_legs()[1]])
    with pytest.raises(InputError, match="no route 'nowhere'"):
        reset.unlearn("nowhere")
    reset.apply(orders.Unlearn(None))
    assert reset.take_changes() == [changes.RouteLearned("hall", seasoned().id, None)]
    for order in (orders.Locate("desk"), orders.Go("door")):
        reset.apply(order)
    drive.pilot.go("door")
    for _ in range(60):
        drive.tick()
        assert reset.step(drive.reading) == drive.sent and reset.status == drive.pilot.status


def test_a_cell_keeps_its_range_past_one_stranger_and_trusts_the_lesson_again_when_it_fits():
    experience, at = Experience(Atlas(two_legs())), np.array([3])

    def hear(*codes, fits=False):
        for code in codes:
            foreseen = experience.cells_at(at, at)[CODE]
            experience.learn(at, at, np.array([code]), at, np.array([fits]), foreseen)
        return experience.cells_at(at, at)[[DISTRUST, CODE, CONFIDENCE], 0].tolist()

    distrust, code, confidence = hear(60, 62, 60)
    assert min(distrust, confidence) > FULL // 2 and code in (60, 61)
    assert hear(30)[1] == code and hear(90, 90)[1] == 90
    assert hear(*[0] * 12, fits=True)[::2] == [0, 0]
    assert not experience.holds(two_legs()[1])


def test_cells_are_the_same_whichever_routes_are_laid_out(monkeypatch):
    monkeypatch.setattr("tolman.mapping.experience._LAID_OUT", 40)
    random, route = np.random.default_rng(0), two_legs()[0]
    cells = random.integers(0, 256, (6, route.event_count, BINS, CELL_SIZE), np.uint8)
    cells[2], doubts = 0, np.zeros(route.event_count, np.uint8)
    routes = [
        structs.replace(route, id=str(k), learned=None if k == 2 else Learned(ZippedRows(cells[k]), doubts))
        for k in range(6)
    ]
    experience = Experience(atlas := Atlas(routes))
    experience.use(atlas, routes)
    for _ in range(50):
        events, bins = random.integers(atlas.size, size=2), random.integers(BINS, size=2)
        assert (cells.reshape(-1, BINS, CELL_SIZE)[events, bins] == experience.cells_at(events, bins).T).all()


def test_a_snapshot_holds_only_what_was_learned_since_the_one_that_it_follows():
    pilot = Pilot(RIG.robot, [seasoned()])
    head, at = pilot.snapshot(), np.array([3])
    pilot._experience.note_doubt(at, np.array([True]))
    later = pilot.snapshot(head)
    assert len(later.state) - len(head.state) > seasoned().event_count * BINS
    for snapshot, route in (head, seasoned()), (later, pilot.with_learned("hall")):
        assert Pilot.restore(snapshot).with_learned("hall").to_bytes() == route.to_bytes()
    assert pilot.with_learned("hall").to_bytes() != seasoned().to_bytes()


def test_it_stays_with_its_route_through_edits_the_bin_and_a_backup(tmp_path):
    data, route = tmp_path / "data", seasoned()

    def stored(name="hall"):
        with Store(data) as store:
            return store.route(name).learned

    edit(data, orders.Adopt(two_legs()[0].to_bytes()))
    create(data, tmp_path / "before.zip")
    with Store(data) as store:
        store.write([changes.RouteLearned("hall", "another drive", route.learned)])
        assert stored() is None
        store.write(
            [changes.RouteLearned("hall", route.id, route.learned), changes.RouteSaved(two_legs()[0])]
        )
        assert not store.bin() and store.route("hall").to_bytes() == route.to_bytes()
    create(data, tmp_path / "after.zip")
    edit(data, orders.RenamePlace("desk", "bench"))
    edit(data, orders.Rename("hall", "lobby"))
    assert np.array_equal(stored("lobby").cells.plain(), route.learned.cells.plain())
    restore(tmp_path / "after.zip", data)
    assert np.array_equal(stored().cells.plain(), route.learned.cells.plain())
    restore(tmp_path / "before.zip", data)
    assert stored() is None


def test_a_route_file_whose_learned_part_does_not_fit_is_refused():
    with pytest.raises(InputError, match="damaged"):
        Route.from_bytes(structs.replace(two_legs()[1], learned=seasoned().learned).to_bytes())


async def test_the_list_tells_of_worn_stretches_until_they_are_reset(tmp_path, capsys):
    edit(tmp_path, orders.Adopt(worn(two_legs()[0]).to_bytes()))
    assert await tolman("routes", "list", "--data", tmp_path) == 0
    said = capsys.readouterr().out
    assert "From 0 m to 3 m, 'hall' has changed" in said and "'hall' is hard to follow" in said
    unlearn = "routes", "unlearn", "--data", tmp_path
    assert [await tolman(*unlearn, *rest) for rest in ([], ["hall", "--all"], ["yard"], ["hall"])] == [
        2,
        2,
        2,
        0,
    ]
    capsys.readouterr()
    assert await tolman("routes", "list", "--data", tmp_path, "--json") == 0
    [listed] = json.loads(capsys.readouterr().out)
    assert (listed["learned"], listed["stretches"]) == (False, [])


async def test_a_runtime_shows_stretches_resets_them_and_writes_seldom(mosquitto, tmp_path):
    def stored():
        with Store(tmp_path) as store:
            return store.route("hall").to_bytes()

    store_route(tmp_path)
    edit(tmp_path, orders.Adopt(worn(taught_route()).to_bytes(), replace=True))
    async with running(mosquitto, tmp_path) as run:
        assert {each.kind for each in run.robot.network.routes[0].advice} == {"changed", "hard"}
        await run.robot.order(orders.Unlearn("hall"))
        assert stored() == taught_route().to_bytes()
        await until(lambda: not run.robot.network.routes[0].advice)
        await run.robot.order(orders.Locate("desk"))
        await run.robot.order(orders.Go("door"))
        await until(lambda: stored() != taught_route().to_bytes(), 60)
        first = stored()
        await run.robot.order(orders.Go("desk"))
        await until(lambda: (run.report.mode, run.report.goal) == ("arrived", "desk"), 60)
        assert stored() == first
    assert stored() != first
