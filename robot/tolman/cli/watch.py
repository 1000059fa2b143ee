"""Commands that look at running robots."""

import asyncio

import msgspec

from tolman.cli.main import plain
from tolman.cli.options import ANY, Flag, Target
from tolman.client import Fleet, RemoteRobot
from tolman.errors import JobError
from tolman.link.messages import STATUS_PERIOD, Report
from tolman.link.topics import EVERY_ROBOT, ONLINE


def status(*, json: Flag = False, target: Target = ANY) -> None:
    """Say what the named robot, or else each robot, is doing.

    Args:
        json: Print one JSON object for each robot, on a line of its own.
    """

    async def job() -> None:
        async with Fleet(target.broker, only=target.robot or EVERY_ROBOT) as fleet:
            robots = [fleet[target.robot]] if target.robot else await fleet.roll_call()
            expected = [robot for robot in robots if target.robot or robot.availability == ONLINE]
            await asyncio.gather(*(robot.status() for robot in expected), return_exceptions=True)
            for robot in robots:
                print(_as_json(robot) if json else "\n".join(_describe(robot)))
            if not any(robot.online for robot in robots):
                raise JobError(f"{target.robot or 'no robot'} is {'not ' if target.robot else ''}answering")

    asyncio.run(job())


def monitor(*, target: Target = ANY) -> None:
    """Watch the robots, with their sonars and loop timing, until Ctrl-C."""
    from rich.live import Live
    from rich.text import Text

    async def job() -> None:
        async with Fleet(target.broker, live=True, only=target.robot or EVERY_ROBOT) as fleet:
            with Live(auto_refresh=False) as screen:
                while True:
                    robots = [fleet.robots[name] for name in sorted(fleet.robots)]
                    lines = [line for robot in robots for line in (*_describe(robot), *_workings(robot))]
                    text = fleet.connection.fault or "\n".join(lines) or "No robot has been heard yet."
                    screen.update(Text(text), refresh=True)
                    await asyncio.sleep(STATUS_PERIOD)

    asyncio.run(job())


def _as_json(robot: RemoteRobot) -> str:
    report = msgspec.structs.asdict(robot.report) if robot.report and robot.online else {}
    known = {"robot": robot.name, "online": robot.online, "pending": robot.pending}
    return msgspec.json.encode(known | report).decode()


def _describe(robot: RemoteRobot) -> list[str]:
    waiting = f"; yet to confirm: {', '.join(pending)}" if (pending := robot.pending) else ""
    if robot.report is None or not robot.online:
        return [plain(f"{robot.name}: offline{waiting}")]
    facts = [*_facts(robot.report).items(), *(("fault", fault) for fault in robot.report.faults)]
    facts += [("warning", warning) for warning in robot.report.warnings]
    if robot.network and robot.network.places:
        facts.append(("places", ", ".join(robot.network.places)))
    lines = [
        f"{robot.name}: {robot.report.sentence}{waiting}",
        *(f"  {name:<9}{fact}" for name, fact in facts if fact),
    ]
    return [plain(line) for line in lines]


def _facts(report: Report) -> dict[str, object]:
    goals = ", then ".join((report.goal or "", *report.later_goals))
    dodges = f"{report.memory_plans} from memory, {report.host_plans} from the host"
    return {
        "at": report.place,
        "route": report.route and f"{report.route}, event {report.event}, {report.confidence:.0%} sure",
        "goal": goals + (f" ({report.remaining:.1f} m to go)" if report.remaining else ""),
        "dodging": report.dodge and f"on a path from the {report.dodge}",
        "dodges": (report.memory_plans or report.host_plans) and dodges,
        "driver": report.driver,
        "battery": report.battery and f"{report.battery:.1f} V, {report.charge}",
        "charger": report.charging and "charging",
    }


def _workings(robot: RemoteRobot) -> list[str]:
    if (live := robot.live) is None or not robot.online:
        return []
    timing, link = live.timing, f", link {live.timing.link_ms:.0f} ms" if live.timing.link_ms else ""
    work = f"{timing.median_ms:.1f} ms a tick, worst {timing.worst_ms:.1f}"
    return [
        f"  sonar    {' '.join(f'{float(metres):5.2f}' for metres in live.sonar)}",
        f"  wheels   {live.sent.vx:+.2f} m/s, {live.sent.wz:+.2f} rad/s",
        f"  loop     {timing.rate:.1f} Hz, {work}{link}",
    ]
