"""Measures how a base really moves, with nothing but its sonars, a clear floor and a wall."""

import asyncio
import math
from collections.abc import Callable

import numpy as np
from msgspec.structs import replace

from tolman.config.robot import Robot
from tolman.drivers.calibration import CalibratedBase, Motion, Motor
from tolman.drivers.protocols import Base
from tolman.errors import InputError, JobError
from tolman.geometry import wrap
from tolman.setup.board_checks import pressed_switch
from tolman.setup.dialogue import Owner
from tolman.setup.fitting import SETTLING, Run, speed_and_overrun, turn_rate
from tolman.setup.trace import FromTheRim, Trace, hold, listen, one_wheel
from tolman.signals import STILL, Twist

PACE = 0.3  # m/s; no test is faster
HEADROOM = 0.95  # of full power, so that there is some left to steer with
TURNS = 1.5
LONGEST_TURN = 40.0  # seconds
TOO_NEAR = 0.08  # metres from the rim, as are all these ranges
WALL_FROM, WALL_TO = 0.8, 1.5
TURN_BACK_AT = 0.45
BLIND_SECONDS = 0.9
ROUND_TRIPS = 3
CREEP = 0.15  # metres for each trial of a slow speed
SLOWEST_TRIED = 0.03
STRIDE = 0.3  # metres each way, for each speed that is checked
TOLERANCE, SPEED_TOLERANCE = 0.15, 0.015  # a wheel may be off by this share of its speed, and these m/s more

_SUSPECTS = "see that the battery is charged, the tyres grip, and the H-bridge brakes with both inputs high"


