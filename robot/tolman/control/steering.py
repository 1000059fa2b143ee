"""Turns "go there, this fast" into a twist that the body can follow smoothly."""

import cmath
import math

from tolman.config.robot import Body
from tolman.geometry import ramped, wrap
from tolman.perception.motion_history import MotionHistory
from tolman.perception.sonar_state import SonarState
from tolman.plane import unit
from tolman.signals import Twist

TURN_FIRST = 1.0  # radians; farther off than this, a differential body turns on the spot


class Steering:
    def __init__(self, body: Body, sonar: SonarState, motion: MotionHistory) -> None:
        self._body, self._sonar, self._motion = body, sonar, motion

    @property
    def lag(self) -> float:
        """Seconds from a decision to its full effect."""
        return self._body.delay + self._motion.period

    def towards(self, offset: complex, speed: float, heading: float | None = None) -> Twist:
        """Head for a point, given from the robot along the local frame's axes.

        A holonomic body holds `heading`, as nearly as lets a sonar watch where it is going.
        """
        motion = self._motion
        if self._body.drive == "holonomic":
            direction = unit(offset)
            if heading is None:
                heading = motion.heading
            heading += self._sonar.turn_to_see(direction * cmath.rect(1, -heading))
            turn = self.turn(heading - motion.heading).wz
            direction = motion.to_body(direction)
            if self._sonar.outside_cones(direction) > 0.2:
                return Twist(wz=turn)
            velocity = speed * direction * cmath.rect(1, -turn * self.lag / 2)
            return Twist(velocity.real, velocity.imag, turn)

        error = wrap(cmath.phase(offset) - motion.heading)
        if abs(error) > TURN_FIRST:
            return self.turn(error)
        speed *= math.cos(error / TURN_FIRST * math.pi / 2) ** 0.7
        # The arc through the point, or a plain turn towards it when that is quicker.
        arc = 2 * speed * math.sin(error) / max(abs(offset), 0.1)
        turn = max(arc, self.turn(error).wz, key=abs)
        if abs(turn) > self._body.max_turn:
            speed *= self._body.max_turn / abs(turn)
            turn = math.copysign(self._body.max_turn, turn)
        return Twist(speed, 0.0, turn)

    def astern(self, offset: complex, speed: float, heading: float | None = None) -> Twist:
        """The same, but a differential body goes tail first."""
        if self._body.drive == "holonomic":
            return self.towards(offset, speed, heading)
        mirrored = self.towards(-offset, speed)
        return Twist(-mirrored.vx, 0.0, mirrored.wz)

    def eased(self, twist: Twist) -> Twist:
        """As much of the change to a twist as the wheels can make in one tick.

        Commands then say what the body does, and a robot without encoders reckons by its commands.
        """
        return ramped(self._motion.sent, twist, self._body.max_accel * self._motion.period, self._body.radius)

    def turn(self, angle: float) -> Twist:
        """Turn on the spot through an angle."""
        angle = wrap(angle)
        if abs(angle) > 2.8 and self._motion.sent.wz:
            angle = math.copysign(angle, self._motion.sent.wz)  # either way will do, so do not dither
        gain = min(max(2.0, self._body.max_turn), 0.45 / self.lag)
        return Twist(wz=max(-self._body.max_turn, min(self._body.max_turn, gain * angle)))
