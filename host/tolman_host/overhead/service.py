"""Sends each robot what the camera sees round it."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator

from tolman.client import Fleet
from tolman_host.overhead.frames import Frame
from tolman_host.overhead.tracker import OverheadTracker, View

log = logging.getLogger(__name__)

TOO_LATE = 0.25  # seconds behind its time at which a picture is skipped
NEWS_PERIOD = 1.0  # between reports of who is in view


async def publish_tracks(tracker: OverheadTracker, frames: Iterator[Frame], fleet: Fleet) -> None:
    """Until the frames end. A robot that is not seen is sent nothing, and so stops relying on the tracker."""

    def next_view() -> View | None:
        frame = next((frame for frame in frames if time.monotonic() - frame.t < TOO_LATE), None)
        return frame and tracker.see(*frame)

    told, told_at = "", 0.0
    while view := await _in_thread(next_view):
        await asyncio.sleep(view.t - time.monotonic())  # a file plays at its own pace
        age = max(time.monotonic() - view.t, 0.0) + tracker.calibration.latency
        for name in view.poses:
            fleet[name].show(view.tracks_for(name, age))
        if view.t - told_at > NEWS_PERIOD and (news := _news(tracker, view, fleet)) != told:
            log.info("%s", news)
            told, told_at = news, view.t


async def _in_thread(work: Callable[[], View | None]) -> View | None:
    """Waits for the thread even when cancelled: the camera must not be closed while it is being read."""
    task = asyncio.ensure_future(asyncio.to_thread(work))
    try:
        return await asyncio.shield(task)
    finally:
        await asyncio.wait([task])


def _news(tracker: OverheadTracker, view: View, fleet: Fleet) -> str:
    def state(robot: str) -> str:
        if robot not in view.poses:
            return "not seen"
        return "tracked" if fleet[robot].online else "seen, but not running"

    in_view = {mover.id for mover in view.movers}
    robots = [f"{each.name}: {state(each.name)}" for each in tracker.calibration.robots]
    targets = [
        f"{each.name}: {'tracked' if each.name in in_view else 'not seen'}"
        for each in tracker.calibration.targets
    ]
    return view.fault or "; ".join(robots + targets)
