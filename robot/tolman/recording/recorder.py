"""Collects all that enters the pilot, and hands it to a thread that writes it twice a second.

A parked robot's pilot is still stepped, but after a minute the recorder rests. It wakes with a snapshot, from
which replay is exact again.
"""

import asyncio
import contextlib
import operator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from tolman import orders
from tolman.clock import WallClock, monotonic
from tolman.pilot import Pilot
from tolman.recording.format import Posting, Tick
from tolman.recording.tape import AFTER_INCIDENT, Tape
from tolman.signals import STILL
from tolman.snapshot import Snapshot


class _Woken(NamedTuple):
    snapshot: Snapshot


class _Parked(NamedTuple):
    tick: Tick


Entry = Snapshot | _Woken | Tick | _Parked | orders.Order | Posting | str  # text names an incident

FLUSH_PERIOD = 0.5
MAX_BACKLOG = 3000  # entries, while the disk stalls
RETRY = 30.0
REST_AFTER = AFTER_INCIDENT
PARKED_PERIOD = 300.0  # seconds between the ticks that are kept of a rest
PARKED_MODES = ("idle", "arrived", "waiting", "paused", "estopped")
INCIDENT_MODES = {"estopped": "estop", "lost": "lost"}


class Recorder:
    """A failing disk costs recordings, never control."""

    def __init__(self, pilot: Pilot, folder: Path, clock: WallClock) -> None:
        self.fault: str | None = None
        self._pilot, self._folder, self._clock = pilot, folder, clock
        self._tape = Tape(folder, round(pilot.robot.runtime.recordings_mb * 1e6), clock)
        self._thread = ThreadPoolExecutor(1, "recorder")
        self._backlog: list[tuple[float, Entry]] = []
        self._gap = False  # something was left out, so nothing is of use until the next snapshot
        self._incidents = {INCIDENT_MODES.get(pilot.status.mode)}
        self._resting, self._active_at = False, monotonic()
        self._kept: Tick | None = None  # the last tick that was
        self._posted: dict[type, Posting] = {}
        self._begin_file()

    def wake(self) -> None:
        """Call before anything that may end a rest enters the pilot."""
        self._active_at = monotonic()
        if not self._resting:
            return
        self._resting, routes = False, self._pilot.routes.values()
        if len(routes) == len(self._routes) and all(map(operator.is_, routes, self._routes)):
            self._note(self._active_at, _Woken(self._pilot.snapshot(self._head)))
            self._note_postings()
        else:
            self._begin_file()

    def order(self, order: orders.Order) -> None:
        self.wake()
        self._note(monotonic(), order)

    def post(self, posting: Posting) -> None:
        """During a rest it is only held, so that a robot that misses run after run still records little."""
        self._posted[type(posting)] = posting
        if not self._resting:
            self._note(monotonic(), posting)

    def tick(self, tick: Tick) -> None:
        reading = tick.reading
        signs = {"bump": reading.bumper, "cliff": reading.cliff, "crash": tick.sent is None}
        incidents = {name for name, seen in signs.items() if seen} | {INCIDENT_MODES.get(tick.status.mode)}
        new, self._incidents = sorted(filter(None, incidents - self._incidents)), incidents
        active = bool(new) or tick.sent != STILL or tick.status.mode not in PARKED_MODES
        if not self._resting or active or self._is_news(tick):
            x, y, heading = (round(float(each), 3) for each in self._pilot.pose)
            self._kept = replace(tick, wall=round(self._clock.now().timestamp(), 3), pose=(x, y, heading))
            self._note(reading.t, _Parked(self._kept) if self._resting else self._kept)
        if active and tick.sent is not None:
            self.wake()
        for incident in new:
            self._note(reading.t, incident)
        self._resting = reading.t - self._active_at > REST_AFTER

    def _is_news(self, tick: Tick) -> bool:
        kept, status = self._kept, tick.status
        if kept is None or tick.reading.t - kept.reading.t >= PARKED_PERIOD:
            return True
        return (status.mode, status.charge) != (kept.status.mode, kept.status.charge)

    async def run(self) -> None:
        while True:
            await asyncio.sleep(FLUSH_PERIOD)
            batch, self._backlog = self._backlog, []
            # Shielded: a batch that was dropped on the way out would leave a hole in the file.
            await asyncio.shield(asyncio.get_running_loop().run_in_executor(self._thread, self._write, batch))
            if self.fault:
                self._gap = True
                await asyncio.sleep(RETRY)
            if self._gap or self._tape.full:
                self._begin_file()

    def close(self) -> None:
        self._thread.shutdown()
        self._write(self._backlog)
        with contextlib.suppress(OSError):
            self._tape.close()

    def _begin_file(self) -> None:
        self._gap, self._routes = False, tuple(self._pilot.routes.values())
        self._head = self._pilot.snapshot()
        self._backlog.append((monotonic(), self._head))
        self._note_postings()

    def _note_postings(self) -> None:
        for posting in self._posted.values():
            self._note(monotonic(), posting)

    def _note(self, t: float, entry: Entry) -> None:
        self._gap |= len(self._backlog) >= MAX_BACKLOG
        if not self._gap:
            self._backlog.append((t, entry))

    def _write(self, batch: list[tuple[float, Entry]]) -> None:
        try:
            for t, entry in batch:
                if isinstance(entry, Snapshot):
                    self._tape.begin(t, entry)
                elif isinstance(entry, str):
                    self._tape.keep(t, entry)
                elif isinstance(entry, _Parked):
                    self._tape.add(t, entry.tick, parked=True)
                else:
                    self._tape.add(t, entry.snapshot if isinstance(entry, _Woken) else entry)
            self._tape.flush()
            self.fault = None
        except OSError as error:
            self.fault = f"not recording to {self._folder}: {error.strerror}"
            with contextlib.suppress(OSError):
                self._tape.close()
