"""The ready-made bases in a small room, with their real drivers talking to their twins."""

import contextlib
import functools
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from tolman.config.sensors import Mount, as_a_ring
from tolman.drivers import open_devices
from tolman.geometry import Pose
from tolman.setup.dialogue import running
from tolman_sim import Simulation, World
from tolman_sim.rigs import RIGS, Rig
from tolman_sim.testbed.boards import MIDDLE, ROOM, Stand
from tolman_sim.twins import serve_twins
from tolman_sim.twins.by_driver import base_twin

TOF_RING = Mount(
    "tof",
    27,
    3.6,
    bearings_deg=(0, 45, 90, 135, 180, -135, -90, -45),
    driver="vl53l1x",
    options={"channel": 0},
)
_CREATE = RIGS["create2"]
BASES = {name: RIGS[name] for name in ("pioneer", "create2", "ros2")} | {
    "create2-tof": Rig(
        replace(_CREATE.robot, mounts=(TOF_RING,), sonar=as_a_ring((TOF_RING,))), _CREATE.hardware
    )
}


def with_board(rig: Rig, **changes: Any) -> Rig:
    return Rig(replace(rig.robot, board=replace(rig.robot.board, **changes)), rig.hardware)


@contextlib.asynccontextmanager
async def powered(
    folder: Path,
    rig: Rig,
    *,
    twin: Any = base_twin,
    world: World = ROOM,
    pose: Pose = MIDDLE,
    seed: int = 0,
    **options: Any,
) -> AsyncIterator[Stand]:
    """Nothing is connected to the twins yet. The options go to `twin`."""
    simulation = Simulation(world, seed)
    body = simulation.add_robot(rig.robot, pose, rig.hardware)
    async with serve_twins(
        simulation, {body: rig.robot}, folder, board=functools.partial(twin, **options)
    ) as (twins,):
        yield Stand(twins.robot, folder, body, twins)


@contextlib.asynccontextmanager
async def driven(folder: Path, rig: Rig, **options: Any) -> AsyncIterator[Stand]:
    """Enters once the drivers work, or have had their time to."""
    async with powered(folder, rig, **options) as stand:
        stand.base, _ = open_devices(stand.robot, folder)
        async with running(stand.base):
            yield stand
