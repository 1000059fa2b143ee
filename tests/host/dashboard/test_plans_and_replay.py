import asyncio
import base64
import os
import sys
from asyncio.subprocess import PIPE
from datetime import UTC, datetime

import numpy as np
from playwright.async_api import expect

from tests.support.page import is_drawn, open_tab, press
from tolman import Answer, Mover, Situation, Twist, orders
from tolman.link import topics
from tolman.link.connection import Connection
from tolman.link.messages import Question, Reply
from tolman_host.dashboard.pictures import CIR_CELLS, UNREACHABLE
from tolman_host.dashboard.replay import ReplayBackend
from tolman_host.dashboard.server import serve
from tolman_host.processes import background, child_process
from tolman_sim.lab import Lab
from tolman_sim.testbed.room import running
from tolman_sim.testbed.talker import talking
from tolman_sim.testbed.waiting import until

SITUATION = Situation(0.0, Mover(0, 0, radius=0.15), 0.3, Mover(2, 0, radius=0.1), [Mover(1, 1, vy=-0.3)])


def answer():
    cir = np.tile(np.linspace(0, 8, 300, dtype=np.float32), (100, 1))
    cir[:50, :150] = np.inf
    return Answer(np.array([[0.0, 0, 0], [4, 1, 0.4], [8, 2, 0]]), cir, (-0.5, -0.5), 0.01)


async def test_a_watcher_gets_the_answer_to_the_robots_question_thinned(mosquitto, link):
    async def ask_and_answer():
        while True:
            wire.publish(topics.QUESTION, "rover", Question(7, "boot", 0.0, SITUATION))
            wire.publish(topics.ANSWER, "rover", Reply(7, "boot", answer()))
            await asyncio.sleep(0.1)

    async with Connection(mosquitto) as wire, talking(link, "rover") as page, background(ask_and_answer()):
        plan = await page.until(lambda: page.shown.get(("rover", "plan")))
    shades = np.frombuffer(base64.b64decode(plan["shades"]), np.uint8).reshape(-1, plan["columns"])
    assert max(shades.shape) <= CIR_CELLS
    assert np.allclose(np.array(shades.shape) * plan["cell"], (1, 3))
    assert shades[0, 0] == UNREACHABLE
    assert (shades[-1, 0], shades[-1, -1]) == (0, UNREACHABLE - 1)


def damage(recording):
    """Spoils its last chunk of ticks."""
    data = bytearray(recording.read_bytes())
    at = data.rindex(b"\x28\xb5\x2f\xfd")  # a zstd frame begins so
    data[at : at + 4] = b"oops"
    recording.write_bytes(data)


async def test_tolman_replay_shows_what_the_live_page_did(mosquitto, visit, tmp_path):
    async with running(mosquitto, tmp_path) as rover:
        async with background(rover.hold(Twist(wz=1.0))):
            await until(lambda: rover.base.moving)
            rover.base.fault = "the board is silent"
            await rover.base.ticks(3)
        await rover.robot.order(orders.Estop("a cat"))
        await rover.base.ticks(12)
    damage(recording := next(tmp_path.rglob("*.mcap")))
    command = (sys.executable, "-m", "tolman", "replay", recording, "--dashboard")
    async with child_process(*command, stdout=PIPE, env=os.environ | {"BROWSER": "true"}) as replay:
        link = (await replay.stdout.readline()).decode().split()[-1]
        page = await visit(link, locale="en-GB", timezone_id="UTC")
        await expect(page.locator("#reason")).to_contain_text("A cat")
        await expect(page.locator("#play")).to_have_text("Play")
        await expect(page.locator("#damage")).to_contain_text("The recording is damaged")
        shown = (await page.locator("#clock").inner_text()).split(" · ")[0].replace("Sept", "Sep")
        then = datetime.strptime(shown, "%d %b %Y %H:%M:%S").replace(tzinfo=UTC)
        assert abs(datetime.now(UTC) - then).total_seconds() < 120
        await expect(page.locator("#stick")).to_be_hidden()

        await press(page, "Jump to the board is silent")
        await expect(page.locator("#headline")).to_have_text("Driven by hand")
        await expect(page.locator("#faults")).to_have_text("The board is silent")
        await page.get_by_label("Position").fill("0")
        await expect(page.locator("#faults")).to_be_empty()
        await page.get_by_label("Replay speed").select_option("4")
        await press(page, "Play")
        await expect(page.locator("#headline")).to_have_text("Emergency stop")
        await page.reload()
        await expect(page.get_by_label("Replay speed")).to_have_value("4")
        await open_tab(page, "Workings")
        await is_drawn(page, "senses", "45dcc3")
    assert replay.returncode == 0


async def test_a_replay_shows_the_lap_the_history_and_the_queue_as_they_then_were(visit, tmp_path):
    def patrol():
        with Lab(tmp_path) as lab:
            lab.run(lab.robot.go("dock"))
            lab.restart()
            lab.run(lab.robot.order(orders.Errand((orders.Visit("dock", 0.5), orders.Visit("desk")), 2)))
            lab.run(lab.robot.enqueue("kitchen"))
            lab.wait(2)
            lab.run(lab.robot.pause())
            lab.wait(1)
            lab.run(lab.robot.stop())
            lab.wait(1)

    await asyncio.to_thread(patrol)
    backend = ReplayBackend(max(tmp_path.rglob("*.mcap")))
    async with serve(backend) as link, background(backend.run()):
        page = await visit(link)
        await press(page, "Jump to paused")
        await expect(page.locator("#reason")).to_contain_text("lap 1 of 2 · 3 stops left")
        await expect(page.locator("#history li")).to_contain_text(["Arrived at dock"])
        await expect(page.locator("#history li")).to_have_count(1)
        await open_tab(page, "Errands")
        await expect(page.locator("#queue li")).to_contain_text("kitchen")
        await expect(page.locator("#queue-card button:visible")).to_have_count(0)
        await press(page, "Play")
        await expect(page.locator("#history li").first).to_contain_text("Cancelled on the way to desk")
