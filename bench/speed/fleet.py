"""Requests against a bare echo, and a fleet of growing size, through `tolman host --listen` on loopback.

The robots are stand-ins that only talk, each on its own TLS connection. They and the operator share this
process, and this machine's cores, with the host: its CPU time is listed part by part.
"""

import asyncio
import contextlib
import itertools
import os
import random
import sys
import tempfile
import time
from collections import Counter, defaultdict

import numpy as np
import psutil

from tests.support.fleet import Asker, tolman_process
from tolman import Situation, orders
from tolman.client import Fleet
from tolman.config.broker import Broker
from tolman.errors import JobError
from tolman.link import topics
from tolman.link.connection import Connection, Incoming
from tolman.link.endpoint import operator_broker, paired_broker
from tolman.link.messages import STATUS_PERIOD, Question, Reply, Report, Request, Result
from tolman_host import plan, warm_up
from tolman_host.brokers import LOOPBACK, free_port
from tolman_host.members import pair, pairing_file
from tolman_host.processes import background, child_process
from tolman_sim.crowds.scenes import arena

REQUESTS = 500
FLEET_SIZES = (100, 150, 200, 300, 400, 600)
QUESTION_PERIOD, ORDER_PERIOD = 0.5, 2.0  # for each robot
SECONDS = 10.0
LIMIT_MS = 50.0
PING, PONG = (topics.Topic(leaf, str, 65536, form="text") for leaf in ("ping", "pong"))


def situations() -> list[Situation]:
    scenes, rng = [arena(seed) for seed in range(100_000, 100_050)], np.random.default_rng(0)
    return [Situation(0.0, s.robot, s.speed, s.target, s.movers_at(0, rng), s.walls) for s in scenes]


async def echo() -> None:
    connection = Connection(operator_broker())
    connection.subscribe(PING, lambda ping: connection.publish(PONG, ping.robot, ping.read()))
    async with connection:
        print(flush=True)
        await asyncio.Future()


async def against_an_echo(broker: Broker) -> None:
    asker, pongs, times = Asker(broker), asyncio.Queue[object](), defaultdict(list)
    asker.subscribe(PONG, pongs.put_nowait)
    command = (sys.executable, "-c", "import asyncio, bench.speed.fleet as f; asyncio.run(f.echo())")
    async with asker, child_process(*command, stdout=asyncio.subprocess.PIPE) as echoer:
        await echoer.stdout.readline()
        for situation in itertools.islice(itertools.cycle(situations()), REQUESTS):
            ping = "x" * len(topics.QUESTION.encode(asker.question(situation)))
            began = time.perf_counter()
            asker.publish(PING, "timer", ping)
            await pongs.get()
            echoed = time.perf_counter()
            await asker.ask("timer", situation)
            answered = time.perf_counter()
            plan(situation)
            times["bare echo"].append(echoed - began)
            times["request"].append(answered - echoed)
            times["plan() alone"].append(time.perf_counter() - answered)
    for name, seconds in times.items():
        print(f"{name:<14} median {1000 * np.median(seconds):6.2f} ms   p99 {p99(seconds):6.2f} ms")
    added = 1000 * (np.median(times["request"]) - np.median(times["bare echo"]))
    print(f"A request adds {added:.2f} ms to a bare echo (target: at most 2).\n")


class Tally:
    def __init__(self) -> None:
        self.sent, self.delays = Counter(), defaultdict(list)

    def arrived(self, kind: str, sent_at: float) -> None:
        self.delays[kind].append(time.monotonic() - sent_at)


class TalkingRobot(Connection):
    def __init__(self, name: str) -> None:
        super().__init__(paired_broker(pairing_file(name)), name)
        self.name, self.tally, self._asked = name, Tally(), []
        self.subscribe(topics.ORDER, self._obey, name)
        self.subscribe(topics.ANSWER, self._learn, name)

    def report(self) -> None:
        self.tally.sent["status"] += 1
        report = Report(mode="going", route="hall", goal="door", boot="b", t=time.monotonic())
        self.publish(topics.STATUS, self.name, report)

    def ask(self, situation: Situation) -> None:
        self.tally.sent["plan"] += 1
        self._asked.append(time.monotonic())
        self.publish(
            topics.QUESTION, self.name, Question(len(self._asked) - 1, "b", self._asked[-1], situation)
        )

    def _learn(self, incoming: Incoming[Reply]) -> None:
        if (reply := incoming.read()).answer:
            self.tally.arrived("plan", self._asked[reply.id])

    def _obey(self, incoming: Incoming[Request]) -> None:
        self.publish(topics.RESULT, self.name, Result(incoming.read().id, True, time.monotonic()))


