"""A world, a clock, and all that moves."""

import math
from random import Random
from typing import Protocol, TypeVar

import numpy as np

from tolman.config.robot import Robot
from tolman.geometry import Pose
from tolman_sim import rays
from tolman_sim.body import SimulatedBody
from tolman_sim.hardware import PAPER, Hardware
from tolman_sim.world import Post, World


class Disc(Protocol):
    @property
    def x(self) -> float: ...
    @property
    def y(self) -> float: ...
    @property
    def radius(self) -> float: ...


class Moving(Disc, Protocol):
    """Anything that moves by itself. Cameras see it if it has a label; sonars always do."""

    label: str | None

    def step(self, simulation: "Simulation", seconds: float) -> None: ...


AnyMoving = TypeVar("AnyMoving", bound=Moving)


class Simulation:
    MAX_STEP = 0.1  # s

    def __init__(self, world: World, seed: int = 0) -> None:
        self.t = 0.0
        self.random = Random(seed)
        self.bodies: list[SimulatedBody] = []
        self.movers: list[Moving] = []
        self.dropped: list[Post] = []
        self.change_world(world)

    def add_robot(
        self, robot: Robot, pose: Pose, hardware: Hardware = PAPER, label: str | None = None
    ) -> SimulatedBody:
        """`label` is the colour that other robots' cameras see on it."""
        body = SimulatedBody(self, robot, pose, hardware, label, Random(self.random.random()))
        self.bodies.append(body)
        self._take_stock()
        return body

    def add_mover(self, mover: AnyMoving) -> AnyMoving:
        self.movers.append(mover)
        self._take_stock()
        return mover

    def remove_mover(self, mover: Moving) -> None:
        self.movers.remove(mover)
        self._take_stock()

    def drop(self, x: float, y: float, radius: float = 0.15) -> Post:
        """Puts an obstacle down."""
        self.dropped.append(Post(x, y, radius))
        self._take_stock()
        return self.dropped[-1]

    def pick_up(self, obstacle: Post) -> None:
        self.dropped.remove(obstacle)
        self._take_stock()

    def change_world(self, world: World) -> None:
        """Shuts a door, say, or moves the furniture."""
        self.world = world
        self._take_stock()

    def advance(self, seconds: float) -> None:
        steps = math.ceil(seconds / self.MAX_STEP - 1e-9)
        for _ in range(steps):
            step = seconds / steps
            for body in self.bodies:
                body.move(step)
            for mover in self.movers:
                mover.step(self, step)
            self.t += step
            if self.movers:
                for body in self.bodies:
                    body.feel_movers()
        if self.movers or len(self.bodies) > 1:
            self.place_discs()

    def warm_up(self) -> None:
        """For a run in real time: the first use of each kernel takes seconds after an install."""
        self.clearance(0.0, 0.0, 1.0)
        self.in_sight(0.0, 0.0, 0.0, 0.0)
        for body in self.bodies:
            body.read()

    def clearance(self, x: float, y: float, reach: float) -> float:
        """The distance to the nearest thing that stands still, up to `reach`."""
        return rays.clearance(self.world.index, self._standing, x, y, reach)

    def in_sight(self, x: float, y: float, to_x: float, to_y: float) -> bool:
        return rays.in_sight(self.world.index, self.discs, x, y, float(to_x), float(to_y))

    def place_discs(self) -> None:
        """Brings what the sensors see up to date with what has moved."""
        discs = self.discs
        for row, thing in enumerate(self._moving, len(self._standing)):
            discs[row, 0], discs[row, 1] = thing.x, thing.y

    def _take_stock(self) -> None:
        self._moving: list[SimulatedBody | Moving] = [*self.bodies, *self.movers]
        added: list[Disc] = [*self.dropped, *self._moving]
        self.discs = np.vstack([self.world.discs, *((thing.x, thing.y, thing.radius) for thing in added)])
        self._standing = self.discs[: len(self.world.discs) + len(self.dropped)]
        for row, body in enumerate(self.bodies, len(self._standing)):
            body.row = row
            body.look_afresh()
        self.coloured: list[tuple[str, Disc]] = [(marker.label, marker) for marker in self.world.markers]
        self.coloured += [(thing.label, thing) for thing in self._moving if thing.label]
