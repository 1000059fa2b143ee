"""Teaching and tidying with a thumb. One page and one robot serve all of it."""

from playwright.async_api import expect

from tests.support.page import centre_of, enter, is_clear, is_drawn, open_tab, press
from tests.support.runtime import store_route
from tolman import orders
from tolman_host.processes import background
from tolman_sim.testbed.room import running
from tolman_sim.testbed.waiting import until

CONTROLS = ("#stick", "#start", "#finish", "#mark button", "#estop")
TRAIL = "6cb2ff"
# The worst second tap: on the row that has moved up, and 0.3 s after the first however busy the machine is.
TAP_AGAIN_WHEN_THE_ROW_IS_GONE = """() => addEventListener("click", ({ timeStamp, clientX, clientY }) => {
    new MutationObserver((_, observer) => {
        if (document.querySelector('[aria-label="Delete annex"]')) return;
        observer.disconnect();
        const touch = { clientX, clientY, detail: 1, pointerType: "touch", bubbles: true };
        const tap = new PointerEvent("click", touch);
        const under = document.querySelector('#routes [aria-label^="Delete"]');
        window.tappedAgain = under.ariaLabel;
        under.dispatchEvent(Object.defineProperty(tap, "timeStamp", { value: timeStamp + 300 }));
    }).observe(document.getElementById("routes"), { childList: true });
}, { once: true })"""


def names_of(rover):
    return sorted(route.name for route in rover.robot.network.routes)


async def places_of_controls(page):
    for control in (*CONTROLS, "#floor"):
        await is_clear(page.locator(control))
    return [await centre_of(page.locator(control)) for control in CONTROLS]


async def a_lesson_takes_one_screen_and_outlasts_a_stop_and_a_reload(page, rover):
    await open_tab(page, "Teach")
    at_first = await places_of_controls(page)
    await enter(page, "Route name", "wing")
    await expect(page.locator("#finish")).to_be_enabled()
    for place in "window", "sill":
        await enter(page, "Place name", place)
        await expect(page.locator(".toast")).to_have_text([f"This place is now {place}."])
    assert await places_of_controls(page) == at_first
    async with background(rover.hold()):
        await until(lambda: rover.base.body.distance > 1.3)

    await page.locator("#estop").tap()
    await page.reload()
    await expect(page.locator("#reason")).to_contain_text("the lesson “wing” is still open")
    await is_drawn(page, "floor", TRAIL)  # the robot stands still, so this was driven before the reload
    await press(page, "Release")
    await rover.reaches("teaching")
    await press(page, "Finish and save route")
    await expect(page.locator(".toast")).to_have_text(["The route wing is saved."])
    assert await places_of_controls(page) == at_first


async def a_name_in_use_gets_only_what_the_page_offers(page, rover):
    await enter(page, "Route name", "hall")
    await expect(page.locator(".toast").get_by_role("button", name="Replace")).to_be_visible()
    await open_tab(page, "Routes")
    await press(page, "Rename wing")
    await enter(page, "New name for wing", "hall")
    await expect(page.locator(".toast")).to_have_text("There is already a route 'hall'; choose another name.")
    await press(page, "Keep the name")


async def a_double_tap_deletes_one_route_and_undo_brings_it_back(page, rover):
    await rover.robot.mapped()
    await expect(page.locator("#routes li").first).to_contain_text("Connects to nothing")
    await page.evaluate(TAP_AGAIN_WHEN_THE_ROW_IS_GONE)
    await page.get_by_label("Delete annex", exact=True).tap()
    await expect(page.locator(".toast")).to_contain_text("annex is deleted.")
    await until(lambda: names_of(rover) == ["hall", "wing"])
    await rover.base.ticks(5)
    assert await page.evaluate("tappedAgain") == "Delete hall"
    assert names_of(rover) == ["hall", "wing"]
    await press(page, "Undo")
    await until(lambda: names_of(rover) == ["annex", "hall", "wing"])


async def a_route_in_use_warns_first(page, rover):
    await rover.robot.locate("desk")
    await rover.robot.order(orders.Errand((orders.Visit("desk", 60), orders.Visit("door"))))
    await expect(page.locator("#pause")).to_be_visible()
    await press(page, "Delete hall")
    await expect(page.locator("#routes")).to_contain_text("The errand to desk is using hall.")
    await rover.robot.send(orders.RenamePlace("east", "sunrise"))  # news, which must leave the question open
    await expect(page.get_by_label("Add sunrise to a patrol")).to_be_attached()
    await press(page, "Keep hall")
    assert "hall" in names_of(rover)


async def the_patrol_form_opens_in_view_and_pause_stays_there(page):
    await open_tab(page, "Floor")
    await press(page, "Add desk to a patrol")
    await is_clear(page.get_by_role("button", name="Start patrol"))
    await page.locator("#robot").evaluate("(main) => main.scrollTo(0, 10_000)")
    await is_clear(page.locator("#pause"))


async def test_a_person_teaches_and_tidies_on_a_phone(mosquitto, link, visit, tmp_path):
    store_route(tmp_path, "annex", 0.6, ("east", "west"))
    store_route(tmp_path)
    async with running(mosquitto, tmp_path) as rover:
        page = await visit(link, 390, 700, has_touch=True, is_mobile=True)
        await expect(page.locator("#mode")).to_have_text("idle")
        await a_lesson_takes_one_screen_and_outlasts_a_stop_and_a_reload(page, rover)
        await a_name_in_use_gets_only_what_the_page_offers(page, rover)
        await a_double_tap_deletes_one_route_and_undo_brings_it_back(page, rover)
        await a_route_in_use_warns_first(page, rover)
        await the_patrol_form_opens_in_view_and_pause_stays_there(page)
