"""What stands near the robot, as far as its recent echoes tell.

An echo says that something lies somewhere on an arc, and that the cone before it is empty. Each arc is kept
as a few points, which outlive the echo: that carries a chair leg through the gap between two cones. Later
pings that pass through a point wear it out. Earlier ones count too: where part of a new arc was just seen to
be empty, the echo came from the rest, and that keeps a door frame from seeming to stand in the doorway.
"""

import math
from collections.abc import Container, Sequence

import numpy as np

from tolman.arrays import Bools, Floats, Ints
from tolman.config.robot import Robot
from tolman.geometry import wrap
from tolman.perception.free_space import LONGER_ECHO, FreeSpace
from tolman.perception.motion_history import MotionHistory
from tolman.perception.sonar_state import SonarState
from tolman.plane import FAR, NO_POINTS, Points, nearest, unit

KEPT_FOR = 2.5  # metres of wear, after which dead reckoning has moved a point too far to be of use
KEPT_BEHIND = 0.9  # metres
TIDY_EVERY = 0.4  # seconds
MOST_POINTS, MOST_DOUBTED = 600, 150
SHORT_ARC = 0.07  # metres, from its middle to its end
FIXED_AFTER = 0.8  # seconds
OFF_THE_LINE = 0.25  # metres by which the robot may be wrong about where it was taught

# Each point's strength, the wear when it was heard, and the times from which it is a fixture and was there.
# ECHO numbers the arc that it is part of, and is 0 if that moves, or is much shorter than the route predicts.
STRENGTH, BORN, ECHO, FIXED_FROM, THERE_FROM = range(5)


