"""Finds what moves, from colour blobs and from echoes that nothing fixed explains."""

import cmath
import math
from collections.abc import Sequence

import numpy as np

from tolman.arrays import Bools
from tolman.behaviour.motion import Motion
from tolman.behaviour.ring import Ring
from tolman.behaviour.track import Sighting, Track
from tolman.config.robot import Robot
from tolman.signals import Blob, Mover

PERSON_RADIUS = 0.25  # assumed of every mover, since neither sensor measures size
SONAR_WATCH = 2.5  # metres within which odd echoes are tracked
CAMERA_WATCH = 5.0
MOST_TRACKS = 16
MOST_BLOBS = 16  # the nearest, of each frame
GATE = 11.0  # squared Mahalanobis distance
OCCLUSION = 1.5  # seconds that a mover is carried unseen
STAYS_A_MOVER = 1.0  # seconds after its motion was last proven
GAIN_ERROR = 0.25  # of dead reckoning


class Tracker:
    def __init__(self, robot: Robot, ring: Ring, motion: Motion) -> None:
        self._ring, self._motion = ring, motion
        self._worn_labels = robot.camera.movers
        self._half_view = math.radians(robot.camera.fov_deg) / 2
        self.tracks: list[Track] = []
        self._count = 0
        self.moving_echoes: Bools = np.zeros(len(ring.bearings), bool)

    def update(self, blobs: Sequence[Blob] | None, odd: Bools, intruding: Bools) -> None:
        """Take in a tick's blobs, and its echoes, of which `Surroundings` has marked the suspicious ones."""
        self.moving_echoes = np.zeros(len(odd), bool)
        if blobs:
            self._see(blobs)
        if self.tracks or odd.any():
            self._hear(odd, intruding)
            self.tracks = [track for track in self.tracks if self._alive(track)]
            if len(self.tracks) > MOST_TRACKS:
                self.tracks.sort(key=lambda track: abs(track.position - self._motion.position))
                del self.tracks[MOST_TRACKS:]

    def is_mover(self, track: Track) -> bool:
        if track.label in self._worn_labels and track.hits >= 4 and abs(track.velocity) > 0.3:
            return True
        return track.seen - track.moved <= STAYS_A_MOVER

    def movers(self) -> list[Mover]:
        t = self._motion.t
        return [
            Mover(
                *_parts(track.at(t)),
                *_parts(track.velocity),
                PERSON_RADIUS,
                id=f"{track.label or 'echo'} {track.number}",
                sigma=track.sigma(t),
            )
            for track in self.tracks
            if self.is_mover(track)
        ]

    def find(self, label: str) -> complex | None:
        """The nearest thing of a colour that has been seen often enough to be real."""
        places = [track.position for track in self.tracks if track.label == label and track.hits >= 4]
        return min(places, key=lambda place: abs(place - self._motion.position), default=None)

    def _alive(self, track: Track) -> bool:
        unseen = self._motion.t - track.seen
        if track.hits < 3:
            return unseen < 0.7 and not track.misses
        return unseen < OCCLUSION and (track.misses < 3 or unseen < 0.3)

    def _drift(self, distance: float) -> float:
        return GAIN_ERROR * (abs(self._motion.velocity) + abs(self._motion.turn_rate) * distance)

    def _see(self, blobs: Sequence[Blob]) -> None:
        motion = self._motion
        usable = [blob for blob in blobs if 0 < blob.distance < CAMERA_WATCH and math.isfinite(blob.bearing)]
        taken: list[Blob] = []
        for blob in sorted(usable, key=lambda blob: blob.distance)[:MOST_BLOBS]:
            if any(_same_patch(blob, other) for other in taken):
                continue
            taken.append(blob)
            # The picture's edge cuts a blob, which then seems smaller and so farther away.
            clipped = abs(self._half_view - abs(blob.bearing)) < 0.1 / blob.distance + 0.03
            ray = cmath.rect(1, motion.heading + blob.bearing)
            along = 0.03 + (0.5 if clipped else 0.08) * blob.distance
            across = 0.03 + (0.02 + 0.05 * abs(motion.turn_rate)) * blob.distance
            position = motion.position + ray * blob.distance
            sighting = Sighting(
                motion.t, position, ray, along, across, self._drift(blob.distance), blob.label
            )
            rivals = [track for track in self.tracks if track.label in (blob.label, None)]
            self._assign(sighting, rivals, GATE, may_start=True)

    def _hear(self, odd: Bools, intruding: Bools) -> None:
        ring, motion = self._ring, self._motion
        for sensor in np.flatnonzero(ring.fresh).tolist():
            echo, age = float(ring.ranges[sensor]), float(ring.ages[sensor])
            ray = cmath.rect(1, motion.heading - motion.turn_rate * age + ring.bearings[sensor])
            origin = motion.position - motion.velocity * age + ray * ring.radius
            depth, t = echo + PERSON_RADIUS, motion.t - age
            within = []
            for track in self.tracks:
                offset = (track.at(t) - origin) * ray.conjugate() or 1e-9
                off_axis = abs(cmath.phase(offset))
                if off_axis < ring.half_cone and abs(offset) < min(depth - 0.35, SONAR_WATCH):
                    track.misses += track.heard and track.seen < t
                elif off_axis < ring.half_cone + 0.25 / abs(offset) and self.is_mover(track):
                    within.append(track)
            if echo > SONAR_WATCH or not (odd[sensor] or within):
                continue
            across = 0.6 * (depth * math.tan(ring.half_cone) + PERSON_RADIUS)
            position = origin + ray * depth
            # The echo of a wall slides along it, as fast as the robot goes.
            drift = self._drift(depth) + (0.0 if intruding[sensor] else abs(motion.velocity))
            sighting = Sighting(t, position, ray, 0.04 + 0.04 * echo, across, drift)
            if odd[sensor]:
                owner = self._assign(sighting, self.tracks, GATE, may_start=True)
            else:  # more likely a wall, which must not drag a mover's track away
                owner = self._assign(sighting, within, GATE / 4, may_start=False)
            self.moving_echoes[sensor] = owner is not None and self.is_mover(owner)

    def _assign(self, sighting: Sighting, tracks: list[Track], gate: float, may_start: bool) -> Track | None:
        # A young track's gate is wide, so it would otherwise steal the sightings of an old one.
        fits = [
            (surprise + 3 * (track.hits < 3), index)
            for index, track in enumerate(tracks)
            if (surprise := track.surprise(sighting)) < gate
        ]
        if fits:
            track = tracks[min(fits)[1]]
            track.update(sighting)
            return track
        if may_start:
            self._count += 1
            self.tracks.append(Track(self._count, sighting))
        return None


def _same_patch(blob: Blob, nearer: Blob) -> bool:
    return blob.label == nearer.label and abs(blob.bearing - nearer.bearing) * nearer.distance < 0.25


def _parts(vector: complex) -> tuple[float, float]:
    return vector.real, vector.imag
