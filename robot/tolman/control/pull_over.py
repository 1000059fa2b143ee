"""Pulls over when no path past the movers is safe.

A robot's own tracks are noisy, so the least bad path changes sides from tick to tick. A slow robot gains more
by choosing one place to wait and going there. That place may be behind it: backing needs no turn, buys time,
and keeps the mover in the camera's view.
"""

from collections.abc import Sequence

import numpy as np

from tolman.arrays import Floats
from tolman.config.robot import Robot
from tolman.control.braking import side_margin, standoff, stopping_speed
from tolman.control.detour import TRACKING_ERROR
from tolman.control.line import LineAhead
from tolman.control.steering import Steering
from tolman.perception.motion_history import MotionHistory
from tolman.perception.sonar_state import SonarState
from tolman.plane import Points, nearest, place_of, velocity_of
from tolman.signals import STILL, Mover, Twist

TIMES = 0.2 + 8 * np.linspace(0, 1, 32) ** 1.7
AHEAD = np.array([0.0, 0.25, 0.5, 1.0])  # metres along the line; the safest place may be past the mover
BEHIND = 0.3  # metres
BACKS_BEYOND = 1.8  # radians; a place farther round than this is reached in reverse
ASIDE = np.linspace(-1, 1, 9)  # shares of the band
ROOM_ENOUGH = 0.2  # metres between the robot and a mover that passes

# What each is worth, in metres of that room.
LOYALTY = 0.04
CHANGE_OF_MIND = 0.1
PER_RADIAN = 0.06
ON_THE_RIGHT = 0.03
PER_METRE = 0.03


class PullOver:
    def __init__(self, robot: Robot, sonar: SonarState, motion: MotionHistory, steering: Steering) -> None:
        self._body, self._sonar, self._motion, self._steering = robot.body, sonar, motion, steering
        self._width = min(max(robot.driving.max_detour - TRACKING_ERROR, 0.0), 0.7)
        self.reset()

    def reset(self) -> None:
        self._place: complex | None = None
        self._side = 0  # 1 for the left, -1 for the right

    def pull_over(self, stretch: LineAhead, movers: Sequence[Mover], obstacles: Points) -> Twist:
        body, position = self._body, self._motion.position
        left = 1j * stretch.line.direction(stretch.along)
        may_back = body.drive == "holonomic" or not (self._sonar.fault(-1) or self._sonar.half_blind(-1))
        grid = stretch.line.sample(stretch.along + AHEAD)[:, None] + left * self._width * ASIDE
        behind = self._places_behind(stretch, left) if may_back else np.empty(0, complex)
        kept = position if self._place is None else self._place
        offsets = np.concatenate([behind, grid.ravel(), [position, kept]]) - position

        turns = np.abs(np.angle(offsets / self._motion.facing)) * (body.drive == "differential")
        backwards = (turns > BACKS_BEYOND) & may_back
        turns = np.where(backwards, np.pi - turns, turns)
        worth = self._room(offsets, turns, movers) - PER_RADIAN * turns * (np.abs(offsets) > 0.1)
        sides = ((offsets + position - stretch.line.at(stretch.along)) / left).real
        worth += ON_THE_RIGHT * (sides < -0.1) - PER_METRE * np.abs(offsets)
        worth[-1] += LOYALTY * (self._place is not None)
        # Once it has made for one side, both the other and the line itself are a change of mind.
        worth -= CHANGE_OF_MIND * abs(self._side) * np.clip(1 - self._side * sides / 0.25, 0, 2)
        # The echoes of the movers themselves are wide, and would close every way out.
        theirs = nearest(obstacles, np.array([place_of(mover) for mover in movers])) < 0.55
        close = obstacles[~theirs & (np.abs(obstacles - position) < 1.5)] - position
        passing = nearest(offsets[:, None] * np.linspace(0.25, 1, 4), close).min(axis=1)
        worth[(passing < body.radius + side_margin(body) + standoff(body) / 2) & (offsets != 0)] = -np.inf

        best = int(worth.argmax())
        offset = complex(offsets[best])
        self._place = position + offset
        if abs(sides[best]) > 0.2:
            self._side = int(np.sign(sides[best]))
        if abs(offset) < 0.05:
            return STILL
        speed = min(body.max_speed, stopping_speed(abs(offset), self._steering.lag, body.max_accel))
        if backwards[best]:
            return self._steering.astern(offset, speed)
        return self._steering.towards(offset, speed, stretch.heading)

    def _places_behind(self, stretch: LineAhead, left: complex) -> Points:
        """Straight back, and across the band a little way back, as far as that is known floor."""
        straight = self._motion.position - self._motion.facing * BEHIND * np.array([1, 2])
        across = stretch.line.at(stretch.along) + left * (1j * BEHIND + self._width * ASIDE)
        places = np.append(straight, across)
        return places[nearest(places, stretch.line.points) <= self._width + 0.02]

    def _room(self, offsets: Points, turns: Floats, movers: Sequence[Mover]) -> Floats:
        """The least gap to any mover at each place, averaged with that when the time to get there counts."""
        body, motion = self._body, self._motion
        under_way = np.maximum((np.exp(-1j * np.angle(offsets)) * motion.velocity).real / body.max_speed, 0)
        delays = self._steering.lag * np.maximum(1 - under_way, 0) + 0.7 * turns / body.max_turn
        driven = body.max_speed * np.maximum(TIMES - delays[:, None], 0)
        places = motion.position + offsets[:, None] * np.minimum(
            driven / (np.abs(offsets[:, None]) + 1e-9), 1
        )
        places = np.stack(np.broadcast_arrays(places, motion.position + offsets[:, None]))
        room = np.full((2, len(offsets)), ROOM_ENOUGH)
        for mover in movers:
            gaps = np.abs(place_of(mover) + velocity_of(mover) * TIMES - places)
            room = np.minimum(room, gaps.min(axis=2) - mover.radius - body.radius)
        averaged: Floats = room.mean(axis=0)
        return averaged
