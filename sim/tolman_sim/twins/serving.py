"""Plays each robot's boards while the simulation runs in real time."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Mapping
from pathlib import Path

from msgspec.structs import replace

from tolman.config.robot import Robot
from tolman_host.processes import background
from tolman_sim.body import SimulatedBody
from tolman_sim.simulation import Simulation
from tolman_sim.twins.board import Panel
from tolman_sim.twins.by_driver import BoardPlayer, FinderPlayer, base_line, base_twin, finder_twins
from tolman_sim.twins.lines import Line, open_line
from tolman_sim.twins.pixy2 import Pixy2Twin

LONGEST_STEP = 0.04  # when catching up, so that the dead-man still acts in time


BoardMaker = Callable[[SimulatedBody, Line, Panel], BoardPlayer]


class Twins(Panel):
    """One robot's boards. `board` and `camera` are their lines; `player` is what answers on the first."""

    def __init__(
        self, body: SimulatedBody, robot: Robot, board: Line, camera: Line, make: BoardMaker
    ) -> None:
        super().__init__(battery=robot.battery.warn * 1.1 if robot.battery else None)
        self.board, self.camera = board, camera
        self.pixy2 = Pixy2Twin(body, camera, robot.camera)
        self.player = make(body, board, self)
        self.finders: dict[tuple[str | None, str | None], FinderPlayer] = {}  # by driver and port
        self._robot = robot

    @property
    def robot(self) -> Robot:
        """Its description, with the ports of these twins for its base and its range sensors."""
        robot, ports = self._robot, {device: finder.line.path for device, finder in self.finders.items()}
        mounts = tuple(replace(one, port=ports.get((one.driver, one.port), one.port)) for one in robot.mounts)
        return replace(robot, board=replace(robot.board, port=self.board.path), mounts=mounts)


@contextlib.asynccontextmanager
async def serve_twins(
    simulation: Simulation,
    robots: Mapping[SimulatedBody, Robot],
    folder: Path,
    *,
    board: BoardMaker = base_twin,
    board_at: str | None = None,
    camera_at: str | None = None,
) -> AsyncIterator[list[Twins]]:
    """The lines are ptys, linked as `NAME-board` and `NAME-camera` in the folder.

    For one robot, `board_at` and `camera_at` may name a serial adapter or tcp://HOST:PORT instead.
    """
    simulation.warm_up()
    with contextlib.ExitStack() as stack:
        served = []
        for body, robot in robots.items():
            board_line = base_line(body, board_at, folder / f"{robot.name}-board")
            stack.callback(board_line.unplug)
            camera_line = open_line(camera_at or folder / f"{robot.name}-camera", robot.camera.baud)
            stack.callback(camera_line.unplug)
            served.append(Twins(body, robot, board_line, camera_line, board))
            stack.callback(served[-1].player.close)
            for device, finder in finder_twins(body, folder / robot.name):
                served[-1].finders[device] = finder
                stack.callback(finder.line.unplug)
        async with background(_play(simulation, served)):
            yield served


async def _play(simulation: Simulation, served: list[Twins]) -> None:
    clock = asyncio.get_running_loop().time
    period = min(twins.player.period for twins in served)
    origin = clock() - simulation.t
    while True:
        await asyncio.sleep(origin + simulation.t + period - clock())
        seconds = max(period, min(clock() - origin - simulation.t, LONGEST_STEP))
        simulation.advance(seconds)
        for twins in served:
            twins.player.step(seconds)
            twins.pixy2.step()
            for finder in twins.finders.values():
                finder.step()
