"""Turns the mission's action into the twist that the robot wishes to drive."""

import math
from typing import Literal, assert_never

import numpy as np
from msgspec.structs import replace

from tolman.anticipation.anticipator import Anticipator
from tolman.anticipation.memory import Memory
from tolman.anticipation.situation import Answer, Situation
from tolman.arrays import Floats
from tolman.config.robot import Robot
from tolman.control.aligning import aligning
from tolman.control.braking import standoff
from tolman.control.bump_recovery import BACKING_SPEED, backing_off
from tolman.control.dodger import Dodger
from tolman.control.explorer import Explorer
from tolman.control.line import LineAhead, Straightener
from tolman.control.path_follower import NO_ROOM, PathFollower
from tolman.control.steering import Steering
from tolman.control.wish import SpeedLimit, Wish
from tolman.geometry import Pose
from tolman.mission.action import Action, Align, ByHand, Explore, Follow, Pursue, Stand, Turn, Way
from tolman.perception.local_map import LocalMap
from tolman.plane import Points, free_run, free_span, place_of, unit, velocity_of
from tolman.signals import STILL, Mover, Twist

CHASE_SLACK, HEADWAY = 0.05, 0.27  # metres; seconds
WAY_OUT = 0.25  # metres beyond a fence; a line that goes less far only seems to, by the localizer's error
GIVING_WAY = 0.8  # of top speed, under which a dodge counts as held back
PASSING_ROOM = 0.15  # metres to spare, between two robots and the walls
TIGHT_GAP = 0.22  # metres to spare, under which a frame's echoes would steer it into the other side
TRACK_AHEAD = np.arange(-0.2, 1.6, 0.05)  # metres along the line
LISTENING_TURN = 0.6  # rad/s
LISTENING = SpeedLimit(
    "listening", 0.0, "The way ahead does not echo as it did, so it listens for a smooth door."
)
WAITING = "Waiting for something that moves to pass."
NO_WAY_OUT = "There is no way out of here."
NO_ARENA = "The tracker does not see the robot inside its arena."


