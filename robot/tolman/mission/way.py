"""Lays the taught line ahead of the robot out in its local frame."""

import cmath
import math

import numpy as np

from tolman.arrays import Ints
from tolman.fixed_point import BINS, METRE, TURN, Spot, bin_of, metres
from tolman.geometry import Pose
from tolman.mapping.atlas import Atlas
from tolman.mapping.plan import Plan
from tolman.mission.action import Way
from tolman.perception.range_codes import RANGES
from tolman.plane import to_rows

_EVENTS_AHEAD = 18
_MOST_LEGS = 4
_EVENTS_OF_A_GAP = 6
_SIDES = np.array([[1], [-1]]) * np.arange(BINS // 8 - 1, 3 * BINS // 8 + 2)  # about 45 to 135 degrees
_EVENTS_OF_A_STEP, _SPACING = 7, 0.17  # metres


def way_ahead(atlas: Atlas, plan: Plan, event: int, spot: Spot, local: Pose) -> Way:
    """`spot` and `local` are the same pose of the robot: in its route's frame, and in the local one."""
    points, headings = [], []
    room, ends, width = _EVENTS_AHEAD, False, math.inf
    for number in range(_MOST_LEGS):
        leg = plan.leg_from(event)
        assert leg is not None
        onward = 1 if leg.end >= event else -1
        first = event - onward if number == 0 and event - onward in atlas.events_with(event) else event
        events = np.arange(first, leg.end + onward, onward)[:room]
        x, y, heading, _ = atlas.frames(events)
        turn = local.heading - spot.pose().heading
        offsets = (x + 1j * y - complex(spot.x, spot.y)) * cmath.rect(1 / METRE, turn)
        points.append(offsets + complex(local.x, local.y))
        headings.append(heading * (math.tau / TURN) + turn)
        if near := len(events[: max(_EVENTS_OF_A_GAP - _EVENTS_AHEAD + room, 0)]):
            width = min(width, _width(atlas, events[:near], heading[:near]))
        room -= len(events)
        if events[-1] != leg.end or room == 0:
            break
        if leg.crossing is None or leg.crossing.poses is None:
            ends = True
            break
        mine, theirs = leg.crossing.poses
        event, spot = leg.crossing.to, theirs.then(mine.step_to(spot))
    return Way(to_rows(np.concatenate(points)), np.concatenate(headings), ends, width=width)


def _width(atlas: Atlas, events: Ints, headings: Ints) -> float:
    """The nearest taught echo on the left of these events, and the nearest on the right, added."""
    bins = (bin_of(atlas.course[events] - headings)[:, None, None] + _SIDES) % BINS
    codes = atlas.views(events)[np.arange(len(events))[:, None, None], bins]
    return int(RANGES[codes.min(axis=(0, 2))].sum()) / METRE


def first_step(way: Way, local: Pose, length: float) -> Spot:
    """In the robot's frame: at most this far towards a point twice as far along the way."""
    offsets = [complex(x - local.x, y - local.y) for x, y in way.points[:_EVENTS_OF_A_STEP].tolist()]
    gaps = list(map(abs, offsets))
    aim = min(gaps.index(min(gaps)) + math.ceil(2 * length / _SPACING), len(gaps) - 1)
    step = offsets[aim] * cmath.rect(min(length / max(gaps[aim], 1e-6), 1), -local.heading)
    return Spot(metres(step.real), metres(step.imag))
