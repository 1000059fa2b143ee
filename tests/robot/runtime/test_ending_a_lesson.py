"""A lesson's route is made away from the control loop."""

import asyncio
import math
import threading

import pytest

from tests.support.floor import DESK, robot_in
from tolman import Pilot, Twist
from tolman.errors import InputError
from tolman.localization.closed_lesson import Addition
from tolman_sim.testbed.room import running
from tolman_sim.testbed.waiting import until


def test_a_closed_lesson_records_no_more_and_the_robot_keeps_its_place():
    drive = robot_in()
    pilot = drive.pilot
    pilot.teach("hall")
    for _ in range(40):
        drive.tick(Twist(0.3))
    pilot.close_lesson()
    taught, prepared = drive.body.x, pilot.closed_lesson.added_to(pilot.map)
    for _ in range(15):
        drive.tick(Twist(-0.3))
    drive.wait(1)
    with pytest.raises(InputError, match="is ending"):
        pilot.mark("late")
    replayed = Pilot.restore(pilot.snapshot())
    pilot.stop()
    replayed.stop()
    assert pilot.map is prepared.cognitive_map
    assert replayed.routes["hall"].to_bytes() == pilot.routes["hall"].to_bytes()
    assert pilot.routes["hall"].length == pytest.approx(taught, abs=0.15)
    assert math.dist(pilot.insight.pose_on_route[:2], DESK) == pytest.approx(drive.body.x, abs=0.1)
    assert Pilot.restore(pilot.snapshot()).status == pilot.status


async def test_ticks_and_an_emergency_stop_go_on_meanwhile_and_other_orders_wait(
    mosquitto, tmp_path, monkeypatch
):
    begun, free, add = threading.Event(), threading.Event(), Addition.of

    def slowly(*arguments):
        begun.set()
        assert free.wait(20)
        return add(*arguments)

    monkeypatch.setattr(Addition, "of", slowly)
    async with running(mosquitto, tmp_path) as run:
        await run.robot.teach("spot")
        await run.base.ticks(2)
        await run.robot.mark("here")
        stop = asyncio.create_task(run.robot.stop())
        await until(begun.is_set)
        later = [run.robot.locate("here"), run.robot.release(), run.robot.estop()]
        sent = [asyncio.create_task(order) for order in later]
        await run.reaches("estopped")
        assert not stop.done()
        free.set()
        assert (await stop).taught == "spot"
        await asyncio.gather(*sent)
        await run.base.ticks(2)
        assert (run.report.mode, run.report.lesson) == ("estopped", None)
