"""Finds what moves, from colour blobs and from echoes that are classed as moving."""

import cmath
import math
from collections.abc import Mapping, Sequence

from tolman.config.robot import Robot
from tolman.perception.echo_classifier import LIKELY, SUSPECT
from tolman.perception.motion_history import MotionHistory
from tolman.perception.mover_track import CAMERA, EDGE_OF_VIEW, Detection, MoverTrack
from tolman.perception.sonar_state import SonarState
from tolman.signals import Blob, Mover

PERSON_RADIUS = 0.2  # assumed of every mover, since neither sensor measures size
CAMERA_WATCH = 5.0
MOST_SIGMA = 0.15  # any wider a margin would fill a corridor, and rule out every dodge
MOST_TRACKS = 16
MOST_BLOBS = 16  # the nearest, of each frame
GATE = 11.0  # squared Mahalanobis distance
OCCLUSION = 1.5  # seconds that a mover is carried unseen
STAYS_A_MOVER = 1.5  # seconds after its motion was last proven
GAIN_ERROR = 0.2  # of dead reckoning


class Tracker:
    def __init__(self, robot: Robot, sonar: SonarState, motion: MotionHistory) -> None:
        self._sonar, self._motion = sonar, motion
        self._worn_labels = robot.camera.movers
        self._half_view = math.radians(robot.camera.fov_deg) / 2
        self._tracks: list[MoverTrack] = []
        self.movers: list[Mover] = []
        self.slow_movers: list[Mover] = []  # those of them that are known to be slower than a walker
        self._count = 0

    def update(self, blobs: Sequence[Blob] | None, echoes: Mapping[int, float]) -> None:
        """Takes a tick's blobs and, by sensor, the probability that a new echo is a mover's."""
        if blobs:
            self._see(blobs)
        if self._tracks or echoes:
            self._hear(echoes)
            self._tracks = [track for track in self._tracks if self._alive(track)]
            if len(self._tracks) > MOST_TRACKS:
                self._tracks.sort(key=lambda track: abs(track.position - self._motion.position))
                del self._tracks[MOST_TRACKS:]
        moving = [(track, self._as_mover(track)) for track in self._tracks if self._is_mover(track)]
        self.movers = [mover for _, mover in moving]
        self.slow_movers = [mover for track, mover in moving if track.is_slow]

    def find(self, label: str) -> complex | None:
        """The nearest thing of a colour that has been seen often enough to be real."""
        places = [track.position for track in self._tracks if track.label == label and track.hits >= 4]
        return min(places, key=lambda place: abs(place - self._motion.position), default=None)

    def _is_mover(self, track: MoverTrack) -> bool:
        if track.seen - track.moved <= STAYS_A_MOVER:
            return True
        worn = track.label in self._worn_labels and track.hits >= 4
        return worn and (abs(track.velocity) > 0.3 or track.keeps_going)

    def _as_mover(self, track: MoverTrack) -> Mover:
        t = self._motion.t
        return Mover(
            *_parts(track.at(t)),
            *_parts(track.steady_course()),
            PERSON_RADIUS,
            id=f"{track.label or 'echo'} {track.number}",
            sigma=min(track.sigma(t), MOST_SIGMA),
        )

    def _alive(self, track: MoverTrack) -> bool:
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
            clipped = abs(self._half_view - abs(blob.bearing)) < 0.15 / blob.distance + 0.03
            ray = cmath.rect(1, motion.heading + blob.bearing)
            along = 0.03 + (0.5 if clipped else 0.08) * blob.distance
            across = 0.03 + (0.02 + 0.1 * abs(motion.turn_rate)) * blob.distance
            position = motion.position + ray * blob.distance
            drift, sensor = self._drift(blob.distance), EDGE_OF_VIEW if clipped else CAMERA
            sighting = Detection(motion.t, position, ray, along, across, drift, 0j, sensor, blob.label)
            rivals = [track for track in self._tracks if track.label in (blob.label, None)]
            self._assign(sighting, rivals, GATE)

    def _hear(self, echoes: Mapping[int, float]) -> None:
        self._count_misses()
        for sensor, moving in echoes.items():
            if moving > SUSPECT:
                # One that is more likely a wall's must not drag a track away.
                likely = moving > LIKELY
                self._assign(self._sighting(sensor, likely), self._tracks, GATE if likely else GATE / 3)

    def _count_misses(self) -> None:
        sonar, motion = self._sonar, self._motion
        for track in self._tracks:
            offset = motion.to_body(track.at(motion.t) - motion.position)
            sensor, depth = sonar.facing_one(offset), abs(offset) - sonar.radius
            if track.label is None and sensor in sonar.fresh and sonar.outside_cones(offset) < 0:
                track.misses += sonar.ranges[sensor] > depth + 0.1

    def _sighting(self, sensor: int, likely: bool) -> Detection:
        sonar, motion = self._sonar, self._motion
        echo, age, ray = sonar.ranges[sensor], sonar.ages[sensor], sonar.beam(sensor)
        depth = echo + PERSON_RADIUS
        position = motion.position - motion.velocity * age + ray * (sonar.rims[sensor] + depth)
        across = 0.6 * ((depth + sonar.insets[sensor]) * math.tan(sonar.half_cones[sensor]) + PERSON_RADIUS)
        drift, slide = self._drift(depth), 0j if likely else motion.velocity
        return Detection(motion.t - age, position, ray, 0.03 + 0.04 * echo, across, drift, slide, sensor)

    def _assign(self, sighting: Detection, tracks: list[MoverTrack], gate: float) -> None:
        # A young track's gate is wide, so it would otherwise steal the sightings of an old one.
        fits = [
            (surprise + 3 * (track.hits < 3), index)
            for index, track in enumerate(tracks)
            if (surprise := track.surprise(sighting)) < gate
        ]
        if fits:
            tracks[min(fits)[1]].update(sighting)
        else:
            self._count += 1
            self._tracks.append(MoverTrack(self._count, sighting))


def _same_patch(blob: Blob, nearer: Blob) -> bool:
    return blob.label == nearer.label and abs(blob.bearing - nearer.bearing) * nearer.distance < 0.25


def _parts(vector: complex) -> tuple[float, float]:
    return vector.real, vector.imag
