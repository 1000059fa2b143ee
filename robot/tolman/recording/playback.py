"""Feeds a recording to a pilot again."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import asdict

from tolman import orders
from tolman.errors import InputError
from tolman.link.messages import Live, Network, Report, Timing
from tolman.link.views import live_view, network_view
from tolman.pilot import Pilot
from tolman.recording.format import Tick
from tolman.recording.reader import Recording
from tolman.signals import Blob, Twist

BOOT = "replay"


class Replayed(NamedTuple):
    tick: Tick  # as recorded
    sent: Twist  # what the pilot commands this time


class Replay:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        snapshot = recording.snapshot
        self.afresh: str | None = None  # why the pilot could not start from the recorded state
        try:
            self.pilot = Pilot.restore(snapshot)
        except InputError as error:
            self.afresh, self.pilot = str(error), Pilot(snapshot.robot, snapshot.routes)

    def __iter__(self) -> Iterator[Replayed | orders.Order]:
        for entry in self._recording.entries():
            if isinstance(entry, Tick):
                yield Replayed(
                    entry, self.pilot.step(entry.reading, drive=entry.drive, override=entry.override)
                )
            else:
                with contextlib.suppress(InputError):  # it was refused then too
                    self.pilot.apply(entry)
                yield entry
            self.pilot.take_changes()


def views(path: Path) -> Iterator[Network | Report | Live | orders.Learn]:
    """What a watcher would have been sent, and the host's answers, in order."""
    replay = Replay(Recording(path))
    pilot, routes = replay.pilot, None
    blobs: tuple[Blob, ...] = ()
    for event in replay:
        if isinstance(event, orders.Learn):
            yield event
        elif isinstance(event, Replayed):
            reading = event.tick.reading
            if routes != (routes := tuple(pilot.routes.values())):
                yield network_view(pilot.robot, routes, {}, (), boot=BOOT, t=reading.t)
            blobs = blobs if reading.blobs is None else tuple(reading.blobs)
            status = asdict(event.tick.status)
            yield Report(
                **status, boot=BOOT, t=reading.t, battery=reading.battery, memories=len(pilot.memory)
            )
            yield live_view(pilot, reading, blobs, event.tick.sent or Twist(), Timing())