class MotionTrial:
    """`base` has no calibration. Anything unexpected stops the wheels and raises JobError.

    The fits take seconds, so they run in a thread: a driver left unserved for that long reports a fault.
    """

    def __init__(self, robot: Robot, base: Base, owner: Owner) -> None:
        self._robot, self._base, self._owner = robot, FromTheRim(base, robot), owner
        self._track = robot.wheels.track_on(robot.body.radius)
        self._pace = min(PACE, robot.body.max_speed)
        self._strongest = HEADROOM * robot.wheels.top_speed if robot.board.pins else robot.body.max_speed
        aside = [abs(wrap(bearing)) for bearing in robot.sonar.bearings]
        self._front = int(np.argmin(aside))
        if len(aside) < 4 or min(aside) > math.radians(20):
            raise InputError("calibration needs four sonars or more, with one of them facing forward")
        self._turned = self._counted_turn = 0.0

    async def measure(self) -> Motion:
        body = self._robot.body
        await self._make_room()
        if body.drive == "differential":
            left, right = await self._motor("left"), await self._motor("right")
        else:
            rate = await self._turn(self._base, Twist(wz=(wanted := 0.8 * body.max_turn)), 0.0)
            if not rate:
                raise JobError("the sonars saw no turn; run `tolman doctor`")
            left = right = Motor(rate / wanted)
        # Turning gives each wheel's speed in tracks a second. The wall then gives the scale in metres.
        draft = Motion(left, right, self._track, 0.0, body.max_speed, body.max_accel)
        pace = min(self._pace, self._top_speed(draft))
        runs, counted = await self._round_trips(CalibratedBase(self._base, self._robot, draft), pace)
        speed, overrun = speed_and_overrun(runs)
        scale = speed / pace
        if not 0.4 < scale < 2.5:
            raise JobError(
                "turning and driving disagree; check `track` in robot.toml, and that the tyres grip"
            )
        motion = replace(
            draft,
            left=replace(left, gain=left.gain * scale),
            right=replace(right, gain=right.gain * scale),
            track=self._track * scale,
            braking=self._braking(speed, overrun),
            odometry_speed=sum(abs(run.after - run.before) for run in runs) / counted if counted else 1.0,
            odometry_turn=self._turned / self._counted_turn if self._counted_turn else 1.0,
        )
        slowest = await self._slowest(CalibratedBase(self._base, self._robot, motion), speed)
        motion = replace(motion, min_speed=slowest, max_speed=self._top_speed(motion))
        surplus = float(np.mean([abs(run.after - run.before) - speed * run.seconds for run in runs]))
        await self._check(motion, surplus / speed**2)
        return motion

    def _braking(self, speed: float, overrun: float) -> float:
        body = self._robot.body
        return speed**2 / max(2 * (overrun - speed * body.delay), speed**2 / body.max_accel)

    async def _check(self, motion: Motion, lag: float) -> None:
        """Drives and turns with the corrections, and raises JobError unless the robot does as it is told.

        A robot that stops more slowly than it starts goes further by `lag` times its speed squared.
        """
        self._owner.tell("Checking the result...")
        body, half_track = self._robot.body, motion.track / 2
        base, fastest = CalibratedBase(self._base, self._robot, motion), min(self._pace, motion.max_speed)
        rim = min(body.max_turn * half_track, fastest)
        if motion.min_speed >= min(body.max_speed, motion.max_speed) or motion.min_speed > rim:
            raise JobError(
                f"the wheels do not turn steadily under {motion.min_speed:.2f} m/s, which is too fast for "
                f"`max_speed` or `max_turn`, so nothing was saved; {_SUSPECTS}"
            )
        at, _ = await self._rest()
        for wanted in (fastest, (fastest + motion.min_speed) / 2, motion.min_speed):
            out = await self._move(base, Twist(-wanted), STRIDE / wanted)
            before, (far, _) = at, await self._rest()
            back = await self._move(base, Twist(wanted), STRIDE / wanted, self._near_wall)
            at, _ = await self._rest()
            metres = (far - before) + (far - at) - 2 * lag * wanted**2
            self._compare("drive", wanted, metres / (out.seconds + back.seconds))
        self._compare(
            "spin with its wheels", rim, await self._turn(base, Twist(wz=rim / half_track), 0.0) * half_track
        )

    def _compare(self, action: str, wanted: float, measured: float) -> None:
        if not math.isfinite(measured):
            raise JobError("the front sonar lost the wall during the check, so nothing was saved")
        result = f"told to {action} at {wanted:.2f} m/s, it made {measured:.2f}"
        if abs(measured - wanted) > TOLERANCE * wanted + SPEED_TOLERANCE:
            raise JobError(f"the check failed, so nothing was saved: {result}; {_SUSPECTS}")
        self._owner.tell(f"  {result}")

    async def _make_room(self) -> None:
        room = 2 * self._track + TOO_NEAR
        question = (
            f"The robot will turn on the spot. Is it on level floor, far from stairs, with {room:.1f} m "
            "clear all round and a wall within 1.5 m?"
        )
        if await self._owner.ask(question, ("yes", "no")) == "no":
            raise JobError("nothing was measured")
        quiet = await listen(self._base, 3)
        self._watch(STILL, quiet)
        for sonar, bearing in enumerate(self._robot.sonar.bearings_deg):
            if quiet.typical(sonar) < 0.9 * room:
                raise JobError(
                    f"the sonar at {bearing:g}° sees something within {room:.1f} m; make more room"
                )

    async def _motor(self, side: str) -> Motor:
        """Pivots on the other wheel at two commands. The line through them gives the gain and dead band."""
        self._owner.tell(f"Measuring the {side} motor...")
        pivot_left = self._track / 2 if side == "right" else -self._track / 2

        async def speed_at(command: float) -> float:
            return (
                await self._turn(self._base, one_wheel(side, command, self._track), pivot_left) * self._track
            )

        first = min(self._pace, self._robot.body.max_turn * self._track, 0.7 * self._strongest)
        while not (speed := await speed_at(first)):
            if (first := first * 1.4) > 0.75 * self._strongest:
                raise JobError(f"the sonars saw no steady turn from the {side} wheel; run `tolman doctor`")
        second = 0.65 * first
        if speed < 0.7 * first or not (other := await speed_at(second)):
            other = await speed_at(second := min(1.5 * first, self._strongest))
        gain = (speed - other) / (first - second)
        if not other or not 0.25 < gain < 4:
            raise JobError(
                f"the {side} wheel's speed does not follow its command; check `top_speed` in robot.toml"
            )
        return Motor(gain, first - speed / gain)

    async def _turn(self, base: Base, twist: Twist, pivot_left: float) -> float:
        """The rate of turn that the twist gives, in its own direction."""
        rate, wanted = abs(twist.wz), math.copysign(1, twist.wz)
        for _ in range(2):  # again, for longer, if it turned much more slowly than asked
            trace = await self._move(base, twist, min(SETTLING + TURNS * math.tau / rate, LONGEST_TURN))
            coasting = await self._move(self._base, STILL, SETTLING)
            rate = wanted * await asyncio.to_thread(
                turn_rate, trace, self._robot, pivot_left, 3 * abs(twist.wz)
            )
            if rate < 0:
                raise JobError("the robot turns the wrong way, so something is reversed; run `tolman doctor`")
            if not rate or rate * trace.seconds > math.tau:
                break
        self._turned += rate * trace.seconds
        self._counted_turn += abs(trace.counted_turn + coasting.counted_turn)
        return rate

    async def _round_trips(self, base: Base, pace: float) -> tuple[list[Run], float]:
        """Ends near the wall. Also returns the distance that the encoders counted."""
        await self._owner.ask(
            "Point the robot squarely at a bare, flat wall, its front 1 m away, and stand aside."
        )
        at, _ = await self._rest()
        while not WALL_FROM <= at <= WALL_TO:
            seen = f"is {at:.2f} m away" if math.isfinite(at) else "gives no echo"
            await self._owner.ask(f"The wall {seen}. Point the robot squarely at it from 1 m.")
            at, _ = await self._rest()
        self._owner.tell("Measuring speed and braking...")
        runs: list[Run] = []
        counted = 0.0
        for leg in range(2 * ROUND_TRIPS - 1):
            if leg % 2:  # back over the floor that it has just crossed
                trace = await self._move(base, Twist(-pace), runs[-1].seconds)
            else:
                trace = await self._move(base, Twist(pace), 2 * at / pace, self._near_wall)
            after, coasted = await self._rest()
            if not 0.15 < (after - at if leg % 2 else at - after) < WALL_TO:
                raise JobError("the robot did not move along the line to the wall; run `tolman doctor`")
            echoes = [
                echo for echo in trace.echoes if echo.sonar == self._front and math.isfinite(echo.distance)
            ]
            t, _, ranges = np.array(echoes).reshape(-1, 3).T
            runs.append(Run(at, after, trace.seconds, t, ranges))
            at, counted = after, counted + abs(trace.counted + coasted)
        if sum(np.count_nonzero(run.t > SETTLING) for run in runs) < 8:
            raise JobError("the front sonar heard too few echoes; try again from further back")
        return runs, counted

    async def _slowest(self, base: Base, speed: float) -> float:
        """Creeps towards the wall ever more slowly, until a wheel no longer starts.

        On one wheel the robot swings aside, which lengthens the range, so only a creep forward tells.
        The same creep backward then faces it to the wall again.
        """
        self._owner.tell("Finding the slowest speed...")
        floor = max(self._robot.body.min_speed, SLOWEST_TRIED)
        await self._move(base, Twist(-speed), CREEP / speed)
        while speed > floor:
            slower = max(floor, min(0.75 * speed, PACE / 2))
            before, _ = await self._rest()
            await self._move(base, Twist(slower), CREEP / slower)
            after, _ = await self._rest()
            await self._move(base, Twist(-slower), CREEP / slower)
            if not before - after > 0.7 * CREEP:
                break
            speed = slower
        return speed

    def _top_speed(self, motion: Motion) -> float:
        """What the weaker wheel can hold."""
        return min(motor.gain * (self._strongest - motor.dead_band) for motor in (motion.left, motion.right))

    async def _rest(self) -> tuple[float, float]:
        """The range ahead once the robot has stopped, and what the encoders counted as it did."""
        coasting = await self._move(self._base, STILL, SETTLING)
        return (await listen(self._base, 9)).typical(self._front), coasting.counted

    def _near_wall(self, trace: Trace) -> bool:
        heard = [echo for echo in trace.echoes if echo.sonar == self._front and echo.distance < math.inf]
        if trace.seconds - (heard[-1].t if heard else 0.0) > BLIND_SECONDS:
            raise JobError("the front sonar lost the wall; choose a hard, flat one and face it squarely")
        last_two = [echo.distance for echo in heard[-2:]]  # one that leaps nearer by itself is a stray
        return len(last_two) == 2 and last_two[1] < TURN_BACK_AT and last_two[0] < TURN_BACK_AT + STRIDE

    async def _move(
        self, base: Base, twist: Twist, seconds: float, until: Callable[[Trace], bool] | None = None
    ) -> Trace:
        def over(trace: Trace) -> bool:
            self._watch(twist, trace)
            return until is not None and until(trace)

        return await hold(base, twist, seconds, over)

    def _watch(self, _twist: Twist, trace: Trace) -> None:
        """Nothing else guards the robot here."""
        if self._base.fault:
            raise JobError(self._base.fault)
        if switch := pressed_switch(trace.state):
            raise JobError(f"stopped, since the {switch} was set off")
        for sonar, bearing in enumerate(self._robot.sonar.bearings_deg):
            latest = trace.latest(sonar, 2)
            if len(latest) == 2 and all(map(math.isnan, latest)):
                raise JobError(f"the sonar at {bearing:g}° has failed; run `tolman doctor`")
            if len(latest) == 2 and max(latest) < TOO_NEAR:
                raise JobError(f"stopped, since something is close to the sonar at {bearing:g}°")
