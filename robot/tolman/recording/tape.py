"""The folder of recordings: numbered files under a size cap, of which those round an incident last longer."""

import json
import os
import re
import secrets
import shutil
from collections import deque
from pathlib import Path

import msgspec
from mcap.writer import Writer
from msgspec.structs import replace

from tolman import codec, orders
from tolman.clock import WallClock
from tolman.recording import format
from tolman.recording.format import Packed, Posting, Tick
from tolman.recording.schema import schema_of
from tolman.snapshot import Snapshot

FILE_BYTES = 512 * 1024  # a few minutes
BEFORE_INCIDENT, AFTER_INCIDENT = 120.0, 60.0
SPARE_BYTES = 32 * 2**20  # left on the disk for routes, which matter more
_SCHEMAS = {kind: json.dumps(schema_of(kind)).encode() for kind in format.CHANNELS.values()}


class Tape:
    """Every method may wait for the disk, or raise OSError."""

    def __init__(self, folder: Path, cap: int, clock: WallClock | None = None) -> None:
        self._folder, self._cap, self._clock = folder, cap, clock or WallClock()
        self._run = secrets.token_hex(8)
        self._reel: _Reel | None = None
        self._recent: deque[tuple[float, Path]] = deque(maxlen=100)  # closed files, and when each ended
        self._sizes: dict[Path, int] = {}  # of the closed files, oldest first
        self._incident = ("", -float("inf"))

    @property
    def full(self) -> bool:
        """A file grows to at least twice its snapshot, so that a large store is not rewritten too often."""
        reel = self._reel
        return reel is not None and reel.size - reel.head > max(min(FILE_BYTES, self._cap / 8), reel.head)

    def begin(self, t: float, snapshot: Snapshot) -> None:
        if self._reel:
            self._recent.append((t, self._reel.path))
        self.close()
        self._folder.mkdir(exist_ok=True)
        paths = sorted(filter(file_number, self._folder.iterdir()), key=file_number)
        self._sizes = {path: path.stat().st_size for path in paths}
        self._make_room()
        self._reel = _Reel(self._folder / f"{file_number(paths[-1]) + 1 if paths else 1:06d}.mcap", t)
        self._reel.write_head(
            snapshot, {"run": self._run, "began": self._clock.now().isoformat(timespec="seconds")}
        )
        if t - self._incident[1] < AFTER_INCIDENT:
            self._reel.path = _kept(self._reel.path, self._incident[0])

    def add(self, t: float, entry: Tick | orders.Order | Snapshot | Posting, *, parked: bool = False) -> None:
        """A snapshot must be of the routes that the file began with."""
        if self._reel is None:
            return
        if isinstance(entry, Tick):
            self._reel.add(format.PARKED if parked else format.TICK, t, entry.to_json())
        elif isinstance(entry, Posting):
            self._reel.add(format.POSTINGS[type(entry)], t, msgspec.json.encode(entry))
        elif isinstance(entry, Snapshot):
            self._reel.add_packed(
                format.SNAPSHOT, t, "after a rest", codec.pack(replace(entry, routes=(), memory=b""))
            )
        else:
            bulky = isinstance(entry, orders.Learn | orders.Adopt | orders.Remap)
            self._reel.add_packed(
                format.ORDER, t, type(entry).__name__ if bulky else repr(entry), codec.pack(entry)
            )

    def keep(self, t: float, incident: str) -> None:
        self._incident = incident, t
        if self._reel is None:
            return
        self._reel.path = _kept(self._reel.path, incident)
        while self._recent:
            ended, path = self._recent.pop()
            if t - ended < BEFORE_INCIDENT and path in self._sizes and path.exists():
                self._sizes[_kept(path, incident)] = self._sizes.pop(path)
        self._sizes = dict(sorted(self._sizes.items(), key=lambda item: file_number(item[0])))
        self._reel.sync()  # whoever saw it happen may well cut the power next

    def flush(self) -> None:
        if self._reel:
            self._reel.flush()
            self._make_room()

    def close(self) -> None:
        reel, self._reel = self._reel, None
        if reel:
            reel.close()

    def _make_room(self) -> None:
        """Incidents may take half of the cap; past that, their oldest goes too."""
        open_size = self._reel.size if self._reel else 0
        while True:
            short = shutil.disk_usage(self._folder).free < SPARE_BYTES
            if not short and open_size + sum(self._sizes.values()) <= self._cap:
                return
            kept = [path for path in self._sizes if "-" in path.name]
            plain = [path for path in self._sizes if "-" not in path.name]
            crowded = sum(self._sizes[path] for path in kept) > self._cap / 2
            if not (choice := kept if crowded else plain):
                if short:
                    raise OSError(0, "the disk is nearly full")
                return
            choice[0].unlink(missing_ok=True)
            del self._sizes[choice[0]]


def file_number(path: Path) -> int:
    """Files are numbered, since the wall clock cannot be trusted. Any other file is 0, and left alone."""
    found = re.fullmatch(r"(\d{6,})(-(bump|cliff|crash|estop|lost))?\.mcap", path.name)
    return int(found[1]) if found else 0


def _kept(path: Path, incident: str) -> Path:
    return path if "-" in path.name else path.rename(path.with_stem(f"{path.stem}-{incident}"))


class _Reel:
    """The file being written."""

    def __init__(self, path: Path, began: float) -> None:
        self.path, self.began = path, began
        self.size = self.head = 0
        self._file = path.open("xb")
        self._writer = Writer(self._file, chunk_size=256 * 1024)
        self._writer.start()
        schemas = {
            kind: self._writer.register_schema(f"tolman.{kind.__name__}", "jsonschema", schema)
            for kind, schema in _SCHEMAS.items()
        }
        self._channels = {
            topic: self._writer.register_channel(topic, "json", schemas[kind])
            for topic, kind in format.CHANNELS.items()
        }

    def write_head(self, snapshot: Snapshot, about: dict[str, str]) -> None:
        about = {"format": str(format.FORMAT), "made_with": format.made_with(), **about}
        self._writer.add_metadata(format.METADATA, about)
        for route in snapshot.routes:  # apart, so that a large store is never in memory twice
            self.add_packed(format.ROUTE, self.began, route.name, route.to_bytes())
        self.add_packed(format.SNAPSHOT, self.began, "at the start", codec.pack(replace(snapshot, routes=())))
        self.flush()
        self.head = self.size

    def add_packed(self, topic: str, t: float, text: str, packed: bytes) -> None:
        self.add(topic, t, msgspec.json.encode(Packed(text, packed)))

    def add(self, topic: str, t: float, payload: bytes) -> None:
        nanoseconds = round(t * 1e9)
        self._writer.add_message(self._channels[topic], nanoseconds, payload, nanoseconds)

    def flush(self) -> None:
        self._writer.flush()  # type: ignore[no-untyped-call]
        self.size = self._file.tell()

    def sync(self) -> None:
        self.flush()
        os.fsync(self._file.fileno())

    def close(self) -> None:
        with self._file:
            self._writer.finish()  # type: ignore[no-untyped-call]
            self._file.flush()
            os.fsync(self._file.fileno())
