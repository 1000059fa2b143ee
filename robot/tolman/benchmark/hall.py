"""An L-shaped hall with alcoves, and a perfect body that a pilot drives along it."""

import math
import time
from collections.abc import Callable

import numpy as np

from tolman.errors import JobError
from tolman.geometry import Pose
from tolman.pilot import Pilot
from tolman.signals import Reading, Twist

PERIOD = 0.1
ROUTE, START, END = "tolman bench", "tolman bench start", "tolman bench end"
LEG = 5.0  # the route runs this far, turns left, and runs as far again
CORNERS = np.array([
    -1 - 1j, 1.5 - 1j, 1.5 - 1.6j, 2.4 - 1.6j, 2.4 - 0.9j, 6.1 - 0.9j, 6.1 + 2j, 6.8 + 2j, 6.8 + 3.1j,
    5.9 + 3.1j, 5.9 + 6j, 3.5 + 6j, 3.5 + 4j, 4.1 + 4j, 4.1 + 1j, 0.8 + 1j, 0.8 + 1.5j, -1 + 1.5j,
])  # fmt: skip


class Hall:
    def __init__(self, pilot: Pilot) -> None:
        self.pilot = pilot
        self._scale = max(1.0, pilot.robot.body.radius / 0.3)
        self._corners = CORNERS * self._scale
        self._sides = np.roll(self._corners, -1) - self._corners
        self._pose, self._t = Pose(), 0.0

    def teach(self) -> list[float]:
        """Returns the seconds that each step took, as `repeat` does."""
        body, pilot, length = self.pilot.robot.body, self.pilot, LEG * self._scale
        ahead, left = Twist(vx=body.max_speed), Twist(wz=min(body.max_turn, 1.0))
        pilot.teach(ROUTE)
        timings = [self._step(Twist()) for _ in range(5)]
        pilot.mark(START)
        for twist, done in (
            (ahead, lambda: self._pose.x >= length),
            (left, lambda: self._pose.heading >= math.pi / 2 - 0.1),
            (ahead, lambda: self._pose.y >= length),
        ):
            timings += self._until(done, twist)
        timings += [self._step(Twist()) for _ in range(5)]
        pilot.mark(END)
        pilot.stop()
        return timings

    def repeat(self) -> list[float]:
        self._pose, self._t = Pose(0.05, -0.05, 0.1), self._t + 10  # carried back to near the start
        self._step(None)
        self.pilot.locate(START)
        self.pilot.go(END)
        return self._until(lambda: self.pilot.status.mode == "arrived", None)

    def _until(self, done: Callable[[], bool], drive: Twist | None) -> list[float]:
        deadline = self._t + 60 + 6 * LEG * self._scale / self.pilot.robot.body.max_speed
        timings = []
        while not done():
            if self._t > deadline:
                status = self.pilot.status
                raise JobError(f"this robot cannot drive the bench's hall: {status.reason or status.mode}")
            timings.append(self._step(drive))
        return timings

    def _step(self, drive: Twist | None) -> float:
        reading = Reading(self._t, self._ranges())
        began = time.perf_counter()
        twist = self.pilot.step(reading, drive=drive)
        took = time.perf_counter() - began
        self._pose, self._t = self._pose.moved(twist, PERIOD), self._t + PERIOD
        return took

    def _ranges(self) -> list[float]:
        """The nearest wall on five rays across each cone."""
        sonar, pose = self.pilot.robot.sonar, self._pose
        facing = np.exp(1j * (np.array(sonar.bearings) + pose.heading))[:, None, None]
        rays = facing * np.exp(1j * np.linspace(-0.5, 0.5, 5) * sonar.cone)[:, None]
        corners = self._corners - complex(pose.x, pose.y) - facing * self.pilot.robot.body.radius
        with np.errstate(divide="ignore", invalid="ignore"):
            slant = (rays.conj() * self._sides).imag
            reach, along = (corners.conj() * self._sides).imag / slant, (corners.conj() * rays).imag / slant
        nearest = np.where((reach > 0) & (along >= 0) & (along <= 1), reach, np.inf).min(axis=(1, 2))
        return [float(each) if each < sonar.max_range else math.inf for each in nearest]
