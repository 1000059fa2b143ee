"""The page "Teach a whole floor": its commands on a data folder, and on a running robot."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from PIL import Image

from tests.support.manual import blocks, commands
from tests.support.ring_floor import taught
from tests.support.runtime import store_route, tolman
from tolman import orders
from tolman.changes import RouteSaved
from tolman.cli.main import main
from tolman.recording.playback import Replay, Replayed
from tolman.recording.reader import Recording
from tolman.store.database import Store
from tolman_sim.testbed.room import running


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TOLMAN_DATA", str(tmp_path))
    with Store(tmp_path, create=True) as store:
        store.write(map(RouteSaved, taught().routes))
    return tmp_path


def said(capsys, line, status=0):
    assert main(line.split()) == status
    return "".join(capsys.readouterr())


def test_a_proposal_is_drawn_confirmed_and_undone(data, capsys):
    shown = said(capsys, "map show")
    assert "'errand' connects to nothing." in shown
    said(capsys, "routes plot")
    assert Image.open("routes.png").height > 1200
    said(capsys, f"map confirm {re.search(r'Proposal (.*?):', shown)[1]}")
    assert "'errand' joins 'south', 'north'." in said(capsys, "map show")
    said(capsys, "map undo")
    assert said(capsys, "map show") == shown
    assert "no edit to take back" in said(capsys, "map undo", 2)


def test_a_folder_is_mapped_once_and_shown_without_being_drawn(data, capsys, monkeypatch):
    shown = said(capsys, "map show")
    monkeypatch.delattr("tolman.store.stored_map.mapped")
    monkeypatch.delattr("tolman.link.floor_view.pictures")
    assert said(capsys, "map show") == shown


def test_closures_are_backed_up_and_restored(data, capsys):
    said(capsys, "map close south desk 2 --minutes 90")
    said(capsys, "backup floor.zip")
    said(capsys, "map reopen")
    assert "nothing is closed" in said(capsys, "map reopen", 2)
    said(capsys, "restore floor.zip")
    assert re.search(
        r"'south' from 0 to [\d.]+ m is closed, for up to 90 more minutes", said(capsys, "map show")
    )


def test_the_simulator_rehearses_an_errand_on_the_exported_floor(data, capsys):
    export, rehearse = commands(blocks("whole-floor.md", "sh")[-1])
    assert main(export) == 0 and main([*rehearse, "--rig", "differential"]) == 0
    assert "exists already" in said(capsys, " ".join(export), 2)


def test_a_store_of_the_first_release_gains_a_map_and_is_left_as_it_was(tmp_path, capsys):
    shutil.copy(Path(__file__).parents[1] / "samples" / "format-1" / "tolman.db", tmp_path)
    with Store(tmp_path) as store:
        before = [route.to_bytes() for route in store.routes()]
    floor = json.loads(said(capsys, f"map show --json --data {tmp_path}"))
    said(capsys, f"map close {floor['lines'][0]['route']} 0 0.2 --data {tmp_path}")
    with Store(tmp_path) as store:
        assert floor["images"] and store.amendments().closures
        assert [route.to_bytes() for route in store.routes() if not route.draft] == before


async def test_a_running_robot_shows_its_floor_keeps_its_closures_and_replays_exactly(
    mosquitto, tmp_path, monkeypatch, capsys
):
    monkeypatch.setenv("TOLMAN_BROKER", mosquitto.url)
    store_route(tmp_path)
    async with running(mosquitto, tmp_path) as run:
        assert set((await run.robot.mapped()).places) == {"desk", "door"}
        await run.robot.locate("desk")
        assert await tolman("go", "hall@1", "--preview") == 0
        assert "The way to 'hall@1' is" in capsys.readouterr().out and not run.base.ever_moved
        await run.robot.go("hall@0.4")
        closed = await run.robot.order(orders.Close("hall", 1.0, "door"))
        assert (await run.robot.mapped(closed)).closures[0].kind == "closed"
    events = list(Replay(Recording(min((tmp_path / "recordings").iterdir()))))
    assert any(isinstance(event, orders.Remap) for event in events)
    assert all(event.sent == event.tick.sent for event in events if isinstance(event, Replayed))
    async with running(mosquitto, tmp_path) as run:
        assert await tolman("go", "door") == 2
        assert "is closed" in capsys.readouterr().err

    with closing(sqlite3.connect(tmp_path / "tolman.db")) as db, db:
        db.execute("UPDATE state SET crc = crc + 1")
    async with running(mosquitto, tmp_path) as run:
        assert "close any stretch that was closed" in (await run.reaches("estopped")).reason
