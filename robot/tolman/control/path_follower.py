"""Drives along the taught line, and round what stands on it."""

import cmath
import math

import numpy as np

from tolman.config.robot import Robot
from tolman.control.braking import standoff, stopping_speed
from tolman.control.detour import Detour, DetourPlanner
from tolman.control.line import LineAhead, Polyline
from tolman.control.steering import Steering
from tolman.control.wish import SpeedLimit
from tolman.mission.action import Way
from tolman.perception.motion_history import MotionHistory
from tolman.plane import FAR, Points, any_within, dot, free_run, nearest, unit
from tolman.signals import STILL, Twist

ON_GOAL = 0.02  # metres
NEAR_ENOUGH = 0.12  # to a goal that is up against something
REPLAN_EVERY = 0.25  # seconds
WAIT_SHORT_BY = 0.15  # metres before an obstacle with no way round, which leaves room for whoever moves it
LOOK_ROUND_AFTER = 1.0  # seconds at a standstill
LOOK_ROUND_ANGLE = 0.6
SQUEEZING, SQUEEZE_TIME = 0.06, 0.7  # m/s with no room at all; seconds to close what room there is
LINE_ERROR = 0.05  # metres by which it is commonly off the line that it was taught
GETTING_ON = 0.15  # metres along the line
EASING = "It is easing through a gap that it was taught."
NO_ROOM = "Something is in the way, and there is no room to go round it."


