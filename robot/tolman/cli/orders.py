"""Commands that give a running robot one order."""

import asyncio
import contextlib
import math
import time
from collections.abc import AsyncIterator, Iterator
from typing import Annotated

from cyclopts import Parameter

from tolman import orders
from tolman.cli.main import plain
from tolman.cli.options import ANY, Flag, Target, warn
from tolman.client import ROLL_CALL, Fleet, RemoteRobot, connect, unconfirmed, unstored
from tolman.errors import InputError, JobError
from tolman.link.floor import Floor
from tolman.link.messages import STOPS, UNDER_WAY, RemoteOrder, Report, Result, SeekDock
from tolman.link.robot_link import KEPT, SILENCE
from tolman.link.topics import EVERY_ROBOT
from tolman.mapping.names import folded
from tolman.runtime.ending import run_until_signalled

_REPEATED = Parameter(negative=(), show_default=False)
_WAIT_HELP = "Seconds to stay at each goal. Give it once for all, or once for each."
_CONFIRM_HELP = "A goal at which to wait for `tolman resume`; for at most its --wait, if it has one."
Waits = Annotated[tuple[float, ...], _REPEATED, Parameter(help=_WAIT_HELP)]
Confirm = Annotated[tuple[str, ...], _REPEATED, Parameter(help=_CONFIRM_HELP)]
CHARGES_WITHIN = 5.0  # seconds of reaching the dock


def teach(route: str, /, *, replace: Flag = False, stretch: Flag = False, target: Target = ANY) -> None:
    """Start a new route. Then `tolman drive`, `tolman mark` the places, and `tolman stop`.

    Args:
        route: The route's name.
        replace: Take the place of a route of this name, which goes to the bin.
        stretch: Teach one stretch of this route again. Start on the route, and drive until back on it.
    """
    if stretch and replace:
        raise InputError("give --stretch or --replace, not both")
    if stretch:
        _give(target, orders.Reteach(route), f"is learning a stretch of {route!r}; `tolman stop` ends it")
        return
    _give(target, orders.Teach(route, replace), f"is learning {route!r}; `tolman stop` ends the route")


def mark(place: str, /, *, target: Target = ANY) -> None:
    """Name the place where the robot is. One name on two routes is one place."""
    _give(target, orders.Mark(place), f"knows this place as {place!r}")


def locate(place: str, /, *, target: Target = ANY) -> None:
    """Tell the robot which place it is at. It may face any way."""
    _give(target, orders.Locate(place), f"takes it that it is at {place!r}")


def pause(*, target: Target = ANY) -> None:
    """Hold the errand until `tolman resume`."""
    _give(target, orders.Pause(), "is standing still")


def release(*, target: Target = ANY) -> None:
    """Release the emergency stop. The robot stays where it is."""
    _give(target, orders.Release(), "is released")


def resume(*, target: Target = ANY) -> None:
    """Carry on: with an errand that is paused, waits for a person or was cut short, or with a held queue."""
    _give(target, orders.Resume(), "is carrying on")


def seek_dock(*, target: Target = ANY) -> None:
    """Let a Create 2 steer itself onto its dock, and wait until it charges. Ending this command stops it."""

    async def job() -> None:
        async with connect(target.robot, target.broker) as robot:
            try:
                begun = await robot.order(SeekDock())
                await robot.until(
                    lambda: (
                        not robot.online
                        or (robot.report and robot.report.t > begun.t and not robot.report.seeking_dock)
                    ),
                    None,
                )
                if not await robot.until(
                    lambda: robot.online and robot.report and robot.report.charging, CHARGES_WITHIN
                ):
                    raise JobError(
                        f"{robot.name} is not charging; bring it within 2 m of its dock, facing it"
                    )
            except asyncio.CancelledError:
                await robot.stop()
                raise
            print(f"{robot.name} is charging")

    run_until_signalled(job())


