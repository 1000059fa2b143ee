"""`tolman first-drive`: measures on a real robot what the simulator only guesses at."""

import asyncio
import math
import platform
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any, get_args

import msgspec
from msgspec.structs import replace

from tolman.backup.zipped import zip_of
from tolman.config.broker import Broker
from tolman.config.hardware import BaseKind
from tolman.config.robot import Robot
from tolman.drivers.calibration import load_calibration
from tolman.drivers.devices import as_measured, open_devices
from tolman.drivers.protocols import Base
from tolman.errors import JobError
from tolman.setup.dialogue import Owner, running
from tolman.setup.faults_seen import faults_at_rest, silent_beyond, without_strays
from tolman.setup.fitting import SETTLING, speed_and_overrun, turn_rate
from tolman.setup.motion import WALL_FROM, MotionTrial
from tolman.setup.trace import Echo, Trace, one_wheel
from tolman.signals import STILL, Twist
from tolman.store.files import write_atomically
from tolman.store.lock import exclusive

LISTEN_SECONDS = 20.0
TURN_RATE = 0.6  # rad/s
TURNS = 3

FINDINGS = {  # the simulator's name, then ours, a factor and a unit
    "range_noise": ("sonar noise", 100, "% of the range"),
    "dropouts": ("sonar dropouts", 100, "% of pings"),
    "max_incidence_deg": ("walls answer up to", 1, "degrees aslant"),
    "floor_echoes": ("floor echoes", 100, "% of pings"),
    "floor_range": ("floor echoes from", 1, "m"),
    "crosstalk": ("crosstalk", 100, "% of pings"),
    "optical_noise": ("optical noise", 1000, "mm"),
    "optical_dropouts": ("optical dropouts", 100, "% of ranges"),
    "speed_gain": ("speed", 100, "% of that asked for"),
    "wheel_mismatch": ("right wheel larger by", 100, "%"),
    "imbalance": ("right wheel faster by", 100, "%"),
    "braking": ("braking", 1, "m/s²"),
}


class FirstDrive(MotionTrial):
    """`found` and `traces` fill as it goes, so a drive that fails still has something to report."""

    def __init__(self, robot: Robot, base: Base, owner: Owner) -> None:
        super().__init__(robot, base, owner)
        self.found: dict[str, float] = {}
        self.traces: list[tuple[Twist, Trace]] = []
        self.encoders = False

    async def drive(self) -> None:
        body, sensors = self._robot.body, self._robot.sensors
        await self._make_room()
        runs, _ = await self._round_trips(self._base, self._pace)
        speed, overrun = speed_and_overrun(runs)
        self.found |= {"speed_gain": speed / self._pace, "braking": self._braking(speed, overrun)}
        back = max(WALL_FROM, 2 * self._track + 0.2) - runs[-1].after
        await self._move(self._base, Twist(-self._pace), min(back / speed, runs[-1].seconds))
        await self._move(self._base, STILL, SETTLING)
        self._owner.tell("Listening. Keep still...")
        quiet = self.as_sensed(await self._move(self._base, STILL, LISTEN_SECONDS))
        self.encoders = quiet.state.odometry is not None
        self.found |= await asyncio.to_thread(faults_at_rest, quiet, sensors)
        wall = quiet.typical(self._front) + sensors[self._front].x

        self._owner.tell("Turning...")
        rate = min(TURN_RATE, 0.8 * body.max_turn)
        if body.drive != "differential":
            await self._sweep(Twist(wz=rate), 0.0, wall)
            return
        wheel = max(rate * self._track, 1.5 * body.min_speed)
        right = await self._sweep(one_wheel("right", wheel, self._track), self._track / 2, wall)
        left = await self._sweep(one_wheel("left", wheel, self._track), -self._track / 2, None)
        self.found["wheel_mismatch" if self.encoders else "imbalance"] = 2 * (right - left) / (right + left)

    async def _sweep(self, twist: Twist, pivot_left: float, wall: float | None) -> float:
        """The true rate of turn, over the wheel's speed as it was counted or else commanded."""
        await self._move(self._base, STILL, SETTLING)
        trace = await self._move(self._base, twist, SETTLING + TURNS * math.tau / abs(twist.wz))
        return await asyncio.to_thread(self._fit_sweep, trace, twist, pivot_left, wall)

    def _fit_sweep(self, trace: Trace, twist: Twist, pivot_left: float, wall: float | None) -> float:
        rate = turn_rate(without_strays(trace), self._robot, pivot_left, fastest=2 * abs(twist.wz))
        if rate * twist.wz <= 0:
            raise JobError("the range sensors saw no such turn as was asked for; run `tolman doctor`")
        sensed = self.as_sensed(trace)
        if wall and (angle := silent_beyond(sensed, self._robot.sensors, 1j * pivot_left, rate, wall)):
            self.found["max_incidence_deg"] = math.degrees(angle)
        steady = [(t, metres) for t, metres in trace.travel if t > SETTLING]
        counted = (steady[-1][1] - steady[0][1]) / (steady[-1][0] - steady[0][0])
        return abs(rate) / (counted if self.encoders and counted > 0 else twist.vx or 1.0)

    def as_sensed(self, trace: Trace) -> Trace:
        """With each range from its sensor again, and not from the rim."""
        insets = [sensor.inset(self._robot.body.radius) for sensor in self._robot.sensors]
        return Trace(
            trace.state, trace.seconds, [Echo(t, k, distance + insets[k]) for t, k, distance in trace.echoes]
        )

    def _watch(self, twist: Twist, trace: Trace) -> None:
        if not self.traces or self.traces[-1][1] is not trace:
            self.traces.append((twist, trace))
        super()._watch(twist, trace)


