"""A robot's range sensors: sonars with the faults of cheap ones, and those that use light."""

import math
from random import Random
from typing import TYPE_CHECKING

import numpy as np

from tolman.arrays import Bools, Floats
from tolman.config.sensors import Mount
from tolman.firmware.attention import Attention
from tolman.geometry import Pose, wrap
from tolman_sim import rays

if TYPE_CHECKING:
    from tolman_sim.body import SimulatedBody

MIN_RANGE = 0.02
THIN = 1e-3  # rad, the width of a laser's beam


class SonarRing:
    def __init__(self, body: "SimulatedBody", random: Random) -> None:
        self._body, self._hardware, self._random = body, body.hardware, random
        self._sensors = sensors = body.robot.sensors
        acoustic = math.cos(math.radians(body.hardware.max_incidence_deg)), body.hardware.second_bounces
        optical = math.cos(math.pi / 2), False  # matt walls scatter light back from any angle
        self._beams = np.array(
            [rays.Beam(*each[:5], *(acoustic if each.kind == "sonar" else optical)) for each in sensors],
            float,
        )
        self._optical = [k for k, each in enumerate(sensors) if each.kind != "sonar"]
        sonars = np.array([k for k, each in enumerate(sensors) if each.kind == "sonar"], int)
        self._count = len(sonars)
        round_the_ring = sonars[np.argsort(self._beams[sonars, 2] % math.tau)]
        self._neighbour = dict(zip(round_the_ring.tolist(), np.roll(round_the_ring, 1).tolist(), strict=True))
        self._firing_order: list[int] = [*round_the_ring[::2].tolist(), *round_the_ring[1::2].tolist()]
        self._attention = Attention(
            [[sensor] for sensor in self._firing_order],
            [math.degrees(each.heading) for each in sensors],
            max(1000 * body.hardware.sweep / max(self._count, 1), 1),
        )
        self._shots = 0
        self._ranges: list[float] = []
        self._fired_at: list[float] = []
        self.dead: set[int] = set()  # sensors that have failed

    def read(self, now: float) -> tuple[list[float], list[float] | None]:
        """The latest range of each sensor and, where they fire in turn, its age."""
        sweep = self._hardware.sweep if self._count else 0.0
        if not (sweep and self._ranges):
            clean = self._echoes(self._body.pose, 0, len(self._sensors))
            self._ranges = [self._spoil(sensor, echo) for sensor, echo in enumerate(clean)]
            if not sweep:
                return self._ranges, None
            self._fired_at = [now] * len(self._sensors)
            self._shots = int(now / sweep * self._count)
        due = int(now / sweep * self._count)
        for shot in range(max(self._shots, due - self._count) + 1, due + 1):
            sensor, fired_at = self._next_to_fire(shot), shot * sweep / self._count
            self._ranges[sensor] = self.ping(sensor, self._body.pose_before(now - fired_at))
            self._fired_at[sensor] = fired_at
        self._shots = due
        for sensor in self._optical:
            self._ranges[sensor], self._fired_at[sensor] = self.ping(sensor, self._body.pose), now
        return self._ranges.copy(), [max(now - fired_at, 0.0) for fired_at in self._fired_at]

    def _next_to_fire(self, shot: int) -> int:
        if not self._hardware.attentive:
            return self._firing_order[shot % self._count]
        velocity = self._body.velocity
        return self._firing_order[self._attention.choose(1000 * velocity.vx, 1000 * velocity.vy)]

    def ping(self, sensor: int, pose: Pose) -> float:
        return self._spoil(sensor, self._echoes(pose, sensor, sensor + 1)[0])

    def hears_movers(self) -> Bools:
        """For the referee: the sensors whose nearest echo is now that of something that moves by itself."""
        body, simulation = self._body, self._body.simulation
        everything, fixed = (
            rays.echoes(simulation.world.index, discs, body.row, *body.pose, self._beams)
            for discs in (
                simulation.discs,
                simulation.discs[: len(simulation.discs) - len(simulation.movers)],
            )
        )
        nearer: Bools = everything < fixed
        return nearer

    def scan(self, lidar: Mount, angles: Floats, reach: float) -> Floats:
        """A lidar's own points, counter-clockwise from its heading: inf for no return."""
        body, simulation = self._body, self._body.simulation
        beams = np.tile(rays.Beam(lidar.x, lidar.y, 0.0, THIN, reach, 1e-9), (len(angles), 1))
        beams[:, 2] = angles + math.radians(lidar.heading_deg)
        echoes = rays.echoes(simulation.world.index, simulation.discs, body.row, *body.pose, beams)
        return np.array([max(self._by_light(echo), MIN_RANGE) for echo in echoes.tolist()])

    def _echoes(self, pose: Pose, first: int, last: int) -> list[float]:
        body, simulation = self._body, self._body.simulation
        x, y, heading = pose
        world, beams = simulation.world, self._beams[first:last]
        echoes = rays.echoes(world.index, simulation.discs, body.row, x, y, heading, beams)
        if reach := float(self._hardware.corner_range):
            rays.hear_corners(echoes, world.index, world.corners, np.array(pose), beams, reach)
        ranges: list[float] = echoes.tolist()
        return ranges

    def _spoil(self, sensor: int, echo: float) -> float:
        if sensor in self.dead:
            return math.nan
        spec = self._sensors[sensor]
        echo = self._by_sound(sensor, echo) if spec.kind == "sonar" else self._by_light(echo)
        return -math.inf if echo < MIN_RANGE else echo if echo < spec.reach else math.inf

    def _by_light(self, echo: float) -> float:
        if self._random.random() < self._hardware.optical_dropouts:
            return math.inf
        return echo + self._random.gauss(0, self._hardware.optical_noise)

    def _by_sound(self, sensor: int, echo: float) -> float:
        hardware, random = self._hardware, self._random
        luck = random.random()
        if luck < hardware.dropouts:
            return math.inf
        if luck > 1 - hardware.crosstalk:
            neighbour = self._neighbour[sensor]
            echo = min(echo, self._echoes(self._body.pose, neighbour, neighbour + 1)[0])
        if (
            hardware.foreign_pings
            and self._faces_a_robot(sensor)
            and random.random() < hardware.foreign_pings
        ):
            echo = min(echo, random.uniform(0, self._sensors[sensor].reach))
        if hardware.floor_echoes and random.random() < hardware.floor_echoes:
            echo = min(echo, hardware.floor_range)
        return echo if echo == math.inf else echo * random.gauss(1, hardware.range_noise)

    def _faces_a_robot(self, sensor: int) -> bool:
        body, spec = self._body, self._sensors[sensor]
        for other in body.simulation.bodies:
            if other is body:
                continue
            dx, dy = other.x - body.x, other.y - body.y
            off_axis = wrap(math.atan2(dy, dx) - body.pose.heading - spec.heading)
            # A ping from another robot travels one way only, so it carries twice as far as an echo.
            within = abs(off_axis) < spec.cone / 2 and math.hypot(dx, dy) < 2 * spec.reach
            if within and body.simulation.in_sight(body.x, body.y, other.x, other.y):
                return True
        return False
