"""The real system round a simulated body: broker, boards on ptys, and `tolman run` in its own process."""

import asyncio
import contextlib
import sys
from asyncio.subprocess import STDOUT, Process
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path

from tolman.client import RemoteRobot, connect
from tolman.config.broker import Broker
from tolman.config.load import load_robot
from tolman.errors import JobError
from tolman_host.processes import background, child_process
from tolman_sim.body import SimulatedBody
from tolman_sim.demo import scene
from tolman_sim.demo.truth import Window, share_truth
from tolman_sim.hardware import PAPER
from tolman_sim.simulation import Simulation
from tolman_sim.twins import serve_twins

BOOT_PATIENCE = 120.0  # seconds; a busy machine is slow, not broken


@dataclass(frozen=True)
class Stage:
    broker: Broker
    body: SimulatedBody
    robot: RemoteRobot
    window: Window


@contextlib.asynccontextmanager
async def set_stage(folder: Path, broker: Broker, seed: int = 0) -> AsyncIterator[Stage]:
    """Enters once the robot stands ready. Its files go in `folder`."""
    robot_file, log = scene.write_robot_file(folder, broker), folder / "runtime.log"
    description = load_robot(robot_file)
    simulation = Simulation(scene.ROOM, seed)
    body = simulation.add_robot(description, scene.START, PAPER)
    command = (sys.executable, "-P", "-m", "tolman", "run", robot_file, "--data", folder / "data")
    async with contextlib.AsyncExitStack() as parts:
        enter = parts.enter_async_context
        await asyncio.to_thread(simulation.warm_up)
        await enter(serve_twins(simulation, {body: description}, folder))
        runtime = await enter(
            child_process(*command, stdout=parts.enter_context(log.open("wb")), stderr=STDOUT)
        )
        await enter(background(_mourn(runtime, log)))
        window = await enter(share_truth(broker, simulation, {scene.NAME: body}))
        robot = await enter(connect(scene.NAME, broker))
        if not await robot.until(lambda: robot.report and not robot.report.faults, BOOT_PATIENCE):
            raise JobError(f"the robot did not get ready: {'; '.join((await robot.status()).faults)}")
        yield Stage(broker, body, robot, window)


async def _mourn(runtime: Process, log: Path) -> None:
    await runtime.wait()
    last_words = log.read_text(errors="replace").strip().rpartition("\n")[2]
    raise JobError(f"the robot's runtime ended with status {runtime.returncode}: {last_words}")
