"""Echoes that may be somebody's, found without tracking anybody.

A track takes several echoes to form, and is lost when a person turns, stops or passes from cone to cone. Here
each sonar only remembers how far off the fixed things in its cone are. Any echo that is shorter is a
stranger's, for as long as it is heard, until it has stayed put for long enough to be furniture.
"""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tolman.behaviour.motion import Motion
from tolman.behaviour.plane import dot, velocity_of
from tolman.behaviour.ring import Ring
from tolman.behaviour.surroundings import SONAR_WATCH, Surroundings
from tolman.behaviour.track import SLOW
from tolman.signals import Mover

NOISE_SHARE, NOISE = 0.18, 0.03  # of the range, and metres: what two echoes of one thing may differ by
SLANT = 0.12  # m/s at which a wall met aslant may come nearer, beyond the robot's own approach
STILL_SPEED, STILL_TURN = 0.05, 0.25  # m/s and rad/s; a creep is within them
NEARBY, AT_THE_RIM = 1.5, 0.25  # metres

# Seconds.
CHANGING_CONES = 0.2  # for which somebody may have left one cone and not yet be heard in the next
COASTING = 0.1
LONGEST_KEPT = 1.3
SETTLES_AFTER = 0.3  # for which an echo must stay put, while nothing else stirs
WARY_SETTLES_AFTER, RIM_SETTLES_AFTER = 1.5, 8.0
WARY_FOR = 4.0  # after something has stirred
ONE_RUN_WITHIN = 1.0
ABOUT_PER_STIR, ABOUT_AT_MOST = 6.0, 120.0  # for which people are taken to be about


class Stranger(NamedTuple):
    t: float
    sensor: int
    rim: complex  # where the sonar was
    beam: complex
    echo: float
    walked_in: bool  # the robot was too nearly still to have brought it into the cone


@dataclass
class Cone:
    background: float = 0.0  # the range of what is fixed
    stranger: float | None = None  # the range of something nearer
    since: float = 0.0  # when that last moved
    walked_in: bool = False
    has_moved: bool = False
    silences: int = 0  # in a row
    answered: float = -math.inf  # when it last said what is there; a single silence says nothing
    position: complex = 0j  # of the robot then


