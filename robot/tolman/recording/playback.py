"""Feeds a recording to a pilot again."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import asdict, replace

from tolman import orders
from tolman.anticipation.memory import Memory
from tolman.errors import InputError
from tolman.link.floor import Floor, Image
from tolman.link.floor_view import floor_view, images_of
from tolman.link.messages import SEEKING, Live, Network, Report, Timing
from tolman.link.views import live_view, network_view
from tolman.mapping.work import finished
from tolman.pilot import Pilot
from tolman.recording.format import Posting, Tick
from tolman.recording.reader import Recording
from tolman.signals import Blob, Twist
from tolman.snapshot import Snapshot

BOOT = "replay"


class Replayed(NamedTuple):
    tick: Tick  # as recorded
    sent: Twist  # what the pilot commands this time


class Replay:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self.afresh: str | None = None  # why the pilot could not go on from the recorded state
        try:
            self.pilot = Pilot.restore(recording.snapshot)
        except InputError as error:
            self._start_afresh(str(error))

    def __iter__(self) -> Iterator[Replayed | orders.Order | Posting]:
        for entry in self._recording.entries():
            if isinstance(entry, Snapshot):
                self.pilot = self.pilot if self.afresh else Pilot.restore(entry)
                continue
            if isinstance(entry, Posting):
                yield entry
                continue
            try:
                event = self._feed(entry)
            except Exception as error:  # another release's state may load, and fail only once it is used
                if self.afresh or (isinstance(entry, Tick) and entry.sent is None):  # it crashed then too
                    raise
                self._start_afresh(f"the recorded state does not fit this release: {error!r}")
                event = self._feed(entry)
            yield event

    def _feed(self, entry: Tick | orders.Order) -> Replayed | orders.Order:
        self.pilot.take_changes()
        if isinstance(entry, Tick):
            return Replayed(entry, self.pilot.step(entry.reading, drive=entry.drive, override=entry.override))
        with contextlib.suppress(InputError):  # it was refused then too
            self.pilot.apply(entry)
        return entry

    def _start_afresh(self, why: str) -> None:
        snapshot = self._recording.snapshot
        self.afresh = why
        self.pilot = Pilot(
            snapshot.robot,
            snapshot.routes,
            Memory.from_bytes(snapshot.memory),
            amendments=snapshot.amendments,
            layout=snapshot.layout,
        )


def views(recording: Recording) -> Iterator[Network | Floor | Report | Live | Posting | orders.Learn | Tick]:
    """What a watcher would have been sent, and the host's answers, in order. Each tick follows its views."""
    replay, routes, shown = Replay(recording), None, None
    drawn, images = "", tuple[Image, ...]()
    blobs: tuple[Blob, ...] = ()
    for event in replay:
        if isinstance(event, orders.Learn):
            yield event
        elif isinstance(event, Posting):
            yield replace(event, boot=BOOT)
        elif isinstance(event, Replayed):
            pilot, reading = replay.pilot, event.tick.reading
            if routes != (routes := tuple(pilot.routes.values())):
                yield network_view(pilot.robot, routes, {}, (), boot=BOOT, t=reading.t)
            if shown is not (shown := pilot.map):
                if shown.is_mapped and drawn != shown.digest:
                    drawn, images = shown.digest, finished(images_of(shown))
                yield floor_view(shown, images, boot=BOOT, t=reading.t, clock=pilot.amendments.clock)
            blobs = blobs if reading.blobs is None else tuple(reading.blobs)
            yield _report_of(event.tick, len(pilot.memory))
            yield live_view(pilot, reading, blobs, event.tick.sent or Twist(), Timing())
            yield event.tick


def _report_of(tick: Tick, memories: int) -> Report:
    status = replace(tick.status, mode="waiting") if tick.remarks.awaiting else tick.status
    return Report(
        **asdict(replace(status, reason=SEEKING) if tick.remarks.seeking_dock else status),
        **asdict(tick.remarks),
        boot=BOOT,
        t=tick.reading.t,
        driver=None if tick.drive is None else BOOT,
        battery=tick.reading.battery,
        charging=tick.reading.charging,
        memories=memories,
    )
