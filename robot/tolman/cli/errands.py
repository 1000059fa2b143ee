"""Commands for the history, the queue and schedules."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from tolman.cli.main import plain
from tolman.cli.options import ANY, Data, Flag, Target, data_or_robot
from tolman.cli.orders import Confirm, Waits, visits_to
from tolman.client import RemoteRobot, connect
from tolman.errands.logbook import cut_short
from tolman.errors import InputError, JobError
from tolman.link.errands import Agenda, Entry
from tolman.link.robot_link import SILENCE
from tolman.orders import Visit
from tolman.store.database import Store
from tolman.store.history import latest, page
from tolman.store.lock import FolderInUse, exclusive

T = TypeVar("T")


def history(
    *, last: int | None = None, json: Flag = False, data: Data | None = None, target: Target = ANY
) -> None:
    """List the errands, oldest first, from the running robot or from a data folder.

    Args:
        last: Only the latest so many.
        json: Print a JSON list.
    """
    if last is not None and last < 1:
        raise InputError("--last must be 1 or more")
    if folder := data_or_robot(data, target):
        entries = _stored(folder, last)[-(last or 0) :]
    else:
        entries = _with(target, lambda robot: robot.history(last))
    _show(entries if json else None, (line for entry in entries for line in _told(entry)), "No errands yet.")


def queue_add(
    *goals: str, wait: Waits = (), confirm: Confirm = (), laps: int = 1, target: Target = ANY
) -> None:
    """Add an errand to the robot's queue. It starts when those before it have arrived.

    Args:
        goals: Places, or labels of coloured objects, in the order to visit them.
        laps: How many times to visit them all.
    """
    visits = visits_to(goals, wait, confirm)
    result = _with(target, lambda robot: robot.enqueue(*visits, laps=laps))
    print(plain("; ".join(filter(None, (f"Queued as {result.id}", result.reason)))))


def queue_list(*, json: Flag = False, target: Target = ANY) -> None:
    """List the errands that wait in the queue.

    Args:
        json: Print a JSON list.
    """
    agenda = _with(target, _agenda)
    lines = [f"{each.id}  {_route(each.visits, each.laps)}" for each in agenda.queue]
    if agenda.held:
        lines.append(f"The queue waits for `tolman resume`, as {agenda.held}.")
    _show(agenda.queue if json else None, lines, "The queue is empty.")


def queue_remove(id: str, /, *, target: Target = ANY) -> None:
    """Take an errand out of the queue, by the id that `tolman queue list` shows."""
    _with(target, lambda robot: robot.dequeue(id))
    print("It is out of the queue")


def queue_clear(*, target: Target = ANY) -> None:
    """Empty the queue. The errand under way goes on."""
    _with(target, lambda robot: robot.dequeue())
    print("The queue is empty")


def schedule_add(
    name: str,
    cron: str,
    /,
    *goals: str,
    wait: Waits = (),
    confirm: Confirm = (),
    laps: int = 1,
    zone: str | None = None,
    patience: float = 60.0,
    replace: Flag = False,
    target: Target = ANY,
) -> None:
    """Have the robot run an errand at set times, whether or not the host is on.

    Args:
        name: A name for this schedule.
        cron: Minute, hour, day, month and weekday, in quotes, as in "30 9 * * mon-fri".
        goals: Places, or labels of coloured objects, in the order to visit them.
        laps: How many times to visit them all.
        zone: A time zone such as Europe/Berlin; by default `hours.zone` in robot.toml.
        patience: Seconds that a run waits for another errand to end, before it counts as missed.
        replace: Take the place of a schedule of this name.
    """
    visits = visits_to(goals, wait, confirm)

    async def job(robot: RemoteRobot) -> str:
        before = {each.schedule for each in (await _agenda(robot)).schedules}
        result = await robot.schedule(
            name, cron, *visits, laps=laps, zone=zone, patience=patience, replace=replace
        )
        new = [each for each in (await _agenda(robot)).schedules if each.schedule not in before]
        return result.reason or (
            f"it next runs at {new[0].next:%a %Y-%m-%d %H:%M} in {new[0].schedule.zone}"
            if new
            else "it is unchanged"
        )

    print(plain(f"{name!r} is set; {_with(target, job)}"))


def schedule_list(*, json: Flag = False, target: Target = ANY) -> None:
    """List the schedules, and when each next runs.

    Args:
        json: Print a JSON list.
    """
    agenda, lines = _with(target, _agenda), []
    for each in agenda.schedules:
        plan, due = each.schedule, f"; next at {each.next:%a %Y-%m-%d %H:%M}" if each.next else ""
        lines.append(f"{plan.name}: {_route(plan.visits, plan.laps)}; {plan.cron} in {plan.zone}{due}")
        lines += [f"  it will be refused: {each.problem}"] if each.problem else []
    if lines and agenda.quiet:
        lines.append(f"None starts in the quiet hours, {agenda.quiet}.")
    if lines and not agenda.clock_trusted:
        lines.append("None runs until the robot's clock has been set.")
    rows = [
        msgspec.structs.asdict(each.schedule) | {"next": each.next, "problem": each.problem}
        for each in agenda.schedules
    ]
    _show(rows if json else None, lines, "No schedules.")


def schedule_remove(name: str, /, *, target: Target = ANY) -> None:
    """Remove a schedule. A run that is under way goes on."""
    _with(target, lambda robot: robot.unschedule(name))
    print(plain(f"{name!r} is removed"))


def _stored(folder: Path, last: int | None) -> list[Entry]:
    with Store(folder) as store:
        store.query("BEGIN")  # one view for both, whatever the robot stores meanwhile
        entries = latest(store.query, last) if last else list(page(store.query).entries)
        unfinished = store.unfinished().entry
    if unfinished and unfinished.ended is None:
        with suppress(FolderInUse, InputError), exclusive(folder):
            unfinished = cut_short(unfinished)  # since no runtime is going
        entries.append(unfinished)
    return entries


def _with(target: Target, job: Callable[[RemoteRobot], Awaitable[T]]) -> T:
    async def connected() -> T:
        async with connect(target.robot, target.broker) as robot:
            return await job(robot)

    return asyncio.run(connected())


async def _agenda(robot: RemoteRobot) -> Agenda:
    boot = (await robot.status()).boot
    if agenda := await robot.until(
        lambda: robot.agenda if robot.agenda and robot.agenda.boot == boot else None, SILENCE
    ):
        return agenda
    raise JobError(f"{robot.name} has not sent its queue and schedules; it or its host may need an upgrade")


def _show(values: object, lines: Iterable[str], none: str) -> None:
    print("\n".join(map(plain, lines)) or none if values is None else msgspec.json.encode(values).decode())


def _route(visits: Iterable[Visit], laps: int) -> str:
    def stop(visit: Visit) -> str:
        stay = ", ".join(["confirm"] * visit.confirm + [f"{visit.wait:g} s"] * bool(visit.wait))
        return f"{visit.goal} ({stay})" if stay else visit.goal

    stops = ", ".join(map(stop, visits))
    return stops if laps == 1 else f"{stops}, {laps} laps"


def _told(entry: Entry) -> list[str]:
    """Times are in this machine's zone. A `?` marks one from a clock that had not been set."""
    when = f"{entry.began.astimezone():%Y-%m-%d %H:%M}{' ' if entry.clock_trusted else '?'}"
    by = (
        f"schedule {entry.schedule!r}"
        if entry.schedule
        else {"order": "", "robot": "by itself", "resume": "resumed", "queue": "queued"}.get(entry.source)
    )
    facts = ", ".join(
        filter(None, (f"{entry.metres:.1f} m in {entry.seconds:.0f} s" if entry.seconds else "", by))
    )
    where = ", ".join(entry.stops) if entry.outcome == "arrived" else entry.goal
    lines = [f"{when} {where}: {entry.sentence}" + (f" ({facts})" if facts else "")]
    for each in entry.troubles:
        lasting = f" for {each.seconds:.0f} s" if each.seconds >= 1 else ""
        lines.append(f"{'':18}after {each.after:.0f} s, {each.kind}{lasting}: {each.reason}")
    return lines
