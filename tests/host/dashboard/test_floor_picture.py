"""Going places and editing the map on the floor's picture. One page and one robot serve all of it."""

import math
import re

from msgspec.structs import replace
from playwright.async_api import expect

from tests.support.floor import RIG
from tests.support.page import centre_of, is_drawn, open_tab, press
from tests.support.ring_floor import RING, taught
from tolman.changes import RouteSaved
from tolman.link import topics
from tolman.link.messages import Stretch
from tolman.store.database import Store
from tolman_sim.testbed import room
from tolman_sim.testbed.room import running
from tolman_sim.testbed.waiting import until

WALL, PROPOSED, CLOSED = "6c7b96", "ffd866", "ff6b70"
# Where the page last drew a point of the floor.
PIXEL_OF = """async (point) => {
    await new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)));
    const { x, y } = document.getElementById("floor").getBoundingClientRect();
    const [across, down] = (await import("./static/views/floor.js")).camera.pixel(point);
    return [x + across, y + down];
}"""


async def tap(page, rover, route, metres):
    (line,) = (line for line in rover.robot.floor.lines if line.route == route)
    _, *point = min(line.points, key=lambda point: abs(point[0] - metres))
    await page.mouse.click(*await page.evaluate(PIXEL_OF, point))


async def settled(page, rover, look):
    await until(lambda: look(rover.robot.floor) and not rover.robot.floor.mapping)
    await rover.base.ticks(3)
    await expect(page.locator("#floor-note")).to_have_text("As the robot knows it")


async def a_proposal_is_rejected_taken_back_and_confirmed(page, rover):
    first = rover.robot.floor.proposals[0].id
    await press(page, "Review")
    await is_drawn(page, "floor", PROPOSED)
    await press(page, "Reject")
    await settled(page, rover, lambda floor: first not in [each.id for each in floor.proposals])
    await press(page, "Undo the last edit of the map")
    await settled(page, rover, lambda floor: first in [each.id for each in floor.proposals])
    await press(page, "Review")
    await press(page, "Confirm")
    await settled(page, rover, lambda floor: len(floor.images) == 1)
    await expect(page.locator("#routes")).to_contain_text("Joins 'south', 'north'")


async def a_stretch_is_closed_and_reopened(page, rover):
    await tap(page, rover, "south", 5.2)
    await press(page, "Close a stretch from here")
    await tap(page, rover, "south", 6.4)
    await press(page, "For an hour")
    await settled(page, rover, lambda floor: floor.closures)
    closed = next(each for each in rover.robot.floor.closures if each.route == "south")
    assert math.dist((closed.start, closed.end), (5.2, 6.4)) < 0.6 and closed.ends_at
    await is_drawn(page, "floor", CLOSED)
    await tap(page, rover, "south", 5.8)
    await press(page, "Reopen")
    await settled(page, rover, lambda floor: not floor.closures)


async def a_join_is_removed_and_that_is_undone(page, rover):
    await press(page, "Remove the join of north and south")
    await expect(page.get_by_label("Remove the join of north and south")).to_be_hidden()
    await press(page, "Undo the last edit of the map")
    await expect(page.get_by_label("Remove the join of north and south")).to_be_visible()
    await settled(page, rover, lambda floor: floor.junctions)


async def a_removed_join_is_allowed_again(page, rover):
    await press(page, "Remove the join of north and south")
    await press(page, "Allow a join of north and south again")
    await expect(page.get_by_label("Remove the join of north and south")).to_be_visible()
    await settled(page, rover, lambda floor: not floor.kept_apart)


async def a_changed_stretch_tells_why(page, rover):
    south, *others = rover.robot.network.routes
    advice = (Stretch(26, 32, "the cupboard has moved", "changed"),)
    network = replace(rover.robot.network, routes=(replace(south, advice=advice), *others))
    rover.robot.connection.publish(topics.NETWORK, "rover", network)
    await expect(page.locator("#routes .changed")).to_have_text("The cupboard has moved")
    await tap(page, rover, "south", 5.7)
    await expect(page.locator("#choice")).to_contain_text("the cupboard has moved", ignore_case=True)


async def after_a_pan_and_a_zoom_a_tap_shows_the_way_and_go_drives_it(page, rover):
    desk = rover.robot.floor.places["desk"]
    before = await page.evaluate(PIXEL_OF, desk)
    await page.mouse.move(*before)
    await page.mouse.wheel(0, -200)
    await page.mouse.down()
    await page.mouse.move(*(middle := await centre_of(page.locator("#floor"))), steps=3)
    await page.mouse.up()
    assert math.dist(await page.evaluate(PIXEL_OF, desk), middle) < 3

    await open_tab(page, "Floor")
    await press(page, "Tell the robot that it is at desk")
    await expect(page.locator("#headline")).to_have_text("Standing at desk")
    await tap(page, rover, "south", 1.0)
    await expect(page.locator("#choice")).to_contain_text(re.compile(r"[01]\.\d m from here"))
    assert not rover.base.ever_moved
    await press(page, "Go there")
    await rover.reaches("arrived")
    assert math.dist(rover.base.body.pose[:2], (1.0, 0.0)) < 0.45


async def a_stretch_is_taught_again(page, rover):
    await tap(page, rover, "south", 1.8)
    await press(page, "Teach a stretch again from here")
    await press(page, "Go to the start of the stretch")
    await until(lambda: rover.base.body.pose.x > 1.45)
    await rover.reaches("arrived")
    await press(page, "Start teaching the stretch")
    await expect(page.get_by_label("Route name")).to_have_value(re.compile(r"(south|north) stretch 1"))
    await expect(page.get_by_label("Finish and save route")).to_be_enabled()


async def test_a_person_works_on_the_floors_picture(mosquitto, link, visit, tmp_path, monkeypatch):
    monkeypatch.setattr(room, "ROOM", RING)
    monkeypatch.setattr(room, "DESK", taught().places["desk"])
    with Store(tmp_path, create=True) as store:
        store.write(map(RouteSaved, taught().routes))
    async with running(mosquitto, tmp_path, body=RIG.robot.body, sonar=RIG.robot.sonar) as rover:
        await rover.robot.mapped()
        page = await visit(link, 1280, 900)
        await open_tab(page, "Routes")
        await is_drawn(page, "floor", WALL)
        await a_proposal_is_rejected_taken_back_and_confirmed(page, rover)
        await a_stretch_is_closed_and_reopened(page, rover)
        await a_join_is_removed_and_that_is_undone(page, rover)
        await a_removed_join_is_allowed_again(page, rover)
        await a_changed_stretch_tells_why(page, rover)
        await after_a_pan_and_a_zoom_a_tap_shows_the_way_and_go_drives_it(page, rover)
        await a_stretch_is_taught_again(page, rover)