async def first_drive(robot: Robot, data: Path, owner: Owner) -> None:
    with exclusive(data):
        base, _ = open_devices(robot, data)
        trial = FirstDrive(as_measured(robot, data), base, owner)
        rig, report = next(
            pair
            for number in count(1)
            if not any(
                map(Path.exists, pair := (data / f"rig-{number}.toml", data / f"first-drive-{number}.zip"))
            )
        )
        try:
            async with running(base):
                if base.fault:
                    raise JobError(base.fault)
                await trial.drive()
        except JobError as error:
            write_atomically(report, _bug_report(robot, data, trial, str(error)))
            raise JobError(f"{error}. What it sensed until then is in {report}") from None
        write_atomically(report, _bug_report(robot, data, trial, None))
        write_atomically(rig, _rig_toml(robot, trial).encode())
    for key, (name, factor, unit) in FINDINGS.items():
        if key in trial.found:
            owner.tell(f"{name:<22} {trial.found[key] * factor:.3g} {unit}")
    owner.tell(f"Try this robot in simulation with `tolman sim --robot robot.toml --rig {rig}`.")
    owner.tell(f"Attach {report} to a bug report. It holds no password, address or route.")


def _rig_toml(robot: Robot, trial: FirstDrive) -> str:
    found, driver = dict(trial.found), robot.board.driver
    braking = found.pop("braking")
    lines = [
        f"# {robot.name}, as `tolman first-drive` measured it. All else is as in the rig `like`.",
        f'like = "{driver if driver in get_args(BaseKind) else "cheap"}"',
        f"braking = {braking:.3f}",
        "\n[hardware]",
        f"encoders = {str(trial.encoders).lower()}",
    ]
    return "\n".join([*lines, *(f"{key} = {value:.4f}" for key, value in found.items())]) + "\n"


def _bug_report(robot: Robot, data: Path, trial: FirstDrive, failure: str | None) -> bytes:
    def bare(part: Any) -> Any:
        """A port may hold a token, and so may the options of an owner's own driver."""
        private: dict[str, Any] = (
            {"options": {}} if ":" in (part.driver or "") and hasattr(part, "options") else {}
        )
        return replace(part, port=None, **private)

    shown = replace(
        robot,
        broker=Broker(),
        board=bare(robot.board),
        camera=bare(robot.camera),
        mounts=tuple(map(bare, robot.mounts)),
    )
    for port in (robot.board.port, *(mount.port for mount in robot.mounts)):
        address = (port or "").partition("://")[2].rpartition("@")[2].partition("/")[0]
        failure = failure.replace(address, "its address") if failure and address else failure
    summary = {
        "format": 1,
        "tolman": version("tolman"),
        "system": f"Python {platform.python_version()} on {platform.machine()}",
        "failure": failure,
        "found": trial.found,
        "robot": shown,
        "calibration": load_calibration(data),
        "moves": [
            {"twist": twist, "seconds": one.seconds, "counted": one.travel} for twist, one in trial.traces
        ],
    }
    rows = (
        f"{move},{t:.3f},{sensor},{distance:.4f}\n"
        for move, (_, trace) in enumerate(trial.traces)
        for t, sensor, distance in trial.as_sensed(trace).echoes
    )
    echoes = "move,t,sensor,range\n" + "".join(rows)
    return zip_of({"report.json": msgspec.json.encode(summary), "echoes.csv": echoes.encode()})
