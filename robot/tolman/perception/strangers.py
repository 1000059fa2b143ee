"""The echoes that may be somebody's, each kept until the ring has had time to say where they went."""

from typing import NamedTuple

from tolman.perception.cone import NOISE, shortfall
from tolman.perception.echo_classifier import SURE, SUSPECT, EchoClassifier
from tolman.perception.motion_history import MotionHistory
from tolman.perception.obstacle_map import ObstacleMap
from tolman.perception.sonar_state import SonarState
from tolman.plane import dot

AT_THE_RIM = 0.12  # metres
ONE_BODY = 0.45  # metres by which the echoes of one person in two cones may differ
SIDE_BY_SIDE = 0.64  # the cosine of the widest angle between two such cones
QUICK = 0.1  # seconds between the pings of a quick ring's sonar
LONGEST_KEPT = 1.3  # seconds, if a sonar that could say where they went does not


class Stranger(NamedTuple):
    t: float
    sensor: int
    rim: complex  # where the sonar was
    beam: complex
    echo: float
    moving: float  # the probability
    rate: float | None  # m/s at which the range changes


class Strangers:
    def __init__(
        self, sonar: SonarState, motion: MotionHistory, classifier: EchoClassifier, obstacle_map: ObstacleMap
    ) -> None:
        self._sonar, self._motion = sonar, motion
        self._classifier, self._obstacle_map = classifier, obstacle_map
        self._kept: list[Stranger] = []
        self.heard: list[Stranger] = []  # of each person, only the nearest echo

    def update(self) -> None:
        for sensor, moving in self._classifier.moving.items():
            # The longer until the next ping, the more it costs to ignore somebody.
            if moving * max(self._classifier.cones[sensor].interval / QUICK, 1) > SUSPECT:
                self._note(sensor, moving)
        self._drop([stranger for stranger in self._kept if self._is_superseded(stranger)])
        self.heard = [
            one for one in self._kept if not any(_is_nearer_part(other, one) for other in self._kept)
        ]

    def _note(self, sensor: int, moving: float) -> None:
        sonar, motion, cone = self._sonar, self._motion, self._classifier.cones[sensor]
        t, echo = cone.answered, cone.echo
        # The same person again, unless the echo is so much longer that they have left the cone to another.
        self._drop([old for old in self._kept if old.sensor == sensor and shortfall(old.echo, echo) < 4])
        beam = sonar.beam(sensor)
        rim = motion.position + sonar.rims[sensor] * beam
        self._kept.append(Stranger(t, sensor, rim, beam, echo, moving, self._classifier.rates.get(sensor)))

    def _is_superseded(self, stranger: Stranger) -> bool:
        """Whether every sonar that could hear them by now has spoken since."""
        cones = self._classifier.cones
        # Somebody may have left one cone, and be heard in the next only a ping later.
        since = stranger.t + max(cones[stranger.sensor].interval, QUICK) - 1e-6
        return self._motion.t - stranger.t > LONGEST_KEPT or all(
            cones[sensor].answered > since for sensor in self._sonar.neighbours[stranger.sensor]
        )

    def _drop(self, strangers: list[Stranger]) -> None:
        """The remembered echo of whoever went past would stand between two cones, and bar the way."""
        for stranger in strangers:
            self._kept.remove(stranger)
            if stranger.moving > SURE and stranger.echo < self._obstacle_map.horizon:
                place = stranger.rim + stranger.beam * stranger.echo
                radius = stranger.echo * self._sonar.half_cones[stranger.sensor] + NOISE
                # A table leg at the rim comes and goes between the cones too, but in the same place.
                if not (stranger.echo < AT_THE_RIM and self._obstacle_map.has_stood(place, radius + NOISE)):
                    self._obstacle_map.forget_trail(place, radius)


def _is_nearer_part(one: Stranger, of: Stranger) -> bool:
    """An echo that may well be a wall's does not speak for a surer one behind it."""
    beside = 0 < of.echo - one.echo < ONE_BODY and dot(one.beam, of.beam) > SIDE_BY_SIDE
    return beside and one.t > of.t - 0.01 and one.moving >= min(of.moving, SURE)
