"""Each command, order and page that works on a floor and its history, at a usual size and ten times that."""

import asyncio
import resource
import subprocess
import tempfile
import time
from collections.abc import Awaitable, Callable
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

from playwright.async_api import async_playwright

from bench.cpu import TOLMAN, command_seconds
from bench.speed.floor_store import YEAR_OF_ERRANDS, Floor, fill, taught_floor
from bench.speed.runtime import cpu, on_the_floor, peak, ready_runtime
from tolman import Memory, orders
from tolman.client import RemoteRobot, connect
from tolman.config.broker import Broker
from tolman_host.dashboard.server import dashboard
from tolman_sim.testbed.programs import need
from tolman_sim.testbed.room import ROBOT
from tolman_sim.testbed.waiting import until

Times = dict[str, str]


class Size(NamedTuple):
    wings: int
    lessons: int
    errands: int
    queued: int
    schedules: int


USUAL, TENFOLD = Size(1, 6, YEAR_OF_ERRANDS // 10, 9, 4), Size(10, 60, YEAR_OF_ERRANDS, 99, 49)


def either_way(floor: Floor) -> list[tuple[str, ...]]:
    """The commands that work on a robot or on a folder."""
    route = floor.routes[0]
    return [
        ("history",),
        ("history", "--last", "20"),
        ("places", "list"),
        ("places", "rename", route.marks[0][1], "lab"),
        ("places", "undo"),
        ("map", "show"),
        ("map", "close", route.name, "4", "6"),
        ("map", "reopen"),
        ("map", "export", "--scene", "floor.toml", "--replace"),
        ("routes", "plot", "--replace"),
    ]


def label(words: tuple[str, ...]) -> str:
    return " ".join(words[: 1 if words[0] == "locate" else 2])


async def with_a_robot(floor: Floor, size: Size, data: Path) -> Times:
    times: Times = {}
    start, goal = floor.routes[0].places

    async def timed(name: str, work: Callable[[], Awaitable[object]]) -> None:
        clock, robots = time.monotonic(), cpu(runtime)
        children = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        await work()
        clock, children = (
            time.monotonic() - clock,
            sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - children,
        )
        times[name] = f"{clock:7.3f}{children:6.2f}{cpu(runtime) - robots:6.2f}"

    async def command(*words: str) -> None:
        line = [*TOLMAN, *words, "--robot", ROBOT.name, "--broker", broker.url]
        await timed(label(words), lambda: asyncio.to_thread(subprocess.check_output, line))

    async def remapped(order: orders.Order) -> None:
        await robot.mapped(await robot.order(order))

    async with (
        on_the_floor(floor, data) as broker,
        ready_runtime(data) as runtime,
        connect(ROBOT.name, broker) as robot,
    ):
        await timed("the first map", robot.mapped)
        await until(lambda: not robot.report.faults)
        for words in either_way(floor):
            await command(*words)
        await command("locate", start)
        await command("go", "--preview", goal)
        await timed("order locate", lambda: robot.locate(start))
        await timed("order preview", lambda: robot.preview(goal))
        await timed("order go", lambda: robot.order(orders.Go(goal)))
        await robot.pause()
        await plan_ahead(robot, size, goal)
        await command("queue", "add", goal)
        await command("queue", "list")
        await command("schedule", "add", "last", "0 3 1 * *", goal, "--zone", "UTC")
        await command("schedule", "list")
        times["the page's first load"] = await first_load(broker)
        await command("queue", "clear")
        await robot.stop()
        await robot.until(lambda: robot.report.confidence > 0.99 or None, 10)
        await timed("the map after mark", lambda: remapped(orders.Mark("here")))
        last = (await robot.mapped()).junctions[-1]
        await timed("the map after unjoin", lambda: remapped(orders.RemoveJoin(last.route, last.other)))
        print(f"The runtime: {peak(runtime)}")
    return times


async def plan_ahead(robot: RemoteRobot, size: Size, goal: str) -> None:
    for _ in range(size.queued):
        await robot.enqueue(goal)
    for number in range(size.schedules):
        await robot.schedule(f"round {number}", f"{number} 3 1 * *", goal, zone="UTC")


async def first_load(broker: Broker) -> str:
    """Until the floor and the history show: seconds by the clock, and of the page's own thread."""
    async with dashboard(broker) as link, async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=need("chromium"), args=["--disable-gpu"])
        page = await browser.new_page()
        devtools = await page.context.new_cdp_session(page)
        await devtools.send("Performance.enable", {"timeDomain": "threadTicks"})
        began = time.monotonic()
        await page.goto(link)
        await page.locator("#history li").first.wait_for(state="attached")
        await page.locator("#floor-note", has_text="As the robot knows it").wait_for(state="attached")
        await page.evaluate(
            "new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))"
        )
        seconds = time.monotonic() - began
        metrics = {
            each["name"]: each["value"] for each in (await devtools.send("Performance.getMetrics"))["metrics"]
        }
        await browser.close()
    return f"{seconds:7.3f}{metrics['TaskDuration']:6.2f}{'':6}"


def on_a_folder(floor: Floor, data: Path) -> Times:
    def seconds(*words: str) -> str:
        return f"{'':7}{command_seconds(*TOLMAN, *words, '--data', data, runs=1):6.2f}{'':6}"

    times = {f"{label(words)} --data": seconds(*words) for words in either_way(floor)}
    times["map walls --data"] = seconds("map", "walls", "skewed")
    times["map show after it"] = seconds("map", "show")
    times["map show again"] = seconds("map", "show")
    return times


def times_at(size: Size) -> Times:
    floor = taught_floor(size.wings, size.lessons)
    metres = sum(route.length for route in floor.routes)
    print(f"{len(floor.routes)} routes, {metres:.0f} m, {size.errands:,} errands", flush=True)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        fill(data := Path(folder), floor.routes, size.errands, Memory.starter())
        return asyncio.run(with_a_robot(floor, size, data)) | on_a_folder(floor, data)


def main() -> None:
    usual, tenfold = times_at(USUAL), times_at(TENFOLD)
    print("Seconds of one run at each size: by the clock, of the command's CPU, and of the robot's")
    for name, seconds in usual.items():
        print(f"{seconds}   {tenfold[name]}  {name}")