class PathFollower:
    def __init__(self, robot: Robot, motion: MotionHistory, steering: Steering) -> None:
        self._body, self._motion, self._steering = robot.body, motion, steering
        self._planner = DetourPlanner(robot.body, robot.driving.max_detour)
        self._lookahead = max(min(0.45, 3 * robot.body.radius), 1.2 * robot.body.max_speed)
        # Long enough to turn about and cross the band.
        self._patience = 4 + math.tau / robot.body.max_turn + 1 / robot.body.max_speed
        self._right_by = min(0.72 * self._planner.roomy, robot.driving.max_detour / 2)
        self._detour: Detour | None = None
        self._planned = -math.inf
        self._astern = False
        self._stopped_since: float | None = None
        self._last_call = -math.inf
        self._gained = 0.0  # metres along the line since `_gaining_since`
        self._gaining_since = 0.0
        self.reached = False  # as near to the line's end as it can get
        self.blocked = False  # until it gets on again, however it shuffles meanwhile
        self.kept: SpeedLimit | None = None  # by this tick's twist

    @property
    def hemmed_in(self) -> bool:
        return self.blocked or (self._detour is not None and not self._detour.open)

    def follow(self, stretch: LineAhead, obstacles: Points, keep_right: bool, way: Way) -> Twist:
        motion, body, astern = self._motion, self._body, way.astern
        if motion.t - self._last_call > 1.0 or astern != self._astern:
            self._detour, self._stopped_since, self._astern = None, None, astern
            self._got_on()
        self._last_call, self.reached, self.kept = motion.t, False, None
        self._gained += dot(motion.velocity, stretch.line.direction(stretch.along)) * motion.elapsed
        self._gained = max(self._gained, -0.5)
        if self._gained > GETTING_ON:
            self._got_on()
        self.blocked |= motion.t - self._gaining_since > self._patience
        to_end = abs(complex(stretch.line.points[-1]) - motion.position)
        if stretch.ends and max(stretch.left, to_end) < 1.3 * self._lookahead:
            twist = self._finish(stretch, obstacles - motion.position)
            if twist is not None:
                return twist

        # People who cannot get by hang about the robot, and hold it to a creep.
        right_by = self._right_by * (keep_right and not (stretch.ends and stretch.left < 3 * self._lookahead))
        self._plan(stretch, obstacles, right_by)
        line, along = stretch.line, stretch.along
        if self._detour is not None:
            line = self._detour.line
            along = line.locate(motion.position, within=0.3)[0]
            obstacles = obstacles - motion.position
            offset = self._aim(line, along, obstacles)
        else:
            offset = line.at(along + self._lookahead) - motion.position
            if right_by:
                offset -= 1j * right_by * line.direction(along + self._lookahead)

        speed = self._speed_through(way.width)
        if stretch.ends:
            speed = min(speed, self._speed_to_stop_in(max(stretch.left, to_end)))
        if self._detour is not None:
            free = free_run(obstacles, unit(offset), self._planner.tight) - standoff(body)
            if (squeezed := self._speed_past(obstacles, unit(offset))) < speed:
                speed = squeezed
                self.kept = SpeedLimit("tight squeeze", speed, "It is passing close to something.")
            if not self._detour.open:
                free = min(free, line.length - along - min(WAIT_SHORT_BY, body.radius))
                if (short := self._speed_to_stop_in(free)) < speed:
                    speed, self.kept = short, SpeedLimit("no way", short, NO_ROOM)
                if free < 0.02:
                    return self._look_round(stretch.line.direction(stretch.along))
            if free < 0.01 or abs(offset) < ON_GOAL:
                return self._look_round(offset)
        self._stopped_since = None
        return self._make_for(offset, speed, stretch.heading)

    def _speed_through(self, width: float) -> float:
        """A frame may lie between two cones, and show only in the last few centimetres."""
        easing = SQUEEZING + max(width / 2 - self._body.radius - LINE_ERROR, 0.0) / SQUEEZE_TIME
        if easing < self._body.max_speed:
            self.kept = SpeedLimit("taught gap", easing, EASING)
        return min(easing, self._body.max_speed)

    def _finish(self, stretch: LineAhead, obstacles: Points) -> Twist | None:
        """The last straight run, if it is clear. A goal may lie nearer to a wall than a detour would go."""
        offset = complex(stretch.line.points[-1]) - self._motion.position
        free = free_run(obstacles, unit(offset), self._planner.tight) - standoff(self._body)
        if abs(offset) < ON_GOAL or (free < ON_GOAL and abs(offset) < NEAR_ENOUGH):
            self._got_on()
            self.reached = True
            return STILL
        if free < abs(offset) - NEAR_ENOUGH + ON_GOAL:
            return None
        self._detour = self._stopped_since = None
        speed = min(self._body.max_speed, self._speed_to_stop_in(abs(offset)))
        return self._make_for(offset, speed, stretch.heading)

    def _make_for(self, offset: complex, speed: float, heading: float) -> Twist:
        return (self._steering.astern if self._astern else self._steering.towards)(offset, speed, heading)

    def _got_on(self) -> None:
        self._gained, self._gaining_since, self.blocked = 0.0, self._motion.t, False

    def _speed_to_stop_in(self, distance: float) -> float:
        return stopping_speed(distance, 2 * self._steering.lag + 0.2, self._body.max_accel / 2)

    def _speed_past(self, obstacles: Points, direction: complex) -> float:
        """Slowly through a squeeze, so that the sonars hear it more often before it can touch."""
        gap = np.abs(obstacles[(obstacles / direction).real > 0]).min(initial=FAR) - self._body.radius
        return SQUEEZING + max(float(gap), 0.0) / SQUEEZE_TIME

    def _plan(self, stretch: LineAhead, obstacles: Points, right_by: float) -> None:
        motion, planner = self._motion, self._planner
        if motion.t - self._planned < REPLAN_EVERY and self._detour is not None:
            return
        ahead = stretch.line.sample(planner.stations(stretch))
        if right_by:
            ahead -= 1j * right_by * stretch.line.direction(stretch.along + self._lookahead)
        places = np.concatenate([ahead, [motion.position]])
        if stretch.aside < planner.roomy and not any_within(places, obstacles, planner.roomy):
            self._detour = None
        else:
            self._detour = planner.plan(stretch, motion.position, obstacles, self._detour, right_by)
            self._planned = motion.t

    def _aim(self, line: Polyline, along: float, obstacles: Points) -> complex:
        """The farthest point within the look-ahead that can be made for directly, from the robot."""
        position = self._motion.position
        offsets = line.sample(along + self._lookahead * np.array([1, 0.75, 0.55, 0.4, 0.25])) - position
        close = obstacles[np.abs(obstacles) < self._lookahead + 2 * self._planner.roomy]
        room = nearest(offsets[:, None] * np.array([0.2, 0.4, 0.6, 0.8, 1]), close).min(axis=1)
        # A short cut may cost a little of the room that the planned line has, but never most of it.
        planned = nearest(offsets, close).min()
        enough = min(self._planner.roomy, max(planned - 0.02, (planned + self._planner.tight) / 2))
        return complex(offsets[(room >= min(enough, room.max())).argmax()])

    def _look_round(self, offset: complex) -> Twist:
        """Sweep the cones over the obstacle: it may have gone, or be narrower than its echoes."""
        motion = self._motion
        self.kept = SpeedLimit("no way", 0.0, NO_ROOM)
        if self._stopped_since is None:
            self._stopped_since = motion.t
        waited = motion.t - self._stopped_since
        if waited > LOOK_ROUND_AFTER and not self.blocked:
            self.blocked, self._gained = True, 0.0
        sweep = LOOK_ROUND_ANGLE * math.sin(max(waited - LOOK_ROUND_AFTER, 0.0))
        return self._steering.turn(cmath.phase(-offset if self._astern else offset) + sweep - motion.heading)
