"""The cheapest way past what stands still, within a band on either side of the taught line.

The band is cut into stations along the line and lanes across it, and dynamic programming picks a lane at each
station. No lane lies outside the band, so no detour leaves the floor that is known to be safe.
"""

import math
from dataclasses import dataclass

import numpy as np

from tolman.arrays import Floats
from tolman.config.robot import Body
from tolman.control.braking import side_margin
from tolman.control.line import LineAhead, Polyline
from tolman.plane import FAR, Points, nearest

MOST_LANES = 12  # on each side
WIDEST_LANE = 0.04  # metres, so that one fits a door with little to spare
STATIONS = 11
BEHIND = 2  # further stations, for backing out of a corner
TRACKING_ERROR = 0.05  # metres of the band left unused, since the robot does not hold a lane exactly

# Costs, in metres of driving that they are worth.
TOUCHING = 1000.0
GIVING_UP = 40.0
STOPPING_SHORT = 1.7  # per station, when there is no way through
RETREAT = 2.0  # per station
OFF_GOAL = 20.0  # per metre
CRAMPED = 1.5  # at a station with no room to spare
OFF_LINE = 0.25  # per station and metre from the line
ON_THE_LEFT = 1.6  # so that two robots which meet choose opposite sides
CHANGE_OF_MIND = 0.12  # per station and metre from the last detour


@dataclass(frozen=True)
class Detour:
    line: Polyline
    open: bool  # false when the line stops short, at an obstacle with no way round


class DetourPlanner:
    def __init__(self, body: Body, max_detour: float) -> None:
        self.tight = body.radius + side_margin(body)
        self.roomy = self.tight + min(0.13, body.radius)
        self._spacing = min(max(0.8 * body.radius, 0.06), 0.3)
        self.reach = STATIONS * self._spacing
        self.width = max(max_detour - TRACKING_ERROR, 0.0)
        widest = min(self.width, 8 * body.radius)
        lanes = min(MOST_LANES, int(np.ceil(widest / min(body.radius / 4, WIDEST_LANE))))
        self._offsets = np.linspace(-widest, widest, 2 * lanes + 1)
        self._lane_width = widest / max(lanes, 1)
        self._steps = np.hypot(self._spacing, self._offsets - self._offsets[:, None])

    def stations(self, stretch: LineAhead) -> Floats:
        reach = min(self.reach, stretch.left)
        count = max(1, math.ceil(reach / self._spacing - 1e-6))
        return stretch.along + np.arange(count + 1.0) * (reach / count)

    def plan(
        self, stretch: LineAhead, position: complex, obstacles: Points, last: Detour | None, right_by: float
    ) -> Detour:
        """It prefers the lane that lies `right_by` to the right of the line."""
        aside = self._offsets + right_by
        off_line = OFF_LINE * np.abs(aside) * np.where(aside > 0, ON_THE_LEFT, 1)
        centres, tangents = self._lattice(stretch)
        nodes = centres[:, None] + 1j * tangents[:, None] * self._offsets
        close = obstacles[nearest(obstacles, centres[::2]) < self._offsets[-1] + self.roomy + self._spacing]
        room = self._room((close[:, None] - centres) / tangents)
        squeeze = np.maximum((self.roomy - room) / (self.roomy - self.tight), 0)
        hazard = CRAMPED * squeeze**2 + TOUCHING * (room < self.tight)
        lane = int(np.abs(nodes[BEHIND] - position).argmin())
        hazard[BEHIND, lane] = 0  # the robot is there already
        costs = hazard + off_line
        if last is not None:
            costs += CHANGE_OF_MIND * np.minimum(nearest(nodes, last.line.points), 0.5)
        to_goal = stretch.ends and stretch.left <= self.reach
        if to_goal:
            costs[-1] += OFF_GOAL * np.abs(self._offsets)

        first, lanes = self._cheapest(costs, hazard, lane)
        points = nodes[np.arange(first, first + len(lanes)), lanes]
        is_open = first + len(lanes) == len(nodes)
        if to_goal and is_open and abs(points[-1] - centres[-1]) <= self._lane_width:
            points[-1] = centres[-1]
        points = np.concatenate([[position], points[first == BEHIND :]])
        return Detour(Polyline(points), is_open)

    def _lattice(self, stretch: LineAhead) -> tuple[Points, Points]:
        """The stations, the first few of them behind the robot, and the line's direction at each."""
        line, stations = stretch.line, self.stations(stretch)
        span = max(0.3, 0.7 * self.width)  # long enough that the lanes inside a corner do not fold
        tangents = np.exp(1j * np.angle(line.sample(stations + span) - line.sample(stations - span)))
        centres = line.sample(stations)
        behind = centres[0] - tangents[0] * self._spacing * np.arange(BEHIND, 0, -1)
        centres = np.concatenate([behind, centres])
        tangents = np.concatenate([np.full(BEHIND, tangents[0]), tangents])
        return centres, tangents

    def _room(self, obstacles: Points) -> Floats:
        """From each node to the nearest obstacle, given as [obstacle, station] in each station's frame."""
        squares = obstacles.imag[..., None] - self._offsets
        squares *= squares
        squares += obstacles.real[..., None] ** 2
        room: Floats = np.sqrt(squares.min(axis=0, initial=FAR**2))
        return room

    def _cheapest(self, costs: Floats, hazard: Floats, lane: int) -> tuple[int, list[int]]:
        """The station to start from, and the lane at each one from there, as far as the way is open."""
        # A change of lane pays for the lanes that it crosses, at the clearer of its two stations.
        summed = (hazard.cumsum(axis=1) - hazard / 2) * (self._lane_width / self._spacing)
        crossing = np.abs(summed[:, :, None] - summed[:, None, :])
        moves = np.minimum(crossing[:-1], crossing[1:]) + self._steps + costs[1:, None, :]

        to_go = np.zeros(costs.shape)
        giving_up = GIVING_UP + STOPPING_SHORT * np.arange(len(moves), -1, -1)
        for station in reversed(range(len(moves))):
            to_go[station] = (moves[station] + to_go[station + 1]).min(axis=1, initial=giving_up[station])
        retreat = (costs[:BEHIND, lane] + RETREAT)[::-1].cumsum()[::-1]
        first = int((to_go[: BEHIND + 1, lane] + np.append(retreat, 0)).argmin())

        lanes = [lane]
        for station in range(first, len(moves)):
            if to_go[station, lanes[-1]] >= giving_up[station]:
                break
            lanes.append(int((moves[station, lanes[-1]] + to_go[station + 1]).argmin()))
        return first, lanes
