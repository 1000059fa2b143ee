"""A ready-made base's first day: the unchanged commands, each a process, against its twin in real time."""

import asyncio
import contextlib
import math
import signal
import sys
import time
from asyncio.subprocess import DEVNULL, PIPE, STDOUT, Process
from collections.abc import AsyncIterator
from pathlib import Path

import msgspec

from bench.rows import Result
from tolman import Twist
from tolman.client import RemoteRobot, connect
from tolman.config.broker import Broker
from tolman.errors import JobError
from tolman.geometry import Pose
from tolman_host.processes import child_process, send_signal
from tolman_sim import Box, Post, World
from tolman_sim.paths import Line
from tolman_sim.teachers import Teacher
from tolman_sim.testbed.bases import BASES, powered
from tolman_sim.testbed.boards import Stand
from tolman_sim.testbed.brokers import loopback_mosquitto
from tolman_sim.testbed.owner import SimulatedOwner
from tolman_sim.testbed.waiting import until
from tolman_sim.world import outline

HALL = World(
    walls=outline([(-1.5, -1.3), (4.4, -1.3), (4.4, 3.2), (1.4, 3.2), (1.4, 1.2), (-1.5, 1.2)]),
    furniture=[Box(1.2, -1.1, 0.8, 0.4), Post(4.0, 0.2, 0.2)],
)
ROUTE = Line([(0, 0), (2.2, 0), (2.8, 0.6), (2.8, 2.0)])
TOLMAN = (sys.executable, "-m", "tolman")


def _describe(stand: Stand, broker: Broker) -> list[str]:
    """Writes robot.toml, and returns the arguments that name it and the data folder."""

    def given(value: object) -> object:
        if isinstance(value, dict):
            return {key: given(inner) for key, inner in value.items() if inner is not None}
        return [given(inner) for inner in value] if isinstance(value, tuple | list) else value

    fields = msgspec.to_builtins(stand.robot)
    tables = {key: fields[key] for key in ("body", "wheels", "board", "battery")}
    lines = [f'name = "{stand.robot.name}"', "broker.url = " + msgspec.json.encode(broker.url).decode()]
    lines += [
        f"{key} = {_toml(given(value))}"
        for key, value in (tables | {"sensors": fields["sensors"]}).items()
        if value
    ]
    (stand.folder / "robot.toml").write_text("\n".join(lines))
    return [str(stand.folder / "robot.toml"), "--data", str(stand.folder / "data")]


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {_toml(inner)}" for key, inner in value.items()) + "}"
    return (
        f"[{', '.join(map(_toml, value))}]"
        if isinstance(value, list)
        else msgspec.json.encode(value).decode()
    )


@contextlib.asynccontextmanager
async def _running(stand: Stand, broker: Broker) -> AsyncIterator[tuple[Process, RemoteRobot]]:
    run = child_process(*TOLMAN, "run", *_describe(stand, broker), stderr=DEVNULL)
    async with run as process, connect(stand.robot.name, broker) as robot:
        await until(lambda: robot.online and not robot.report.faults, 90)
        yield process, robot


async def _brakes_after(stand: Stand, robot: RemoteRobot, blow: object) -> float:
    """Drives it by hand, calls `blow`, and returns the seconds until its wheels are told to stop."""
    stand.body.carry_to(Pose())
    started = time.monotonic()
    while stand.body.velocity.vx < 0.1 or time.monotonic() < started + 1.5:
        assert time.monotonic() < started + 20, robot.report
        robot.drive(Twist(0.15))
        await asyncio.sleep(0.05)
    blow()
    struck = time.monotonic()
    while any(stand.body.drivetrain.commanded):
        robot.drive(Twist(0.15))
        await asyncio.sleep(0.005)
        assert time.monotonic() < struck + 5
    return time.monotonic() - struck


async def _goes(stand: Stand, robot: RemoteRobot, place: str, truth: Pose) -> float | None:
    """How far off it arrives, if it does."""
    with contextlib.suppress(JobError, TimeoutError):
        async with asyncio.timeout(120):
            await robot.go(place)
            await asyncio.sleep(0.5)
            return math.dist(stand.body.pose[:2], truth[:2])
    return None


async def first_day(base: str, folder: Path, seed: int) -> Result:
    async with (
        loopback_mosquitto() as mosquitto,
        powered(folder, BASES[base], world=HALL, seed=seed) as stand,
    ):
        broker, body, owner = mosquitto.broker, stand.body, SimulatedOwner(stand.body, stand.twins)
        parts = ("--only", "install", "battery", "switches", "sonars", "wheels", "broker")
        pipes = {"stdin": PIPE, "stdout": PIPE, "stderr": STDOUT}
        async with child_process(*TOLMAN, "doctor", *_describe(stand, broker), *parts, **pipes) as doctor:
            result = {
                "doctor": await owner.converse(doctor) == 0,
                "found": [x for x in owner.heard if "FAIL" in x],
            }
        body.carry_to(start := Pose())
        async with _running(stand, broker) as (process, robot):
            await robot.teach("hall")
            await robot.mark("start")
            teacher = Teacher(body, ROUTE)
            async with asyncio.timeout(120):
                while not teacher.done:
                    robot.drive(teacher.drive())
                    await asyncio.sleep(0.05)
            await asyncio.sleep(1.2)
            await robot.mark("end")
            await robot.stop()
            end = body.pose
            errors = [await _goes(stand, robot, "start", start)]

            lines = [stand.twins.board, *(finder.line for finder in stand.twins.finders.values())]
            result["unplugged"] = await _brakes_after_unplugging(stand, robot, lines)
            body.carry_to(start)
            await asyncio.sleep(1)
            await robot.locate("start")
            errors.append(await _goes(stand, robot, "end", end))

            result["frozen"] = await _brakes_after(stand, robot, lambda: send_signal(process, signal.SIGSTOP))
            await asyncio.sleep(3)
            distance = body.distance
            send_signal(process, signal.SIGCONT)
            await asyncio.sleep(3)
            result["moved_on_thawing"] = body.distance - distance
            await until(lambda: robot.online and not robot.report.faults, 30)
            result["killed"] = await _brakes_after(stand, robot, lambda: send_signal(process, signal.SIGKILL))
        arrived = all(error is not None and error < 0.5 for error in errors)
        return result | {"both_ways": arrived and not body.contacts, "errors": errors}


async def _brakes_after_unplugging(stand: Stand, robot: RemoteRobot, lines: list) -> float:
    """Returns the base's time. Each sensor's line must stop it too, and it must work again after each."""
    times = []
    for line in lines:
        times.append(await _brakes_after(stand, robot, line.unplug))
        await until(lambda: robot.report.faults, 10)
        await asyncio.sleep(1)
        line.plug()
        await until(lambda: not robot.report.faults, 30)
    return times[0]


async def first_drive(base: str, folder: Path, seed: int) -> Result:
    """In real time, where a fit that holds up the drivers would show as a fault."""
    world = World(walls=outline([(-1.6, -3.0), (1.4, -3.0), (1.4, 2.2), (-1.6, 2.2)]))
    async with powered(folder, BASES[base], world=world, seed=seed) as stand:
        owner = SimulatedOwner(stand.body, stand.twins, Pose(0.15, 0, 0.05))
        command = (*TOLMAN, "first-drive", *_describe(stand, Broker()))
        async with child_process(*command, stdin=PIPE, stdout=PIPE, stderr=STDOUT) as process:
            finished = await owner.converse(process) == 0
        return {"finished": finished, "contacts": len(stand.body.contacts), "said": owner.heard}
