"""Records a drive while a person teaches it, in pieces that outlive a power loss."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from tolman.codec import pack, unpack
from tolman.fixed_point import ORIGIN
from tolman.mapping.closure import Stretch
from tolman.mapping.drive import Drive, Fix, spliced
from tolman.mapping.events import LARGEST_SPACING, build_route
from tolman.mapping.names import checked_name
from tolman.mapping.route import Route
from tolman.perception.observation import Observation
from tolman.perception.ring import Ring, Sighting

_PIECE_MILLIS = 500
_PROBATION_MILLIS = 1500


class _Piece(Struct, frozen=True):
    route: str
    drive: Drive


class Tie(NamedTuple):
    """A point of the lesson's track that lies at another route's event."""

    point: int
    route_id: str
    event: int
    turn: int  # from that route's frame to the lesson's


class Lesson:
    def __init__(self, name: str, ring: Ring, drivable: bool = True) -> None:
        self.name = checked_name(name)
        self.millis = 0
        self.places: dict[str, int] = {}  # the point of the track at which each was last marked
        self.last_fix: Tie | None = None
        self._track = [ORIGIN]  # thinned; the last point is where the robot is
        self._measured = True
        self._ring = ring
        self._drivable = drivable
        self._pieces: list[bytes] = []
        self._row = -1
        self._unsaved: list[Observation] = []
        self._sightings: list[tuple[int, Sighting]] = []
        self._marks: list[tuple[int, str]] = []
        self._fixes: list[tuple[int, Fix]] = []
        self._recent_fixes: deque[tuple[int, int, Fix]] = deque()

    @property
    def started(self) -> bool:
        return self._row >= 0

    def record(self, observation: Observation) -> None:
        if not self.started:
            observation = observation._replace(millis=0, step=ORIGIN)
        self._row += 1
        self.millis += observation.millis
        self._unsaved.append(observation)
        self._measured &= observation.measured or observation.step == ORIGIN
        track = self._track
        if len(track) == 1 or track[-2].distance(track[-1]) >= LARGEST_SPACING:
            track.append(track[-1])
        track[-1] = track[-1].then(observation.step)
        self._sightings += [(self._row, sighting) for sighting in observation.sightings]
        while self._recent_fixes and self.millis - self._recent_fixes[0][0] > _PROBATION_MILLIS:
            self._fixes.append(self._recent_fixes.popleft()[1:])

    def note(self, fix: Fix) -> None:
        """The last reading was taken on another route."""
        self._recent_fixes.append((self.millis, self._row, fix))
        turn = self._track[-1].heading - fix.spot.heading
        self.last_fix = Tie(len(self._track) - 1, fix.route_id, fix.event, turn)

    def retract_notes(self) -> None:
        """The robot may have been carried, which takes a moment to show."""
        if self._recent_fixes:
            self.last_fix = None
        self._recent_fixes.clear()

    def mark(self, place: str) -> None:
        self.places[checked_name(place)] = len(self._track) - 1
        self._marks.append((max(self._row, 0), place))

    def back_to(self, point: int) -> Stretch:
        """From where the robot is to an earlier point of its track."""
        return Stretch(np.array(self._track[point:][::-1]), self._measured)

    def take_piece(self) -> bytes | None:
        """What is not yet stored, once there is half a second of it or a place was named."""
        due = self._marks or sum(observation.millis for observation in self._unsaved) >= _PIECE_MILLIS
        return self._close_piece() if due and self.started else None

    def close(self) -> tuple[bytes, ...]:
        """All its pieces, of which there are none if it never had a reading."""
        if self.started:
            self._fixes += [(row, fix) for _, row, fix in self._recent_fixes]
            self._close_piece()
        return tuple(self._pieces)

    def finish(self, draft: bool = False) -> Route:
        return route_from(self.close(), draft)

    def _close_piece(self) -> bytes:
        rows, sonars = self._unsaved, len(self._ring.bearings)
        drive = Drive(
            self._ring,
            self._drivable,
            all(row.measured for row in rows if row.step != ORIGIN),
            np.array([row.millis for row in rows], np.uint16),
            np.array([row.step for row in rows], np.int32).reshape(-1, 3),
            np.array([row.ranges for row in rows], np.uint16).reshape(-1, sonars),
            np.array([row.ages for row in rows], np.uint16).reshape(-1, sonars),
            np.array([row.surprise for row in rows], bool),
            tuple(self._sightings),
            tuple(self._marks),
            tuple(self._fixes),
        )
        self._unsaved, self._sightings, self._marks, self._fixes = [], [], [], []
        self._pieces.append(pack(_Piece(self.name, drive)))
        return self._pieces[-1]


def recover_draft(pieces: Sequence[bytes]) -> Route | None:
    """The route that a drive had become when it was cut short."""
    return route_from(pieces, draft=True) if pieces else None


def route_from(packed: Sequence[bytes], draft: bool) -> Route:
    pieces = [unpack(piece, _Piece) for piece in packed]
    return build_route(pieces[0].route, spliced([piece.drive for piece in pieces]), draft)
