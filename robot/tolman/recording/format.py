"""What a recording holds. It is an MCAP file: a snapshot, then every order and tick in the order applied."""

import platform
from importlib.metadata import version

import msgspec
import numpy as np

from tolman.link.messages import spell
from tolman.link.topics import from_numpy
from tolman.signals import Reading, Twist
from tolman.status import Status

FORMAT = 1
METADATA = "tolman"
ROUTE, SNAPSHOT, ORDER, TICK = "/route", "/snapshot", "/order", "/tick"
ENCODINGS = {ROUTE: "tolman-route", SNAPSHOT: "msgpack", ORDER: "msgpack", TICK: "json"}


class Tick(msgspec.Struct, frozen=True):
    reading: Reading
    drive: Twist | None
    override: bool
    sent: Twist | None  # None if the pilot failed
    status: Status

    def to_json(self) -> bytes:
        """JSON, so that Foxglove can plot it."""
        return msgspec.json.encode(_spelled(msgspec.to_builtins(self, enc_hook=from_numpy)))

    @classmethod
    def from_json(cls, payload: bytes) -> "Tick":
        return msgspec.json.decode(payload, type=cls, strict=False)  # which reads "inf" and "nan" as numbers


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
