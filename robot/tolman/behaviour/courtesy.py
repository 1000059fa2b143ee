"""Never move towards someone who is about to touch the robot.

Braking for where things are is not enough when they walk: the robot must be at rest by the time they arrive.
"""

import cmath
import math
from collections.abc import Iterable

from tolman.behaviour.motion import Motion
from tolman.behaviour.plane import dot, unit
from tolman.behaviour.track import Sighting, Track
from tolman.behaviour.tracker import PERSON_RADIUS
from tolman.config.robot import Body
from tolman.signals import Mover

WALKING = 1.2  # m/s, assumed of whatever has not been watched for long enough to know better
STANDING = 0.25  # m/s, assumed of what seems to stand still but was not there when the route was taught
BESIDE = 0.07  # m/s, with somebody at the rim
MARGIN = 0.08  # metres
NUDGE = 0.03  # m/s; closing this slowly harms nobody, and lets the robot edge past a new box
SETTLED_AFTER = 2.0  # seconds without moving


class Courtesy:
    def __init__(self, body: Body, motion: Motion) -> None:
        self._body, self._motion = body, motion

    def speed_among_tracks(self, direction: complex, tracks: Iterable[Track]) -> float:
        """The speed allowed in a direction of the local frame, among things that are known only roughly."""
        allowed = math.inf
        for track in tracks:
            offset = track.position - self._motion.position
            towards = unit(offset)
            approach = -dot(track.velocity, towards)
            settled = track.seen - max(track.born, track.moved) > SETTLED_AFTER
            if not settled:
                approach += track.speed_sigma(towards)
                if track.hits > 1 and dot(towards, direction) > -0.6:  # they may yet step in front
                    allowed = min(allowed, BESIDE + 0.35 * max(self._gap(offset), 0.0))
            # A mover may turn back at full pace, whichever way it is going now.
            walking = track.seen - track.moved < SETTLED_AFTER
            least = max(track.top_speed, STANDING) if walking else STANDING
            approach = min(max(approach, least), WALKING)
            sigma = track.sigma(track.seen) / (2 if walking else 1)
            speed = self._speed(direction, offset, sigma, track.seen, approach, settled)
            allowed = min(allowed, speed)
        return allowed

    def speed_after_alarms(self, direction: complex, alarms: Iterable[Sighting]) -> float:
        """The same for single echoes, each of which may be somebody walking straight at the robot."""
        position = self._motion.position
        speeds = (
            self._speed(direction, alarm.position - position, alarm.across, alarm.t, WALKING, settled=False)
            for alarm in alarms
        )
        return min(speeds, default=math.inf)

    def _speed(
        self, direction: complex, offset: complex, sigma: float, seen: float, approach: float, settled: bool
    ) -> float:
        body, motion = self._body, self._motion
        doubt = min(0.6, sigma / max(abs(offset), 0.1))
        share = math.cos(max(0.0, abs(cmath.phase(offset / direction)) - doubt))  # of its speed, that closes
        if share < 0.1:
            return math.inf
        lag = body.delay + motion.period + 0.1
        gap = self._gap(offset) - approach * (motion.t - seen + lag) - (0 if settled else MARGIN)
        speed = max(gap, 0.0) / (lag + 1.3 * approach / body.max_accel + 0.2)
        return (speed + NUDGE * (settled or share < 0.6)) / share

    def _gap(self, offset: complex) -> float:
        return abs(offset) - self._body.radius - PERSON_RADIUS

    def speed_among_movers(self, velocity: complex, movers: Iterable[Mover]) -> float:
        """Nought if holding a velocity would run into a well-tracked mover before the robot could stop."""
        body, motion = self._body, self._motion
        soon = body.delay + motion.period + abs(velocity) / body.max_accel
        for mover in movers:
            offset = complex(mover.x, mover.y) - motion.position
            closing = complex(mover.vx, mover.vy) - velocity
            when = min(max(-dot(offset, closing) / max(dot(closing, closing), 1e-9), 0.0), soon)
            if abs(offset + closing * when) < body.radius + mover.radius and dot(velocity, offset) > 0:
                return 0.0
        return math.inf
