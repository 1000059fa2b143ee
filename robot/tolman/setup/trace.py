"""Holds one command for a while and notes each echo. `doctor` and `calibrate` are built on it."""

import asyncio
import math
import statistics
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from tolman.config.robot import Robot
from tolman.drivers.protocols import Base, BaseState
from tolman.signals import STILL, Twist

TICK = 0.05
SAME_ECHO = 0.001  # seconds


class Echo(NamedTuple):
    t: float  # since the command was first given
    sonar: int
    distance: float


@dataclass
class Trace:
    state: BaseState  # the latest
    seconds: float = 0.0
    echoes: list[Echo] = field(default_factory=list)
    counted: float = 0.0  # metres ahead, by the encoders
    counted_turn: float = 0.0
    travel: list[tuple[float, float]] = field(default_factory=list)  # `seconds` and `counted`, at each tick

    def ranges(self, sonar: int) -> list[float]:
        return [echo.distance for echo in self.echoes if echo.sonar == sonar]

    def latest(self, sonar: int, count: int) -> list[float]:
        """The newest first. It is asked at every tick, so it must not read a long trace through."""
        return list(islice((echo.distance for echo in reversed(self.echoes) if echo.sonar == sonar), count))

    def typical(self, sonar: int) -> float:
        """The median of the echoes heard; inf with under two, and nan for a sonar that mostly failed."""
        ranges = self.ranges(sonar)
        if sum(map(math.isnan, ranges)) >= len(ranges) / 2:
            return math.nan
        heard = [distance for distance in ranges if distance < math.inf]
        return statistics.median_high(heard) if len(heard) > 1 else math.inf


class FromTheRim:
    """A `Base` whose ranges count from the circle round the robot, wherever its sensors sit."""

    def __init__(self, base: Base, robot: Robot) -> None:
        self._base = base
        self._insets = [sensor.inset(robot.body.radius) for sensor in robot.sensors]

    @property
    def fault(self) -> str | None:
        return self._base.fault

    async def run(self) -> None:
        await self._base.run()

    def drive(self, twist: Twist) -> None:
        self._base.drive(twist)

    def sense(self, now: float) -> BaseState:
        state = self._base.sense(now)
        return replace(
            state, sonar=[distance - inset for distance, inset in zip(state.sonar, self._insets, strict=True)]
        )


async def hold(
    base: Base, twist: Twist, seconds: float, until: Callable[[Trace], bool] | None = None
) -> Trace:
    """Ends early when `until` says so, and always with the wheels stopped."""
    clock = asyncio.get_running_loop().time
    start = clock()
    trace = Trace(base.sense(start))
    heard = [0.0] * len(trace.state.sonar)
    try:
        while trace.seconds < seconds and not (until and until(trace)):
            base.drive(twist)
            await asyncio.sleep(TICK)
            before, trace.seconds = trace.seconds, clock() - start
            trace.state = state = base.sense(start + trace.seconds)
            for sonar, (distance, age) in enumerate(zip(state.sonar, state.ages, strict=True)):
                if (t := trace.seconds - age) > heard[sonar] + SAME_ECHO:
                    heard[sonar] = t
                    trace.echoes.append(Echo(t, sonar, distance))
            if state.odometry:
                trace.counted += state.odometry.vx * (trace.seconds - before)
                trace.counted_turn += state.odometry.wz * (trace.seconds - before)
            trace.travel.append((trace.seconds, trace.counted))
    finally:
        base.drive(STILL)
    return trace


async def listen(base: Base, rounds: int) -> Trace:
    """Stands still until every sonar has fired that many times, or has had half a second for each."""

    def enough(trace: Trace) -> bool:
        return all(len(trace.ranges(sonar)) >= rounds for sonar in range(len(trace.state.sonar)))

    return await hold(base, STILL, (rounds + 1) / 2, enough)


def one_wheel(side: str, speed: float, track: float) -> Twist:
    """The twist that turns only the "left" or the "right" wheel."""
    return Twist(speed / 2, 0.0, speed / track if side == "right" else -speed / track)
