"""Runs a scene in real time and plays the robot's boards, for an unchanged runtime to drive."""

import asyncio
import json
from pathlib import Path

from tolman.cli.options import make_folder
from tolman.config.broker import Broker
from tolman_sim.demo.truth import share_truth
from tolman_sim.hil import Pico
from tolman_sim.scenes.scene import Scene
from tolman_sim.simulation import Simulation
from tolman_sim.twins import serve_twins
from tolman_sim.twins.board import BoardTwin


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
    scene.populate(simulation)
    simulation.warm_up()
    make_folder(ports)
    boards = serve_twins(
        simulation,
        {body: robot},
        ports.resolve(),
        board=Pico if hil else BoardTwin,
        board_at=board_at,
        camera_at=camera_at,
    )
    async with boards as (twins,), share_truth(broker, simulation, {robot.name: body}):
        print(f"# Playing the boards of {robot.name} until Ctrl-C. Put these ports in its robot.toml:")
        for table, line in (("board", twins.board), ("camera", twins.camera)):
            print(f"[{table}]\nport = {json.dumps(str(line.path), ensure_ascii=False)}", flush=True)
        await asyncio.Event().wait()
