"""Takes questions from the broker and shares them out fairly among solver processes.

Planning in other processes keeps the event loop free, and lets a solver that hangs or crashes be replaced.
"""

import asyncio
import contextlib
import logging
import os
import sys
import time
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator
from typing import NamedTuple

from tolman.codec import unpack
from tolman.config.broker import Broker
from tolman.errors import JobError
from tolman.link.connection import Connection, Incoming
from tolman.link.messages import Question, Reply
from tolman.link.topics import ANSWER, QUESTION
from tolman_host.planner.solver import LENGTH, framed
from tolman_host.processes import background, child_process

log = logging.getLogger(__name__)

GROUP = "planners"  # the shared subscription that every worker joins
STALE_AFTER = 0.5  # seconds of waiting for a solver; by then the scene has moved on
STUCK_AFTER = 5.0  # seconds on one question
RESTART_PAUSE = 1.0
MAX_WAITING = 1000  # robots


class _Asked(NamedTuple):
    robot: str
    question: Question
    arrived: float


class _Queue:
    """Each robot's newest question, in order of asking. A robot is served by one solver at a time."""

    def __init__(self) -> None:
        self.dropped = 0
        self._waiting: dict[str, _Asked] = {}
        self._being_served: set[str] = set()
        self._changed = asyncio.Event()

    def put(self, asked: _Asked) -> None:
        self.dropped += asked.robot in self._waiting
        self._waiting[asked.robot] = asked
        if len(self._waiting) > MAX_WAITING:
            del self._waiting[next(iter(self._waiting))]
            self.dropped += 1
        self._changed.set()

    async def take(self) -> _Asked:
        while True:
            robot = next((robot for robot in self._waiting if robot not in self._being_served), None)
            if robot is None:
                self._changed.clear()
                await self._changed.wait()
            elif time.monotonic() - (asked := self._waiting.pop(robot)).arrived > STALE_AFTER:
                self.dropped += 1
            else:
                self._being_served.add(robot)
                return asked

    def done(self, robot: str) -> None:
        self._being_served.remove(robot)
        if robot in self._waiting:
            self._changed.set()


class Planner:
    def __init__(self, broker: Broker) -> None:
        self.answered = 0
        self.connection = Connection(broker)
        self.connection.subscribe(QUESTION, self._hear, group=GROUP)
        self._queue = _Queue()

    @property
    def dropped(self) -> int:
        """Questions that a newer one replaced, or that waited too long."""
        return self._queue.dropped

    async def work(self, solver: "_Solver") -> None:
        while True:
            robot, question, _ = await self._queue.take()
            try:
                async with asyncio.timeout(STUCK_AFTER):
                    reply = await solver.solve(question)
            except (TimeoutError, JobError) as error:
                why = str(error) or f"the plan took over {STUCK_AFTER:g} s"
                log.warning("replacing a solver, on a question from %s: %s", robot, why)
                self.connection.publish(ANSWER, robot, Reply(question.id, question.boot, None, why))
                await (
                    solver.replace()
                )  # the robot waits meanwhile, or it could take down every solver in turn
            else:
                self.connection.publish(ANSWER, robot, reply)
                self.answered += reply.answer is not None
            self._queue.done(robot)

    def _hear(self, incoming: Incoming[Question]) -> None:
        ANSWER.of(incoming.robot)  # refuses a name that could not be answered
        self._queue.put(_Asked(incoming.robot, incoming.read(), time.monotonic()))


class _Solver(contextlib.AsyncExitStack):
    """One solver process at a time; leaving ends it."""

    _process: Process

    async def start(self) -> None:
        """Returns once it is warm. The very first start compiles the kernels."""
        command = (sys.executable, "-P", "-m", "tolman_host.planner.solver")
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        self._process = await self.enter_async_context(
            child_process(*command, stdin=PIPE, stdout=PIPE, env=environment, limit=ANSWER.limit)
        )
        await self._receive()

    async def replace(self) -> None:
        while True:
            await self.aclose()
            try:
                return await self.start()
            except (JobError, OSError) as error:
                log.warning("cannot start a solver: %s", error)
                await asyncio.sleep(RESTART_PAUSE)

    async def solve(self, question: Question) -> Reply:
        assert self._process.stdin
        self._process.stdin.write(framed(QUESTION.encode(question)))
        return unpack(await self._receive(), Reply)

    async def _receive(self) -> bytes:
        assert self._process.stdout
        try:
            (length,) = LENGTH.unpack(await self._process.stdout.readexactly(LENGTH.size))
            return await self._process.stdout.readexactly(length)
        except asyncio.IncompleteReadError:
            raise JobError("the solver's process ended") from None


@contextlib.asynccontextmanager
async def planner_service(broker: Broker, solvers: int = 2) -> AsyncIterator[Planner]:
    """Enters once every solver is warm and questions are subscribed to, in that order."""
    planner = Planner(broker)
    async with contextlib.AsyncExitStack() as stack:
        pool = [await stack.enter_async_context(_Solver()) for _ in range(solvers)]
        for solver in pool:  # in turn, so that only the first has to compile
            await solver.start()
        await stack.enter_async_context(planner.connection)
        for solver in pool:
            await stack.enter_async_context(background(planner.work(solver)))
        yield planner