def stop(*, target: Target = ANY) -> None:
    """Cancel the errand; or end the route being taught, keep it, and hear the robot's advice about it."""

    async def job() -> None:
        async with _recipient(target, orders.Stop()) as robot:
            result = await robot.stop()
            if result.taught is None:
                print(plain("; ".join(filter(None, (f"{robot.name} has stopped", result.reason)))))
                return
            print(plain(f"{robot.name} has stored the route {result.taught!r}"), flush=True)
            for text in [stretch.text for stretch in await robot.advice(result)] or [
                "No stretch needs a marker."
            ]:
                print(f"  {plain(text)}", flush=True)
            floor = await robot.mapped(result)
            for line in (
                each for each in floor.lines if each.route == result.taught and len(floor.lines) > 1
            ):
                print("\n".join(map(plain, [f"{line.connections}.", *proposals_in(floor)])))
            warn(floor.warnings)

    asyncio.run(job())


def proposals_in(floor: Floor) -> Iterator[str]:
    yield from (f"Proposal {offer.id}: {offer.text}." for offer in floor.proposals)
    if floor.proposals:
        yield "`tolman routes plot` draws each proposal. If one is right, `tolman map confirm` it by its id."


def estop(*, timeout: float = 10.0, target: Target = ANY) -> None:
    """Latch the emergency stop of the named robot, or else of every robot, until `tolman release`.

    Args:
        timeout: Seconds to keep resending to a robot that has not confirmed.
    """

    async def job() -> None:
        deadline, listen, kept = time.monotonic() + timeout, ROLL_CALL, None
        async with contextlib.AsyncExitStack() as stack:
            while True:
                fleet = Fleet(target.broker, only=target.robot or EVERY_ROBOT)
                try:
                    await stack.enter_async_context(fleet)
                    break
                except JobError as error:  # the broker may be on its way back, and its robots after it
                    listen, kept = SILENCE, kept or fleet.leave_stop(orders.Estop())
                    if time.monotonic() > deadline:
                        raise _not_stopped(error, kept) from None
                    await asyncio.sleep(0.1)
            try:
                results = await fleet.stop_each(max(deadline - time.monotonic(), listen, 1), listen)
            except JobError as error:
                raise JobError(f"NOT CONFIRMED: {error}") from None
        silent = unconfirmed(results)
        for name in sorted(results.keys() - silent):
            print(f"{name} has stopped; `tolman release` frees it")
        warn(unstored(results))
        if silent:
            raise JobError(f"NOT CONFIRMED: {fleet.describe_unconfirmed(silent)}")

    if not timeout > 0:
        raise InputError("--timeout must be more than 0")
    asyncio.run(job())


def go(
    *goals: str,
    wait: Waits = (),
    confirm: Confirm = (),
    laps: int = 1,
    patrol: Flag = False,
    explore: Flag = False,
    chase: Flag = False,
    detach: Flag = False,
    preview: Flag = False,
    target: Target = ANY,
) -> int:
    """Send the robot to one or more goals, and wait until it arrives. Ending this command stops it.

    Args:
        goals: Places, labels of coloured objects, or points such as hall@12.5 (metres along a route),
            in the order to visit them.
        laps: How many times to visit them all.
        patrol: Keep visiting them until stopped.
        explore: Look for a coloured object that no route has seen.
        chase: The goal is the id of something that the overhead camera tracks.
        detach: Return as soon as the robot has accepted the errand.
        preview: Only say which way it would take to one goal.
    """
    if not goals:
        raise InputError("name a goal: tolman go PLACE")
    several = len(goals) > 1 or bool(wait or confirm) or laps != 1 or patrol
    if explore + chase + several > 1:
        raise InputError("--explore and --chase each take one goal, and no other kind of errand")
    if preview:
        if explore or chase or several:
            raise InputError("--preview takes one goal, and no other kind of errand")
        asyncio.run(_preview(goals[0], target))
        return 0
    order: RemoteOrder = orders.Chase(goals[0]) if chase else orders.Go(goals[0], explore)
    if patrol and laps != 1:
        raise InputError("give --laps or --patrol, not both")
    if several:
        order = orders.Errand(visits_to(goals, wait, confirm), None if patrol else laps)

    async def job() -> None:
        async with connect(target.robot, target.broker) as robot:
            try:
                begun = await robot.order(order)
                if detach:
                    print(f"{robot.name} is on its way")
                else:
                    await _follow(robot, begun)
            except asyncio.CancelledError:
                await robot.stop()
                with contextlib.suppress(OSError):  # the terminal may be gone
                    print(f"{robot.name} has stopped", flush=True)
                raise

    return run_until_signalled(job())


