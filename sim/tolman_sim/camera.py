"""A colour-blob camera that, like a real one, judges distance from a blob's width."""

import math
from random import Random
from typing import TYPE_CHECKING

from tolman.geometry import wrap
from tolman.signals import Blob

if TYPE_CHECKING:
    from tolman_sim.body import SimulatedBody

STRAY_LABEL = "red"  # of false blobs, in a world with no colours of its own
MIN_VISIBLE_SHARE = 0.25  # of a clipped blob's width


class BlobCamera:
    def __init__(self, body: "SimulatedBody", random: Random) -> None:
        self._body, self._hardware, self._random = body, body.hardware, random
        self._half_view = math.radians(body.robot.camera.fov_deg) / 2

    def frame(self) -> list[Blob]:
        body, hardware, random = self._body, self._hardware, self._random
        simulation, (x, y, heading) = body.simulation, body.pose
        blobs: list[Blob] = []
        for label, thing in simulation.coloured:
            distance = math.hypot(thing.x - x, thing.y - y)
            if thing is body or not 0 < distance < hardware.camera_range:
                continue
            bearing = wrap(math.atan2(thing.y - y, thing.x - x) - heading)
            half_width = math.atan(thing.radius / distance)
            in_view = abs(bearing) <= self._half_view + (half_width if hardware.clipped_blobs else 0)
            if in_view and simulation.in_sight(x, y, thing.x, thing.y):
                blobs += self._measure(label, bearing, half_width, distance)
        if random.random() < hardware.false_blobs:
            label = random.choice([label for label, _ in simulation.coloured] or [STRAY_LABEL])
            bearing = random.uniform(-self._half_view, self._half_view)
            blobs.append(Blob(label, bearing, random.uniform(0.1, 1) * hardware.camera_range))
        return blobs

    def _measure(self, label: str, bearing: float, half_width: float, distance: float) -> list[Blob]:
        hardware, random = self._hardware, self._random
        right, left = bearing - half_width, bearing + half_width
        if hardware.clipped_blobs and self._half_view < math.pi:
            right, left = max(right, -self._half_view), min(left, self._half_view)
        if left - right < MIN_VISIBLE_SHARE * 2 * half_width or random.random() < hardware.missed_blobs:
            return []
        patches = [(right, left)]
        if random.random() < hardware.split_blobs:
            cut = right + (left - right) * random.uniform(0.35, 0.65)
            patches = [(right, cut), (cut, left)]
        return [
            Blob(
                label,
                random.gauss((start + end) / 2, hardware.bearing_noise),
                distance * 2 * half_width / (end - start) * random.lognormvariate(0, hardware.blob_noise),
            )
            for start, end in patches
        ]
