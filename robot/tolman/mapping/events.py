"""Turns a taught drive into a route: chooses its events and gives each a view."""

import hashlib
import zlib
from collections.abc import Iterator

import numpy as np

from tolman.arrays import Bools, Ints
from tolman.codec import pack
from tolman.fixed_point import (
    BINS,
    SHIFT,
    Spot,
    bin_of,
    cos_sin,
    degrees,
    direction,
    length,
    metres,
    signed,
)
from tolman.mapping.dead_reckoning import Echoes, echoes_along, track_of
from tolman.mapping.drive import Drive
from tolman.mapping.landmarks import find_landmarks
from tolman.mapping.route import Join, Route
from tolman.mapping.views import signatures_of
from tolman.perception.range_codes import UNKNOWN, encode

LARGEST_SPACING = metres(0.2)
_SMALLEST_SPACING = metres(0.12)  # for a peak of surprise
_SAME_SPOT = metres(0.04)
_LONGEST_RETREAT = 20  # events in a stretch that was backed over and driven again
_FOLLOWER_RANGE = metres(1.8)
_JOIN_SPACING = 5  # events


def build_route(name: str, drive: Drive, draft: bool = False) -> Route:
    track = track_of(drive)
    rows = event_rows(drive, track)
    poses = track[rows]
    owners = _owners(track, rows)
    packed = pack(drive)
    views = _views(drive, poses, owners, echoes_along(drive, track))
    gaps = np.diff(poses[:, :2], axis=0, prepend=poses[:1, :2])
    return Route(
        name=name,
        id=hashlib.sha256(packed).hexdigest()[:16],
        ring=drive.ring,
        drivable=drive.drivable,
        measured=drive.measured,
        poses=poses.astype(np.int32),
        courses=_courses(poses).astype(np.int32),
        along=np.cumsum(length(gaps[:, 0], gaps[:, 1])).astype(np.int32),
        views=views,
        signatures=signatures_of(views),
        end=Spot(*track[-1].tolist()),
        marks=tuple(dict.fromkeys((int(owners[row]), place) for row, place in drive.marks)),
        landmarks=find_landmarks(drive, track, owners, poses),
        joins=tuple(_joins(drive, track, owners, poses)),
        zipped_drive=zlib.compress(packed, 1),
        draft=draft,
    )


def event_rows(drive: Drive, track: Ints) -> Ints:
    """An event at each peak of surprise, mark and end, and wherever the spacing would grow too large."""
    named = {row for row, _ in drive.marks} | {len(track) - 1}
    surprises = drive.surprises.tolist()
    rows, pinned = [0], [True]
    last_x, last_y = track[0, :2].tolist()
    for row, (x, y) in enumerate(track[:, :2].tolist()):
        spacing = _SAME_SPOT if row in named else _SMALLEST_SPACING if surprises[row] else LARGEST_SPACING
        if (x - last_x) ** 2 + (y - last_y) ** 2 >= spacing**2:
            rows.append(row)
            pinned.append(False)
            last_x, last_y = x, y
        elif row in named and drive.ring.lidar and not pinned[-1]:  # it can come back to the very spot
            rows[-1], last_x, last_y = row, x, y
        pinned[-1] |= row in named
    chosen = np.array(rows)
    return chosen[_without_retreats(track[chosen], pinned)]


def _without_retreats(poses: Ints, pinned: list[bool]) -> list[int]:
    """Skips ahead wherever the teacher soon passed the same spot again, going the same way."""
    count = len(poses)
    ahead = np.diff(poses[:, :2], axis=0, append=poses[-1:, :2])
    course = direction(ahead[:, 0], ahead[:, 1])
    pins_so_far = np.cumsum(pinned)
    again = np.arange(count)
    for gap in range(2, min(_LONGEST_RETREAT, count - 1)):
        apart = poses[gap:-1] - poses[: -gap - 1]
        same = (
            (length(apart[:, 0], apart[:, 1]) < metres(0.15))
            & (np.abs(signed(course[gap:-1] - course[: -gap - 1])) < degrees(50))
            & (pins_so_far[gap:-1] == pins_so_far[: -gap - 1])
        )
        again[: -gap - 1][same] = np.flatnonzero(same) + gap
    kept = [0]
    while (following := int(again[kept[-1]]) + 1) < count:
        kept.append(following)
    return kept


def _courses(poses: Ints) -> Ints:
    events = np.arange(len(poses))
    chord = poses[np.minimum(events + 1, events[-1])] - poses[np.maximum(events - 1, 0)]
    courses: Ints = direction(chord[:, 0], chord[:, 1])
    return courses


def _owners(track: Ints, rows: Ints) -> Ints:
    """For each row, the nearer of the events before and after it."""
    before = np.searchsorted(rows, np.arange(len(track)), side="right") - 1
    after = np.minimum(before + 1, len(rows) - 1)
    back, forth = track - track[rows[before]], track - track[rows[after]]
    return np.where(length(forth[:, 0], forth[:, 1]) < length(back[:, 0], back[:, 1]), after, before)


def _views(drive: Drive, poses: Ints, owners: Ints, echoes: Echoes) -> Ints:
    """The median range heard in each direction near each event, as if from the event itself."""
    event = owners[echoes.row]
    dx, dy = echoes.x - poses[event, 0], echoes.y - poses[event, 1]
    cos, sin = cos_sin(echoes.bearing)
    usable = length(dx, dy) < LARGEST_SPACING
    ranges = echoes.range
    if drive.drivable:
        usable &= ~_from_a_follower(echoes, poses, event)
        ranges = ranges + ((dx * cos + dy * sin) >> SHIFT)
    cell = event * BINS + bin_of(echoes.bearing - poses[event, 2])
    ordered = np.sort((cell << 8 | encode(ranges))[usable])
    cells, first, counts = np.unique(ordered >> 8, return_index=True, return_counts=True)
    views = np.full((len(poses), BINS), UNKNOWN, np.uint8)
    views.flat[cells] = ordered[first + (counts - 1) // 2] & 255
    return views


def _from_a_follower(echoes: Echoes, poses: Ints, event: Ints) -> Bools:
    """Nothing fixed stands where the robot has just driven, so an echo from there is the teacher's legs."""
    near = np.flatnonzero(echoes.range < _FOLLOWER_RANGE)
    cos, sin = cos_sin(echoes.bearing[near])
    x = echoes.x[near] + ((echoes.range[near] * cos) >> SHIFT)
    y = echoes.y[near] + ((echoes.range[near] * sin) >> SHIFT)
    on_track = np.zeros(len(echoes.row), bool)
    for back in range(1, 12):
        passed = np.maximum(event[near] - back, 0)
        on_track[near] |= (x - poses[passed, 0]) ** 2 + (y - poses[passed, 1]) ** 2 < metres(0.18) ** 2
    return on_track


def _joins(drive: Drive, track: Ints, owners: Ints, poses: Ints) -> Iterator[Join]:
    """Both ends of each stretch shared with another route, and a join every metre between."""
    shared = {(fix.route_id, int(owners[row])): (row, fix) for row, fix in drive.fixes}
    for (other, event), (row, fix) in shared.items():
        inside = (other, event - 1) in shared and (other, event + 1) in shared
        if not inside or event % _JOIN_SPACING == 0:
            to_event = Spot(*track[row].tolist()).step_to(Spot(*poses[event].tolist()))
            yield Join(event, other, fix.event, fix.spot.then(to_event))
