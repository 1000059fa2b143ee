"""Plays a recording into the dashboard."""

import asyncio
import bisect
import contextlib
import time
from collections.abc import Iterator
from contextlib import AbstractAsyncContextManager
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from tolman.errors import InputError
from tolman.link.errands import Agenda, History
from tolman.link.floor import Floor
from tolman.link.messages import Live, Network, Report
from tolman.orders import Learn
from tolman.recording.format import Tick
from tolman.recording.playback import views
from tolman.recording.reader import Recording
from tolman.runtime.ending import run_until_signalled
from tolman_host.dashboard.browser import open_page
from tolman_host.dashboard.feed import HOST, Feed
from tolman_host.dashboard.incidents import Incident, Incidents
from tolman_host.dashboard.layout import lay_out
from tolman_host.dashboard.pictures import Summary, picture_plan
from tolman_host.dashboard.protocol import Cue, Job, Outcome, Steer
from tolman_host.dashboard.server import serve
from tolman_host.dashboard.trail import Tracer

PERIOD = 0.05
LONGEST_GAP = 2.0  # seconds shown of a rest, in which a parked robot records nothing
READ_SLICE = 0.02  # seconds of reading ahead between turns for the pages


class Playhead(Struct, frozen=True):
    position: float
    length: float  # grows while the recording is being read
    speed: float  # 0 while paused
    pace: float  # the speed at which it plays, or would
    wall: float | None  # seconds since 1970, by the robot's clock


class Reel(Struct, frozen=True):
    incidents: tuple[Incident, ...]
    problem: str  # why the replay ends before the recording did


class Frame(NamedTuple):
    position: float
    wall: float | None
    shown: dict[str, msgspec.Raw]  # by kind; what has not changed is shared with the frame before


class ReplayBackend:
    def __init__(self, path: Path) -> None:
        self.feed = Feed()
        self._recording, self._incidents = Recording(path), Incidents()
        self._robot = self._recording.snapshot.robot.name
        self._unread = _frames(self._recording, self._incidents)
        self._problem = ""
        self._reel: Reel | None = None
        self._frames: list[Frame] = []
        self._posted: dict[str, msgspec.Raw] = {}
        self._position, self._speed, self._pace = 0.0, 0.0, 1.0
        self._watched = False

    async def run(self) -> None:
        then = time.monotonic()
        while True:
            reading = self._read_ahead()
            if not self._frames:
                raise InputError(self._problem or "the recording ends before its first tick")
            now, length = time.monotonic(), self._frames[-1].position
            self._position, then = min(self._position + self._speed * (now - then), length), now
            if self._position == length and not reading:
                self._speed = 0.0
            self._post(length)
            await asyncio.sleep(0.001 if reading else PERIOD)

    def watching(self, robot: str) -> AbstractAsyncContextManager[None]:
        """It starts to play when somebody is there to see it."""
        if not self._watched:
            self._watched, self._speed = True, 1.0
        return contextlib.nullcontext()

    def steer(self, steer: Steer, driver: str) -> None:
        """Nothing moves in a replay."""

    async def do(self, job: Job) -> Outcome:
        if not isinstance(job, Cue):
            raise InputError("this is a replay, so there is no robot to command")
        self._position, self._speed = job.position, job.speed if job.playing else 0.0
        self._pace = job.speed
        return Outcome(job.id, True)

    def _read_ahead(self) -> bool:
        """Whether there may be more."""
        until = time.monotonic() + READ_SLICE
        try:
            for frame in self._unread:
                self._frames.append(frame)
                if time.monotonic() > until:
                    return True
        except InputError as error:
            self._problem = str(error)
        if self._recording.damaged:
            self._problem = "the recording is damaged, and what followed the damage cannot be shown"
        elif self._recording.unfinished:
            self._problem = "the recording has no end: the robot is still writing it, or was cut off"
        return False

    def _post(self, length: float) -> None:
        index = bisect.bisect_right(self._frames, self._position, key=lambda frame: frame.position) - 1
        _, wall, shown = self._frames[index]
        self.feed.post(HOST, "replay", Playhead(self._position, length, self._speed, self._pace, wall))
        if (reel := Reel(self._incidents.found, self._problem)) != self._reel:
            self._reel = reel
            self.feed.post(HOST, "reel", reel)
        for kind, value in shown.items():
            if value is not self._posted.get(kind):
                self.feed.post(self._robot, kind, value)
        self._posted = shown


def _frames(recording: Recording, incidents: Incidents) -> Iterator[Frame]:
    def encoded(value: object) -> msgspec.Raw:
        return msgspec.Raw(msgspec.json.encode(value))

    shown = dict.fromkeys(("plan", "history", "agenda"), encoded(None))
    position, start, before, report = 0.0, 0.0, None, None
    tracer, began = Tracer(), _began(recording)
    for view in views(recording):
        match view:
            case Network():
                shown["sheet"] = encoded(lay_out(view))
            case Floor():
                shown["floor"] = encoded(view)
            case History():
                shown["history"] = encoded(view)
            case Agenda():
                shown["agenda"] = encoded(view)
            case Report():
                report, shown["summary"] = view, encoded(Summary(True, view))
            case Learn():
                shown["plan"] = encoded(picture_plan(view.question, view.answer))
            case Live():
                shown["live"] = encoded(view)
                if report and tracer.follow(report, view):
                    shown["trail"] = encoded(tracer.trail)
            case Tick():
                t = view.reading.t
                if before is None:
                    start = before = t
                position, before = position + min(t - before, LONGEST_GAP), t
                incidents.look(view, position)
                yield Frame(position, view.wall or (began and began + t - start), dict(shown))


def _began(recording: Recording) -> float | None:
    """The ticks of format 1 hold no time of day."""
    try:
        return datetime.fromisoformat(recording.about.get("began", "")).timestamp()
    except ValueError:
        return None


def show(path: Path) -> None:
    """Serves the replay until Ctrl-C."""

    async def play(backend: ReplayBackend) -> None:
        async with serve(backend) as link:
            print(f"Replay: {link}\nCtrl-C stops.", flush=True)
            open_page(link)
            await backend.run()

    run_until_signalled(play(ReplayBackend(path)))
