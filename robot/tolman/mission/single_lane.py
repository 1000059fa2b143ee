"""Settles which of two robots backs out of a passage that is too narrow for both.

Robots know of each other only through their sonars, so they share a lane as stations share a radio channel.
One that is held up waits for a random time, then gives a little ground, and listens. If what held it up comes
on, that has the lane, and the robot backs all the way out. If nothing comes, it goes forward again: a door
is still shut, and a robot that gave ground at the same time hears this one come on.
"""

import math
from enum import Enum, auto
from zlib import crc32

import numpy as np

from tolman.arrays import Floats
from tolman.fixed_point import METRE, TURN
from tolman.mission.moment import Moment
from tolman.perception.ring import Ring
from tolman.perception.steady_ranges import SteadyRanges

TRIES = 4  # after so many, it is a door

# Seconds.
WAITS_FOR, WAITS_AT_RANDOM = 1.0, 6.0
WAIT_PER_METRE = 1.0  # so the one with less lane behind it tends to give way
WAIT_PER_METRE_WON, LONGEST_CLAIM = 40.0, 15.0  # what one robot has won since they met, the other has lost
REVERSES_FOR = 8.0  # at most
LISTENS_FOR, LISTENS_AT_RANDOM = 4.0, 28.0  # it takes about 3 s to hear the other come on
STANDS_FOR, STANDS_PER_METRE = 15.0, 12.0  # at most, for the other to come by at a creep
GONE_AFTER = 3.0  # from when it is heard abeam

# Metres.
GROUND = 0.55  # that it gives
CLEAR_BY = 1.2  # of wide floor, which leave the other room to come out and swerve
AT_THE_MOUTH = 0.15  # of wide floor, within which it still counts as in the lane
SHORTEST = 0.1  # up against a shut door, its own echoes seem to close in from the sides
LONGEST = 6.0  # that it backs
COMES_WITHIN, PASSES_WITHIN = 2.0, 0.6  # of its rim

SLOWEST_WHEELS = 0.8  # of the distance that it reckons
AHEAD, ABEAM = math.radians(10), math.radians(80)  # beyond the sensor that points most nearly up the lane


class Phase(Enum):
    DRIVING = auto()
    OFFERING = auto()  # its wait is over, and it needs a way back
    REVERSING = auto()
    LISTENING = auto()
    BACKING_OUT = auto()
    STANDING = auto()


class SingleLane:
    def __init__(self, ring: Ring) -> None:
        self.phase = Phase.DRIVING
        self._ring, self._radius = ring, ring.radius / METRE
        self._ranges = SteadyRanges(len(ring.bearings))
        self._up_the_lane = 0j  # in the robot's frame, from its last steps
        self._narrow = self._wide = 0.0  # metres of such floor, just driven
        self._won: float | None = None  # metres, since it was first held up in this lane
        self._driven = self._seconds = 0.0  # in this phase; while it drives, the seconds for which it is held
        self._ends_after = math.inf  # seconds
        self._tries = 0

    @property
    def backing(self) -> bool:
        return self.phase in (Phase.REVERSING, Phase.LISTENING, Phase.BACKING_OUT)

    @property
    def giving_ground(self) -> bool:
        return self.phase in (Phase.REVERSING, Phase.LISTENING)

    def update(self, now: Moment, held: bool) -> None:
        self._seconds += now.seconds
        self._driven += now.distance
        onward, step = -1 if self.backing else 1, now.observation.step.pose()
        self._up_the_lane += (
            onward * complex(step.x, step.y) - self._up_the_lane * now.distance / AT_THE_MOUTH
        )
        if self._won is not None:
            self._won += onward * now.distance
        if self.phase in (Phase.DRIVING, Phase.REVERSING, Phase.BACKING_OUT):
            self._note_floor(now)
        else:
            self._ranges.hear(now.observation.ranges)
        match self.phase:
            case Phase.DRIVING:
                self._contend(now, held)
            case Phase.REVERSING if self._driven > GROUND or self._seconds > self._ends_after:
                vacated = self._radius + SLOWEST_WHEELS * self._driven
                self._ranges = SteadyRanges(len(self._ring.bearings), vacated)
                self._enter(Phase.LISTENING, LISTENS_FOR + LISTENS_AT_RANDOM * _chance(now))
            case Phase.LISTENING:
                self._listen()
            case Phase.BACKING_OUT if self._wide > CLEAR_BY:
                self.stand()
            case Phase.STANDING:
                self._let_pass()

    def drive_on(self) -> None:
        self._enter(Phase.DRIVING)

    def give_ground(self) -> None:
        self._wide = 0.0
        self._enter(Phase.REVERSING, REVERSES_FOR)

    def stand(self) -> None:
        self._ranges = SteadyRanges(len(self._ring.bearings))
        self._enter(Phase.STANDING, STANDS_FOR + STANDS_PER_METRE * self._driven)

    def _enter(self, phase: Phase, ends_after: float = math.inf) -> None:
        self.phase, self._ends_after, self._seconds, self._driven = phase, ends_after, 0.0, 0.0

    def _note_floor(self, now: Moment) -> None:
        if not now.feedback.room_to_pass:
            self._narrow, self._wide = self._narrow + now.distance * (not self._tries), 0.0
            return
        self._wide += now.distance
        if self._wide > CLEAR_BY + GROUND * (self.phase == Phase.DRIVING):
            self._narrow, self._tries, self._won = 0.0, 0, None

    def _contend(self, now: Moment, held: bool) -> None:
        in_a_lane = self._narrow > SHORTEST and (self._wide < AT_THE_MOUTH or self._tries)
        if not (held and in_a_lane and self._ring.sees_behind and self._tries < TRIES):
            self.drive_on()
        elif self._ends_after == math.inf:
            self._won = self._won or 0.0
            claim = min(WAIT_PER_METRE_WON * max(self._won, 0.0), LONGEST_CLAIM)
            wait = WAITS_FOR + WAIT_PER_METRE * min(self._narrow, LONGEST) + WAITS_AT_RANDOM * _chance(now)
            self._ends_after = wait + claim
        elif self._seconds > self._ends_after:
            self._tries += 1
            self._enter(Phase.OFFERING)

    def _listen(self) -> None:
        reach, ahead = self._radius + COMES_WITHIN, self._off_the_lane() <= AHEAD
        if self._ranges.came_within(reach)[ahead].any():
            self._enter(Phase.BACKING_OUT)
        elif self._seconds > self._ends_after or self._ranges.empty_to(reach)[ahead].all():
            self.drive_on()

    def _let_pass(self) -> None:
        if self._ranges.came_within(self._radius + PASSES_WITHIN)[self._off_the_lane() > ABEAM].any():
            self._ends_after = min(self._ends_after, self._seconds + GONE_AFTER)
        if self._seconds > self._ends_after:
            self.drive_on()

    def _off_the_lane(self) -> Floats:
        beams = np.exp(1j * math.tau / TURN * np.array(self._ring.bearings))
        angles: Floats = np.abs(np.angle(beams * self._up_the_lane.conjugate()))
        return angles - float(angles.min())


def _chance(now: Moment) -> float:
    """From 0 to 1. No two robots have dead-reckoned alike, and a replay draws the same."""
    return crc32(f"{now.pose.x:.3f} {now.pose.y:.3f} {now.pose.heading:.3f}".encode()) / 2**32
