"""Runs a scene in real time and plays the robot's boards, for an unchanged runtime to drive."""

import asyncio
import json
from pathlib import Path
from typing import get_args

from tolman.cli.options import make_folder
from tolman.config.broker import Broker
from tolman.config.hardware import BaseKind
from tolman.errors import InputError
from tolman_sim.demo.truth import share_truth
from tolman_sim.hil import Pico
from tolman_sim.scenes.scene import Scene
from tolman_sim.simulation import Simulation
from tolman_sim.twins import serve_twins
from tolman_sim.twins.by_driver import base_twin


async def serve_scene(
    scene: Scene,
    seed: int,
    broker: Broker,
    ports: Path,
    *,
    hil: bool,
    board_at: str | None,
    camera_at: str | None,
) -> None:
    """Until it is cancelled."""
    robot, simulation = scene.rig.robot, Simulation(scene.world, seed)
    body = simulation.add_robot(robot, scene.start, scene.rig.hardware)
    if hil and (robot.board.driver in get_args(BaseKind) or robot.mounts):
        raise InputError("--hil is for a Pico that fires a [sonar] ring and drives the motors itself")
    scene.populate(simulation)
    make_folder(ports)
    boards = serve_twins(
        simulation,
        {body: robot},
        ports.resolve(),
        board=Pico if hil else base_twin,
        board_at=board_at,
        camera_at=camera_at,
    )
    async with boards as (twins,), share_truth(broker, simulation, {robot.name: body}):
        print(f"# Playing the boards of {robot.name} until Ctrl-C. Put these ports in its robot.toml:")
        for table, line in (("board", twins.board), ("camera", twins.camera)):
            print(f"[{table}]\nport = {json.dumps(str(line.path), ensure_ascii=False)}", flush=True)
        for (driver, _), finder in twins.finders.items():
            print(f"# In [[sensors]], for {driver}: port = {json.dumps(finder.line.path)}", flush=True)
        await asyncio.Event().wait()
