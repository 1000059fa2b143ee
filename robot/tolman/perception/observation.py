"""Quantises each reading, keeps the local frame by dead reckoning, and says which echoes are new."""

import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tolman.arrays import Floats, Ints
from tolman.config.robot import Robot
from tolman.fixed_point import ORIGIN, TURN, Spot, metres
from tolman.geometry import ramped, travel
from tolman.perception.intake import CARRY_GAP
from tolman.perception.predictor import PREDICTOR, PredictorParameters
from tolman.perception.ring import NOT_HEARD, SILENT, Ring, Sighting, ring_members
from tolman.perception.scan_buffer import Scan, ScanBuffer
from tolman.signals import STILL, Blob, Reading, Twist

_SAME_ECHO = 0.02  # jitter allowed in t - age
_COMMAND_LIFE = 1.0  # an unrepeated command has lapsed by then
_MAX_BLOBS = 8


class Observation(NamedTuple):
    """One reading, in integers."""

    millis: int  # since the one before
    step: Spot  # made since then
    ranges: Ints  # of the ring: millimetres from the centre, SILENT, or NOT_HEARD if there is no new echo
    ages: Ints  # milliseconds
    sightings: Sequence[Sighting]
    surprise: bool
    measured: bool  # the step comes from encoders
    after_gap: bool
    spot: Spot  # in the local frame
    scan: Scan | None
    cliff: bool = False  # its sensor has just begun to see a drop

    @property
    def moved_in_a_gap(self) -> bool:
        return self.after_gap and self.scan is not None and self.scan.prediction.view_changed


class Perception:
    def __init__(self, robot: Robot, parameters: PredictorParameters = PREDICTOR) -> None:
        self._robot = robot
        sensors, self.members = robot.sensors, np.array(ring_members(robot))
        count = len(sensors)
        self.fresh = [False] * count  # of all the sensors, those whose last range was a new echo
        reach = min(sensors[k].reach + sensors[k].along for k in self.members)
        self._ring = [(k, sensors[k].along, reach - sensors[k].along - 1e-9) for k in self.members.tolist()]
        self._t: float | None = None
        self._heard_at = [-math.inf] * count
        self._commands: deque[tuple[float, Twist]] = deque(maxlen=128)
        self.scans = ScanBuffer(Ring.of(robot), parameters)
        self.predictor = self.scans.predictor
        self.spot, self.pose = ORIGIN, ORIGIN.pose()
        self._cliff = False
        self._rolling = STILL

    def perceive(self, reading: Reading, after_outage: bool = False) -> Observation:
        """Of a reading that has been checked."""
        seconds = 0.0 if self._t is None else reading.t - self._t
        after_gap = after_outage or not 0 <= seconds <= CARRY_GAP
        if after_gap:
            seconds = 0.0
            self._commands.clear()
            self._rolling = STILL
            self._heard_at = [-math.inf] * len(self._heard_at)
        self._t = reading.t

        odometry = reading.odometry
        twist = self._rolling = odometry or self._reckoned(reading.t, seconds)
        moved = travel(twist, seconds)
        step = Spot(metres(moved.x), metres(moved.y), round(moved.heading * TURN / math.tau))
        self.spot = self.spot.then(step)
        self.pose = self.spot.pose()

        ranges, ages = self._echoes(reading)
        blobs = None if reading.blobs is None else self._still_blobs(reading.blobs)
        sightings = [
            Sighting(blob.label, round(blob.bearing * TURN / math.tau), metres(blob.distance))
            for blob in blobs or ()
        ]
        millis = round(seconds * 1000)
        scan = self.scans.add(millis, self.spot, ranges, ages, tuple(sightings), after_gap)
        surprise = scan is not None and self.predictor.surprised
        cliff, self._cliff = reading.cliff and not self._cliff, reading.cliff
        measured = odometry is not None
        return Observation(
            millis, step, ranges, ages, sightings, surprise, measured, after_gap, self.spot, scan, cliff
        )

    def for_each_sensor(self, of_the_ring: Floats | None) -> Floats | None:
        """With nan for those that are not in the ring."""
        if of_the_ring is None or len(of_the_ring) == len(self.fresh):
            return of_the_ring
        values = np.full((len(self.fresh), *of_the_ring.shape[1:]), math.nan)
        values[self.members] = of_the_ring
        return values

    def sent(self, twist: Twist) -> None:
        assert self._t is not None
        self._commands.append((self._t + self._robot.body.delay, twist))

    def _reckoned(self, now: float, seconds: float) -> Twist:
        """The wheels cannot follow a jerk of the joystick, and the turn that they miss is never made up."""
        most = self._robot.body.max_accel * seconds
        return ramped(self._rolling, self._commanded(now, seconds), most, self._robot.half_track)

    def _commanded(self, now: float, seconds: float) -> Twist:
        """The mean of the commands that were at the wheels over the last `seconds`."""
        if seconds == 0:
            return STILL
        vx = vy = wz = 0.0
        until = now
        for since, twist in reversed(self._commands):
            share = (min(until, since + _COMMAND_LIFE) - max(since, now - seconds)) / seconds
            if share > 0:
                vx, vy, wz = vx + twist.vx * share, vy + twist.vy * share, wz + twist.wz * share
            until = min(until, since)
            if until <= now - seconds:
                break
        return Twist(vx, vy, wz)

    def _echoes(self, reading: Reading) -> tuple[Ints, Ints]:
        t, sonar, heard_at = reading.t, reading.sonar, self._heard_at
        ages, jitter = ([0.0] * len(heard_at), 0.0) if reading.ages is None else (reading.ages, _SAME_ECHO)
        fresh = self.fresh = [False] * len(heard_at)
        for k, age in enumerate(ages):
            if t - age > heard_at[k] + jitter and sonar[k] == sonar[k]:
                fresh[k], heard_at[k] = True, t - age
        millimetres, millis = [NOT_HEARD] * len(self._ring), [0] * len(self._ring)
        for place, (k, along, reach) in enumerate(self._ring):
            if fresh[k]:
                heard, millis[place] = sonar[k], int(ages[k] * 1000)
                whole = SILENT if heard >= reach else round((heard + along if heard > 0 else along) * 1000)
                millimetres[place] = whole if whole > 0 else 1
        return np.array(millimetres, np.int64), np.array(millis, np.int64)

    def _still_blobs(self, blobs: Sequence[Blob]) -> list[Blob]:
        return [blob for blob in blobs[:_MAX_BLOBS] if blob.label not in self._robot.camera.movers]
