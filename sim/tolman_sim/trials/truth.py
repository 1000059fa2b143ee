"""Where a pilot's estimate really lies: by the true spot at which that part of the route was taught."""

import math

from tolman.arrays import Floats
from tolman.geometry import Pose
from tolman.mapping.dead_reckoning import track_of
from tolman.mapping.events import event_rows
from tolman.mapping.route import Route
from tolman.pilot import Pilot
from tolman.status import Status
from tolman_sim.trials.lesson import Lesson


class GroundTruth:
    def __init__(self, lesson: Lesson) -> None:
        self._frames = {route.name: _frames_of(route, lesson.poses[route.name]) for route in lesson.routes}

    def error(self, pilot: Pilot, status: Status, pose: Pose) -> float:
        """Metres from the true `pose` to the pilot's estimate; infinite if it offers none."""
        if status.route is None or status.event is None or (on_route := pilot.pose_on_route) is None:
            return math.inf
        return math.dist(self._frames[status.route][status.event].then(on_route)[:2], pose[:2])


def at_events(route: Route, rows: Floats) -> Floats:
    """Of one row for each reading of its lesson."""
    drive = route.drive()
    return rows[event_rows(drive, track_of(drive))]


def _frames_of(route: Route, true_poses: Floats) -> list[Pose]:
    """Odometry drifts, so the route's frame has a different place in the world at each event."""
    taught_at = at_events(route, true_poses).tolist()
    return [
        Pose(*true).then(route.spot(event).pose().step_to(Pose())) for event, true in enumerate(taught_at)
    ]
