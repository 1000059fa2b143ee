"""How to get there now, and whether it is safe."""

import math
from typing import Literal

import numpy as np
from msgspec.structs import replace

from tolman.anticipation.anticipator import Anticipator
from tolman.anticipation.memory import Memory
from tolman.anticipation.situation import Answer, Situation
from tolman.arrays import Bools, Floats
from tolman.behaviour.courtesy import Courtesy
from tolman.behaviour.dodger import Dodger
from tolman.behaviour.explorer import Explorer
from tolman.behaviour.follower import Follower
from tolman.behaviour.guard import Guard
from tolman.behaviour.line import Straightener, Way
from tolman.behaviour.motion import Motion
from tolman.behaviour.overhead import Overhead
from tolman.behaviour.plane import Points, to_rows, unit
from tolman.behaviour.ring import Ring
from tolman.behaviour.safe_floor import SafeFloor
from tolman.behaviour.stall import StallWatch
from tolman.behaviour.steering import Steering
from tolman.behaviour.surroundings import Surroundings
from tolman.behaviour.tracker import Tracker
from tolman.config.robot import Robot
from tolman.geometry import Pose
from tolman.signals import STILL, Mover, Reading, Twist

__all__ = ["Navigator", "Way"]

NO_ARENA = "The tracker does not see the robot inside its arena."


