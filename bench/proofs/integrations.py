"""A simulated robot with Home Assistant, ntfy and a viewer of recordings. All install into build/."""

import asyncio
import contextlib
import json
import shutil
import subprocess
import tempfile
import urllib.request
from collections.abc import AsyncIterator, Callable
from pathlib import Path

import aiomqtt

from bench import viewer
from bench.rows import Figure, Result, Row, mean, percent, total
from tolman.config.broker import Broker
from tolman.link.pairing import Address
from tolman.recording.format import CHANNELS
from tolman_host.brokers import LOOPBACK, free_port
from tolman_host.processes import child_process
from tolman_sim.lab import Lab
from tolman_sim.testbed.brokers import loopback_mosquitto

BUILD = Path(__file__).parents[2] / "build"
PEER = Path(__file__).parents[1] / "home_assistant_peer.py"
HOME_ASSISTANT = ("homeassistant==2026.12.4", "paho-mqtt==2.1.0", "aiohasupervisor==0.11.0")
NO_CONDA = None if shutil.which("micromamba") else "micromamba is not installed"
AWKWARD = 'Büro "2" {{ 1/0 }}'  # a name that would break a careless template


def from_conda(name: str, *packages: str) -> Path:
    if not (BUILD / name / "bin").exists():
        subprocess.run(
            ["micromamba", "create", "-qy", "-p", BUILD / name, "-c", "conda-forge", *packages], check=True
        )
    return BUILD / name / "bin"


def home_assistants_python() -> Path:
    tools, venv = from_conda("python314", "python=3.14", "uv"), BUILD / "home-assistant"
    subprocess.run(
        [tools / "uv", "venv", "-q", "--allow-existing", "--python", tools / "python", venv], check=True
    )
    subprocess.run(
        [tools / "uv", "pip", "install", "-q", "--python", venv / "bin/python", *HOME_ASSISTANT], check=True
    )
    return venv / "bin/python"


@contextlib.asynccontextmanager
async def mosquitto(port: int) -> AsyncIterator[Broker]:
    async with loopback_mosquitto(port) as running:
        yield running.broker


class Peer:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self._process = process

    async def ask(self, *call: object) -> dict[str, dict[str, object]]:
        self._process.stdin.write(json.dumps(call).encode() + b"\n")
        return json.loads(await self._process.stdout.readline())

    async def press(self, button: str) -> None:
        await self.ask("button", "press", {"entity_id": f"button.differential_{button}"})

    async def send_to(self, place: str) -> None:
        await self.ask("select", "select_option", {"entity_id": "select.differential_go_to", "option": place})

    async def shows(self, entity: str, wanted: object, field: str = "state") -> bool:
        kind, _, name = entity.partition(".")
        for _ in range(300):
            found = (await self.ask()).get(f"{kind}.differential_{name}", {}).get(field)
            if wanted(found) if isinstance(wanted, Callable) else found == wanted:
                return True
            await asyncio.sleep(0.2)
        return False


