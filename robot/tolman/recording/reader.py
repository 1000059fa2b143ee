"""Reads a recording as far as it goes; one that a kill or a power cut left unfinished is normal."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import msgspec
import zstandard
from mcap import records
from mcap.exceptions import InvalidMagic
from mcap.stream_reader import StreamReader, breakup_chunk

from tolman import codec, orders
from tolman.errors import InputError
from tolman.mapping.route import Route
from tolman.recording import format
from tolman.recording.format import Packed, Posting, Tick
from tolman.snapshot import Snapshot

MAX_CHUNK_BYTES = 256 * 2**20


class Recording:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.about: dict[str, str] = {}  # format, made_with, began, run
        self._began_at = 0.0  # on the robot's monotonic clock
        self.unfinished = False  # known once the entries have been read
        self.damaged = False
        self.snapshot = self._read_head()

    @property
    def booted(self) -> float:
        """When the robot's monotonic clock was zero, in seconds since 1970."""
        try:
            return datetime.fromisoformat(self.about["began"]).timestamp() - self._began_at
        except (KeyError, ValueError):
            raise InputError(f"{self.path}: the recording does not say when it began") from None

    def entries(self, *, parked: bool = False) -> Iterator[Tick | orders.Order | Snapshot | Posting]:
        """A snapshot is the state to go on from after a rest. `parked` adds the lone ticks of the rests."""
        snapshots = 0
        for topic, payload, _ in self._messages():
            try:
                if topic == format.TICK or (parked and topic == format.PARKED):
                    yield Tick.from_json(payload)
                elif topic == format.ORDER:
                    yield codec.unpack(self._bare(payload), orders.Order)  # type: ignore[arg-type]
                elif topic in format.POSTINGS.values():
                    yield msgspec.json.decode(payload, type=format.CHANNELS[topic])
                elif topic == format.SNAPSHOT and (snapshots := snapshots + 1) > 1:
                    yield msgspec.structs.replace(
                        codec.unpack(self._bare(payload), Snapshot),
                        routes=self.snapshot.routes,
                        memory=self.snapshot.memory,
                    )
            except (msgspec.DecodeError, InputError) as error:
                raise InputError(f"{self.path}: a message on {topic} is wrong: {error}") from None

    def ticks(self, *, parked: bool = False) -> Iterator[Tick]:
        return (entry for entry in self.entries(parked=parked) if isinstance(entry, Tick))

    def _bare(self, payload: bytes) -> bytes:
        return payload if self.about["format"] == "1" else msgspec.json.decode(payload, type=Packed).packed

    def _read_head(self) -> Snapshot:
        routes = []
        try:
            for topic, payload, t in self._messages():
                self._began_at = t
                if self.about.get("format") not in format.READABLE:
                    raise InputError(_other_format(self.about))
                if topic == format.ROUTE:
                    routes.append(Route.from_bytes(self._bare(payload)))
                elif topic == format.SNAPSHOT:
                    return msgspec.structs.replace(
                        codec.unpack(self._bare(payload), Snapshot), routes=tuple(routes)
                    )
        except (InputError, msgspec.DecodeError) as error:
            raise InputError(f"{self.path}: {error}") from None
        cause = "is damaged" if self.damaged else "is empty, or was cut short"
        raise InputError(f"{self.path}: the recording {cause} before its first tick")

    def _messages(self) -> Iterator[tuple[str, bytes, float]]:
        topics = {}
        for record in self._records():
            if isinstance(record, records.Metadata) and record.name == format.METADATA:
                self.about = record.metadata
            elif isinstance(record, records.Channel):
                topics[record.id] = record.topic
            elif isinstance(record, records.Message):
                yield topics.get(record.channel_id, ""), record.data, record.log_time / 1e9

    def _records(self) -> Iterator[records.McapRecord]:
        try:
            file = self.path.open("rb")
        except OSError as error:
            raise InputError(str(error.strerror)) from None
        with file:
            try:
                for record in StreamReader(file, emit_chunks=True, record_size_limit=MAX_CHUNK_BYTES).records:
                    if isinstance(record, records.Chunk):
                        yield from breakup_chunk(_within_limit(record), validate_crc=True)
                    else:
                        yield record
            except InvalidMagic:
                raise InputError("this is not an MCAP file") from None
            except MemoryError:  # which says nothing about the file
                raise
            except Exception:  # mcap lets through whatever struct, zstd or a codec makes of bad bytes
                self.unfinished = True
                self.damaged = bool(file.read().strip(b"\0"))  # there was more, so it is not merely cut short


def _within_limit(chunk: records.Chunk) -> records.Chunk:
    """zstd goes by the size in its own header, whatever the chunk declares."""
    if chunk.compression not in ("", "zstd"):
        raise ValueError("Tolman packs no chunk that way")
    claimed = zstandard.frame_content_size(chunk.data) if chunk.compression else 0
    if max(chunk.uncompressed_size, claimed) > MAX_CHUNK_BYTES:
        raise ValueError("the chunk is too large")
    return chunk


def _other_format(about: dict[str, str]) -> str:
    if "format" in about:
        return f"the recording is in format {about['format']}, from a newer Tolman; upgrade to open it"
    return "this MCAP file was not recorded by Tolman"
