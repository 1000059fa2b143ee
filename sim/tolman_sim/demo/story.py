"""What the demo does, through the same client that any script would use."""

import asyncio
import contextlib
import math
from collections.abc import AsyncIterator, Callable

from msgspec import Struct

from tolman.errors import InputError, JobError
from tolman.orders import Forget
from tolman.signals import STILL
from tolman_host.dashboard.tab import PAGE_DRIVER
from tolman_host.processes import background
from tolman_sim.demo import scene
from tolman_sim.demo.stage import Stage
from tolman_sim.teachers import Teacher

DRIVE_PERIOD = 0.05
DRIVE_PATIENCE = 90.0  # seconds for one drive along the route
BREATH = 1.0  # seconds between acts, for the wheels to stop and the eye to follow
NEAR_ENOUGH = 0.25  # metres from where the goal was marked


class TakenOver(Exception):
    """Somebody stopped, paused or drove the robot from the dashboard."""


class Repeat(Struct, frozen=True):
    arrived: bool
    error_m: float
    seconds: float
    host_plans: int
    memory_plans: int


class Verdict(Struct, frozen=True):
    """Arrivals and contacts are the simulator's word, not the robot's."""

    arrived: bool
    contacts: int  # whoever was at fault
    host_plans: int
    memory_plans: int
    with_host: Repeat
    without_host: Repeat


class Story:
    def __init__(self, stage: Stage, tell: Callable[[str], None]) -> None:
        self._body, self._robot, self._window = stage.body, stage.robot, stage.window
        self._tell = tell
        self._goal = (math.nan, math.nan)

    def say(self, caption: str) -> None:
        self._window.caption = caption
        self._tell(caption)

    @contextlib.asynccontextmanager
    async def giving_way(self) -> AsyncIterator[None]:
        """Ends the block with TakenOver when a person steps in."""
        async with background(self._notice_a_person()):
            try:
                yield
            except (InputError, JobError):
                await asyncio.sleep(BREATH)  # a refusal can outrun the report of the stop that caused it
                raise

    async def _notice_a_person(self) -> None:
        """The script never pauses the robot, and gives up sooner than the robot would pause by itself."""

        def taken_over() -> bool:
            report = self._robot.report
            assert report
            return report.mode in ("estopped", "paused") or (report.driver or "").startswith(PAGE_DRIVER)

        while not await self._robot.until(taken_over, DRIVE_PATIENCE):
            pass
        raise TakenOver

    async def teach(self) -> None:
        robot = self._robot
        await robot.order(Forget(starter=False))
        await robot.teach(scene.ROUTE)
        await robot.mark(scene.HOME)
        teacher = Teacher(self._body, scene.LINE)
        try:
            async with asyncio.timeout(DRIVE_PATIENCE):
                while not teacher.done:
                    robot.drive(teacher.drive())
                    await asyncio.sleep(DRIVE_PERIOD)
        except TimeoutError:
            raise JobError(f"the teacher could not finish: {(await robot.status()).reason}") from None
        finally:
            robot.drive(STILL)
        await asyncio.sleep(BREATH)
        self._goal = (self._body.x, self._body.y)
        await robot.mark(scene.GOAL)
        await robot.stop()

    async def repeat(self) -> Repeat:
        robot, body = self._robot, self._body
        body.carry_to(scene.START)
        scene.set_crossers(body)
        await asyncio.sleep(BREATH)
        await robot.locate(scene.HOME)
        before, began = await robot.status(), body.simulation.t
        with contextlib.suppress(JobError, TimeoutError):  # the report says how it ended
            async with asyncio.timeout(DRIVE_PATIENCE):
                await robot.go(scene.GOAL)
        after, seconds = await robot.status(), body.simulation.t - began
        host, memory = after.host_plans - before.host_plans, after.memory_plans - before.memory_plans
        await asyncio.sleep(BREATH)
        error = math.dist((body.x, body.y), self._goal)
        if after.mode == "arrived":
            ending = f"Arrived in {seconds:.0f} s, {100 * error:.0f} cm from the mark"
        else:
            ending = f"Did not arrive ({after.reason or after.mode})"
            await robot.stop()
        self.say(f"{ending}. Plans from the host: {host}, from memory: {memory}.")
        await asyncio.sleep(BREATH)
        arrived = after.mode == "arrived" and error <= NEAR_ENOUGH
        return Repeat(arrived, round(error, 3), round(seconds, 1), host, memory)

    def verdict(self, with_host: Repeat, without_host: Repeat) -> Verdict:
        return Verdict(
            with_host.arrived and without_host.arrived,
            len(self._body.contacts) + len(self._body.contacts_by_others),
            with_host.host_plans + without_host.host_plans,
            with_host.memory_plans + without_host.memory_plans,
            with_host,
            without_host,
        )
