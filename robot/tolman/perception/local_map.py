"""All that is known of the few metres round the robot, in its local, dead-reckoned frame."""

import math
from collections.abc import Sequence

import numpy as np

from tolman.arrays import Bools, Floats
from tolman.config.robot import Robot
from tolman.geometry import Pose
from tolman.perception.crowd import Crowd
from tolman.perception.echo_classifier import LIKELY, SURE, SUSPECT, EchoClassifier
from tolman.perception.felt_obstacles import FeltObstacles
from tolman.perception.motion_history import MotionHistory
from tolman.perception.obstacle_map import ObstacleMap
from tolman.perception.overhead import Overhead
from tolman.perception.smooth_faces import SmoothFaces
from tolman.perception.sonar_state import SonarState
from tolman.perception.stall import StallWatch
from tolman.perception.strangers import Strangers
from tolman.perception.tracker import Tracker
from tolman.plane import Points, place_of, to_rows, velocity_of
from tolman.signals import Mover, Reading, Twist


class LocalMap:
    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        motion = MotionHistory()
        self.felt = FeltObstacles(robot.body, SonarState(robot, motion), motion)
        self.reset()

    def reset(self) -> None:
        """Forget everything, except a drop."""
        robot = self._robot
        self.motion = motion = MotionHistory()
        self.sonar = sonar = SonarState(robot, motion)
        self.obstacle_map = ObstacleMap(robot, sonar, motion)
        self.smooth_faces = SmoothFaces(sonar, motion)
        self.classifier = EchoClassifier(sonar, motion, self.obstacle_map)
        self.strangers = Strangers(sonar, motion, self.classifier, self.obstacle_map)
        self.crowd = Crowd()
        self.tracker = Tracker(robot, sonar, motion)
        self.overhead = Overhead(motion)
        self.stall = StallWatch(sonar, motion)
        self.felt = self.felt.after_a_carry(sonar, motion)
        self.movers: list[Mover] = []

    def confirm_carry(self) -> None:
        """A person has said where the robot is, so a drop met before a suspected carry is elsewhere."""
        self.felt.confirm_carry()

    def update(
        self,
        reading: Reading,
        pose: Pose,
        fresh: Sequence[bool],
        expected: Floats | None,
        nearby: Floats | None = None,
    ) -> None:
        """`fresh` marks echoes not seen before; `expected` is the route's prediction, nan where unknown.

        `nearby` is, for each sensor, the ranges of the taught surfaces in and beside its cone.
        """
        ahead = None if expected is None else expected.tolist()
        self.motion.update(reading.t, pose)
        self.sonar.hear(reading, fresh)
        self.felt.sense(reading)
        self.stall.update(self.motion.sent, reading.odometry, self.motion.steered)
        self.obstacle_map.hear()
        self.classifier.update(ahead, nearby, self.movers, self.crowd.presence)
        self.obstacle_map.add(self.classifier.more_likely_than(SUSPECT), ahead)
        self.smooth_faces.update(ahead)
        self.tracker.update(reading.blobs, self.classifier.moving)
        self.overhead.update(reading.tracks)
        # Over an arena the tracker sees all that moves, and far better than the robot does.
        self.movers = self.overhead.movers + ([] if self.in_arena else self.tracker.movers)
        self.strangers.update()
        ranges = [one.echo for one in self.strangers.heard if one.moving > SURE]
        ranges += [abs(place_of(mover) - self.motion.position) for mover in self.tracker.movers]
        self.crowd.update(
            self.motion.elapsed, min(ranges, default=math.inf), walking=not self.tracker.slow_movers
        )
        for mover in self.movers:
            if abs(velocity_of(mover)) > 0.1:
                self.obstacle_map.forget_trail(place_of(mover), 2 * mover.radius + mover.sigma)

    def note_command(self, sent: Twist, steered: bool, pace: float) -> None:
        """What went to the wheels at the end of a tick. The next reading is judged against it."""
        self.motion.sent, self.motion.steered, self.motion.pace = sent, steered, pace

    @property
    def points(self) -> Points:
        """Of all that stands still, heard or felt."""
        heard, felt = self.obstacle_map.points, self.felt.points
        return np.concatenate([heard, felt]) if len(felt) else heard

    @property
    def obstacles(self) -> Floats:
        """The same, as rows of x, y."""
        return to_rows(self.points)

    @property
    def fence(self) -> Points:
        """The part of an arena's fence that is near."""
        return self.overhead.fence_near(self.obstacle_map.horizon, self._robot.body.radius / 2)

    @property
    def people_about(self) -> bool:
        return self.crowd.people_about

    @property
    def moving_echoes(self) -> Bools:
        moving = np.zeros(len(self.sonar.bearings), bool)
        moving[self.classifier.more_likely_than(LIKELY)] = True
        return moving

    @property
    def in_arena(self) -> bool:
        """Whether an overhead tracker sees the robot inside its fence."""
        return self.overhead.in_arena