class Controller:
    """Every position is in the local map's frame."""

    def __init__(self, robot: Robot, memory: Memory, local_map: LocalMap) -> None:
        self._robot, self._map = robot, local_map
        body = robot.body
        # The Anticipator takes turns to begin at once, which is true only of moderate ones.
        brisk = min(body.max_turn, max(2.0, 0.08 * body.max_accel / body.radius))
        max_turn = brisk if body.drive == "differential" else None
        self.anticipator = Anticipator(memory, max_accel=body.max_accel, max_turn=max_turn, delay=body.delay)
        self.reset()

    def reset(self) -> None:
        robot, local_map = self._robot, self._map
        self._motion = motion = local_map.motion
        self._steering = steering = Steering(robot.body, local_map.sonar, motion)
        self._straightener = Straightener(robot.driving.max_detour)
        self._follower = PathFollower(robot, motion, steering)
        self._dodger = Dodger(robot, local_map.sonar, motion, steering, self.anticipator)
        self._explorer = Explorer(robot.body, motion, steering)
        self._fenced_search = False
        self.dodging = False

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

    def step(self, action: Action) -> Wish:
        """Once a tick, after the local map's update."""
        if self._motion is not self._map.motion:  # the local map has started afresh
            self.reset()
        self._fenced_search &= self._motion.steered
        self.dodging = False
        match action:
            case Stand():
                return Wish(STILL)
            case Turn(rate):
                return Wish(Twist(wz=rate))
            case ByHand(twist, override):
                return Wish(twist, override=override)
            case Follow(way):
                return self._follow(way)
            case Align(pose):
                return self._align(pose)
            case Explore(label):
                return self._explore(label)
            case Pursue(track):
                return self._pursue(track)
        assert_never(action)

    def _follow(self, way: Way) -> Wish:
        local_map = self._map
        if not len(way.points) or not np.isfinite(way.points).all():
            return self._halt("There is no line to follow.")
        stretch = self._straightener.stretch(way, self._motion.position)
        onward = stretch.line.direction(stretch.along)
        if local_map.felt.bars(onward):
            return self._halt(local_map.felt.met)
        fenced = self._is_fenced(stretch)
        self.dodging = not way.astern and self._dodger.is_needed(stretch, self._worth_dodging())
        if self.dodging:
            fence = local_map.overhead.walls if fenced else None
            twist = self._dodger.dodge(stretch, local_map.movers, local_map.points, fence)
            wish = self._dodge(twist)
            if twist == STILL:
                wish = replace(wish, obstruction=WAITING)
        elif turn := local_map.smooth_faces.turn_to_ping(onward):
            wish = self._steered(Twist(wz=math.copysign(LISTENING_TURN, turn)), LISTENING)
        else:
            follower = self._follower
            tight = follower.hemmed_in or way.width < 2 * self._robot.body.radius + TIGHT_GAP
            if way.proven and tight and (follower.blocked or not local_map.people_about):
                local_map.obstacle_map.clear_taught_track(stretch.line.sample(stretch.along + TRACK_AHEAD))
            keep_right = local_map.people_about and not fenced
            twist = follower.follow(stretch, self._obstacles(fenced), keep_right, way)
            wish = self._steered(twist, follower.kept, NO_ROOM if follower.blocked else None)
            wish = replace(wish, reached=follower.reached)
        return replace(
            wish, fenced=fenced, band=None if fenced else stretch, room_to_pass=self._is_wide(onward)
        )

    def _is_wide(self, onward: complex) -> bool:
        radius, points = self._robot.body.radius, self._map.points - self._motion.position
        return free_span(points, 1j * onward, radius) > 2 * radius + PASSING_ROOM

    def _align(self, pose: Pose) -> Wish:
        """There is no way round, so what it has bumped into, or a drop, halts it."""
        twist, motion, felt = aligning(pose, self._steering), self._motion, self._map.felt
        way, body = unit(motion.over_floor(twist)), self._robot.body
        if twist.vx and free_run(felt.points - motion.position, way, body.radius) < standoff(body):
            return self._halt(felt.met)
        return replace(self._steered(twist, None), reached=twist == STILL)

    def _explore(self, label: str) -> Wish:
        """A search that is inside an arena stays there."""
        self._fenced_search = fenced = self._fenced_search or self._map.in_arena
        if fenced and not self._map.in_arena:
            return self._halt(NO_ARENA)
        explorer = self._explorer
        twist = explorer.explore(label, self._map.tracker.find(label), self._obstacles(fenced))
        if explorer.boxed_in:
            wish = self._steered(twist, SpeedLimit("no way", 0.0, NO_WAY_OUT), NO_WAY_OUT)
        else:
            wish = self._steered(twist, explorer.kept)
        return replace(wish, reached=explorer.reached, fenced=fenced)

    def _pursue(self, track: int | str) -> Wish:
        local_map = self._map
        target = next((mover for mover in local_map.overhead.movers if str(mover.id) == str(track)), None)
        if target is None:
            return self._halt(f"The tracker does not see {track}.")
        if not local_map.in_arena:
            return self._halt(NO_ARENA)
        # The target is solid, so "there" is beside it, and the robot keeps a headway behind one that flees.
        beside = replace(target, radius=target.radius + 2 * self._robot.body.radius)
        headway = CHASE_SLACK + HEADWAY * abs(velocity_of(target))
        if abs(place_of(target) - self._motion.position) <= beside.radius + headway:
            return Wish(STILL, reached=True)
        self.dodging = True
        others = [mover for mover in local_map.movers if mover is not target]
        twist = self._dodger.steer(beside, others, local_map.points, local_map.overhead.walls, None)
        return replace(self._dodge(twist), fenced=True, quarry=target)

    @property
    def _on_a_plan(self) -> bool:
        return self.dodging and not self._dodger.pulling_over

    def _halt(self, why: str) -> Wish:
        twist = backing_off(self._robot.body, self._map) or STILL
        kept = SpeedLimit("no way", abs(self._motion.over_floor(twist)), why)
        return Wish(twist, steered=True, obstruction=why, kept=kept)

    def _steered(self, twist: Twist, kept: SpeedLimit | None, obstruction: str | None = None) -> Wish:
        """Backing away from a bump comes before all else."""
        if (back := backing_off(self._robot.body, self._map)) is not None:
            twist, kept = back, SpeedLimit("bumper or drop", BACKING_SPEED, self._map.felt.met)
        return Wish(self._steering.eased(twist), steered=True, obstruction=obstruction, kept=kept)

    def _dodge(self, twist: Twist) -> Wish:
        speed, kept = abs(self._motion.over_floor(twist)), None
        if speed < GIVING_WAY * self._robot.body.max_speed:
            kept = SpeedLimit("dodge", speed, "Keeping clear of something that moves." if speed else WAITING)
        checked = self._on_a_plan and self._dodger.scrapes_by(self._map.overhead.movers)
        return replace(self._steered(twist, kept), checked=checked)

    def _is_fenced(self, stretch: LineAhead) -> bool:
        """Whether an arena takes the band's place. It does not on a route that leaves the arena."""
        outside = self._map.overhead.distance_outside
        return self._map.in_arena and all(
            outside(stretch.line.at(stretch.along + distance)) < WAY_OUT for distance in (0.7, 1.4)
        )

    def _obstacles(self, fenced: bool) -> Points:
        return np.concatenate([self._map.points, self._map.fence]) if fenced else self._map.points

    def _worth_dodging(self) -> list[Mover]:
        """A walker who is noticed late cannot be outrun. For them the robot only slows."""
        local_map = self._map
        if local_map.in_arena:
            return local_map.movers
        speed = min(self._motion.pace, self._robot.body.max_speed)
        timely = self._dodger.in_good_time(local_map.tracker.movers, speed)
        return local_map.overhead.movers + local_map.tracker.slow_movers + timely