async def load(robots: list[TalkingRobot], broker: Broker) -> Tally:
    """Every sender keeps to its own timetable, however late the replies are."""
    tally, scenes, phases = Tally(), itertools.cycle(situations()), random.Random(0)

    def heard(_: object, message: object) -> None:
        if isinstance(message, Report):
            tally.arrived("status", message.t)

    async def order(name: str) -> None:
        tally.sent["order"] += 1
        began = time.monotonic()
        with contextlib.suppress(JobError):
            await fleet[name].order(orders.Go("door"))
            tally.arrived("order", began)

    def every(period: float, act, start: float = 0.0) -> None:
        for due in np.arange(start + phases.uniform(0, period), start + SECONDS, period):
            asyncio.get_running_loop().call_later(due, act)

    async with Fleet(broker) as fleet, asyncio.TaskGroup() as tasks:
        fleet.listeners.append(heard)
        for robot in robots:
            robot.tally = tally
            every(STATUS_PERIOD, robot.report, start=0.5)
            every(QUESTION_PERIOD, lambda robot=robot: robot.ask(next(scenes)), start=0.5)
            every(ORDER_PERIOD, lambda robot=robot: tasks.create_task(order(robot.name)), start=0.8)
        await asyncio.sleep(SECONDS + 2)
    return tally


def cpu_seconds(host: psutil.Process) -> Counter[str]:
    spent = Counter({"host": sum(host.cpu_times()[:2]), "robots": time.process_time()})
    for child in host.children():
        spent["broker" if child.name() == "mosquitto" else "solvers"] += sum(child.cpu_times()[:2])
    return spent


async def growing_fleet(broker: Broker, host: psutil.Process, port: int) -> None:
    print("robots  plans/s   p99 ms: status    plan   order   lost: status plan order   % of a core")
    robots, ceiling = [], 0
    async with contextlib.AsyncExitStack() as running:
        for size in FLEET_SIZES:
            names = [f"robot-{number}" for number in range(len(robots), size)]
            for name in names:
                pair(name, host=f"{LOOPBACK}:{port}")
            await asyncio.sleep(2)
            for name in names:
                robots.append(TalkingRobot(name))
                await running.enter_async_context(background(robots[-1].run()))
                await robots[-1].connected.wait()
            before = cpu_seconds(host)
            tally = await load(robots, broker)
            cpu = ", ".join(
                f"{part} {100 * s / SECONDS:.0f}" for part, s in (cpu_seconds(host) - before).items()
            )
            kinds = ("status", "plan", "order")
            slow = [p99(tally.delays[kind]) for kind in kinds]
            lost = [tally.sent[kind] - len(tally.delays[kind]) for kind in kinds]
            columns = "{:6} {:8.0f} {:16.1f} {:7.1f} {:7.1f} {:14} {:4} {:5}   {}"
            print(columns.format(size, tally.sent["plan"] / SECONDS, *slow, *lost, cpu), flush=True)
            if max(slow) >= LIMIT_MS or any(lost):
                break
            ceiling = size
    print(
        f"The largest fleet tried with every p99 under {LIMIT_MS:g} ms and nothing lost: {ceiling} (target: 100)."
    )


def p99(seconds: list[float]) -> float:
    return 1000 * float(np.percentile(seconds or [np.inf], 99))


async def measure() -> None:
    port = free_port()
    arguments = ("host", "--listen", LOOPBACK, "--port", str(port), "--dashboard-port", "0")
    async with tolman_process(*arguments) as (host, _):
        warm_up()
        await against_an_echo(operator_broker())
        await growing_fleet(operator_broker(), psutil.Process(host.pid), port)


def main() -> None:
    with tempfile.TemporaryDirectory() as settings:
        os.environ["XDG_CONFIG_HOME"] = settings
        os.environ.pop("TOLMAN_BROKER", None)
        asyncio.run(measure())
