"""What a recording holds. It is an MCAP file: a snapshot, then every order and tick in the order applied.

Of a parked robot it holds only a tick now and then, on a channel of its own. A snapshot ends each rest.
"""

import platform
from importlib.metadata import version

import msgspec
import numpy as np

from tolman.link.errands import Agenda, History
from tolman.link.messages import Marked, spell
from tolman.link.topics import from_numpy
from tolman.signals import Reading, Twist
from tolman.status import Status

FORMAT = 2
READABLE = ("1", "2")  # in format 1, what is now wrapped in `Packed` stood bare
METADATA = "tolman"
ROUTE, SNAPSHOT, ORDER, TICK, PARKED = "/route", "/snapshot", "/order", "/tick", "/parked"

Posting = History | Agenda  # what the page shows beside the status; the pilot never sees it
POSTINGS: dict[type[Posting], str] = {History: "/history", Agenda: "/agenda"}


class Packed(msgspec.Struct, frozen=True):
    """Bytes for replay, in JSON so that a viewer accepts the channel, with a line for people."""

    text: str
    packed: bytes


class Remarks(msgspec.Struct, frozen=True, omit_defaults=True):
    """What the runtime adds to the pilot's status, as in `Report`. The pilot never sees it."""

    lesson: str | None = None
    marked: tuple[Marked, ...] = ()
    awaiting: bool = False
    faults: tuple[str, ...] = ()
    seeking_dock: bool = False


class Tick(msgspec.Struct, frozen=True):
    reading: Reading
    drive: Twist | None
    override: bool
    sent: Twist | None  # None if the pilot failed
    status: Status
    wall: float | None = None  # seconds since 1970
    pose: tuple[float, float, float] | None = None  # in the local frame
    remarks: Remarks = Remarks()

    def to_json(self) -> bytes:
        """JSON, so that viewers can plot it."""
        return msgspec.json.encode(_spelled(msgspec.to_builtins(self, enc_hook=from_numpy)))

    @classmethod
    def from_json(cls, payload: bytes) -> "Tick":
        return msgspec.json.decode(payload, type=cls, strict=False)  # which reads "inf" and "nan" as numbers


CHANNELS: dict[str, type] = {ROUTE: Packed, SNAPSHOT: Packed, ORDER: Packed, TICK: Tick, PARKED: Tick} | {
    topic: kind for kind, topic in POSTINGS.items()
}


def as_recorded(reading: Reading) -> Reading:
    """A copy in plain floats, so that the pilot gets the very values that a replay will give it."""
    return msgspec.convert(msgspec.to_builtins(reading, enc_hook=from_numpy), Reading)


def made_with() -> str:
    """Floating-point results may differ when any of this does."""
    python = f"Python {platform.python_version()} on {platform.machine()}"
    return f"tolman {version('tolman')}, numpy {np.__version__}, {python}"


def _spelled(value: object) -> object:
    if isinstance(value, float):
        return spell(value)
    if isinstance(value, dict):
        return {key: _spelled(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_spelled(inner) for inner in value]
    return value
