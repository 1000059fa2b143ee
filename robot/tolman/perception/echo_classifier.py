"""The probability that each echo came from something that moves.

Its log odds are a weighted sum of the evidence, as in logistic regression. Each sonar's last verdict is
evidence for its next and for its neighbours', so a person stays one as they stop, or pass from cone to cone.
"""

import math
from collections.abc import Sequence
from operator import mul
from typing import NamedTuple

from tolman.arrays import Floats
from tolman.perception.cone import NOISE, SONAR_WATCH, Cone, shortfall
from tolman.perception.motion_history import MotionHistory
from tolman.perception.obstacle_map import ObstacleMap
from tolman.perception.sonar_state import SonarState
from tolman.plane import place_of
from tolman.signals import Mover

WALKING = 1.2  # m/s
# The probabilities from which an echo slows the robot, is left out of a lesson, and counts as a sighting.
SUSPECT, LIKELY, SURE = 0.08, 0.5, 0.9
FIXED = 0.02  # under this, an echo becomes its sonar's background
STILL_SPEED, STILL_TURN = 0.06, 0.25  # m/s and rad/s; a creep is within them
ASLANT = 1.8  # the most by which one wall's range grows from cone to cone, before it falls silent
PAUSE = 2.0  # seconds; few people stand quite still beside a robot for longer
FIXTURE = 30.0  # seconds, beyond which staying put says no more
REMEMBERED = 0.8  # seconds for which a verdict bears on a neighbour's


class Evidence(NamedTuple):
    """Each runs from 0 to about 1, and is 0 where nothing is known."""

    prior: float
    people_about: float
    near: float
    # The sonar's own background.
    after_silence: float
    heard_before: float  # a wall met aslant comes and goes, at one range
    while_still: float  # so the robot did not bring it into the cone
    continues_a_wall: float  # that the next sonar hears more squarely
    # The taught and learned tables.
    as_foretold: float
    as_foretold_beside: float  # for a cone aimed a little to one side
    shorter_than_foretold: float
    shorter_than_all_beside: float
    # The obstacle map.
    lately_empty: float
    beside_fixtures: float
    # Range rate.
    closing: float
    closing_again: float
    receding: float
    stayed_put: float
    # Earlier verdicts, and the tracks that they and the camera's colours have made.
    same_cone: float
    next_cone: float
    tracked: float


# Log odds for each, from `python -m bench.echoes --fit`.
WEIGHTS = Evidence(
    prior=-3.7,
    people_about=1.9,
    near=2.4,
    after_silence=1.0,
    heard_before=-1.2,
    while_still=0.8,
    continues_a_wall=-0.5,
    as_foretold=-1.6,
    as_foretold_beside=-0.5,
    shorter_than_foretold=1.0,
    shorter_than_all_beside=1.8,
    lately_empty=1.1,
    beside_fixtures=-4.4,
    closing=1.0,
    closing_again=1.5,
    receding=1.4,
    stayed_put=-1.1,
    same_cone=1.7,
    next_cone=1.6,
    tracked=2.3,
)


