"""The last word in software: no command reaches the wheels unless the robot could still stop in time."""

import cmath
import math

import numpy as np

from tolman.behaviour.motion import Motion
from tolman.behaviour.peek import Peek
from tolman.behaviour.plane import Points, dot, free_run, unit
from tolman.behaviour.recoil import Recoil
from tolman.behaviour.ring import Ring
from tolman.behaviour.surroundings import Surroundings
from tolman.behaviour.wheels import Wheels, slowed
from tolman.config.robot import Body, Robot
from tolman.signals import STILL, Twist

CREEP = 0.08  # m/s, under an override or off a pressed switch
HALF_BLIND_SPEED = 0.12
STANDSTILL = 0.01  # m/s; an allowance smaller than this is a stop
OVERSPEED = 1.25  # wheels without encoders may run this much faster than they are told


def side_margin(body: Body) -> float:
    return min(0.025, body.radius / 6)


def standoff(body: Body) -> float:
    """The gap left to an obstacle ahead, beyond the side margin."""
    return min(0.05, body.radius / 3)


def stopping_speed(distance: float, lag: float, braking: float) -> float:
    """The highest speed from which a robot that reacts after `lag` seconds stops within a distance."""
    return braking * (math.sqrt(lag**2 + 2 * max(distance, 0.0) / braking) - lag)


class Guard:
    def __init__(
        self, robot: Robot, ring: Ring, motion: Motion, surroundings: Surroundings, recoil: Recoil
    ) -> None:
        self._body = robot.body
        self._radius = robot.body.radius + side_margin(robot.body)
        self._ring, self._motion, self._surroundings = ring, motion, surroundings
        self._wheels = Wheels(robot)
        self._peek = Peek(robot.body, ring, motion)
        self._recoil = recoil

    def check(self, twist: Twist, courteous: float, override: bool) -> tuple[Twist, str | None]:
        """The twist to send in place of the one wanted, and the reason if that stops the robot."""
        twist, why = self._limited(twist, courteous, override)
        return self._wheels.drivable(self._wheels.braking_first(twist, self._motion.elapsed), courteous), why

    def _limited(self, twist: Twist, courteous: float, override: bool) -> tuple[Twist, str | None]:
        if not all(map(math.isfinite, (twist.vx, twist.vy, twist.wz))):
            return STILL, "The command is not a finite number."
        twist = self._wheels.within_limits(twist)
        velocity = complex(twist.vx, twist.vy)
        if self._recoil.switch:
            return self._back_off(velocity, courteous, override)
        if twist != STILL and not override and np.isnan(self._ring.ranges).all():
            return STILL, "No sonar is working."  # the board is gone, so the wheels would not turn either
        if not velocity:
            return twist, None
        speed, direction = abs(velocity), unit(velocity)
        if (fault := self._ring.fault(direction)) and not override:
            return Twist(wz=twist.wz), fault

        allowed = self._braking_limit(direction, twist.wz, override)
        if allowed < min(STANDSTILL, speed):
            return Twist(wz=self._turn_while_stopped(direction, twist.wz)), "Something is in the way."
        if courteous < min(STANDSTILL, speed):
            return Twist(wz=twist.wz), "Giving way to something that may be moving."
        self._recoil.note_travel(direction * self._motion.facing)
        return slowed(twist, min(allowed, courteous)), None

    def _back_off(self, velocity: complex, courteous: float, override: bool) -> tuple[Twist, str | None]:
        """With a switch closed, the only safe way is slowly back the way that the robot came."""
        direction = unit(velocity)
        back = dot(direction * self._motion.facing, self._recoil.onward) < -0.7
        if not (abs(velocity) >= STANDSTILL and back) or (self._ring.fault(direction) and not override):
            return STILL, self._recoil.switch
        velocity = direction * min(
            abs(velocity), CREEP, courteous, self._braking_limit(direction, 0.0, override)
        )
        return Twist(velocity.real, velocity.imag), None if velocity else self._recoil.switch

    def _braking_limit(self, direction: complex, turn_rate: float, override: bool) -> float:
        body, ring, motion = self._body, self._ring, self._motion
        obstacles = self._seen_from_body(
            np.concatenate([self._surroundings.points, self._surroundings.heard])
        )
        free = free_run(obstacles, direction, self._radius)
        reaction = body.delay + motion.period
        if abs(turn_rate) > 0.1:
            bend = cmath.rect(1, max(-0.5, min(0.5, turn_rate * reaction)))
            free = min(free, free_run(obstacles, direction * bend, self._radius))
        age = float(max(ring.ages[sensor] for sensor in ring.watchers(direction)))
        speed = stopping_speed(free - standoff(body), reaction + age, body.max_accel) / OVERSPEED
        return min(speed, CREEP if override else HALF_BLIND_SPEED if ring.half_blind(direction) else math.inf)

    def _turn_while_stopped(self, direction: complex, turn_rate: float) -> float:
        remembered = self._seen_from_body(self._surroundings.points)
        stopping = np.abs(remembered - direction * standoff(self._body)) < self._radius + 0.03
        return self._peek.turn_rate(remembered[stopping & ((remembered / direction).real > 0)], turn_rate)

    def _seen_from_body(self, points: Points) -> Points:
        return (points - self._motion.position) * self._motion.facing.conjugate()