class ObstacleMap:
    def __init__(self, robot: Robot, sonar: SonarState, motion: MotionHistory) -> None:
        body, lag = robot.body, robot.body.delay + robot.board.run_on
        self._sonar, self._motion = sonar, motion
        self._free_space = FreeSpace(sonar, motion)
        # Echoes from beyond this are of no concern yet, and their arcs are too wide to say much.
        self.horizon = max(1.3, body.max_speed * (1.2 + lag + body.max_speed / body.max_accel))
        self._cell = min(0.04, sonar.radius / 4)
        half_cones = np.array(sonar.half_cones)
        spokes = 2 * math.ceil(half_cones.max() / math.radians(5.7)) + 1
        self._fan: Points = np.exp(1j * np.linspace(-half_cones, half_cones, spokes, axis=1))

        self.points: Points = NO_POINTS
        self._facts: Floats = np.empty((5, 0))
        self._echoes = 0
        self.doubted: Points = NO_POINTS  # dropped only because they lie on the taught track
        self._doubted_at = 0.0  # wear
        self._tidied = -math.inf
        # By sensor: an echo from empty space, and the heading then.
        self._unconfirmed: dict[int, tuple[float, float]] = {}

        count = len(sonar.bearings)
        # Each sensor's latest echo: where it was heard from, the way from there to its middle, and its arc.
        self._origins: Points = np.full(count, complex(FAR))
        self._rays: Points = np.zeros(count, complex)
        self._arcs: Points = np.full((count, spokes), complex(FAR))
        # This tick's echoes within the horizon, and how far each point of their arcs may be the source.
        self._new: list[int] = []
        self._strengths: Floats = np.empty((0, spokes))
        self._peaks: list[float] = []  # the greatest for each
        self.in_empty_space: list[int] = []  # those that came from where nothing stood a moment ago

    @property
    def heard(self) -> Points:
        """The whole arcs of the latest echoes of all working sensors."""
        near = [sensor for sensor, echo in enumerate(self._sonar.ranges) if echo < self.horizon]
        return self._arcs.take(near, axis=0).ravel() if near else NO_POINTS

    def hear(self) -> None:
        """Wears away what this tick's pings passed through. Their echoes wait for `add`."""
        sonar, motion, free_space = self._sonar, self._motion, self._free_space
        self._new, self.in_empty_space = [], []
        if not sonar.fresh:
            return
        self._drop_strays()
        free_space.begin_tick()
        for sensor in sonar.fresh:
            echo, beam = sonar.ranges[sensor], sonar.beam(sensor)
            origin = motion.position - motion.velocity * sonar.ages[sensor] + sonar.mounts[sensor] * beam
            length = echo + sonar.insets[sensor] if echo < FAR else FAR
            self._origins[sensor], self._rays[sensor] = origin, beam * length
            free_space.record(sensor, origin, beam, length)
            if echo < self.horizon:
                self._new.append(sensor)
        self._arcs = self._origins[:, None] + self._rays[:, None] * self._fan

        strengths = self._facts[STRENGTH]
        strengths -= free_space.empty_now(self.points)
        self._keep((strengths > 0.0).nonzero()[0])
        if len(self.doubted):
            self.doubted = self.doubted[free_space.empty_now(self.doubted) < LONGER_ECHO]
        if self._new:
            arcs = self._arcs.take(self._new, axis=0)
            self._strengths = 1.0 - free_space.empty_lately(arcs.ravel()).reshape(arcs.shape)
            self._peaks = list(map(max, self._strengths.tolist()))
            self.in_empty_space = [k for k, peak in zip(self._new, self._peaks, strict=True) if peak < 0.01]

    def evidence(self, sensor: int) -> tuple[float, float]:
        """How surely a new echo's whole arc was lately empty, and how much of it is beside fixtures."""
        if sensor not in self._new:
            return 0.0, 0.0
        beside = self._beside_fixtures(sensor).tolist()
        best = self._peaks[self._new.index(sensor)]
        return min(1 - best, 1.0), math.sqrt(sum(beside) / len(beside))

    def add(self, moving: Container[int], expected: Sequence[float] | None) -> None:
        """Given the sensors whose echoes may be those of something that moves."""
        if self._new:
            self._add(moving, expected)
        if self._motion.t - self._tidied >= TIDY_EVERY or len(self.points) > MOST_POINTS:
            self._tidy()

    def has_stood(self, centre: complex, radius: float) -> bool:
        """Whether something was heard about there a while ago, and has not been heard to go."""
        old = self._facts[THERE_FROM] < self._motion.t - FIXED_AFTER
        return bool((np.abs(self.points[old] - centre) < radius).any())

    def forget_trail(self, centre: complex, radius: float) -> None:
        """Drop the points about a mover, fixtures excepted."""
        fixed = self._facts[FIXED_FROM] < self._motion.t
        self._keep((fixed | (np.abs(self.points - centre) > radius)).nonzero()[0])

    def clear_taught_track(self, line: Points) -> None:
        """The robot was driven along this line, so an echo that can have come from beside it did.

        Of such an arc, the points on the track are dropped, and the outermost one always stays.
        """
        aside, echoes, radius = nearest(self.points, line), self._facts[ECHO], self._sonar.radius
        arcs = np.unique(echoes, return_inverse=True)[1]
        outermost = np.zeros(len(arcs))
        np.maximum.at(outermost, arcs, aside)
        inner = (aside < np.minimum(outermost[arcs], radius + OFF_THE_LINE)) & (
            outermost[arcs] > 0.7 * radius
        )
        inner &= echoes > 0
        if inner.any():
            self.doubted = np.concatenate([self.doubted, self.points[inner]])[-MOST_DOUBTED:]
            self._doubted_at = self._motion.wear
            self._keep((~inner).nonzero()[0])

    def _drop_strays(self) -> None:
        """Forget an echo from empty space when its sonar, still aimed the same way, next hears past it."""
        sonar = self._sonar
        for sensor in [sensor for sensor in self._unconfirmed if sensor in sonar.fresh]:
            echo, heading = self._unconfirmed.pop(sensor)
            if echo + 0.2 < sonar.ranges[sensor] < FAR and abs(wrap(heading - self._motion.heading)) < 0.15:
                self._keep((self.points[:, None] != self._arcs[sensor]).all(axis=1).nonzero()[0])

    def _add(self, moving: Container[int], expected: Sequence[float] | None) -> None:
        sonar, motion, strengths, peaks = self._sonar, self._motion, self._strengths, self._peaks
        of_echoes: list[float] = []  # the facts of each, with its peak for a strength
        for row, sensor in enumerate(self._new):
            echo = sonar.ranges[sensor]
            if sensor in self.in_empty_space:  # it came from somewhere, whatever was seen before
                beside_known = self._beside_fixtures(sensor)
                strengths[row], peaks[row] = beside_known, 1.0
                if not beside_known.any():
                    strengths[row], self._unconfirmed[sensor] = 1.0, (echo, motion.heading)
            # Dead reckoning errs by more than the width of a short arc, so no part of one can be ruled out.
            if echo + sonar.insets[sensor] < SHORT_ARC / sonar.half_cones[sensor]:
                strengths[row] = peaks[row] = 1.0
            self._echoes += 1
            untaught = sensor in moving or (expected is not None and echo < 0.7 * expected[sensor] - 0.2)
            fixed_from = math.inf if sensor in moving else motion.t + FIXED_AFTER
            of_echoes += peaks[row], motion.wear, 0.0 if untaught else self._echoes, fixed_from, motion.t
        facts = np.array(of_echoes).reshape(-1, 5).T.repeat(strengths.shape[1], axis=1)
        facts[STRENGTH] = shares = strengths.ravel() / facts[STRENGTH]
        kept = (shares > 0.01).nonzero()[0]
        self.points = np.concatenate([self.points, self._arcs.take(self._new, axis=0).take(kept)])
        self._facts = np.concatenate([self._facts, facts.take(kept, axis=1)], axis=1)

    def _beside_fixtures(self, sensor: int) -> Bools:
        """For each point of a sonar's arc. Noise brings a known wall's echo a little way into the room."""
        fixtures = self.points[self._facts[FIXED_FROM] < self._motion.t]
        return nearest(self._arcs[sensor], fixtures) < 0.05 + 0.08 * self._sonar.ranges[sensor]

    def _tidy(self) -> None:
        """Keep the newest point of each cell, and none that is old, left behind or under the robot itself."""
        motion, facts = self._motion, self._facts
        self._tidied = motion.t
        if motion.wear > self._doubted_at + KEPT_FOR:
            self.doubted = NO_POINTS
        cells = np.rint(self.points.real / self._cell) * 1e7 + np.rint(self.points.imag / self._cell)
        order = cells.argsort(kind="stable")
        edges = np.concatenate([[math.inf], cells[order], [-math.inf]])
        bounds = (edges[1:] != edges[:-1]).nonzero()[0]
        oldest, newest = order[bounds[:-1]], order[bounds[1:] - 1]
        facts[FIXED_FROM:, newest] = np.minimum(facts[FIXED_FROM:, oldest], facts[FIXED_FROM:, newest])

        offsets = self.points[newest] - motion.position
        wanted = np.abs(offsets) > 0.8 * self._sonar.radius
        wanted &= facts[BORN, newest] > motion.wear - KEPT_FOR
        if abs(motion.velocity) > 0.1:
            wanted &= (offsets / unit(motion.velocity)).real > -KEPT_BEHIND - self._sonar.radius
        self._keep(np.sort(newest[wanted])[-(MOST_POINTS * 3 // 4) :])

    def _keep(self, indices: Ints) -> None:
        if len(indices) < len(self.points):
            self.points, self._facts = self.points[indices], self._facts.take(indices, axis=1)