class Navigator:
    """Each tick: `sense`, then at most one of `follow`, `explore` and `chase`, then `guard`.

    Every position is in the caller's local, dead-reckoned frame.
    """

    def __init__(self, robot: Robot, memory: Memory) -> None:
        self._robot = robot
        body = robot.body
        # The Anticipator takes turns to begin at once, which is true only of moderate ones.
        brisk = min(body.max_turn, max(2.0, 0.08 * body.max_accel / body.radius))
        max_turn = brisk if body.drive == "differential" else None
        self.anticipator = Anticipator(memory, max_accel=body.max_accel, max_turn=max_turn, delay=body.delay)
        self.reset()

    def reset(self) -> None:
        """Forget the local frame and everything in it."""
        robot = self._robot
        self._motion = motion = Motion()
        self._ring = ring = Ring(robot, motion)
        self._surroundings = Surroundings(robot.body, ring, motion)
        self._tracker = Tracker(robot, ring, motion)
        self._overhead = Overhead(motion)
        self._steering = steering = Steering(robot.body, ring, motion)
        self._straightener = Straightener(robot.driving.max_detour)
        self._follower = Follower(robot, motion, steering)
        self._dodger = Dodger(robot, ring, motion, steering, self.anticipator)
        self._floor = SafeFloor(robot, motion, self._overhead, self._surroundings.horizon)
        self._explorer = Explorer(robot.body, motion, steering)
        self._courtesy = Courtesy(robot.body, motion)
        self._stall = StallWatch(ring, motion)
        self._guard = Guard(robot, ring, motion, self._surroundings)
        self._by_itself = False  # this tick's twist is the navigator's own, not a person's
        self._fenced_search = False
        self.dodging = False
        self.movers: list[Mover] = []
        self.obstruction: str | None = None  # why this tick's motion is prevented
        self.reached = False  # by `explore` or `chase`

    @property
    def obstacles(self) -> Floats:
        return to_rows(self._surroundings.points)

    @property
    def moving_echoes(self) -> Bools:
        return self._tracker.moving_echoes

    @property
    def question(self) -> Situation | None:
        return self.anticipator.question if self.dodging else None

    @property
    def path(self) -> Floats | None:
        """Rows of t, x, y of the dodge being driven."""
        return self.anticipator.path if self._on_a_plan else None

    @property
    def dodge(self) -> Literal["memory", "host"] | None:
        return self.anticipator.source if self._on_a_plan else None

    def learn(self, question: Situation, answer: Answer) -> None:
        self.anticipator.learn(question, answer)

    def sense(self, reading: Reading, pose: Pose, fresh: Bools, expected: Floats | None) -> None:
        """`fresh` marks echoes not seen before; `expected` is the route's prediction, nan where unknown."""
        self._motion.update(reading.t, pose)
        self._ring.hear(reading, fresh)
        self._guard.sense(reading)
        self._stall.update(self._steering.sent, reading.odometry, self._by_itself)
        self._surroundings.update(expected)
        self._tracker.update(reading.blobs, self._surroundings.odd, self._surroundings.unexplained)
        self._overhead.update(reading.tracks)
        # Over an arena the tracker sees all that moves, and far better than the robot does.
        self.movers = self._overhead.movers + ([] if self._overhead.in_arena else self._tracker.movers())
        for mover in self.movers:
            if math.hypot(mover.vx, mover.vy) > 0.1:
                self._surroundings.forget_trail(complex(mover.x, mover.y), 2 * mover.radius + mover.sigma)
        self._fenced_search &= self._by_itself
        self.obstruction, self.reached, self._by_itself, self.dodging = None, False, False, False

    def follow(self, way: Way) -> Twist:
        if not len(way.points) or not np.isfinite(way.points).all():
            return self._halt("There is no line to follow.")
        stretch = self._straightener.stretch(way, self._motion.position)
        fenced = self._floor.is_fenced(stretch)
        self.dodging = self._dodger.is_needed(stretch, self.movers)
        if self.dodging:
            fence = self._overhead.walls if fenced else None
            twist = self._dodger.dodge(stretch, self.movers, self._surroundings.points, fence)
            if twist == STILL:
                self.obstruction = "Waiting for something that moves to pass."
        else:
            twist = self._follower.follow(stretch, self._obstacles(fenced))
            if self._follower.blocked:
                self.obstruction = "Something is in the way, and there is no room to go round it."
        twist = self._own(twist)
        return self._floor.inside_fence(twist) if fenced else self._floor.inside_band(twist, stretch)

    def explore(self, label: str) -> Twist:
        """Look for a coloured object. A search that is inside an arena stays there."""
        self._fenced_search = fenced = self._fenced_search or self._overhead.in_arena
        if fenced and not self._overhead.in_arena:
            return self._halt(NO_ARENA)
        twist = self._explorer.explore(label, self._tracker.find(label), self._obstacles(fenced))
        self.reached = self._explorer.reached
        if self._explorer.boxed_in:
            self.obstruction = "There is no way out of here."
        twist = self._own(twist)
        return self._floor.inside_fence(twist) if fenced else twist

    def chase(self, track_id: int | str) -> Twist:
        """Intercept something that an outside tracker follows."""
        target = next((mover for mover in self._overhead.movers if str(mover.id) == str(track_id)), None)
        if target is None:
            return self._halt(f"The tracker does not see {track_id}.")
        if not self._overhead.in_arena:
            return self._halt(NO_ARENA)
        # The target is solid, so "there" is beside it.
        beside = replace(target, radius=target.radius + 2 * self._robot.body.radius + 0.05)
        self.reached = abs(complex(target.x, target.y) - self._motion.position) <= beside.radius
        if self.reached:
            return STILL
        self.dodging = True
        others = [mover for mover in self.movers if mover is not target]
        twist = self._dodger.steer(beside, others, self._surroundings.points, self._overhead.walls, None)
        return self._floor.inside_fence(self._own(twist))

    def guard(self, twist: Twist, override: bool = False) -> Twist:
        """What the wheels will do in place of `twist`. An override creeps even where no sonar can vouch."""
        if self._stall.resting and not override:
            sent, why = STILL, None
        else:
            sent, why = self._guard.check(twist, self._courteous_speed(twist), override)
        if self._stall.stalled and twist != STILL:
            why = "The wheels are stalled or slipping."
        self.obstruction = why or self.obstruction
        self._steering.sent = sent
        return sent

    @property
    def _on_a_plan(self) -> bool:
        return self.dodging and not self._dodger.pulling_over

    def _halt(self, why: str) -> Twist:
        self.obstruction, self._by_itself = why, True
        return STILL

    def _own(self, twist: Twist) -> Twist:
        self._by_itself = True
        return self._steering.eased(twist)

    def _obstacles(self, fenced: bool) -> Points:
        points = self._surroundings.points
        return np.concatenate([points, self._floor.fence()]) if fenced else points

    def _courteous_speed(self, twist: Twist) -> float:
        velocity = complex(twist.vx, twist.vy) * self._motion.facing
        if not 0 < abs(velocity) < math.inf:
            return math.inf
        # A checked path curves, so it is not judged by where the robot happens to point.
        checked = self._on_a_plan and self._dodger.scrapes_by(self._overhead.movers)
        allowed = math.inf if checked else self._courtesy.speed_among_movers(velocity, self._overhead.movers)
        if self._overhead.in_arena:
            return allowed
        # A person who drives can see for themselves what is only a stray echo or a new box.
        tracks = [
            track
            for track in self._tracker.tracks
            if self._tracker.is_mover(track) or (self._by_itself and track.suspect)
        ]
        if self._by_itself:
            allowed = min(allowed, self._courtesy.speed_after_alarms(unit(velocity), self._tracker.alarms))
        return min(allowed, self._courtesy.speed_among_tracks(unit(velocity), tracks))
