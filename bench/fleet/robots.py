"""Stand-ins for paired robots, which only talk, each on its own TLS connection.

Says "connected", talks for a while, then prints what it sent and how long each plan took, as JSON.
"""

import asyncio
import contextlib
import itertools
import json
import random
import sys
import time
from collections.abc import Callable
from functools import partial

import numpy as np

from tolman import Situation
from tolman.link import topics
from tolman.link.connection import Connection, Incoming
from tolman.link.endpoint import paired_broker
from tolman.link.messages import STATUS_PERIOD, Question, Reply, Report, Request, Result
from tolman_host.members import pairing_file
from tolman_sim.crowds.scenes import arena

QUESTION_PERIOD = 0.5
SECONDS = 10.0
STRAGGLERS = 2.0  # seconds more, for what is still on its way


def situations() -> list[Situation]:
    scenes, rng = [arena(seed) for seed in range(100_000, 100_050)], np.random.default_rng(0)
    return [Situation(0.0, s.robot, s.speed, s.target, s.movers_at(0, rng), s.walls) for s in scenes]


def every(period: float, act: Callable[[], object], phases: random.Random) -> None:
    """Keeps to its timetable, however late the replies are."""
    for due in np.arange(phases.uniform(0, period), SECONDS, period):
        asyncio.get_running_loop().call_later(due, act)


class TalkingRobot(Connection):
    def __init__(self, name: str) -> None:
        super().__init__(paired_broker(pairing_file(name)), name)
        self.name, self.reports, self.asked, self.delays = name, 0, [], []
        self.subscribe(topics.ORDER, self._obey, name)
        self.subscribe(topics.ANSWER, self._learn, name)

    def report(self) -> None:
        self.reports += 1
        report = Report(mode="going", route="hall", goal="door", boot="boot", t=time.monotonic())
        self.publish(topics.STATUS, self.name, report)

    def ask(self, scenes) -> None:
        self.asked.append(now := time.monotonic())
        self.publish(topics.QUESTION, self.name, Question(len(self.asked) - 1, "boot", now, next(scenes)))

    def _learn(self, incoming: Incoming[Reply]) -> None:
        if (reply := incoming.read()).answer:
            self.delays.append(time.monotonic() - self.asked[reply.id])

    def _obey(self, incoming: Incoming[Request]) -> None:
        self.publish(topics.RESULT, self.name, Result(incoming.read().id, True, time.monotonic()))


async def talk(names: list[str]) -> None:
    scenes, phases = itertools.cycle(situations()), random.Random(0)
    async with contextlib.AsyncExitStack() as connections:
        robots = [await connections.enter_async_context(TalkingRobot(name)) for name in names]
        for robot in robots:
            every(STATUS_PERIOD, robot.report, phases)
            every(QUESTION_PERIOD, partial(robot.ask, scenes), phases)
        print("connected", flush=True)
        began = time.process_time()
        await asyncio.sleep(SECONDS + STRAGGLERS)
        account = {
            "reports": sum(robot.reports for robot in robots),
            "questions": sum(len(robot.asked) for robot in robots),
            "delays": [delay for robot in robots for delay in robot.delays],
            "cpu": time.process_time() - began,
        }
        print(json.dumps(account), flush=True)


if __name__ == "__main__":
    asyncio.run(talk(sys.argv[1:]))
