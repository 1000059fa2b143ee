"""The lab itself. Simulated time passes only inside `run` and the waits."""

import asyncio
import contextlib
import dataclasses
import itertools
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from random import Random
from typing import Any, TypeVar, get_args

import msgspec

from tolman.changes import RouteSaved
from tolman.client import RemoteRobot, connect
from tolman.config.broker import Broker
from tolman.config.hardware import BaseKind
from tolman.config.load import load_robot
from tolman.config.mistakes import convert
from tolman.config.robot import Robot
from tolman.link.pairing import Address
from tolman.runtime.service import serve
from tolman.signals import Wall
from tolman.status import Point
from tolman.store.database import Store
from tolman_host.brokers.embedded import embedded_broker
from tolman_host.processes import background
from tolman_sim.battery import TWO_CELLS
from tolman_sim.fast_forward import SkippingLoop
from tolman_sim.hil import Pico
from tolman_sim.lab.flat import DOOR, flat, flat_with_dock
from tolman_sim.lab.wiring import DirectBase, LoopClock
from tolman_sim.rigs import RIGS, Rig, RigName
from tolman_sim.scenes.play import teach_scene
from tolman_sim.scenes.scene import Scene, load_scene
from tolman_sim.simulation import Simulation
from tolman_sim.trials.lesson import Lesson
from tolman_sim.twins import serve_twins
from tolman_sim.twins.board import Panel
from tolman_sim.twins.by_driver import base_twin
from tolman_sim.twins.serving import BoardMaker
from tolman_sim.walkers import Person
from tolman_sim.worlds.docks import DockKind

T = TypeVar("T")

POLL = 0.1
DEFAULTS = {"battery": msgspec.to_builtins(TWO_CELLS)}


