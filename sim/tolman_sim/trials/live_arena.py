"""The arena in real time: pictures to the tracker, tracks over MQTT, and the robot's own runtime."""

import asyncio
import contextlib
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from tolman.client import Fleet
from tolman.config.broker import Broker
from tolman.drivers.protocols import BaseState
from tolman.errors import JobError
from tolman.runtime.service import serve
from tolman.signals import Twist
from tolman_host.overhead.frames import Frame
from tolman_host.overhead.service import publish_tracks
from tolman_host.processes import background
from tolman_sim.trials.arena import ALLOWED, BALL, FRAME, LEAD_IN, ROBOT, ArenaScene, Crossed

START_TIMEOUT = 60.0


class _Stage:
    """The robot's base and the camera. The scene stands still until the first picture is taken."""

    fault = None

    def __init__(self, scene: ArenaScene) -> None:
        self._scene = scene
        self._lock = threading.Lock()  # pictures are taken in the tracker's thread
        self._began: float | None = None

    async def run(self) -> None:
        await asyncio.Future()

    def sense(self, now: float) -> BaseState:
        with self._present():
            reading = self._scene.body.read()
        return BaseState(reading.sonar, reading.ages or [0.0] * len(reading.sonar))

    def drive(self, twist: Twist) -> None:
        with self._present():
            self._scene.body.command(twist)

    def frames(self) -> Iterator[Frame]:
        self._began = time.monotonic()
        while True:
            time.sleep(-time.monotonic() % FRAME)
            with self._present():
                frame = Frame(time.monotonic(), self._scene.camera.picture())
            yield frame

    @contextlib.contextmanager
    def _present(self) -> Iterator[None]:
        with self._lock:
            if self._began is not None:
                self._scene.advance(time.monotonic() - self._began - self._scene.simulation.t)
            yield


async def cross_arena_live(seed: int, broker: Broker, data: Path) -> Crossed:
    """Whatever planner is on the broker answers its questions."""
    scene = ArenaScene(seed)
    tracker, stage = scene.tracker(), _Stage(scene)
    scene.body.read()  # loads the simulator's kernels before the clock runs
    async with Fleet(broker) as fleet, background(serve(replace(ROBOT, broker=broker), data, (stage, None))):
        robot = fleet[ROBOT.name]
        await robot.until(lambda: robot.online, START_TIMEOUT)
        async with background(publish_tracks(tracker, stage.frames(), fleet)):
            await asyncio.sleep(LEAD_IN)
            with contextlib.suppress(TimeoutError, JobError):  # the verdict says why
                async with asyncio.timeout(ALLOWED):
                    await robot.chase(BALL)
        return scene.judge(await robot.status())
