"""The pictures that a webcam above the simulated floor would take.

It is a pinhole camera, a little off centre and tilted. Things have height and cast shadows, the floor is
mottled and unevenly lit, and the exposure wanders. The lens does not distort, and motion does not blur.
"""

import colorsys
import math
from collections.abc import Mapping, Sequence
from typing import Final

import cv2
import numpy as np
from numpy.typing import NDArray

from tolman.arrays import Floats
from tolman.geometry import Pose
from tolman_host.overhead.calibration import Calibration, MarkedRobot, Target
from tolman_host.overhead.colours import HUES
from tolman_host.overhead.frames import Picture
from tolman_host.overhead.survey import find_corners
from tolman_host.overhead.tracker import RIM
from tolman_sim.simulation import Disc, Simulation

CORNER_COLOUR: Final = "magenta"
SURROUND = 1.55  # the picture's height, over the arena's longer side
NOISE = 3.0  # of 255
SHADOW = 0.72  # of the floor's brightness
SUN = np.array([0.25, -0.15])  # a shadow's offset for each metre of height
DRAB = ((60, 60, 60), (235, 235, 235), (70, 85, 110), (110, 80, 70))  # for whatever has no colour label
SUBPIXEL = 4  # bits

Paint = Sequence[float]


class OverheadCamera:
    """Looks at an arena whose corner is the origin. `markers` gives each robot's front and back colours."""

    def __init__(
        self,
        simulation: Simulation,
        size: tuple[float, float],
        markers: Mapping[str, tuple[str, str]],
        seed: int = 0,
        pixels: tuple[int, int] = (640, 480),
    ) -> None:
        self._simulation, self._size, self._markers, self._pixels = simulation, size, markers, pixels
        self._random = random = np.random.default_rng(seed)
        self.height = 1.6 * max(size)
        self._eye = np.array([*(np.array(size) * random.uniform(0.42, 0.58, 2)), self.height])
        self._focal = pixels[1] * self.height / (SURROUND * max(size))
        self._turn = cv2.Rodrigues(random.uniform(-1, 1, 3) * (0.04, 0.04, 0.1))[0] @ np.diag([1.0, -1, -1])
        self._tints = {name: _paint(hue + random.uniform(-8, 8)) for name, hue in HUES.items()}
        self._floor = self._lay_floor()
        self._grain = random.normal(128, NOISE, (pixels[1] + 64, pixels[0], 3)).astype(np.uint8)

    def calibrate(self, targets: Mapping[str, str]) -> tuple[Calibration, Picture]:
        """As a user would: the corners are found in the picture. `targets` maps names to colours."""
        empty = self.picture(empty=True)
        first, second, third, fourth = find_corners(empty, CORNER_COLOUR)
        robots = []
        for body in self._simulation.bodies:
            front, back = self._markers[body.robot.name]
            robots.append(MarkedRobot(body.robot.name, HUES[front], HUES[back], body.radius, _height(body)))
        calibration = Calibration(
            size=self._size,
            corners=(first, second, third, fourth),
            camera_height=self.height,
            latency=0.0,
            robots=tuple(robots),
            targets=tuple(Target(name, HUES[colour]) for name, colour in targets.items()),
        )
        return calibration, empty

    def picture(self, *, empty: bool = False) -> Picture:
        """With `empty`, robots, movers and dropped things are left out."""
        canvas, simulation = self._floor.copy(), self._simulation
        if not empty:
            others: list[Disc] = [*simulation.dropped, *simulation.movers]
            self._shade(canvas, [*others, *simulation.bodies])
            for index, thing in sorted(enumerate(others), key=lambda each: _height(each[1])):
                paint = self._tints.get(getattr(thing, "label", ""), DRAB[index % len(DRAB)])
                self._fill(canvas, self._cylinder(thing), paint)
            for body in simulation.bodies:
                self._fill(canvas, self._cylinder(body), DRAB[0])
                for side, colour in zip((1, -1), self._markers.get(body.robot.name, ()), strict=False):
                    centre = body.pose.then(Pose(side * body.radius / 2))[:2]
                    spot = self._project(RIM * 0.42 * body.radius + centre, _height(body))
                    self._fill(canvas, spot, self._tints[colour])
        exposure = 1 + 0.12 * math.sin(1.3 * simulation.t) + self._random.normal(0, 0.01)
        first = self._random.integers(64)
        grain = self._grain[first : first + len(canvas)]
        return np.asarray(cv2.addWeighted(canvas, exposure, grain, 1, -128), np.uint8)

    def _lay_floor(self) -> Picture:
        random, world = self._random, self._simulation.world
        light = cv2.resize(random.uniform(0.85, 1.1, (2, 3)), self._pixels)
        mottle = cv2.resize(random.normal(1, 0.03, (40, 50)), self._pixels)
        floor: Picture = ((light * mottle)[..., None] * (150, 160, 170)).astype(np.uint8)
        for x0, y0, x1, y1 in world.segments:
            ends = _fixed(self._project(np.array([(x0, y0), (x1, y1)])))
            cv2.polylines(floor, [ends], False, DRAB[0], 3, cv2.LINE_AA, SUBPIXEL)
        for x, y, radius in world.discs:
            self._fill(floor, self._project(RIM * radius + (x, y)), DRAB[2])
        for corner in np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * self._size:
            self._fill(
                floor, self._project(RIM * 0.02 * max(self._size) + corner), self._tints[CORNER_COLOUR]
            )
        return floor

    def _shade(self, canvas: Picture, things: Sequence[Disc]) -> None:
        for thing in things:
            rim = RIM * thing.radius + (thing.x, thing.y)
            shadow = self._project(np.vstack([rim, rim + SUN * _height(thing)]))
            (left, top), (right, bottom) = (
                shadow.min(axis=0).clip(0).astype(int),
                shadow.max(axis=0).clip(0).astype(int) + 2,
            )
            if (patch := canvas[top:bottom, left:right]).size:
                mask = np.zeros(patch.shape[:2], np.uint8)
                self._fill(mask, shadow - (left, top), (1,))
                shaded = cv2.convertScaleAbs(self._floor[top:bottom, left:right], alpha=SHADOW)
                np.copyto(patch, shaded, where=mask[..., None] > 0)

    def _cylinder(self, thing: Disc) -> Floats:
        rim = RIM * thing.radius + (thing.x, thing.y)
        return np.vstack([self._project(rim), self._project(rim, _height(thing))])

    def _project(self, points: Floats, height: float = 0.0) -> Floats:
        rays = (np.column_stack([points, np.full(len(points), height)]) - self._eye) @ self._turn.T
        return np.asarray(self._focal * rays[:, :2] / rays[:, 2:] + np.array(self._pixels) / 2, float)

    @staticmethod
    def _fill(canvas: Picture, points: Floats, paint: Paint) -> None:
        cv2.fillConvexPoly(canvas, cv2.convexHull(_fixed(points)), paint, cv2.LINE_AA, SUBPIXEL)


def _height(thing: Disc) -> float:
    return thing.radius


def _fixed(points: Floats) -> NDArray[np.int32]:
    return np.asarray(np.rint(points * 2**SUBPIXEL), np.int32)


def _paint(hue: float) -> Paint:
    return [255 * channel for channel in reversed(colorsys.hsv_to_rgb(hue % 360 / 360, 0.8, 0.8))]
