"""Where a smooth face may stand, when the way ahead does not sound as it was taught.

Such a face mirrors a slanting ping away, so the cone is silent, or hears something else by way of the mirror.
Only a ping along its normal is sure to come back. So the robot must have pinged every direction ahead, and
must take each echo for a plane that is square to its ping.
"""

import math
from collections.abc import Sequence

import numpy as np

from tolman.arrays import Bools, Floats
from tolman.perception.motion_history import MotionHistory
from tolman.perception.sonar_state import SonarState
from tolman.plane import FAR, Points, unit

NORMALS: Points = np.exp(1j * np.radians(np.arange(0, 360, 5)))
SLANT = math.radians(10)  # outside a cone, from which even glass answers
AHEAD = math.cos(math.radians(70))  # a face that is met more obliquely is heard from the side
IN_A_ROW = 3  # pings, since echoes go missing
MIRRORED_WITHIN = 1.2  # metres
DOUBTED_FOR = 0.5  # metres from the last such ping
# The point of a door that faces the robot slides along it, and comes onto a narrow one only this near.
PINGED_WITHIN = 0.4  # metres
PING_LASTS, ECHO_LASTS = 10.0, 1.0  # seconds; the second is against a later silence


class SmoothFaces:
    """Directions are in the local frame."""

    def __init__(self, sonar: SonarState, motion: MotionHistory) -> None:
        self._sonar, self._motion = sonar, motion
        self.has_gaps = any(
            sonar.outside_cones(one) > SLANT for one in NORMALS[NORMALS.real > AHEAD].tolist()
        )
        self._amiss = [0] * len(sonar.bearings)  # pings in a row
        self._doubted_at: complex | None = None
        # For each normal: when and where it was last pinged, and its plane's distance from the origin.
        self._pinged: Floats = np.full(len(NORMALS), -math.inf)
        self._places: Points = np.zeros(len(NORMALS), complex)
        self._planes: Floats = np.full(len(NORMALS), math.inf)
        self._echoed: Floats = self._pinged.copy()

    @property
    def suspected(self) -> bool:
        return self._doubted_at is not None

    def update(self, expected: Sequence[float] | None) -> None:
        sonar, motion, was_suspected = self._sonar, self._motion, self.suspected
        if expected is not None:
            for sensor in sonar.fresh:
                self._amiss[sensor] = (
                    self._amiss[sensor] + 1 if self._is_amiss(sensor, expected[sensor]) else 0
                )
            if max(self._amiss) >= IN_A_ROW:
                self._doubted_at = motion.position
        if self._doubted_at is not None and abs(motion.position - self._doubted_at) > DOUBTED_FOR:
            self._doubted_at = None
        if self.suspected:
            self._record(sonar.fresh if was_suspected else sonar.working)

    def free_run(self, direction: complex, margin: float) -> float:
        """How far the robot can go before it is within a margin of one of the planes."""
        closing = (NORMALS / direction).real
        ahead = (closing > 0.15) & self._current()
        gaps = self._planes[ahead] - margin - (self._motion.position / NORMALS[ahead]).real
        return float((gaps / closing[ahead]).min(initial=FAR))

    def turn_to_ping(self, direction: complex) -> float:
        """The least turn that aims a working sonar along a normal that is still to be pinged; 0 for none."""
        if not self.suspected:
            return 0.0
        sonar = self._sonar
        wanted = NORMALS[((NORMALS / direction).real > AHEAD) & ~self._current()]
        beams = np.array([sonar.directions[sensor] for sensor in sonar.working]) * self._motion.facing
        return float(min(np.angle(wanted[:, None] / beams).flat, key=abs, default=0.0))

    def _is_amiss(self, sensor: int, expected: float) -> bool:
        echo = self._sonar.ranges[sensor]
        if echo == math.inf:
            return expected < 0.9 * self._sonar.reaches[sensor] and self._leads(sensor)
        # A ring without gaps hears a mirror itself, so a short echo is just an obstacle.
        if not self.has_gaps or echo >= MIRRORED_WITHIN:
            return False
        new = self._leads(sensor) if math.isnan(expected) else echo < 0.7 * expected - 0.1
        return new and self._onward()[sensor] > -0.1

    def _leads(self, sensor: int) -> bool:
        onward = self._onward()
        return onward[sensor] > max(onward) - 0.01

    def _onward(self) -> list[float]:
        """The cosine between each sensor's beam and the way that the robot is driven."""
        way = unit(complex(self._motion.sent.vx, self._motion.sent.vy))
        return [(direction / way).real for direction in self._sonar.directions]

    def _current(self) -> Bools:
        motion = self._motion
        near = np.abs(self._places - motion.position) < PINGED_WITHIN
        current: Bools = near & (self._pinged > motion.t - PING_LASTS)
        return current

    def _record(self, sensors: list[int]) -> None:
        sonar, motion = self._sonar, self._motion
        if not sensors:
            return
        ages, half_cones, ranges = np.array([sonar.ages, sonar.half_cones, sonar.ranges])[:, sensors, None]
        beams = np.array([sonar.beam(sensor) for sensor in sensors])
        off_axis = np.abs(np.angle(NORMALS / beams[:, None]))
        pinged = (off_axis <= half_cones + SLANT).any(axis=0)
        self._pinged[pinged], self._places[pinged] = motion.t, motion.position
        self._planes[pinged & (self._echoed < motion.t - ECHO_LASTS)] = math.inf
        origins = motion.position - motion.velocity * ages
        planes = ranges + (origins / NORMALS).real
        planes = planes.min(axis=0, where=off_axis <= half_cones, initial=math.inf)
        heard = planes < math.inf
        self._planes[heard], self._echoed[heard] = planes[heard], motion.t