def visits_to(
    goals: tuple[str, ...], waits: tuple[float, ...], confirm: tuple[str, ...]
) -> tuple[orders.Visit, ...]:
    if not goals:
        raise InputError("name a goal")
    if len(waits) not in (0, 1, len(goals)) or not all(0 <= wait < math.inf for wait in waits):
        raise InputError(
            f"give --wait, in seconds, once for all the goals or once for each of the {len(goals)}"
        )
    confirmed = {folded(name) for name in confirm}
    if strange := confirmed - {folded(goal) for goal in goals}:
        raise InputError(f"--confirm names {min(strange)!r}, which is not one of the goals")
    each = waits if len(waits) > 1 else (waits or (0.0,)) * len(goals)
    return tuple(
        orders.Visit(goal, wait, folded(goal) in confirmed) for goal, wait in zip(goals, each, strict=True)
    )


async def _preview(goal: str, target: Target) -> None:
    async with connect(target.robot, target.broker) as robot:
        way = await robot.preview(goal)
    print(plain(f"The way to {way.goal!r} is {way.length:g} m long"))
    for route, start, end in way.legs:
        print(plain(f"  {route!r} from {start:g} to {end:g} m"))


async def _follow(robot: RemoteRobot, begun: Result) -> None:
    """Tells how the errand goes, a line for each change."""
    told = None

    def tell() -> None:
        nonlocal told
        report: Report | None = robot.report
        if (
            report
            and report.errand == begun.id
            and report.mode in UNDER_WAY
            and told != (report.mode, report.awaiting, report.goal)
        ):
            told = report.mode, report.awaiting, report.goal
            print(plain(f"{report.goal}: {report.sentence}"), flush=True)

    telling = asyncio.create_task(robot.until(tell, None))
    try:
        report = await robot.outcome(begun)
    finally:
        telling.cancel()
    charging = ", and is charging" if report.charging else ""
    print(plain(f"{robot.name} has arrived at {report.goal or report.place}{charging}"))


def _give(target: Target, order: RemoteOrder, done: str) -> None:
    async def job() -> None:
        async with _recipient(target, order) as robot:
            await robot.order(order)
            print(f"{robot.name} {done}")

    asyncio.run(job())


@contextlib.asynccontextmanager
async def _recipient(target: Target, order: RemoteOrder) -> AsyncIterator[RemoteRobot]:
    """Like `connect`, but a stop may be for an absent robot, and is kept if the host is down."""
    stops, fleet = isinstance(order, STOPS), Fleet(target.broker, only=target.robot or EVERY_ROBOT)
    async with contextlib.AsyncExitStack() as stack:
        try:
            await stack.enter_async_context(fleet)
        except JobError as error:
            if not stops:
                raise
            raise _not_stopped(error, fleet.leave_stop(order) if len(fleet.robots) == 1 else []) from None
        yield fleet[target.robot] if target.robot else await fleet.only_robot(or_absent=stops)


def _not_stopped(error: JobError, kept: list[str]) -> JobError:
    left = f"; for {', '.join(kept)}, {KEPT}" if kept else ""
    return JobError(f"NOT STOPPED: {error}{left}")
