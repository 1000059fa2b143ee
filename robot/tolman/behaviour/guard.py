"""The last word in software: no command reaches the wheels unless the robot could still stop in time."""

import cmath
import math

import numpy as np

from tolman.behaviour.motion import Motion
from tolman.behaviour.plane import free_run, unit
from tolman.behaviour.ring import Ring
from tolman.behaviour.surroundings import Surroundings
from tolman.behaviour.wheels import Wheels
from tolman.config.robot import Body, Robot
from tolman.signals import STILL, Reading, Twist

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
    def __init__(self, robot: Robot, ring: Ring, motion: Motion, surroundings: Surroundings) -> None:
        self._body = robot.body
        self._ring, self._motion, self._surroundings = ring, motion, surroundings
        self._wheels = Wheels(robot)
        self._switch: str | None = None
        self._last_direction = 1 + 0j  # of travel before a switch closed, in the local frame

    def sense(self, reading: Reading) -> None:
        self._switch = None
        if reading.cliff:
            self._switch = "The cliff sensor sees a drop."
        elif reading.bumper:
            self._switch = "The bumper is pressed."

    def check(self, twist: Twist, courteous: float, override: bool) -> tuple[Twist, str | None]:
        """The twist to send in place of the one wanted, and the reason if that stops the robot."""
        twist, why = self._limited(twist, courteous, override)
        return self._wheels.drivable(self._wheels.braking_first(twist, self._motion.elapsed)), why

    def _limited(self, twist: Twist, courteous: float, override: bool) -> tuple[Twist, str | None]:
        if not all(map(math.isfinite, (twist.vx, twist.vy, twist.wz))):
            return STILL, "The command is not a finite number."
        twist = self._wheels.within_limits(twist)
        velocity = complex(twist.vx, twist.vy)
        if self._switch:
            return self._back_off(velocity)
        if not velocity:
            return twist, None

        allowed, why = self._allowed_speed(twist, override)
        if courteous < allowed and allowed >= STANDSTILL:
            allowed, why = courteous, "Giving way to something that may be moving."
        if allowed < min(STANDSTILL, abs(velocity)):
            return Twist(wz=twist.wz), why
        self._last_direction = unit(velocity) * self._motion.facing
        velocity *= min(1.0, allowed / abs(velocity))
        return Twist(velocity.real, velocity.imag, twist.wz), None

    def _back_off(self, velocity: complex) -> tuple[Twist, str | None]:
        """With a switch closed, the only safe way is slowly back the way that the robot came."""
        if (velocity * self._motion.facing / self._last_direction).real >= -0.7 * abs(velocity):
            return STILL, self._switch
        velocity *= min(1.0, CREEP / abs(velocity))
        if self._allowed_speed(Twist(velocity.real, velocity.imag), override=False)[0] < abs(velocity):
            return STILL, self._switch
        return Twist(velocity.real, velocity.imag), None

    def _allowed_speed(self, twist: Twist, override: bool) -> tuple[float, str]:
        body, ring, motion = self._body, self._ring, self._motion
        direction = unit(complex(twist.vx, twist.vy))
        fault = ring.fault(direction)
        if fault and not override:
            return 0.0, fault
        ceiling = CREEP if override else HALF_BLIND_SPEED if ring.half_blind(direction) else math.inf

        age = max(ring.ages[sensor] for sensor in ring.watchers(direction))
        lag = body.delay + motion.period + float(age)
        working = self._surroundings.arcs[~np.isnan(ring.ranges)]
        obstacles = np.concatenate([self._surroundings.points, working.ravel()])
        obstacles = (obstacles - motion.position) * motion.facing.conjugate()
        radius = body.radius + side_margin(body)
        free = free_run(obstacles, direction, radius)
        if abs(twist.wz) > 0.1:
            bend = cmath.rect(1, max(-0.5, min(0.5, twist.wz * (body.delay + motion.period))))
            free = min(free, free_run(obstacles, direction * bend, radius))
        speed = stopping_speed(free - standoff(body), lag, body.max_accel) / OVERSPEED
        return min(ceiling, speed), "Something is in the way."
