"""Paths as a few timed waypoints, handled many at once. From its last waypoint a path runs to the target."""

from typing import NamedTuple

import numpy as np

from tolman.anticipation.scene import Points, Scene
from tolman.arrays import Floats

WAYPOINTS = 5
STAND = 12  # beats for which a sidestep is judged: long enough to see a crowd closing in

_COMPASS = np.exp(2j * np.pi * np.arange(12) / 12)


class Paths(NamedTuple):
    """Arrays of (WAYPOINTS, paths). Spare waypoints come first, at the robot and at time 0."""

    points: Points
    times: Floats  # a waypoint is not reached before its time

    @classmethod
    def straight(cls, count: int = 1) -> "Paths":
        return cls(np.zeros((WAYPOINTS, count), complex), np.zeros((WAYPOINTS, count)))

    @classmethod
    def joined(cls, parts: list["Paths"]) -> "Paths":
        return cls(np.hstack([part.points for part in parts]), np.hstack([part.times for part in parts]))

    @classmethod
    def simplified(cls, rows: Floats) -> "Paths":
        """The waypoints that best keep the shape and timing of rows of t, x, y, in the rows' frame."""
        times, points = rows[:, 0], rows[:, 1] + 1j * rows[:, 2]
        kept = [0, len(rows) - 1]
        close_enough = 0.002 * np.abs(np.diff(points)).sum()
        for _ in range(WAYPOINTS):
            errors = np.abs(np.interp(times, times[kept], points[kept]) - points)
            if errors.max() <= close_enough:
                break
            kept = sorted([*kept, int(errors.argmax())])
        kept = ([0] * WAYPOINTS + kept[:-1])[-WAYPOINTS:]
        return cls(points[kept, None], times[kept, None])

    def seen_from(self, origin: complex, t: float) -> "Paths":
        """What is left of these paths for a robot that is at `origin` at time `t`."""
        ahead = self.times > t + 1e-6
        return Paths((self.points - origin) * ahead, (self.times - t) * ahead)

    def corners(self, scene: Scene, arrive: bool = True) -> tuple[Floats, Points]:
        """Times and points from the robot to the end, none of them asking for more than its speed."""
        points = np.zeros((WAYPOINTS + 2, self.times.shape[1]), complex)
        times = np.zeros(points.shape)
        points[1:-1] = self.points
        soonest = np.abs(points[1:-1] - points[:-2]).cumsum(axis=0) / scene.speed
        times[1:-1] = soonest + np.maximum.accumulate(np.maximum(self.times - soonest, 0))
        last = points[-2], times[-2]
        points[-1], times[-1] = scene.meet_target(*last) if arrive else last
        return times, points


def positions(times: Floats, points: Points, at: Floats) -> Points:
    """Where paths are at the given times, (times, paths)."""
    done = (at[:, None] - times[:-1]) / (times[1:] - times[:-1] + 1e-12)
    return np.asarray((done.clip(0, 1) * (points[1:] - points[:-1])).sum(axis=1))


def adjustments(path: Paths, scene: Scene) -> Paths:
    """One path, first as it is, then changed a little in each way that might suit the movers better."""
    first = min(int((path.times <= 0).sum()), WAYPOINTS - 1)
    spare, nudges = max(first - 1, 0), scene.length * 0.4 * _COMPASS[::3]
    groups = [path]

    def copies(count: int, hurried: int = 0) -> Paths:
        """Adds copies to be changed in place. The last `hurried` of them keep no timetable."""
        group = Paths(path.points.repeat(count, axis=1), path.times.repeat(count, axis=1))
        group.times[:, count - hurried :] = 0
        groups.append(group)
        return group

    copies(1, hurried=1)
    retimed = copies(4)
    retimed.times[first:] += scene.beat * np.array([-0.3, 0.3, 1, 2.5])
    cut_corner = copies(2, hurried=1)
    cut_corner.points[first], cut_corner.times[first] = 0, 0
    ended_early = copies(2, hurried=1)
    ended_early.points[-1], ended_early.times[-1] = ended_early.points[-2], ended_early.times[-2]
    copies(4).points[first] += nudges
    copies(4).points[-1] += nudges
    copies(8, hurried=4).points[first:] += np.tile(nudges, 2)
    step_aside = copies(len(_COMPASS))
    step_aside.points[spare], step_aside.times[spare] = scene.length * _COMPASS, 0
    wait = copies(4)
    wait.points[spare], wait.times[spare] = 0, scene.beat * np.array([0.4, 1, 2, 4])
    return Paths.joined(groups)


def sidesteps(scene: Scene) -> Paths:
    """Reflexes for when no way is known: stand, or step aside and stand."""
    facing = np.exp(1j * np.angle(scene.target[0]))
    spots = np.concatenate([[0], *(size * scene.length * facing * _COMPASS for size in (0.4, 1.1, 2.5, 5))])
    paths = Paths.straight(len(spots))
    paths.points[-2:], paths.times[-1] = spots, STAND * scene.beat
    return paths