async def operate(lab: Lab, python: Path, folder: str) -> Result:
    robot, port, pipe = lab.robot, Address.parse(lab.broker.url).port, asyncio.subprocess.PIPE
    async with (
        child_process(python, "-P", PEER, folder, str(port), stdin=pipe, stdout=pipe) as process,
        aiomqtt.Client(LOOPBACK, port) as listener,
    ):
        peer, passed = Peer(process), {}
        passed["shows state, place and battery"] = (
            await peer.shows("sensor.state", "idle")
            and await peer.shows("sensor.place", "dock")
            and await peer.shows("sensor.battery", "8.4")
        )
        await robot.rename_place("desk", AWKWARD)
        passed["follows the places"] = await peer.shows(
            "select.go_to", [AWKWARD, "dock", "kitchen"], "options"
        )
        await peer.shows("select.go_to", bool, "boot")
        await listener.subscribe("tolman/+/order")
        await peer.send_to(AWKWARD)
        order = await anext(listener.messages)
        await peer.shows("sensor.state", "going")
        await peer.press("pause")
        passed["pauses"] = await peer.shows("sensor.state", "paused")
        await peer.press("resume")
        passed["goes to a place"] = (
            await peer.shows("sensor.state", "arrived") and robot.report.goal == AWKWARD
        )
        await peer.press("go_home")
        passed["goes home"] = (
            await peer.shows("select.go_to", "dock")
            and await peer.shows("sensor.place", "dock")
            and await peer.shows("sensor.state", "arrived")
        )
        await peer.send_to("kitchen")
        await peer.shows("sensor.state", "going")
        await peer.press("stop")
        passed["stops"] = await peer.shows("sensor.state", "idle")
        await robot.until(lambda: robot.report.t > json.loads(order.payload)["expires"], 15)
        await listener.publish(order.topic.value, json.dumps(json.loads(order.payload) | {"id": "again"}))
        await asyncio.sleep(1)
        passed["ignores a stale press"] = robot.report.mode == "idle"
        await peer.press("emergency_stop")
        passed["gets an alert"] = await peer.shows("event.alert", "estopped", "event_type")
        process.stdin.close()
        await process.wait()
        return passed


def home_assistant(seed: int) -> Result:
    python = home_assistants_python()
    settings = {"home_assistant": {"discovery": True}, "driving": {"home": "dock"}, "alerts": {"after": 2}}
    with (
        tempfile.TemporaryDirectory() as folder,
        Lab(Path(folder), settings=settings, seed=seed, real_time=True, host=mosquitto) as lab,
    ):
        return lab.run(operate(lab, python, folder))


def ntfy(seed: int) -> Result:
    program, address = from_conda("ntfy", "ntfy=2.21") / "ntfy", f"{LOOPBACK}:{free_port()}"

    def messages() -> list[dict[str, object]]:
        with (
            contextlib.suppress(OSError),
            urllib.request.urlopen(f"http://{address}/lab/json?poll=1") as reply,
        ):
            return [json.loads(line) for line in reply]
        return []

    async def raise_one(lab: Lab) -> list[dict[str, object]]:
        await lab.robot.rename_place("dock", AWKWARD)
        lab.battery = 6.6
        await lab.robot.until(lambda: lab.robot.report.faults, 30)  # the server is not up yet
        async with child_process(program, "serve", "--listen-http", address, "--log-level", "error"):
            while not (found := await asyncio.to_thread(messages)):
                await asyncio.sleep(0.5)
        return found

    settings = {"alerts": {"ntfy": f"http://{address}/lab"}}
    with (
        tempfile.TemporaryDirectory() as folder,
        Lab(Path(folder), settings=settings, seed=seed, real_time=True) as lab,
    ):
        [message] = lab.run(raise_one(lab), 90)
    return {"delivered": message["title"] == "differential: low" and AWKWARD in message["message"]}


CHECKS = (
    "shows state, place and battery", "follows the places", "pauses", "goes to a place", "goes home", "stops",
    "ignores a stale press", "gets an alert",
)  # fmt: skip
_EACH = [Figure(f"{check} %", percent(check), at_least=100) for check in CHECKS]
_VIEWER = [
    Figure("channels read whole", mean("channels"), at_least=len(CHANNELS)),
    Figure("problems that it reports", total("problems"), at_most=0),
    Figure("paths that give numbers", mean("plotted"), at_least=len(viewer.PLOTTED)),
    Figure("channels read of a file that was cut short", mean("cut_short"), at_least=len(CHANNELS)),
    Figure("channels read of a file in format 1", mean("released")),
]
ROWS = [
    Row(
        "viewer", viewer.recordings, 1, _VIEWER, skip=None if shutil.which("npm") else "npm is not installed"
    ),
    Row("home-assistant", home_assistant, 1, _EACH, skip=NO_CONDA, real_time=True),
    Row(
        "ntfy",
        ntfy,
        1,
        [Figure("delivered after an outage %", percent("delivered"), at_least=100)],
        skip=NO_CONDA,
        real_time=True,
    ),
]
