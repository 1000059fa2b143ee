"""A taught drive as it was sensed. This is what a route keeps for good; all the rest derives from it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from tolman.arrays import Bools, Ints
from tolman.config.robot import Robot
from tolman.episodic.fixed import METRE, TURN, Spot, degrees, metres
from tolman.episodic.ranges import FAR

NOT_HEARD = 0
SILENT = 65535


def from_millimetres(ranges: Ints) -> Ints:
    return np.where(ranges == SILENT, FAR, ranges.astype(np.int64) * METRE // 1000)


class Ring(Struct, frozen=True):
    """A sonar ring in fixed point. The reach counts from the robot's centre."""

    bearings: tuple[int, ...]
    cone: int
    reach: int
    radius: int

    @classmethod
    def of(cls, robot: Robot) -> "Ring":
        sonar, radius = robot.sonar, robot.body.radius
        bearings = tuple(degrees(bearing) % TURN for bearing in sonar.bearings_deg)
        return cls(bearings, degrees(sonar.cone_deg), metres(sonar.max_range + radius), metres(radius))

    @property
    def widest_gap(self) -> int:
        ordered = sorted(self.bearings)
        return max(b - a for a, b in zip(ordered, [*ordered[1:], ordered[0] + TURN], strict=True))

    @property
    def sees_behind(self) -> bool:
        return self.widest_gap <= degrees(100)

    def __str__(self) -> str:
        bearings = ", ".join(f"{(bearing * 360 / TURN + 180) % 360 - 180:.0f}" for bearing in self.bearings)
        return (
            f"{len(self.bearings)} sonars at {bearings} degrees, with cones of {self.cone * 360 / TURN:.0f}"
        )


class Sighting(NamedTuple):
    label: str
    bearing: int
    distance: int


class Fix(NamedTuple):
    """The robot was surely on another route: at this pose in that route's frame."""

    route_id: str
    event: int
    spot: Spot


class Drive(Struct, frozen=True, eq=False):
    """One row per reading. The tuples pair a row with what happened in it."""

    ring: Ring
    drivable: bool  # False for a log with no motion in it, whose steps are nominal
    measured: bool  # the steps come from encoders
    millis: Ints  # since the row before
    steps: Ints  # [row, (x, y, heading)], made since the row before
    ranges: Ints  # [row, sonar]: millimetres from the centre, SILENT or NOT_HEARD
    ages: Ints  # [row, sonar]: milliseconds
    surprises: Bools
    sightings: tuple[tuple[int, Sighting], ...] = ()
    marks: tuple[tuple[int, str], ...] = ()
    fixes: tuple[tuple[int, Fix], ...] = ()


def spliced(pieces: Sequence[Drive]) -> Drive:
    """Pieces of one drive, whose rows are already numbered from its start."""
    return Drive(
        pieces[0].ring,
        all(piece.drivable for piece in pieces),
        all(piece.measured for piece in pieces),
        np.concatenate([piece.millis for piece in pieces]),
        np.concatenate([piece.steps for piece in pieces]),
        np.concatenate([piece.ranges for piece in pieces]),
        np.concatenate([piece.ages for piece in pieces]),
        np.concatenate([piece.surprises for piece in pieces]),
        tuple(sighting for piece in pieces for sighting in piece.sightings),
        tuple(mark for piece in pieces for mark in piece.marks),
        tuple(fix for piece in pieces for fix in piece.fixes),
    )