class EchoClassifier:
    def __init__(self, sonar: SonarState, motion: MotionHistory, obstacle_map: ObstacleMap) -> None:
        self._sonar, self._motion, self._obstacle_map = sonar, motion, obstacle_map
        self.cones = [Cone(*each) for each in zip(sonar.directions, sonar.half_cones, strict=True)]
        self._drove = -math.inf
        # By sensor, for this tick's echoes. Any other is no nearer than before, so it is fixed.
        self.evidence: dict[int, Evidence] = {}
        self.moving: dict[int, float] = {}
        self.rates: dict[int, float] = {}  # m/s at which its range changes, where the pings are quick enough

    def update(
        self,
        expected: Sequence[float] | None,
        nearby: Floats | None,
        movers: Sequence[Mover],
        people_about: float,
    ) -> None:
        sonar, motion = self._sonar, self._motion
        if abs(motion.velocity) > STILL_SPEED or abs(motion.turn_rate) > STILL_TURN:
            self._drove = motion.t
        self.evidence, self.moving, self.rates = {}, {}, {}
        echoes, ages, answers = sonar.ranges, sonar.ages, []
        for sensor in sonar.fresh:
            cone, t, echo = self.cones[sensor], motion.t - ages[sensor], echoes[sensor]
            if not cone.answers(t, echo):
                continue
            answers.append((sensor, cone, t, echo))
            if echo >= SONAR_WATCH:
                cone.settle(echo)
                continue
            approach = cone.approach(motion.position, motion.facing)
            if not self._is_news(sensor, echo, approach):
                cone.follow_background(t, echo, approach)
                continue
            self.evidence[sensor] = evidence = Evidence._make(
                (
                    1.0,
                    people_about,
                    math.exp(-echo / 0.4),
                    *self._against_background(sensor, echo, approach),
                    *_against_tables(sensor, echo, expected, nearby, cone.background - approach),
                    *self._obstacle_map.evidence(sensor),
                    *_range_rate(cone, t, echo, approach),
                    *self._earlier_verdicts(sensor, t, echo),
                    self._is_tracked(cone, echo, movers),
                )
            )
            self.moving[sensor] = moving = 1 / (1 + math.exp(-sum(map(mul, WEIGHTS, evidence))))
            if cone.moving > SUSPECT and 0 < t - cone.answered < 0.12:
                self.rates[sensor] = abs(echo - cone.echo) / (t - cone.answered)
            if moving < FIXED:
                cone.settle(echo)
            else:
                cone.background = max(cone.background - approach, echo)
        for sensor, cone, t, echo in answers:
            cone.answered, cone.position = t, motion.position
            cone.echo, cone.moving = echo, self.moving.get(sensor, 0.0)

    def more_likely_than(self, probability: float) -> list[int]:
        """The sensors that have a new echo that is."""
        return [sensor for sensor, moving in self.moving.items() if moving > probability]

    def _is_news(self, sensor: int, echo: float, approach: float) -> bool:
        cone = self.cones[sensor]
        return (
            shortfall(echo, cone.background - approach if cone.background > approach else 0.0) > 1
            or (cone.moving > SUSPECT and shortfall(cone.echo, echo) < 1.5)
            or sensor in self._obstacle_map.in_empty_space
        )

    def _against_background(self, sensor: int, echo: float, approach: float) -> tuple[float, ...]:
        left, cone, right = map(self.cones.__getitem__, self._sonar.neighbours[sensor])
        silent, still = cone.background == math.inf, cone.answered > self._drove + 0.1
        return (
            silent,
            silent * (1 - _ramp(abs(shortfall(echo, cone.surface)), 1, 3)),
            (still and not silent) * _ramp(shortfall(echo, max(cone.background - approach, 0.0)), 0.5, 2.5),
            any(one.background - NOISE < echo < ASLANT * one.background for one in (left, right)),
        )

    def _earlier_verdicts(self, sensor: int, t: float, echo: float) -> tuple[float, float]:
        """On echoes that are within a walk of this one."""
        before, same, after = (
            cone.moving
            if t - cone.answered < REMEMBERED
            and abs(cone.echo - echo) < 0.2 + WALKING * abs(t - cone.answered)
            else 0.0
            for cone in map(self.cones.__getitem__, self._sonar.neighbours[sensor])
        )
        return same, max(before, after)

    def _is_tracked(self, cone: Cone, echo: float, movers: Sequence[Mover]) -> float:
        for mover in movers:
            offset = self._motion.to_body(place_of(mover) - self._motion.position) / cone.aim
            depth, room = abs(offset) - self._sonar.radius - mover.radius, mover.radius + mover.sigma
            if abs(depth - echo) < room and abs(offset.imag) < room + offset.real * cone.half_angle > room:
                return 1.0
        return 0.0


def _against_tables(
    sensor: int, echo: float, expected: Sequence[float] | None, nearby: Floats | None, background: float
) -> tuple[float, ...]:
    ahead = math.nan if expected is None else expected[sensor]
    beside = [] if nearby is None else [shortfall(echo, one) for one in nearby[sensor].tolist() if one > 0]
    if not beside:  # off the map, nothing foretells an echo better than the last
        return 0.0, 0.0, _ramp(shortfall(echo, max(background, 0.0)), 2, 5), 0.0
    short = None if math.isnan(ahead) else shortfall(echo, max(ahead, 0.0))
    return (
        0.0 if short is None else 1 - _ramp(short, 0, 2),
        1 - _ramp(min(map(abs, beside)), 0.5, 2),
        0.0 if short is None else _ramp(short, 2, 5),
        _ramp(min(beside), 1, 4),
    )


def _range_rate(cone: Cone, t: float, echo: float, approach: float) -> tuple[float, ...]:
    """Of something that this sonar may have heard last time too."""
    within_a_walk = abs(cone.echo - echo) < 0.1 + 1.5 * WALKING * (t - cone.answered)
    followed, closed = within_a_walk and cone.steady_at < math.inf, cone.closing
    cone.closing = within_a_walk * _ramp(shortfall(echo, max(cone.echo - approach, 0.0)), 0.3, 1.5)
    stayed = min(cone.follow_nearer(t, echo, approach), FIXTURE)
    return (
        followed * cone.closing,
        math.sqrt(closed * cone.closing),
        followed * _ramp(shortfall(cone.echo, echo), 0.3, 1.5),
        math.sqrt(stayed) + max(stayed - PAUSE, 0.0),
    )


def _ramp(value: float, low: float, high: float) -> float:
    return 0.0 if value <= low else 1.0 if value >= high else (value - low) / (high - low)
