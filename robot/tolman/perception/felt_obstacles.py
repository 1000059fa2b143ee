"""What a bumper or cliff switch has met, which no sonar can hear, and whether the robot is clear of it."""

import math

import numpy as np

from tolman.config.robot import Body
from tolman.perception.motion_history import MotionHistory
from tolman.perception.sonar_state import SonarState
from tolman.plane import NO_POINTS, Points, dot
from tolman.signals import Reading

BACKS_BY, BACKS_AT_MOST = 0.15, 0.3  # metres: from where the switch opens, and in all
GIVES_UP_AFTER = 6.0
REMEMBERED_FOR = 150.0  # seconds; longer than a blocked errand waits, so that it does not try the place again
HEARD_WITHIN, EDGE_REACH = 0.1, 0.7  # metres


class FeltObstacles:
    def __init__(self, body: Body, sonar: SonarState, motion: MotionHistory) -> None:
        self._body, self._sonar, self._motion = body, sonar, motion
        self.switch: str | None = None  # a sentence, while one is closed
        self._came_by: complex | None = None
        self._reversing = False
        self.points: Points = NO_POINTS
        self._drop = False  # what it last met
        self.closed_at, self._place = -math.inf, 0j
        self._opened = self._towards = 0j
        self.backed = True  # far enough from what it last met
        self._maybe_carried = False  # since it last met something

    def after_a_carry(self, sonar: SonarState, motion: MotionHistory) -> "FeltObstacles":
        """A carry is only ever suspected, and a drop may still be there, so that much is remembered."""
        if not self._drop:
            return FeltObstacles(self._body, sonar, motion)
        self._sonar, self._motion, self._maybe_carried = sonar, motion, True
        return self

    def confirm_carry(self) -> None:
        if self._maybe_carried:
            self.points, self.backed, self._drop = NO_POINTS, True, False

    def sense(self, reading: Reading) -> None:
        motion, was_open = self._motion, self.switch is None
        self.switch = "The bumper is pressed." if reading.bumper else None
        self.switch = "The cliff sensor sees a drop." if reading.cliff else self.switch
        self.closed_at = min(self.closed_at, motion.t)  # the clock may have started again
        if motion.t - self.closed_at > REMEMBERED_FOR:
            self.points = NO_POINTS
        if self.switch and was_open and self.backed:
            self.closed_at, self._place, self.backed = motion.t, motion.position, False
            self._drop, self._maybe_carried = reading.cliff, False
            if self._body.drive == "differential":  # it may have turned on the spot since it last travelled
                self._came_by = motion.facing * (-1 if self._reversing else 1)
            self._towards = self.onward
            self.points = np.concatenate(
                [self.points[-200:], self._edge() if reading.cliff else self._unheard()]
            )
        if self.switch:
            self._opened = motion.position
        self.backed |= abs(motion.position - self._opened) >= BACKS_BY
        self.backed |= abs(motion.position - self._place) >= BACKS_AT_MOST
        self.backed |= motion.t - self.closed_at > GIVES_UP_AFTER

    def note_travel(self, direction: complex) -> None:
        if self.backed:
            self._came_by, self._reversing = direction, dot(direction, self._motion.facing) < 0

    @property
    def onward(self) -> complex:
        """The direction of travel before the switch closed, in the local frame."""
        return self._came_by or self._motion.facing

    @property
    def reason(self) -> str | None:
        """What it met, for as long as that may be why it is not getting on."""
        beside = len(self.points) and abs(self._motion.position - self._place) < 1.0
        return self.met if beside or not self.backed else None

    @property
    def met(self) -> str:
        return "The cliff sensor saw a drop." if self._drop else "The bumper met something."

    def bars(self, direction: complex) -> bool:
        """Whether a route leads on over the drop just met. Then the robot is not where it thinks it is."""
        return self._drop and self.reason is not None and dot(direction, self._towards) > -0.3

    def _edge(self) -> Points:
        """A drop is taken to run square across the way."""
        across = np.arange(-EDGE_REACH, EDGE_REACH, self._body.radius / 3)
        return np.asarray(self._place + self.onward * (self._body.radius + 1j * across))

    def _unheard(self) -> Points:
        """A bumper does not say where it was touched. What a sonar hears, a leg perhaps, needs no mark."""
        onward, sonar = self._motion.to_body(self.onward), self._sonar
        pings = zip(sonar.directions, sonar.ranges, strict=True)
        if any((direction / onward).real > 0.5 and echo < HEARD_WITHIN for direction, echo in pings):
            return NO_POINTS
        return np.asarray(self._place + self.onward * self._body.radius * np.exp(1j * np.linspace(-1, 1, 9)))