class Strangers:
    def __init__(self, ring: Ring, motion: Motion, surroundings: Surroundings) -> None:
        self._ring, self._motion, self._surroundings = ring, motion, surroundings
        self._cones = [Cone() for _ in ring.bearings]
        self._neighbours = [ring.neighbours(sensor) for sensor in range(len(ring.bearings))]
        self._drove = self._stirred = self._about_until = -math.inf
        self._run = 0  # of stirs
        self.heard: list[Stranger] = []

    @property
    def people_about(self) -> bool:
        return self._motion.t < self._about_until

    def leading_cones(self, direction: complex) -> list[Cone]:
        """Those aimed within 60 degrees of a direction of the local frame."""
        ahead = self._motion.to_body(direction)
        aims = zip(self._cones, self._ring.directions.tolist(), strict=True)
        return [cone for cone, aim in aims if dot(aim, ahead) > 0.5]

    def update(self, movers: Sequence[Mover], slow: Sequence[Mover]) -> None:
        """Given the tracked movers, and those of them that are slower than any walker."""
        ring, motion = self._ring, self._motion
        if abs(motion.velocity) > STILL_SPEED or abs(motion.turn_rate) > STILL_TURN:
            self._drove = motion.t
        if movers:
            self._stirred = motion.t
        if slow:
            self._run = 0  # what stirs is accounted for
        elif any(abs(velocity_of(mover)) > SLOW for mover in movers):
            self._expect_people(ABOUT_PER_STIR * motion.elapsed)
        echoes, ages = ring.ranges.tolist(), ring.ages.tolist()
        for sensor in ring.fresh.nonzero()[0].tolist():
            cone, t, echo = self._cones[sensor], motion.t - ages[sensor], echoes[sensor]
            cone.silences = cone.silences + 1 if echo == math.inf else 0
            if 0 < cone.silences < (2 if cone.stranger is None else 3):
                continue
            if self._is_a_strangers(sensor, t, echo):
                self._note(sensor, t, echo)
            cone.answered, cone.position = t, motion.position
        self._drop([stranger for stranger in self.heard if self._is_superseded(stranger)])

    def _is_a_strangers(self, sensor: int, t: float, echo: float) -> bool:
        cone = self._cones[sensor]
        if echo >= SONAR_WATCH:
            cone.background, cone.stranger = echo, None
            return False
        approach, odd = self._approach(sensor), self._surroundings.odd[sensor]
        background = cone.background - approach
        stays = cone.stranger is not None and not _shorter(cone.stranger, echo)
        if not (odd or stays or _shorter(echo, background)):
            # The background follows only slowly inwards, or a slow walker would pass for it.
            if echo < cone.background:
                echo = max(echo, background - SLANT * (t - cone.answered))
            elif not _shorter(cone.background, echo):
                echo = (echo + cone.background) / 2
            cone.background, cone.stranger = echo, None
            return False

        # Driving and turning slide the cones over fixed things, whose echoes then change too.
        still = cone.answered - self._drove > COASTING
        if cone.stranger is None:
            cone.stranger, cone.since, cone.has_moved = echo, t, False
            cone.walked_in = still and background < math.inf  # a wall met aslant comes and goes by itself
            fixed = not odd and not cone.walked_in and self._is_accounted_for(sensor)
        elif _shorter(echo, cone.stranger - approach) or _shorter(cone.stranger, echo):
            cone.stranger, cone.since, cone.has_moved, fixed = echo, t, True, False
            if still and echo < NEARBY:
                self._stir()
        else:
            cone.stranger = max(cone.stranger - approach, min(echo, cone.stranger))
            fixed = t - cone.since >= self._settling_time(cone, echo)
        cone.background, cone.stranger = (echo, None) if fixed else (background, cone.stranger)
        return not fixed

    def _approach(self, sensor: int) -> float:
        """The most that the robot's own travel can have shortened a sonar's echo since its last."""
        ring, motion = self._ring, self._motion
        step = motion.to_body(motion.position - self._cones[sensor].position)
        off_axis = abs(math.remainder(cmath.phase(step) - ring.bearings[sensor], math.tau))
        return abs(step) * max(math.cos(max(off_axis - ring.half_cone, 0.0)), 0.0)

    def _is_accounted_for(self, sensor: int) -> bool:
        """Whether a shorter echo is only a known thing that has come into the cone."""
        if self._surroundings.route_predicts(sensor):
            return True
        # An arc is so wide that somebody who steps out ahead is often beside a known thing.
        ahead = abs(self._ring.bearings[sensor]) < 0.9 and abs(self._motion.turn_rate) < 0.5
        return not (self.people_about and ahead) and bool(self._surroundings.beside_fixtures(sensor).any())

    def _settling_time(self, cone: Cone, echo: float) -> float:
        if echo < AT_THE_RIM and self.people_about:
            return RIM_SETTLES_AFTER
        if self._motion.t - self._stirred > WARY_FOR:
            return SETTLES_AFTER
        return WARY_SETTLES_AFTER if cone.walked_in or cone.has_moved else 2 * SETTLES_AFTER

    def _stir(self) -> None:
        """One stir may be a door frame. A long run of them is somebody passing, and more will follow."""
        t = self._motion.t
        self._run = self._run + 1 if t - self._stirred < ONE_RUN_WITHIN else 1
        self._stirred = t
        self._expect_people(ABOUT_PER_STIR * (self._run - 1))

    def _expect_people(self, seconds: float) -> None:
        t = self._motion.t
        self._about_until = min(max(self._about_until, t) + seconds, t + ABOUT_AT_MOST)

    def _note(self, sensor: int, t: float, echo: float) -> None:
        ring, motion = self._ring, self._motion
        # The same person again, unless the echo is so much longer that they have left the cone to another.
        self._drop([old for old in self.heard if old.sensor == sensor and not _shorter(old.echo, 0.7 * echo)])
        beam = cmath.rect(1, motion.heading - motion.turn_rate * (motion.t - t) + ring.bearings[sensor])
        rim = motion.position + ring.radius * beam
        self.heard.append(Stranger(t, sensor, rim, beam, echo, self._cones[sensor].walked_in))

    def _is_superseded(self, stranger: Stranger) -> bool:
        """Whether every sonar that could hear them by now has spoken since."""
        return self._motion.t - stranger.t > LONGEST_KEPT or all(
            self._cones[sensor].answered > stranger.t + CHANGING_CONES - 1e-6
            for sensor in self._neighbours[stranger.sensor]
        )

    def _drop(self, strangers: list[Stranger]) -> None:
        for stranger in strangers:
            self.heard.remove(stranger)
            # Else the ghost of whoever brushed past would stand between two cones, and bar the way.
            if stranger.walked_in and self._motion.t - self._stirred < WARY_FOR:
                arc_radius = stranger.echo * self._ring.half_cone + NOISE
                self._surroundings.forget_trail(stranger.rim + stranger.beam * stranger.echo, arc_radius)


def _shorter(echo: float, than: float) -> bool:
    return echo < (1 - NOISE_SHARE) * than - NOISE
