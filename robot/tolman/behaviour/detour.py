"""The cheapest way past what stands still, within a band on either side of the taught line.

The band is cut into stations along the line and lanes across it, and dynamic programming picks a lane at each
station. No lane lies outside the band, so no detour leaves the floor that is known to be safe.
"""

from dataclasses import dataclass

import numpy as np

from tolman.arrays import Floats
from tolman.behaviour.guard import side_margin
from tolman.behaviour.line import Line, Stretch
from tolman.behaviour.plane import Points, nearest
from tolman.config.robot import Body

MOST_LANES = 12  # on each side
STATIONS = 12
TRACKING_ERROR = 0.05  # metres of the band left unused, since the robot does not hold a lane exactly

# Costs, in metres of driving that they are worth.
TOUCHING = 200.0
CRAMPED = 1.5  # at a station with no room to spare
OFF_LINE = 0.25  # per station and metre from the line
ON_THE_LEFT = 1.25  # so that two robots which meet choose opposite sides
CHANGE_OF_MIND = 0.12  # per station and metre from the last detour


@dataclass(frozen=True)
class Detour:
    line: Line
    open: bool  # false when even the best way touches something


class DetourPlanner:
    def __init__(self, body: Body, max_detour: float) -> None:
        self.tight = body.radius + side_margin(body)
        self.roomy = self.tight + min(0.13, body.radius)
        self._spacing = min(max(0.8 * body.radius, 0.06), 0.3)
        self.reach = STATIONS * self._spacing
        self.width = max(max_detour - TRACKING_ERROR, 0.0)
        widest = min(self.width, 8 * body.radius)
        lanes = min(MOST_LANES, int(np.ceil(widest / (body.radius / 4))))
        self._offsets = np.linspace(-widest, widest, 2 * lanes + 1)
        self._lane_width = widest / max(lanes, 1)
        self._steps = np.hypot(self._spacing, self._offsets - self._offsets[:, None])
        self._off_line = OFF_LINE * np.abs(self._offsets) * np.where(self._offsets > 0, ON_THE_LEFT, 1)

    def stations(self, stretch: Stretch) -> Floats:
        reach = min(self.reach, stretch.left)
        count = max(1, int(np.ceil(reach / self._spacing - 1e-6)))
        return stretch.along + np.arange(count + 1) * (reach / count)

    def plan(self, stretch: Stretch, position: complex, obstacles: Points, last: Detour | None) -> Detour:
        line, stations = stretch.line, self.stations(stretch)
        centres = line.sample(stations)
        span = max(0.3, 0.7 * self.width)  # long enough that the lanes inside a corner do not fold
        tangents = line.sample(stations + span) - line.sample(stations - span)
        normals = 1j * np.exp(1j * np.angle(tangents))
        nodes = centres[:, None] + normals[:, None] * self._offsets

        close = obstacles[nearest(obstacles, centres[::2]) < self._offsets[-1] + self.roomy + self._spacing]
        room = nearest(nodes, close)
        squeeze = np.clip((self.roomy - room) / (self.roomy - self.tight), 0, None)
        hazard = CRAMPED * squeeze**2 + TOUCHING * (room < self.tight)
        start = int(np.abs(nodes[0] - position).argmin())
        hazard[0, start] = 0  # the robot is there already
        costs = hazard + self._off_line
        if last is not None:
            costs += CHANGE_OF_MIND * np.minimum(nearest(nodes, last.line.points), 0.5)
        to_goal = stretch.ends and stretch.left <= self.reach
        if to_goal:
            costs[-1] += 10 * np.abs(self._offsets)

        lanes, hazard_met = self._cheapest(costs, hazard, start)
        points = nodes[np.arange(len(lanes)), lanes]
        points[0] = position
        if to_goal and abs(points[-1] - centres[-1]) < 2 * self._lane_width:
            points[-1] = centres[-1]
        return Detour(Line(points), open=hazard_met < TOUCHING / 4)

    def _cheapest(self, costs: Floats, hazard: Floats, start: int) -> tuple[list[int], float]:
        """The lane at each station, and the worst hazard met on the way."""
        # A change of lane pays for the lanes that it crosses, at whichever of its two stations is the clearer.
        summed = (hazard.cumsum(axis=1) - hazard / 2) * (self._lane_width / self._spacing)
        crossing = np.abs(summed[:, :, None] - summed[:, None, :])
        crossing = np.minimum(crossing[:-1], crossing[1:]) + 0.1 * np.maximum(crossing[:-1], crossing[1:])
        moves = crossing + self._steps + costs[1:, None, :]

        to_go = np.zeros(len(self._offsets))
        choices = []
        for move in moves[::-1]:
            totals = move + to_go
            choices.append(totals.argmin(axis=1))
            to_go = totals.min(axis=1)
        lanes, worst = [start], 0.0
        for station, choice in enumerate(reversed(choices)):
            lane = int(choice[lanes[-1]])
            worst = max(worst, crossing[station, lanes[-1], lane], hazard[station + 1, lane])
            lanes.append(lane)
        return lanes, float(worst)
