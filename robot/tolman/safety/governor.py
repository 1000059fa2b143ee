"""The last word in software: every command is held to the least of a list of named speed limits."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from tolman.config.robot import Robot
from tolman.control.wish import SpeedLimit, Wish
from tolman.mission.action import Feedback
from tolman.perception.local_map import LocalMap
from tolman.plane import unit
from tolman.safety.faults import BAD_COMMAND, STALL, fault_limits
from tolman.safety.floor import floor_limits
from tolman.safety.obstacles import BRAKING, braking_limit, in_the_way, smooth_face_limit, taught_gap_limit
from tolman.safety.peek import Peek
from tolman.safety.people import HIDING_PLACES, PeopleLimits
from tolman.safety.tuning import TUNING
from tolman.safety.wheel_shaper import WheelShaper, slowed
from tolman.signals import STILL, Twist

__all__ = ["Governed", "Governor", "SpeedLimit"]


class Governed(NamedTuple):
    twist: Twist  # for the wheels
    limit: SpeedLimit | None  # the one that binds, however slightly
    feedback: Feedback


class Governor:
    def __init__(self, robot: Robot, local_map: LocalMap) -> None:
        self._robot, self._map = robot, local_map
        self.reset()

    def reset(self) -> None:
        self._motion = self._map.motion
        self._people = PeopleLimits(self._robot, self._map)
        self._shaper = WheelShaper(self._robot)
        self._peek = Peek(self._robot.body, self._map.sonar, self._motion)

    def limit(self, wish: Wish) -> Governed:
        """Once a tick, last. The local map is told what goes to the wheels."""
        if self._motion is not self._map.motion:  # the local map has started afresh
            self.reset()
        robot, local_map, shaper = self._robot, self._map, self._shaper
        finite = all(map(math.isfinite, (wish.twist.vx, wish.twist.vy, wish.twist.wz)))
        wished = shaper.within_limits(wish.twist) if finite else STILL

        limits = list(fault_limits(local_map, wished, wish.override)) if finite else [BAD_COMMAND]
        people = list(self._people.limits(wish, wished))
        # The turn is settled first, since it bends the path on which the robot must be able to stop.
        most_turn = min((limit.turn for limit in limits + people), default=math.inf)
        twist = Twist(wished.vx, wished.vy, max(-most_turn, min(most_turn, wished.wz)) or 0.0)
        if twist.vx or twist.vy:
            limits.append(braking_limit(robot, local_map, twist))
            if wish.steered and local_map.smooth_faces.suspected:
                limits.append(smooth_face_limit(robot, local_map, twist))
            if wish.steered and len(local_map.obstacle_map.doubted):
                limits.append(taught_gap_limit(robot, local_map, twist))
            limits += floor_limits(robot, local_map, wish, twist)
        binding = _binding(limits + people, wished)

        stop = binding if binding is not None and _stops(binding, wished) else None
        if stop is None:
            if (twist.vx or twist.vy) and not local_map.felt.switch:
                local_map.felt.note_travel(unit(complex(twist.vx, twist.vy)) * self._motion.facing)
            twist = twist if binding is None else slowed(twist, binding.speed)
        elif stop.name == BRAKING and most_turn:
            twist = Twist(wz=self._peek.turn_rate(in_the_way(robot.body, local_map, twist), twist.wz))
        else:
            twist = Twist(wz=twist.wz)

        never_above = min((limit.speed for limit in people), default=math.inf)
        sent = shaper.drivable(shaper.braking_first(twist, self._motion.elapsed), never_above)
        pace = min((limit.speed for limit in people if limit.name == HIDING_PLACES), default=math.inf)
        local_map.note_command(sent, wish.steered, pace)
        least = binding or wish.kept
        feedback = Feedback(
            self._obstruction(wish, stop),
            wish.reached,
            least.reason if least else "",
            wish.room_to_pass,
        )
        return Governed(sent, least, feedback)

    def _obstruction(self, wish: Wish, stop: SpeedLimit | None) -> str | None:
        if self._map.stall.stalled and wish.twist != STILL:  # also while it tries again
            stop = STALL
        obstruction, felt = wish.obstruction if stop is None else stop.reason, self._map.felt
        if obstruction and wish.steered and not felt.switch:
            return felt.reason or obstruction
        return obstruction


def _binding(limits: Sequence[SpeedLimit], wished: Twist) -> SpeedLimit | None:
    """The least of those that a twist would break, or that forbid all motion. Of several stops, the first."""
    speed = math.hypot(wished.vx, wished.vy)
    broken = (
        limit
        for limit in limits
        if speed > limit.speed or abs(wished.wz) > limit.turn or limit.speed == limit.turn == 0
    )
    return min(broken, key=lambda limit: limit.speed if limit.speed >= TUNING.standstill else 0, default=None)


def _stops(binding: SpeedLimit, wished: Twist) -> bool:
    """A limit that only slows a turn on the spot is no stop."""
    return binding.speed < TUNING.standstill and bool(wished.vx or wished.vy or not binding.turn)
