"""The history of errands, and the small records of what the robot has yet to do.

The table is made on first use, so a store that has it still opens in a release that knows nothing of it.
"""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from tolman import orders
from tolman.errors import InputError
from tolman.link.errands import Entry, Page, Queued, Schedule

MAX_BYTES = 24 * 2**20
_STEP_BYTES = 256 * 1024

Query = Callable[..., list[Any]]


class Unfinished(Struct, frozen=True):
    """The errand in hand, or the one that a restart cut short."""

    entry: Entry | None = None
    rest: orders.Go | orders.Errand | orders.Chase | None = None  # what is left of it


class Plans(Struct, frozen=True):
    queue: tuple[Queued, ...] = ()
    schedules: tuple[Schedule, ...] = ()
    settled: dict[str, datetime] = {}  # by schedule: every run until then has been begun or reported


class HistoryReplaced(NamedTuple):
    lines: Sequence[bytes]  # as from `lines`


def unpack_plans(packed: bytes) -> Plans:
    try:
        return msgspec.json.decode(packed, type=Plans)
    except msgspec.DecodeError as error:
        raise InputError(str(error)) from None


def append(query: Query, packed: bytes) -> None:
    """A row's key is the count of bytes ever written up to its end, so the cap is one comparison."""
    columns = "position INTEGER PRIMARY KEY, crc INTEGER NOT NULL, packed BLOB NOT NULL"
    query(f"CREATE TABLE IF NOT EXISTS history ({columns})")
    [(end,)] = query("SELECT coalesce(max(position), 0) + ? FROM history", len(packed))
    query("INSERT INTO history VALUES (?, ?, ?)", end, zlib.crc32(packed), packed)
    query("DELETE FROM history WHERE position <= ?", end - MAX_BYTES)


def replace(query: Query, lines: Iterable[bytes]) -> None:
    query("DROP TABLE IF EXISTS history")
    for packed in lines:
        append(query, packed)


def lines(query: Query) -> list[bytes]:
    """Every entry as JSON, which takes far less memory than `page`."""
    return (
        list(_sound(query("SELECT position, crc, packed FROM history ORDER BY 1"))) if _exists(query) else []
    )


def _exists(query: Query) -> bool:
    return bool(query("SELECT 1 FROM sqlite_master WHERE name = 'history'"))


def page(query: Query, before: int | None = None, size: int = MAX_BYTES) -> Page:
    """The entries that end within `size` bytes of the last one before that position."""
    if not _exists(query):
        return Page((), None)
    limit = 2**63 - 1 if before is None else before
    [(last,)] = query("SELECT coalesce(max(position), 0) FROM history WHERE position < ?", limit)
    select = "SELECT position, crc, packed FROM history WHERE position > ? AND position <= ? ORDER BY 1"
    rows = query(select, last - size, last)
    more = rows and query("SELECT 1 FROM history WHERE position < ? LIMIT 1", rows[0][0])
    return Page(tuple(_entries(_sound(rows))), rows[0][0] if more else None)


def latest(query: Query, count: int) -> list[Entry]:
    """So many, oldest first, without reading the rest."""
    entries, before = list[Entry](), None
    while True:
        found = page(query, before, _STEP_BYTES)
        entries[:0], before = found.entries, found.earlier
        if before is None or len(entries) >= count:
            return entries[-count:]


def _sound(rows: list[Any]) -> Iterator[bytes]:
    """A damaged entry costs only itself."""
    return (packed for _, crc, packed in rows if isinstance(packed, bytes) and zlib.crc32(packed) == crc)


def _entries(lines: Iterable[bytes]) -> Iterator[Entry]:
    for packed in lines:
        with suppress(msgspec.DecodeError):  # a later release may have written it
            yield msgspec.json.decode(packed, type=Entry)
