"""`tolman run` with a large store, beside its bare imports."""

import asyncio
import contextlib
import os
import re
import socket
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator
from importlib.resources import files
from pathlib import Path

import psutil

from bench.cpu import TOLMAN, command_seconds
from bench.speed.floor_store import YEAR_OF_ERRANDS, Floor, copied_up_to, fill, full_memory, taught_floor
from tolman import Twist, orders
from tolman.client import connect
from tolman.config.broker import Broker
from tolman_host.processes import child_process
from tolman_sim import PAPER, Simulation
from tolman_sim.testbed.brokers import loopback_mosquitto
from tolman_sim.testbed.room import ROBOT, ROBOT_TOML
from tolman_sim.testbed.waiting import until
from tolman_sim.twins import serve_twins

EVENTS = 100_000
WINGS, LESSONS = 10, 210  # 5 km, which is nearly all that is ever mapped
STARTS = 3
DRIVE_SECONDS = 15
IMPORTS = "import asyncio, sqlite3, aiomqtt, cyclopts, mcap.writer, msgspec, numpy, serial"


def as_a_service() -> dict[str, str]:
    """The settings of the allocator that a deployed robot gets."""
    unit = (files("tolman_deploy") / "templates" / "tolman.service").read_text()
    return dict(re.findall(r"(MALLOC_\w+)=(\d+)", unit))


def peak(process: psutil.Process) -> str:
    kibibytes = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]
    return f"peak memory {int(kibibytes) * 1024 / 1e6:.0f} MB ({process.memory_info().rss / 1e6:.0f} now)"


def cpu(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])


@contextlib.asynccontextmanager
async def on_the_floor(floor: Floor, data: Path) -> AsyncIterator[Broker]:
    """A broker, and a simulated board on a pty that `data`'s robot.toml names."""
    simulation = Simulation(floor.world)
    body = simulation.add_robot(ROBOT, floor.start, PAPER)
    async with loopback_mosquitto() as mosquitto, serve_twins(simulation, {body: ROBOT}, data) as [twins]:
        tables = f'[board]\nport = "{twins.board.path}"\n[broker]\nurl = "{mosquitto.broker.url}"\n'
        (data / "robot.toml").write_text(ROBOT_TOML + tables)
        yield mosquitto.broker


async def large_store(data: Path, bare: float) -> None:
    floor = taught_floor(WINGS, LESSONS)
    fill(data, list(copied_up_to(floor.routes, EVENTS)), YEAR_OF_ERRANDS, full_memory())
    start, goal = floor.routes[0].places
    async with on_the_floor(floor, data) as broker:
        async with ready_runtime(data) as process, connect(ROBOT.name, broker, live=True) as robot:
            print(f"ready with {EVENTS:,} events: {peak(process)}", flush=True)
            drawn = await robot.mapped(timeout=3600)
            metres = sum(line.points[-1][0] for line in drawn.lines)
            what = f"{len(drawn.lines)} routes, {metres:.0f} m, {len(drawn.junctions)} junctions"
            print(f"mapped {what} in {cpu(process):.0f} s: {peak(process)}", flush=True)

            await until(lambda: not robot.report.faults and robot.network)
            await robot.locate(start)
            await robot.order(orders.Go(goal))
            before = cpu(process)
            await asyncio.sleep(DRIVE_SECONDS)
            share = (cpu(process) - before) / DRIVE_SECONDS
            print(f"{robot.report.mode}: {share:.1%} of a core, {robot.live.timing}, {peak(process)}")
            await robot.stop()
            await robot.teach("one more")
            for _ in range(60):
                robot.drive(Twist(vx=-0.2))
                await asyncio.sleep(0.05)
            await robot.advice(stopped := await robot.stop())
            await robot.mapped(stopped, 3600)
            await robot.history()
            print(f"also taught, surveyed, mapped again and read the history: {peak(process)}", flush=True)

        starts = []
        for _ in range(STARTS):
            async with ready_runtime(data) as process:
                starts.append(cpu(process))
        print(f"ready, with the map stored: {min(starts):.2f} s, {min(starts) / bare:.1f}x the bare imports")


@contextlib.asynccontextmanager
async def ready_runtime(data: Path) -> AsyncIterator[psutil.Process]:
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as systemd:
        systemd.bind(f"\0{data}")
        options = {
            "env": os.environ | as_a_service() | {"NOTIFY_SOCKET": f"@{data}"},
            "stderr": subprocess.DEVNULL,
        }
        async with child_process(*TOLMAN, "run", data / "robot.toml", "--data", data, **options) as process:
            await asyncio.wait_for(asyncio.get_running_loop().sock_recv(systemd, 4096), 120)
            yield psutil.Process(process.pid)


def main() -> None:
    bare = command_seconds(sys.executable, "-c", IMPORTS)
    print(f"CPU time. Bare imports: {bare:.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(large_store(Path(folder), bare))
