"""What a person has the robot doing when the faults strike. They use only the client."""

import asyncio
import contextlib
import math
import time

from tests.support.soak.rig import PATIENCE
from tests.support.waiting import until
from tolman import Twist, orders
from tolman.errors import JobError
from tolman.link.messages import HOLD, UNDER_WAY
from tolman_host.processes import background

LONGEST_ERRAND = 300.0  # under faults and stops, since the runtime last started
AT_THE_PLACE = 0.5  # metres


class Operator:
    """Each kind of work is a context, entered once the wheels turn and left when the faults are mended."""

    def __init__(self, rig, places, random):
        self.misses, self.errand_seconds = [], []  # of each arrival
        self._rig, self._robot, self._watch = rig, rig.robot, rig.watch
        self._places, self._random = places, random
        self._goal = None
        self._first_sent = None  # since the last arrival
        self._errand = None  # the id of the one that has not been seen to end

    @contextlib.asynccontextmanager
    async def errand(self):
        """To whichever end of the route is further off. It goes on from one round to the next."""
        await self.set_off()
        yield

    @contextlib.asynccontextmanager
    async def driving(self):
        await self._stop(orders.Stop())
        async with self._held():
            yield

    @contextlib.asynccontextmanager
    async def teaching(self):
        await self._stop(orders.Stop())
        await self._robot.teach("spin")
        async with self._held():
            yield
        await self._stop(orders.Stop())
        await self._rig.recovered()
        for route in self._robot.network.routes:
            if route.name != "route":
                await self._robot.order(orders.Delete(route.name))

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
        """Returns once the wheels turn on an errand: the one under way, if there is one."""
        async with asyncio.timeout(PATIENCE):
            while not (self.under_way() and self._rig.stand.powered):
                if not self._errand:
                    await self._rig.recovered()
                    self._watch.errand_until = math.inf
                    self._first_sent = self._first_sent or time.monotonic()
                    self._goal = max(self._places, key=self._distance_to)
                    begun = await self._robot.order(orders.Go(self._goal))
                    await until(lambda begun=begun: self._robot.report.t > begun.t, PATIENCE)
                    self._errand = begun.id
                await asyncio.sleep(0.02)

    def owes_an_arrival(self):
        self.under_way()
        if (
            self._first_sent
            and time.monotonic() - max(self._first_sent, self._rig.runtime.started) > LONGEST_ERRAND
        ):
            self._rig.complain(f"an errand had not arrived after {LONGEST_ERRAND:g} s")
        return self._first_sent is not None

    def under_way(self):
        """Also judges the errand, if it has just ended."""
        report = self._robot.report
        if report.errand == self._errand and report.mode in UNDER_WAY:
            return True
        if self._errand and report.mode == "arrived":
            self._watch.end_errand()
            self.errand_seconds.append(time.monotonic() - self._first_sent)
            self._first_sent = None
            self.misses.append(self._distance_to(self._goal))
            if self.misses[-1] > AT_THE_PLACE:
                self._rig.complain("the robot said that it had arrived, somewhere else")
        elif report.errand == self._errand is not None:
            self._rig.complain(f"an errand ended by itself, {report.sentence}")
        self._errand = None
        return False

    def _distance_to(self, place):
        return math.dist(self._rig.stand.body.pose[:2], self._places[place][:2])

    async def insist(self, order):
        """Until the robot answers, if only to refuse."""
        async with asyncio.timeout(PATIENCE):
            while True:
                with contextlib.suppress(JobError):
                    return await self._robot.send(order, timeout=3)

    async def _stop(self, order):
        self.under_way()
        self._errand = None
        await self.insist(order)
        self._watch.end_errand()

    @contextlib.asynccontextmanager
    async def _held(self):
        """Turning on the spot. The hand comes off at any moment, and nothing tells the robot so."""
        twist, let_go = Twist(wz=self._random.choice([-0.8, 0.8])), math.inf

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
