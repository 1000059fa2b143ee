"""`tolman run` with a large store, beside its bare imports; and each command, on usual and tenfold inputs."""

import asyncio
import contextlib
import os
import re
import resource
import socket
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path
from random import Random

import numpy as np
import psutil
from msgspec import structs

from tests.support.runtime import ROBOT, ROBOT_TOML, RoomBase, write_robot
from tests.support.waiting import until
from tolman import Anticipator, Memory, Twist, changes, orders
from tolman.benchmark.crossings import crossing
from tolman.client import connect
from tolman.store.database import Store
from tolman_host import plan
from tolman_host.brokers.mosquitto import loopback_mosquitto
from tolman_host.processes import child_process
from tolman_sim import PAPER, Simulation
from tolman_sim.rigs import Rig
from tolman_sim.trials.lesson import Lesson, teach_course
from tolman_sim.twins import serve_twins
from tolman_sim.worlds.rooms import room

EVENTS = 100_000
STARTS = 3
DRIVE_SECONDS = 15
LOG_ROWS = 1500
IMPORTS = "import asyncio, sqlite3, aiomqtt, cyclopts, mcap.writer, msgspec, numpy, serial_asyncio_fast"
TOLMAN = (sys.executable, "-m", "tolman")


def cpu_seconds(*command: object, runs: int = STARTS) -> float:
    """The least of a few runs."""
    times = []
    for _ in range(runs):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        times.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return min(times)


def full_memory() -> Memory:
    anticipator, random = Anticipator(Memory.starter()), np.random.default_rng(0)
    while len(anticipator.memory) < anticipator.memory.capacity:
        question = crossing(ROBOT.body, random)
        anticipator.learn(question, plan(question))
    return anticipator.memory


def fill(data: Path) -> Lesson:
    """One room's route, taught in simulation, and copies of it under other names."""
    random = Random(0)
    lesson = teach_course(room(random, [20.0]), Rig(ROBOT, PAPER), random)
    [route] = lesson.routes
    copies = [
        structs.replace(route, name=f"copy {k}", id=str(k), marks=((0, f"start {k}"),))
        for k in range(EVENTS // route.event_count)
    ]
    with Store(data, create=True) as store:
        store.write([*map(changes.RouteSaved, [route, *copies]), full_memory()])
    return lesson


async def large_store(data: Path, bare: float) -> None:
    lesson = fill(data)
    simulation = Simulation(lesson.course.world)
    body = simulation.add_robot(ROBOT, lesson.places["a"], PAPER)
    async with loopback_mosquitto() as broker, serve_twins(simulation, {body: ROBOT}, data) as [twins]:
        tables = f'[board]\nport = "{twins.board.path}"\n[broker]\nurl = "{broker.broker.url}"\n'
        (data / "robot.toml").write_text(ROBOT_TOML + tables)
        starts = []
        for _ in range(STARTS):
            async with ready_runtime(data) as process:
                starts.append(sum(process.cpu_times()[:2]))
        print(
            f"ready with {EVENTS:,} events: {min(starts):.2f} s, {min(starts) / bare:.1f}x the bare imports"
        )

        async with ready_runtime(data) as process, connect(ROBOT.name, broker.broker, live=True) as robot:
            await until(lambda: robot.online and not robot.report.faults and robot.network)
            await robot.locate("a")
            await robot.order(orders.Go("b"))
            before = sum(process.cpu_times()[:2])
            await asyncio.sleep(DRIVE_SECONDS)
            share, timing = (sum(process.cpu_times()[:2]) - before) / DRIVE_SECONDS, robot.live.timing
            print(f"driving {body.distance:.1f} m: {share:.1%} of a core, {timing}")
            await robot.stop()
            await robot.teach("one more")
            for _ in range(60):
                robot.drive(Twist(vx=-0.2))
                await asyncio.sleep(0.05)
            await robot.advice(await robot.stop())
            peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]
            print(f"peak resident memory, after also teaching and surveying: {int(peak) * 1024 / 1e6:.1f} MB")
        newest = max((data / "recordings").iterdir())
        print(f"replay of that run: {cpu_seconds(*TOLMAN, 'replay', newest):.2f} s")
    print(f"routes list: {cpu_seconds(*TOLMAN, 'routes', 'list', '--data', data):.2f} s")


@contextlib.asynccontextmanager
async def ready_runtime(data: Path) -> AsyncIterator[psutil.Process]:
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as systemd:
        systemd.bind(f"\0{data}")
        options = {"env": os.environ | {"NOTIFY_SOCKET": f"@{data}"}, "stderr": subprocess.DEVNULL}
        async with child_process(*TOLMAN, "run", data / "robot.toml", "--data", data, **options) as process:
            await asyncio.wait_for(asyncio.get_running_loop().sock_recv(systemd, 4096), 120)
            yield psutil.Process(process.pid)


def logs(folder: Path) -> None:
    """A robot shuttles up and down a room."""
    robot, base, rows = write_robot(folder), RoomBase(), []
    for row in range(10 * LOG_ROWS):
        base.body.command(Twist(vx=0.3 if row // 120 % 2 == 0 else -0.3))
        base.simulation.advance(0.1)
        rows.append([base.simulation.t, base.body.velocity.vx, 0, *base.body.read().sonar])
    header = ",".join(["t", "v", "w", *(f"sonar_{k}" for k in range(8))])
    for count in (LOG_ROWS, 10 * LOG_ROWS):
        np.savetxt(log := folder / f"{count}.csv", rows[:count], "%.3f", ",", header=header)
        options = ("--robot", robot, "--data", folder / "imports", "--replace")
        importing = cpu_seconds(*TOLMAN, "routes", "import", log, *options)
        taught = folder / f"{LOG_ROWS}.csv"
        localizing = cpu_seconds(*TOLMAN, "localize", "--robot", robot, "--teach", taught, log, runs=1)
        print(f"{count:,} rows: routes import {importing:.2f} s, localize {localizing:.2f} s")


def main() -> None:
    bare = cpu_seconds(sys.executable, "-c", IMPORTS)
    print(f"CPU time. Bare imports: {bare:.2f} s")
    for arguments in (["--help"], ["estop", "--help"]):
        print(f"tolman {' '.join(arguments)}: {cpu_seconds(*TOLMAN, *arguments):.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(large_store(Path(folder), bare))
    with tempfile.TemporaryDirectory() as folder:
        logs(Path(folder))
