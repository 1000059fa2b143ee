"""What a person has the robot doing when the faults strike."""

import asyncio
import contextlib
import math
import time
from typing import NamedTuple

from bench.soak.rig import PATIENCE
from tolman import Twist, orders
from tolman.errors import JobError
from tolman.link.messages import HOLD, UNDER_WAY
from tolman_host.processes import background
from tolman_sim.testbed.waiting import until

# Seconds under way: with all its faults, but not while this person has it paused or stopped.
LONGEST_ERRAND = 180.0
HELP_AFTER = 120.0  # if the robot has had to find its place by itself; one that is lost stands still
AT_THE_PLACE = 0.5  # metres


class _Errand(NamedTuple):
    id: str
    goal: str
    sent: float


class Operator:
    """Each kind of work is a context, entered once the wheels turn and left when the faults are mended."""

    def __init__(self, rig, places, random):
        self.misses, self.errand_seconds = [], []  # of each arrival
        self.helped = 0
        self._rig, self._robot, self._watch = rig, rig.robot, rig.watch
        self._places, self._random = places, random
        self._errand = None  # until it has been seen to end
        self._paused = False  # by this person
        self._under_way = self._resumed = 0.0  # seconds before the last pause; when that ended

    @contextlib.asynccontextmanager
    async def errand(self):
        """To whichever end of the route is further off. It goes on from one round to the next."""
        await self.set_off()
        yield

    @contextlib.asynccontextmanager
    async def driving(self):
        await self._stop(orders.Pause())
        async with self._held():
            yield

    @contextlib.asynccontextmanager
    async def teaching(self):
        await self._robot.teach("circle")
        async with self._held(speed=0.12):
            yield
        await self._stop(orders.Stop())
        await self.insist(orders.Delete("circle"))  # or its draft, if the runtime died
        self._rig.place_forgotten = True  # it was on that route

    @contextlib.asynccontextmanager
    async def stopping(self):
        """An emergency stop is given among the faults. It must get through in the end, and stay latched."""

        async def press():
            await asyncio.sleep(self._random.uniform(0, 3))
            await self._stop(orders.Estop())

        await self.set_off()
        pressing = asyncio.create_task(press())
        yield
        await pressing
        if (await self._rig.recovered()).mode != "estopped":
            self._rig.complain("an emergency stop did not stay latched")
        await self._robot.release()

    async def set_off(self):
        """Returns once the wheels turn on an errand: the one that is under way or paused, if there is one."""
        await self._help_if_need_be()
        async with asyncio.timeout(PATIENCE + (HELP_AFTER if self._rig.place_forgotten else 0)):
            while not (self.has_errand() and not self._paused and self._rig.stand.powered):
                await self._help_if_need_be()
                if self._paused or not self._errand:
                    await self._send_off()
                await asyncio.sleep(0.02)

    async def finish(self):
        """Sees an errand to its end, with no more faults."""
        arrivals = len(self.misses)
        while len(self.misses) == arrivals and not self._rig.complaints:
            if not self.has_errand() or self._paused:
                await self.set_off()
            await self._help_if_need_be()
            await asyncio.sleep(0.2)

    def has_errand(self):
        """Also judges it."""
        if not self._errand:
            return False
        report, seconds = self._robot.report, time.monotonic() - self._errand.sent
        if report.errand != self._errand.id:  # it died with its runtime
            self._errand = None
        elif report.mode == "arrived":
            self._watch.end_errand()
            self.errand_seconds.append(seconds)
            self.misses.append(self._distance_to(self._errand.goal))
            self._errand, self._rig.place_forgotten = None, False
            if self.misses[-1] > AT_THE_PLACE:
                self._rig.complain("the robot said that it had arrived, somewhere else")
        elif report.mode not in UNDER_WAY and not (self._paused or self._rig.place_forgotten):
            self._rig.complain(f"an errand ended by itself, {report.sentence}")
            self._errand = None
        elif self._seconds_under_way() > LONGEST_ERRAND:
            self._rig.complain(f"an errand had not arrived after {LONGEST_ERRAND:g} s")
        return self._errand is not None

    async def _send_off(self):
        await self._rig.recovered()
        resuming, (near, goal) = self.has_errand(), sorted(self._places, key=self._distance_to)
        if self._rig.place_forgotten and self._distance_to(near) < AT_THE_PLACE:
            await self._robot.locate(near)
            self._rig.place_forgotten = False
        self._watch.errand_until = math.inf
        begun = await self._robot.order(orders.Resume() if resuming else orders.Go(goal))
        await until(lambda: self._robot.report.t > begun.t, PATIENCE)
        self._under_way = self._seconds_under_way() if resuming else 0.0
        self._paused, self._resumed = False, time.monotonic()
        if not resuming:
            self._errand = _Errand(begun.id, goal, begun.t)

    def _seconds_under_way(self):
        return self._under_way + (0.0 if self._paused else time.monotonic() - self._resumed)

    async def _help_if_need_be(self):
        """Carries it back to the start, where it can be told its place."""
        if self.has_errand() and self._rig.place_forgotten and self._seconds_under_way() > HELP_AFTER:
            await self._stop(orders.Stop())
            await until(lambda: not self._rig.stand.powered, PATIENCE)
            self._rig.stand.body.carry_to(self._places["start"])
            await asyncio.sleep(1)
            self._errand, self.helped = None, self.helped + 1

    def _distance_to(self, place):
        return math.dist(self._rig.stand.body.pose[:2], self._places[place][:2])

    async def insist(self, order):
        """Until the robot answers, if only to refuse."""
        async with asyncio.timeout(PATIENCE):
            while True:
                with contextlib.suppress(JobError):
                    return await self._robot.send(order, timeout=3)

    async def _stop(self, order):
        self._under_way, self._paused = self._seconds_under_way(), True
        await self.insist(order)
        self._watch.end_errand()

    @contextlib.asynccontextmanager
    async def _held(self, speed=0.0):
        """Turning tightly. The hand comes off at any moment, and nothing tells the robot so."""
        twist, let_go = Twist(vx=speed, wz=self._random.choice([-0.8, 0.8])), math.inf

        async def hold():
            while time.monotonic() < let_go:
                self._robot.drive(twist)
                self._watch.hand_until = time.monotonic() + HOLD
                await asyncio.sleep(0.05)

        self._robot.drive(Twist())  # or the stop before this would hold the driver off
        await until(lambda: not self._rig.stand.powered, PATIENCE)
        async with background(hold()):
            await until(lambda: self._rig.stand.powered, PATIENCE)
            let_go = time.monotonic() + self._random.uniform(2, 6)
            yield
        await asyncio.sleep(HOLD)
