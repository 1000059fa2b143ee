"""The Pixy2's serial packets. The camera speaks only when asked; everything is little-endian."""

import struct
from typing import NamedTuple

REQUEST_SYNC = b"\xae\xc1"
REPLY_SYNC = b"\xaf\xc1"
FILLER = bytes(255)  # completes a request whose length was damaged, for which a camera may be waiting

# Each request is answered by the type after it, or by ERROR.
GET_RESOLUTION, GET_VERSION, GET_BLOCKS = 12, 14, 32
ERROR = 3
BUSY = struct.pack("<b", -2)  # no new frame since the last request, or still starting

MAX_BLOCKS = 18
ALL_SIGNATURES = 0x7F

HEADER = struct.Struct("<2sBBH")  # sync, type, length, sum of the payload's bytes
RESOLUTION = struct.Struct("<HH")
VERSION = struct.Struct("<HBBH10s")
BLOCK = struct.Struct("<HHHHHhBB")

# The checksum covers only the payload, so the type and the length have to vouch for each other.
_LENGTHS = {
    ERROR: [1],
    GET_RESOLUTION + 1: [RESOLUTION.size],
    GET_VERSION + 1: [VERSION.size],
    GET_BLOCKS + 1: [BLOCK.size * count for count in range(MAX_BLOCKS + 1)],
}


class Block(NamedTuple):
    signature: int
    x: int  # of the centre, in pixels from the left
    y: int
    width: int
    height: int
    angle: int = 0
    number: int = 0
    age: int = 0


def request(kind: int, payload: bytes = b"") -> bytes:
    return REQUEST_SYNC + bytes([kind, len(payload)]) + payload


def blocks(payload: bytes) -> list[Block]:
    return [Block(*fields) for fields in BLOCK.iter_unpack(payload)]


class Decoder:
    """Bytes in, replies out as (type, payload). Skips filler and damage, and keeps at most one packet."""

    def __init__(self) -> None:
        self._unfinished = b""

    def feed(self, data: bytes) -> list[tuple[int, bytes]]:
        data, replies, position = self._unfinished + data, [], 0
        while (start := data.find(REPLY_SYNC, position)) >= 0 and start + HEADER.size <= len(data):
            _, kind, length, checksum = HEADER.unpack_from(data, start)
            payload = data[start + HEADER.size : start + HEADER.size + length]
            position = start + 1
            if length not in _LENGTHS.get(kind, ()):
                continue
            if len(payload) < length:
                break
            if sum(payload) == checksum:
                replies.append((kind, payload))
                position = start + HEADER.size + length
        self._unfinished = data[start:] if start >= 0 else data[max(position, len(data) - 1) :]
        return replies
