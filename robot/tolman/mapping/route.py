"""A route: one episode, as a chain of events in a drifting frame of its own."""

import zlib
from typing import NamedTuple

import numpy as np
from msgspec import Struct, structs

from tolman.arrays import Floats, Ints
from tolman.codec import pack, unpack
from tolman.errors import InputError
from tolman.fixed_point import BINS, METRE, Spot
from tolman.mapping.drive import Drive
from tolman.mapping.names import checked_name
from tolman.mapping.zipped_rows import ZippedRows
from tolman.perception.ring import Ring

FORMAT = 1
SIGNATURE_SIZE = 8
CELL_SIZE = 4
_MAGIC = b"TOLMAN-ROUTE"


class Landmark(NamedTuple):
    """A coloured object that stood still while the route was taught."""

    label: str
    x: int
    y: int
    event: int  # the nearest one
    sightings: int


class Join(NamedTuple):
    """An event that lies on another route, at `spot` in that route's frame."""

    event: int
    other_id: str
    other_event: int
    spot: Spot


class Learned(Struct, frozen=True, eq=False):
    """What errands along a route have added to its lesson. `Experience` gives the bytes their meaning."""

    cells: ZippedRows  # [event, bearing from its heading, byte]; mostly zero
    doubts: Ints  # [event]: the share of recent passes that were unsure there

    def fits(self, events: int) -> bool:
        shapes = self.cells.shape, self.doubts.shape
        return (
            shapes == ((events, BINS, CELL_SIZE), (events,)) and self.cells.dtype == self.doubts.dtype == "u1"
        )


class Route(Struct, frozen=True, eq=False):
    name: str
    id: str  # a digest of the drive, so that joins outlive a renaming and never outlive a reteaching
    ring: Ring
    drivable: bool
    measured: bool
    poses: Ints  # [event, (x, y, heading)]
    courses: Ints  # [event]: the direction of travel
    along: Ints  # [event]: the distance from the start
    views: Ints  # [event, bearing from its heading]: range codes
    signatures: Ints  # [event, quantile]: what a view looks like, whichever way one faces
    end: Spot  # where the teacher left the robot
    marks: tuple[tuple[int, str], ...]  # event, place
    landmarks: tuple[Landmark, ...]
    joins: tuple[Join, ...]
    zipped_drive: bytes
    draft: bool = False  # the drive was cut short
    learned: Learned | None = None  # in a store or a file; a pilot keeps it apart, as it changes
    facings: tuple[tuple[int, str, int], ...] = ()  # event, place, heading: of marks made after the lesson

    @property
    def event_count(self) -> int:
        return len(self.poses)

    @property
    def length(self) -> float:
        return int(self.along[-1]) / METRE

    @property
    def places(self) -> dict[str, int]:
        return {place: event for event, place in self.marks}

    def outline(self) -> Floats:
        return self.poses[:, :2] / METRE

    def spot(self, event: int) -> Spot:
        return Spot(*self.poses[event].tolist())

    def event_at(self, along: float) -> int:
        """The nearest to so many metres from the start."""
        return int(np.abs(self.along / METRE - along).argmin())

    def drive(self) -> Drive:
        return unpack(zlib.decompress(self.zipped_drive), Drive)

    def renamed(self, name: str) -> "Route":
        return structs.replace(self, name=checked_name(name))

    def with_learned(self, learned: Learned | None) -> "Route":
        return self if learned is self.learned else structs.replace(self, learned=learned)

    def to_bytes(self) -> bytes:
        body = pack(self)
        return _MAGIC + bytes([FORMAT]) + zlib.crc32(body).to_bytes(4) + body

    @classmethod
    def from_bytes(cls, data: bytes) -> "Route":
        head = len(_MAGIC)
        if not data.startswith(_MAGIC) or len(data) < head + 5:
            raise InputError("this is not a Tolman route")
        if data[head] > FORMAT:
            raise InputError(
                f"this route has format {data[head]}; upgrade Tolman, which reads up to {FORMAT}"
            )
        body = data[head + 5 :]
        if zlib.crc32(body) != int.from_bytes(data[head + 1 : head + 5]):
            raise InputError("this route is damaged: its checksum is wrong")
        route = unpack(body, cls)
        if not route._is_whole():
            raise InputError("this route is damaged: its parts do not fit together")
        return route

    def _is_whole(self) -> bool:
        count = len(np.atleast_1d(self.along))
        shapes = [part.shape for part in (self.poses, self.courses, self.along, self.views, self.signatures)]
        events = [mark[0] for mark in self.marks] + [mark.event for mark in self.landmarks]
        events += [join.event for join in self.joins]
        return (
            count > 0
            and shapes == [(count, 3), (count,), (count,), (count, BINS), (count, SIGNATURE_SIZE)]
            and self.views.dtype == self.signatures.dtype == np.uint8
            and self.poses.dtype == self.courses.dtype == self.along.dtype == np.int32
            and all(0 <= event < count for event in events)
            and (self.learned is None or self.learned.fits(count))
        )
