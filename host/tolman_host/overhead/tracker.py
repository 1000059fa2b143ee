"""From one picture to the robots' poses and all else that is on the floor. No I/O and no clock."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import cv2
import numpy as np
from msgspec.structs import replace

from tolman.arrays import Floats
from tolman.geometry import Pose
from tolman.signals import Mover, Tracks
from tolman_host.overhead.calibration import Calibration, MarkedRobot
from tolman_host.overhead.colours import Colour, Spot, find_spots
from tolman_host.overhead.discs import COAST, FASTEST, Circle, Disc, DiscTracker
from tolman_host.overhead.floor import Floor, without_specks
from tolman_host.overhead.frames import Picture

MAX_SHAPES = 64
MAX_SPOTS = 16  # of one colour
MOST_CHANGED = 0.5  # of the arena; beyond it the light or the camera has changed, not the scene
MIN_SHAPE = 16.0  # pixels
BODY_SLACK = 1.15  # of a robot's radius, taken for its own body
SHADOW_REACH = 2.0  # likewise, within which a shadow is taken for its own
RIM = np.column_stack([np.cos(turn := np.linspace(0, math.tau, 32, endpoint=False)), np.sin(turn)])


@dataclass(frozen=True)
class View:
    """In the arena's frame. Robots are among the movers, under their names."""

    t: float
    fence: Floats
    poses: dict[str, Pose] = field(default_factory=dict)
    movers: list[Mover] = field(default_factory=list)
    fault: str | None = None  # why the picture is of no use

    def tracks_for(self, robot: str, age: float) -> Tracks:
        pose = self.poses[robot]
        turned = Pose(heading=pose.heading)
        movers = []
        for mover in self.movers:
            if mover.id != robot:
                x, y, _ = pose.step_to(Pose(mover.x, mover.y))
                vx, vy, _ = turned.step_to(Pose(mover.vx, mover.vy))
                movers.append(replace(mover, x=x, y=y, vx=vx, vy=vy))
        corners = pose.inward(self.fence).tolist()
        arena = [
            (x0, y0, x1, y1) for (x0, y0), (x1, y1) in zip(corners, corners[1:] + corners[:1], strict=True)
        ]
        return Tracks(age, movers, arena)


class OverheadTracker:
    def __init__(self, calibration: Calibration, background: Picture) -> None:
        self.calibration = calibration
        self.floor = Floor(calibration, background)
        self._things = DiscTracker(self.floor.pixel)
        self._robots: dict[str, Disc] = {}

    def see(self, t: float, picture: Picture) -> View:
        """`t` must grow from one picture to the next."""
        fence = self.calibration.outline
        picture = self.floor.balanced(picture)
        if self.floor.has_shifted(picture):
            return View(t, fence, fault="the camera has moved since it was calibrated")
        changed = self.floor.changed(picture)
        if self.floor.share_of_arena(changed) > MOST_CHANGED:
            return View(t, fence, fault="the arena no longer looks as it did when it was calibrated")
        spots = find_spots(picture, changed, self.calibration.colours)
        poses = {}
        for robot in self.calibration.robots:
            if pose := self._find(t, robot, spots):
                poses[robot.name] = pose
                self._erase(robot, pose, changed, picture)
        outlines = self._outlines(without_specks(changed))
        if len(outlines) > MAX_SHAPES:
            return View(t, fence, fault=f"over {MAX_SHAPES} things are in view")
        self._things.update(t, outlines)
        self._name_targets(spots)
        discs = [*(self._robots[name] for name in poses), *self._things.discs]
        return View(t, fence, poses, [disc.mover() for disc in discs])

    def _find(self, t: float, robot: MarkedRobot, spots: dict[Colour, list[Spot]]) -> Pose | None:
        """A robot that might be either of two markers is not found: it would be told of the wrong place."""
        poses = list(self._markers(robot, spots))
        known = self._robots.get(robot.name)
        if known and t - known.seen <= COAST:
            known.predict(t)
            reach = robot.radius + FASTEST * (t - known.seen)
            poses = [pose for pose in poses if math.dist(pose[:2], known.position) < reach]
        else:
            known = None
        if len(poses) != 1:
            return None
        circle = Circle(np.array(poses[0][:2]), robot.radius)
        if known:
            known.correct(circle)
        else:
            self._robots[robot.name] = Disc(robot.name, t, circle, self.floor.pixel)
        return poses[0]

    def _markers(self, robot: MarkedRobot, spots: dict[Colour, list[Spot]]) -> Iterator[Pose]:
        for front in spots[robot.front][:MAX_SPOTS]:
            for back in spots[robot.back][:MAX_SPOTS]:
                # A half-hidden spot would turn the heading, and with it everything that the robot is told.
                if min(front.area, back.area) > 0.6 * max(front.area, back.area):
                    ahead, behind = self.floor.metres(np.array([front[:2], back[:2]]), robot.height)
                    (dx, dy), (x, y) = (ahead - behind).tolist(), ((ahead + behind) / 2).tolist()
                    if 0.3 * robot.radius < math.hypot(dx, dy) < 1.7 * robot.radius:
                        yield Pose(x, y, math.atan2(dy, dx))

    def _erase(self, robot: MarkedRobot, pose: Pose, changed: Picture, picture: Picture) -> None:
        def silhouette(radius: float) -> Floats:
            rim = RIM * radius + pose[:2]
            both = np.vstack([self.floor.pixels(rim), self.floor.pixels(rim, robot.height)])
            return np.asarray(cv2.convexHull(both.astype(np.float32))[:, 0], float)

        body = silhouette(BODY_SLACK * robot.radius + self.floor.pixel)
        cv2.fillConvexPoly(changed, np.rint(body).astype(np.int32), 0)
        self.floor.erase_shadow(changed, picture, silhouette(SHADOW_REACH * robot.radius))

    def _outlines(self, mask: Picture) -> list[Floats]:
        contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
        large = (contour for contour in contours if cv2.contourArea(contour) >= MIN_SHAPE)
        return [self.floor.metres(np.asarray(contour[:, 0], float)) for contour in large]

    def _name_targets(self, spots: dict[Colour, list[Spot]]) -> None:
        """A name stays with its disc while that shows the colour, whatever else of that colour comes by."""
        for target in self.calibration.targets:
            wearers = []
            for spot in spots[target.colour][:MAX_SPOTS]:
                place = self.floor.metres(np.array([spot[:2]]))[0]
                under = [disc for disc in self._things.discs if math.dist(disc.position, place) < disc.radius]
                if under:
                    wearers.append(min(under, key=lambda disc: math.dist(disc.position, place)))
            if wearers and all(disc.name != target.name for disc in wearers):
                self._things.rename(wearers[0], target.name)
