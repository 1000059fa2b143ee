"""The limit that obstacles set: the robot must be able to stop short of them."""

import cmath

import numpy as np

from tolman.config.robot import Body, Robot
from tolman.control.braking import side_margin, standoff, stopping_speed
from tolman.control.path_follower import EASING
from tolman.control.wish import SpeedLimit
from tolman.perception.local_map import LocalMap
from tolman.plane import Points, free_run, unit
from tolman.safety.tuning import TUNING
from tolman.signals import Twist

BRAKING = "braking distance"


def reaction_time(robot: Robot, local_map: LocalMap) -> float:
    """A command holds until the next tick or, should the runtime die, until the dead-man acts."""
    return robot.body.delay + max(local_map.motion.period, robot.board.run_on)


def braking_limit(robot: Robot, local_map: LocalMap, twist: Twist) -> SpeedLimit:
    body, sonar, obstacle_map = robot.body, local_map.sonar, local_map.obstacle_map
    direction, radius = unit(complex(twist.vx, twist.vy)), body.radius + side_margin(body)
    obstacles = np.concatenate([obstacle_map.points, obstacle_map.heard]) - local_map.motion.position
    onward = direction * local_map.motion.facing
    free = free_run(obstacles, onward, radius)
    reaction = reaction_time(robot, local_map)
    if abs(twist.wz) > 0.1:
        bend = cmath.rect(1, max(-0.5, min(0.5, twist.wz * reaction)))
        free = min(free, free_run(obstacles, onward * bend, radius))
    age = max([sonar.ages[sensor] for sensor in sonar.watchers(direction)])
    speed = stopping_speed(free - standoff(body), reaction + age, body.max_accel) / TUNING.overspeed
    return SpeedLimit(BRAKING, speed, "Something is in the way.")


def smooth_face_limit(robot: Robot, local_map: LocalMap, twist: Twist) -> SpeedLimit:
    body = robot.body
    free = local_map.smooth_faces.free_run(unit(local_map.motion.over_floor(twist)), standoff(body))
    speed = stopping_speed(free, reaction_time(robot, local_map), body.max_accel) / TUNING.overspeed
    if local_map.smooth_faces.has_gaps:
        speed = min(speed, TUNING.half_blind)
    return SpeedLimit("smooth face", speed, "Something smooth may stand aslant across the way.")


def taught_gap_limit(robot: Robot, local_map: LocalMap, twist: Twist) -> SpeedLimit:
    """Where only the lesson says that there is room, the sonars must have time to say otherwise."""
    body, doubted = robot.body, _seen_from_body(local_map, local_map.obstacle_map.doubted)
    free = free_run(doubted, unit(complex(twist.vx, twist.vy)), body.radius + side_margin(body))
    speed = stopping_speed(free - body.radius / 2, reaction_time(robot, local_map), body.max_accel)
    return SpeedLimit("taught gap", max(speed, TUNING.creep), EASING)


def in_the_way(body: Body, local_map: LocalMap, twist: Twist) -> Points:
    """The remembered points that keep the robot from setting off, in its own frame."""
    direction = unit(complex(twist.vx, twist.vy))
    points = _seen_from_body(local_map, local_map.obstacle_map.points)
    radius, onward = body.radius + side_margin(body), points / direction
    near = np.abs(onward - standoff(body)) < radius + 0.03
    return points[near & (onward.real > 0) & (np.abs(onward.imag) < radius)]


def _seen_from_body(local_map: LocalMap, points: Points) -> Points:
    return (points - local_map.motion.position) * local_map.motion.facing.conjugate()
