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
from tolman.behaviour.guard import Guard, stopping_speed
from tolman.behaviour.line import Straightener, Stretch, Way
from tolman.behaviour.motion import Motion
from tolman.behaviour.overhead import Overhead
from tolman.behaviour.plane import Points, dot, free_run, to_rows, unit
from tolman.behaviour.ring import Ring
from tolman.behaviour.stall import StallWatch
from tolman.behaviour.steering import Steering
from tolman.behaviour.surroundings import Surroundings
from tolman.behaviour.tracker import Tracker
from tolman.config.robot import Robot
from tolman.geometry import Pose
from tolman.signals import STILL, Mover, Reading, Twist

__all__ = ["Navigator", "Way"]

NARROWEST_BAND = 0.2  # metres from the line that steering needs, even where no detour is allowed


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
        self._dodger = Dodger(robot, motion, steering, self._overhead, self.anticipator)
        self._explorer = Explorer(robot.body, motion, steering)
        self._courtesy = Courtesy(robot.body, motion)
        self._stall = StallWatch(ring, motion)
        self._guard = Guard(robot, ring, motion, self._surroundings)
        self._by_itself = False  # this tick's twist is the navigator's own, not a person's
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
        self.obstruction, self.reached, self._by_itself, self.dodging = None, False, False, False

    def follow(self, way: Way) -> Twist:
        if not len(way.points) or not np.isfinite(way.points).all():
            return self._halt("There is no line to follow.")
        stretch = self._straightener.stretch(way, self._motion.position)
        self.dodging = self._dodger.is_needed(stretch, self.movers)
        if self.dodging:
            twist = self._dodger.dodge(stretch, self.movers, self._surroundings.points)
        else:
            twist = self._follower.follow(stretch, self._obstacles_and_fence())
            if self._follower.blocked:
                self.obstruction = "Something is in the way, and there is no room to go round it."
        return self._on_safe_floor(twist, stretch)

    def explore(self, label: str) -> Twist:
        twist = self._explorer.explore(label, self._tracker.find(label), self._obstacles_and_fence())
        self.reached = self._explorer.reached
        if self._explorer.boxed_in:
            self.obstruction = "There is no way out of here."
        return self._on_safe_floor(twist, None)

    def chase(self, track_id: int | str) -> Twist:
        """Intercept something that an outside tracker follows."""
        target = next((mover for mover in self._overhead.movers if str(mover.id) == str(track_id)), None)
        if target is None:
            return self._halt(f"The tracker does not see {track_id}.")
        if not self._overhead.in_arena:
            return self._halt("The robot is outside the tracker's arena.")
        # The target is solid, so "there" is beside it.
        beside = replace(target, radius=target.radius + 2 * self._robot.body.radius + 0.05)
        self.reached = abs(complex(target.x, target.y) - self._motion.position) <= beside.radius
        if self.reached:
            return STILL
        self.dodging = True
        others = [mover for mover in self.movers if mover is not target]
        twist = self._dodger.steer(beside, others, self._surroundings.points, self._overhead.walls, None)
        return self._on_safe_floor(twist, None)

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
        self.obstruction = why
        return STILL

    def _obstacles_and_fence(self) -> Points:
        points = self._surroundings.points
        return np.concatenate([points, self._fence()]) if self._overhead.in_arena else points

    def _fence(self) -> Points:
        body = self._robot.body
        return self._overhead.fence_near(self._surroundings.horizon, body.radius / 2)

    def _on_safe_floor(self, twist: Twist, stretch: Stretch | None) -> Twist:
        """The last step of whatever the navigator decides by itself."""
        self._by_itself = True
        twist = self._steering.eased(twist)
        if self._overhead.in_arena:
            return self._inside_arena(twist)
        return twist if stretch is None else self._inside_band(twist, stretch)

    def _inside_band(self, twist: Twist, stretch: Stretch) -> Twist:
        """Brake in time for the edge of the floor that was taught. The way back in is always open."""
        motion, max_detour = self._motion, self._robot.driving.max_detour
        outward = unit(motion.position - stretch.line.at(stretch.along))
        leaving = dot(complex(twist.vx, twist.vy) * motion.facing, outward)
        if leaving <= 0.02:
            return twist
        room = max(max_detour, NARROWEST_BAND) - stretch.aside - 0.03
        return _slowed(twist, (self._stopping_speed(room) + 0.01) / leaving)

    def _inside_arena(self, twist: Twist) -> Twist:
        motion = self._motion
        velocity = complex(twist.vx, twist.vy) * motion.facing
        if not velocity:
            return twist
        fence = self._fence() - motion.position
        swings = np.exp(1j * self._steering.lag * np.array([0, twist.wz, motion.turn_rate + twist.wz]))
        room = min(
            free_run(fence, unit(velocity) * swing, self._robot.body.radius) for swing in swings.tolist()
        )
        return _slowed(twist, self._stopping_speed(room) / abs(velocity))

    def _stopping_speed(self, distance: float) -> float:
        return stopping_speed(distance, self._steering.lag, self._robot.body.max_accel)

    def _courteous_speed(self, twist: Twist) -> float:
        velocity = complex(twist.vx, twist.vy) * self._motion.facing
        if not 0 < abs(velocity) < math.inf:
            return math.inf
        # A checked path curves, so it is not judged by where the robot happens to point.
        checked = self._on_a_plan and self.anticipator.safe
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


def _slowed(twist: Twist, factor: float) -> Twist:
    return twist if factor >= 1 else Twist(twist.vx * factor, twist.vy * factor, twist.wz)
