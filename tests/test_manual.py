"""What holds for every page. The examples of each are run by the tests of its subject."""

import asyncio
import contextlib
import re
import sys
import tomllib
from pathlib import Path

import pytest

from tests.support.manual import DOCS, blocks, commands, page
from tests.support.runtime import tolman
from tolman import Robot, Twist
from tolman.cli.main import HOMES, app_of, command_in, load
from tolman.client import connect
from tolman.config.mistakes import convert
from tolman.link.endpoint import operator_broker
from tolman.link.pairing import host_is_running
from tolman_host.processes import child_process
from tolman_sim.testbed.room import ROBOT_TOML
from tolman_sim.testbed.waiting import until

PAGES = ["../README.md", *sorted(str(path.relative_to(DOCS)) for path in DOCS.rglob("*.md"))]
every_page = pytest.mark.parametrize("name", PAGES)


@every_page
def test_each_command_shown_takes_its_arguments(name):
    for arguments in commands("".join(blocks(name, "sh"))):
        command = command_in(arguments)
        rest = arguments[len(command.split()) :]
        if command in ("doctor", "calibrate", "first-drive", "bench") and "--on" in rest:
            continue  # these are parsed on the robot
        app_of(command).parse_args(rest, exit_on_error=False)
    for mention in re.findall(r"`tolman ([a-z][a-z-]*)", page(name)):
        assert any(command.split()[0] == mention for command in HOMES), mention


@every_page
def test_each_link_leads_somewhere(name):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page(name)):
        target = (DOCS / name).parent / file if file else DOCS / name
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("name", ["boards.md", "building.md", "safety.md"])
def test_each_table_shown_fits_into_a_robot_toml(name):
    assert [convert(tomllib.loads(ROBOT_TOML + table), Robot) for table in blocks(name, "toml")]


KB, MB = 2**10, 2**20
LIMITS = {  # by the words that start a row: each constant, and the unit that the page gives it in
    "A TOML": {"tolman.config.load:MAX_TOML_BYTES": KB},
    "A pairing": {"tolman.link.pairing:MAX_BYTES": KB},
    "A log": {"tolman.logs:MAX_LOG_BYTES": MB},
    "A route file": {"tolman.cli.routes:MAX_ROUTE_BYTES": MB},
    "A backup": {"tolman.backup.archive:MAX_BYTES": MB, "tolman.backup.archive:MAX_ROUTES": 1},
    "One chunk": {"tolman.recording.reader:MAX_CHUNK_BYTES": MB},
    "Sonars": {"tolman.config.sensors:MAX_SONARS": 1},
    "Events": {"tolman.mapping.cognitive_map:MAX_EVENTS": 1},
    "Stops": {"tolman.mission.itinerary:MAX_VISITS": 1},
    "A situation": {"tolman.anticipation.scene:MAX_MOVERS": 1, "tolman.anticipation.scene:MAX_WALLS": 1},
    "Open dashboard": {"tolman_host.dashboard.server:MAX_TABS": 1},
    "A ROS map": {"tolman_sim.worlds.ros_map:MAX_YAML_BYTES": KB, "tolman_sim.worlds.ros_map:MAX_PIXELS": 1},
    "A scene's contents": {"tolman_sim.scenes.file:MAX_THINGS": 1, "tolman_sim.scenes.file:MAX_PEOPLE": 1},
}


def test_the_stated_limits_are_the_codes():
    for words, constants in LIMITS.items():
        stated = re.search(rf"^\| {words}.* \| (.*) \|$", page("limits.md"), re.MULTILINE)[1]
        for home, unit in constants.items():
            assert f"{load(home) // unit:,}" in stated.split(), home


def test_the_readmes_session_is_the_first_runs():
    assert commands("".join(blocks("../README.md", "sh")))[-6:] == commands(blocks("first-run.md", "sh")[-1])


async def test_the_first_run_teaches_a_simulated_robot_and_sends_it_back(
    tmp_path, monkeypatch, unused_tcp_port
):
    """As the page has it, but on free ports."""
    monkeypatch.chdir(tmp_path)
    _, [init], (world, host, run), session = map(commands, blocks("first-run.md", "sh"))
    url = f"mqtt://127.0.0.1:{unused_tcp_port}"
    assert await tolman(*init) == 0
    Path("robot.toml").write_text(f'{Path("robot.toml").read_text()}[broker]\nurl = "{url}"\n')
    world += ["--broker", url]
    host += ["--port", str(unused_tcp_port), "--dashboard-port", "0", "--solvers", "1"]
    async with contextlib.AsyncExitStack() as terminals:
        for arguments in (world, host, run):
            await terminals.enter_async_context(child_process(sys.executable, "-m", "tolman", *arguments))
        await until(host_is_running, 120)
        robot = await terminals.enter_async_context(connect("rover", operator_broker(None)))
        await until(lambda: robot.online and not robot.report.faults, 120)
        for arguments in session:
            if arguments != ["drive"]:
                assert await tolman(*arguments) == 0, arguments
                continue
            for _ in range(60):
                robot.drive(Twist(vx=0.3))
                await asyncio.sleep(0.05)
            await asyncio.sleep(0.6)
        assert (await robot.status()).place == "desk"
