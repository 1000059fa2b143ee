"""Never move towards someone who is about to touch the robot.

Braking for where things are is not enough when they walk: by the time they could arrive, by any way and at a
brisk pace, the robot must be down to a creep.
"""

import cmath
import math
from collections.abc import Iterable, Iterator, Sequence

from tolman.config.robot import Robot
from tolman.control.braking import standoff, stopping_speed
from tolman.control.wish import SpeedLimit, Wish
from tolman.perception.cone import LOST_AT_MOST
from tolman.perception.echo_classifier import WALKING
from tolman.perception.local_map import LocalMap
from tolman.perception.mover_track import SLOW
from tolman.perception.strangers import Stranger
from tolman.perception.tracker import PERSON_RADIUS
from tolman.plane import dot, place_of, unit, velocity_of
from tolman.safety.tuning import TUNING
from tolman.safety.wheel_shaper import slowest_wheel
from tolman.signals import Mover, Twist

GIVING_WAY = "Giving way to something that may be moving."
HIDING_PLACES = "hiding places"


class PeopleLimits:
    """Directions are in the local frame."""

    def __init__(self, robot: Robot, local_map: LocalMap) -> None:
        self._body, self._sonar, self._motion = robot.body, local_map.sonar, local_map.motion
        self._strangers, self._tracker = local_map.strangers, local_map.tracker
        self._overhead, self._crowd, self._cones = (
            local_map.overhead,
            local_map.crowd,
            local_map.classifier.cones,
        )
        # Somebody who is nearer to the next sonar's axis than to this one's is that one's nearest echo.
        self._half_angles = [
            max(
                cone.half_angle,
                *(min(abs(cmath.phase(self._cones[k].aim / cone.aim)), math.pi / 2) / 2 for k in beside),
            )
            for cone, beside in zip(self._cones, self._sonar.neighbours, strict=True)
        ]
        self._touching = robot.body.radius + PERSON_RADIUS
        self._slowest = slowest_wheel(robot)
        # Two wheels with a dead band creep by taking turns. Pulses would not do: each is too quick.
        steady = self._slowest / 2 if robot.body.drive == "differential" else self._slowest
        harmless = TUNING.harmless / TUNING.overspeed
        self._creep = (steady or harmless) if steady <= harmless else 0.0
        self._behind_since = math.inf

    def limits(self, wish: Wish, twist: Twist) -> Iterator[SpeedLimit]:
        """Once a tick. Inside an arena, the overhead tracker's movers are all that there is to meet."""
        velocity, in_arena = self._motion.over_floor(twist), self._overhead.in_arena
        direction = unit(velocity) if velocity else self._motion.facing

        def limit(name: str, speed: float, reason: str) -> SpeedLimit:
            wary = speed <= self._creep and wish.steered and not in_arena
            return SpeedLimit(name, speed, reason, TUNING.wary_turn if wary else math.inf)

        if not wish.checked:  # a checked path curves, so it is not judged by where the robot happens to point
            yield limit("tracked mover", self._speed_among_movers(velocity), GIVING_WAY)
        if wish.quarry is not None:
            speed = self._speed_up_to(wish.quarry, velocity)
            yield limit("pursuit", speed, "It is close to what it is chasing.")
        if in_arena:
            return
        if wish.steered:
            yield limit("people", self._speed_among_strangers(direction), GIVING_WAY)
            speed = self._speed_past_hiding_places(direction)
            yield limit(HIDING_PLACES, speed, "People are about, and one may be hidden ahead.")
        else:
            yield limit("people", self._speed_by_hand(direction), GIVING_WAY)

    def _speed_among_strangers(self, direction: complex) -> float:
        """Somebody who keeps their distance behind is only following. For one who pushes, it stands still."""
        strangers = self._strangers.heard
        others = [one for one in strangers if abs(cmath.phase(one.beam / direction)) < TUNING.behind]
        behind = min((one.echo for one in strangers if one not in others), default=math.inf)
        keeps_their_distance = TUNING.jostles_within <= behind < TUNING.follows_within
        self._behind_since = min(self._behind_since, self._motion.t) if keeps_their_distance else math.inf
        speed = self._speed_among(direction, others if self._followed else strangers)
        return 0.0 if behind < TUNING.jostles_within and speed <= self._creep else speed

    def _speed_by_hand(self, direction: complex) -> float:
        """A person who drives can see for themselves what is only a stray echo or a new box."""
        movers = self._tracker.movers
        return self._speed_among(
            direction, [one for one in self._strangers.heard if self._may_be(one, movers)]
        )

    def _speed_past_hiding_places(self, direction: complex) -> float:
        """Somebody may be just behind any echo ahead, where no sonar can hear them.

        The nearer a hiding place, the fewer step out of it unheard. So the rarer heedless people are, the
        farther off they may be taken to be, for the same risk.
        """
        if (heedless := self._crowd.heedless) < TUNING.negligible:
            return math.inf
        nearest = TUNING.steps_out_at - TUNING.steps_out_spread * math.log(heedless)
        ahead, seconds = self._motion.to_body(direction), math.inf
        for cone in self._cones:
            if dot(cone.aim, ahead) > 0.5:
                lost = cone.silences if cone.silences <= LOST_AT_MOST else 0
                unheard = max((1 + lost) * cone.interval - self._motion.period, 0.0) / 2  # on average
                seconds = min(seconds, max(_gap(cone.background), nearest) / WALKING - unheard)
        return max(self._speed_to_creep_in(seconds), TUNING.careful)

    def _speed_among_movers(self, velocity: complex) -> float:
        """Nought if holding a velocity would run into a well-tracked mover before the robot could stop."""
        body, motion = self._body, self._motion
        soon = body.delay + motion.period + abs(velocity) / body.max_accel
        for mover in self._overhead.movers:
            offset, closing = place_of(mover) - motion.position, velocity_of(mover) - velocity
            when = min(max(-dot(offset, closing) / max(dot(closing, closing), 1e-9), 0.0), soon)
            if abs(offset + closing * when) < body.radius + mover.radius and dot(velocity, offset) > 0:
                return 0.0
        return math.inf

    def _speed_up_to(self, target: Mover, velocity: complex) -> float:
        """The speed, that way, from which it can stop short of something that it is chasing."""
        body, motion = self._body, self._motion
        offset = place_of(target) - motion.position
        share = dot(unit(velocity), unit(offset))
        if share < 0.1:
            return math.inf
        lag, receding = body.delay + 2 * motion.period, dot(velocity_of(target), unit(offset))
        gap = abs(offset) - target.radius - body.radius - standoff(body)
        gap += receding * (lag + abs(velocity) / body.max_accel)
        return stopping_speed(gap, lag, body.max_accel) / share

    @property
    def _followed(self) -> bool:
        return self._motion.t - self._behind_since > TUNING.follows_after

    def _speed_among(self, direction: complex, strangers: Iterable[Stranger]) -> float:
        seconds = min((self._time_to_reach(direction, one) for one in strangers), default=math.inf)
        speed = self._speed_to_creep_in(seconds)
        return speed if speed >= max(self._slowest, self._creep) else self._creep

    def _time_to_reach(self, direction: complex, stranger: Stranger) -> float:
        """The soonest that a stranger could touch the robot's leading side."""
        motion = self._motion
        offset = _centre(stranger) - motion.position
        distance = max(abs(offset), self._touching)
        off_course = max(abs(cmath.phase(offset / direction)) - self._doubt(stranger) / distance, 0.0)
        walk = abs(cmath.rect(distance, max(off_course - TUNING.leading_side, 0.0)) - self._touching)
        pace = SLOW if self._may_be(stranger, self._tracker.slow_movers) else WALKING
        closing = pace + abs(motion.velocity) * max(math.cos(off_course), 0.0)
        seconds = walk / closing
        if stranger.rate is not None:
            seconds = max(seconds, _time_to_cover(distance - self._touching, stranger.rate, closing))
        return seconds - (motion.t - stranger.t)

    def _may_be(self, stranger: Stranger, movers: Sequence[Mover]) -> bool:
        within = self._doubt(stranger) + 1.7 * PERSON_RADIUS
        return any(abs(place_of(mover) - _centre(stranger)) < within for mover in movers)

    def _doubt(self, stranger: Stranger) -> float:
        """How far to either side of the beam a stranger's centre may be."""
        return (self._touching + _gap(stranger.echo)) * self._half_angles[stranger.sensor]

    def _speed_to_creep_in(self, seconds: float) -> float:
        body = self._body
        return (
            TUNING.harmless + (seconds - body.delay - self._motion.period) * body.max_accel
        ) / TUNING.overspeed


def _gap(echo: float) -> float:
    """Somebody at the edge of a cone is nearer than their echo, which is noisy too."""
    return max(0.92 * echo - 0.025, 0.0)


def _time_to_cover(gap: float, speed: float, top_speed: float) -> float:
    """For somebody who has to gather speed, or to swerve."""
    speed = min(speed, top_speed)
    reached = min(math.sqrt(speed**2 + 2 * TUNING.swerving * gap), top_speed)
    return (reached - speed) / TUNING.swerving + (
        gap - (reached**2 - speed**2) / (2 * TUNING.swerving)
    ) / top_speed


def _centre(stranger: Stranger) -> complex:
    return stranger.rim + stranger.beam * (PERSON_RADIUS + _gap(stranger.echo))