class Lab:
    """Use it with `with`, or through the `tolman_lab` fixture, from a plain function."""

    robot: RemoteRobot
    broker: Broker

    def __init__(
        self,
        folder: Path,
        scene: str | Path | Scene | None = None,
        *,
        rig: RigName | None = None,
        robot: str | Path | Robot | None = None,
        settings: dict[str, dict[str, Any]] | None = None,
        dock: DockKind | None = None,
        now: datetime | None = None,
        seed: int = 0,
        hil: bool = False,
        real_time: bool = False,
        host: Callable[[int], AbstractAsyncContextManager[Broker]] = embedded_broker,
    ) -> None:
        """`settings` are tables of robot.toml, whose keys overrule the robot's own.

        `host` starts a broker on the given port, or on a free one for 0.
        """
        if dock and scene:
            raise ValueError("`dock` is for the lab's own scene; give another scene a [dock] table")
        described = load_robot(robot) if isinstance(robot, str | Path) else robot
        self.scene, self._lesson = (
            _taught(scene, rig, described, dock, seed)
            if not isinstance(scene, Scene)
            else (scene, teach_scene(scene, Random(seed)))
        )
        self.data, self.places = folder / "data", self._lesson.places
        self.description = _with(self.scene.rig.robot, settings or {})
        self.simulation = Simulation(self.scene.world, seed)
        self._start = self.scene.errand.start or self.scene.legs[0].start
        self.body = self.simulation.add_robot(
            self.description, self.places[self._start], self.scene.rig.hardware
        )
        self.scene.populate(self.simulation)
        self.panel = Panel()
        self._folder, self._hil, self._host = folder, hil, host
        self._runner = asyncio.Runner(loop_factory=None if real_time else SkippingLoop)
        self.clock = LoopClock(self._runner.get_loop(), now or datetime.now(UTC))
        self._parts: dict[str, asyncio.Task[None]] = {}
        self._actions = itertools.count()

    def __enter__(self) -> "Lab":
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(self.__exit__)
            self.simulation.warm_up()
            self.data.mkdir(parents=True)
            with Store(self.data, create=True) as store:
                store.write(map(RouteSaved, self._lesson.routes))
            self.broker = self._begin("host", self._host(0))
            self._change(broker={"url": self.broker.url})
            if self._hil:
                self._plug_in_boards()
            battery = self.description.battery
            self.battery = (battery.full or 1.1 * battery.warn) if battery else None
            self.robot = self._begin("client", connect(self.description.name, self.broker))
            self.switch_on()
            self.run(self.robot.locate(self._start))
            self.wait(1)
            on_failure.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        with self._runner, contextlib.ExitStack() as ending:
            for name in self._parts:
                ending.callback(self._end, name)

    def run(self, work: Awaitable[T], timeout: float = 600.0) -> T:
        """Lets time pass until `work` is done, for at most so many simulated seconds."""

        async def watched() -> T:
            task = asyncio.ensure_future(work)
            await asyncio.wait(
                [task, *self._parts.values()], timeout=timeout, return_when=asyncio.FIRST_COMPLETED
            )
            if not task.cancel():
                return task.result()
            for name in [name for name, part in self._parts.items() if part.done()]:
                self._parts.pop(name).result()
            raise TimeoutError(f"not done in {timeout:g} simulated seconds; the robot is {self._doing}")

        self._check_between_runs()
        return self._runner.run(watched())

    def wait(self, seconds: float) -> None:
        self.run(asyncio.sleep(seconds), seconds + 1)

    def wait_until(self, look: Callable[[], T], timeout: float = 600.0) -> T:
        async def watch() -> T:
            while not (found := look()):
                await asyncio.sleep(POLL)
            return found

        return self.run(watch(), timeout)

    def after(self, seconds: float, action: Callable[[], object]) -> None:
        """Has something happen in the middle of a later `run`. If it raises, so does that `run`."""

        async def later() -> None:
            await asyncio.sleep(seconds)
            action()
            await asyncio.Future()

        self._parts[f"action {next(self._actions)}"] = self._runner.get_loop().create_task(later())

    @property
    def battery(self) -> float | None:
        """Volts."""
        return self.body.volts or self.panel.battery

    @battery.setter
    def battery(self, volts: float | None) -> None:
        self.panel.battery = volts
        if self.body.battery is not None and volts is not None:
            self.body.battery.volts = volts

    def shut_door(self, door: Wall = DOOR) -> None:
        world = self.simulation.world
        self.simulation.change_world(dataclasses.replace(world, walls=[*world.walls, door]))

    def open_door(self, door: Wall = DOOR) -> None:
        world = self.simulation.world
        walls = [wall for wall in world.walls if wall != door]
        self.simulation.change_world(dataclasses.replace(world, walls=walls))

    def add_person(self, path: Sequence[Point], speed: float = 0.8, *, repeat: bool = True) -> Person:
        return self.simulation.add_mover(Person(path, speed, start=self.simulation.t, repeat=repeat))

    def switch_off(self) -> None:
        self._end("runtime")

    def switch_on(self) -> None:
        """Starts the runtime, and waits for its first words if the host is on."""
        before, base = self.robot.report, DirectBase(self.body, self.panel)
        devices = None if self._hil else (base, base)
        self._begin("runtime", background(serve(self.description, self.data, devices, self.clock)))

        def ready() -> bool:
            report = self.robot.report
            return bool(report and not (before and before.boot == report.boot) and not report.faults)

        if "host" in self._parts:
            self.wait_until(ready, 60)

    def restart(self) -> None:
        self.switch_off()
        self.switch_on()

    def stop_host(self) -> None:
        self._end("host")
        self._begin("outage", _reserved(Address.parse(self.broker.url)))

    def start_host(self) -> None:
        if "outage" in self._parts:
            self._end("outage")
        self._begin("host", self._host(Address.parse(self.broker.url).port))
        self.wait_until(
            lambda: (
                self.robot.connection.connected.is_set()
                and (self.robot.online or "runtime" not in self._parts)
            ),
            60,
        )

    @property
    def _doing(self) -> str:
        report = self.robot.report if "client" in self._parts else None
        return "; ".join((report.sentence, *report.faults)) if report else "silent"

    def _change(self, **tables: dict[str, Any]) -> None:
        self.description = _with(self.description, tables)

    def _plug_in_boards(self) -> None:
        ready_made = self.description.board.driver in get_args(BaseKind)
        board: BoardMaker = base_twin if ready_made else Pico
        (twins,) = self._begin(
            "boards", serve_twins(self.simulation, {self.body: self.description}, self._folder, board=board)
        )
        self.panel = twins
        if ready_made:
            self.description = twins.robot
            return
        self._change(
            board={"driver": "serial", "port": str(twins.board.path)},
            camera={"driver": "pixy2", "port": str(twins.camera.path)},
        )

    def _begin(self, name: str, part: AbstractAsyncContextManager[T]) -> T:
        """Each part has a task of its own, so that it can end while the others go on."""
        begun: asyncio.Future[T] = self._runner.get_loop().create_future()

        async def hold() -> None:
            async with part as value:
                begun.set_result(value)
                await asyncio.Future()

        if name in self._parts:
            raise RuntimeError(f"the {name} is on already")
        self._parts[name] = self._runner.get_loop().create_task(hold())
        return self.run(begun)

    def _end(self, name: str) -> None:
        self._check_between_runs()
        part = self._parts.pop(name)
        part.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            self._runner.get_loop().run_until_complete(part)

    def _check_between_runs(self) -> None:
        if self._runner.get_loop().is_running():
            raise RuntimeError(
                "this lets time pass, so call it from the test itself, not within `run` or `after`"
            )


@contextlib.asynccontextmanager
async def _reserved(address: Address) -> AsyncIterator[None]:
    """Refuses callers, as a closed port does, yet keeps the system from giving the port away."""
    with socket.socket() as held:
        held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        held.bind((address.host, address.port))
        yield


@lru_cache(maxsize=8)
def _taught(
    scene: str | Path | None, rig: RigName | None, robot: Robot | None, dock: DockKind | None, seed: int
) -> tuple[Scene, Lesson]:
    own = RIGS[rig or "differential"]
    own = Rig(robot or own.robot, own.hardware)
    loaded = (
        load_scene(str(scene), seed, robot, rig)
        if scene
        else flat_with_dock(own, dock)
        if dock
        else flat(own)
    )
    return loaded, teach_scene(loaded, Random(seed))


def _with(robot: Robot, tables: dict[str, dict[str, Any]]) -> Robot:
    document = msgspec.to_builtins(robot)
    for name in (*DEFAULTS, *tables):
        document[name] = (document.get(name) or DEFAULTS.get(name, {})) | tables.get(name, {})
    return convert(document, Robot)
