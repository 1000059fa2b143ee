"""A stand-in for a Pixy2 on its UART, showing what a simulated body's camera sees."""

from tolman.config.hardware import Camera
from tolman.drivers import pixy2_packets as packets
from tolman.drivers.lens import Lens
from tolman.signals import Blob
from tolman_sim.body import SimulatedBody
from tolman_sim.twins.lines import Line

COLUMNS, ROWS = 316, 208
FRAME_RATE = 60
UNSUPPORTED = b"\xfc"  # error -4


def reply(kind: int, payload: bytes) -> bytes:
    return packets.HEADER.pack(packets.REPLY_SYNC, kind, len(payload), sum(payload)) + payload


class Pixy2Twin:
    """It has been taught the colours in `camera`, and sees no others."""

    def __init__(self, body: SimulatedBody, line: Line, camera: Camera) -> None:
        self._body, self._line, self._lens = body, line, Lens(camera)
        self._colours = {colour.label: colour for colour in camera.colours}
        self._unread = b""
        self._frame = -1

    def step(self) -> None:
        data = self._unread + self._line.read()
        while (start := data.find(packets.REQUEST_SYNC)) >= 0 and len(data) >= start + 4:
            end = start + 4 + data[start + 3]
            if len(data) < end:
                break
            self._line.write(self._answer(data[start + 2], data[start + 4 : end]))
            data = data[end:]
        self._unread = data[start:] if start >= 0 else data[-1:]

    def _answer(self, kind: int, payload: bytes) -> bytes:
        if kind == packets.GET_VERSION:
            return reply(kind + 1, packets.VERSION.pack(0x2200, 3, 0, 11, b"general"))
        if kind == packets.GET_RESOLUTION:
            return reply(kind + 1, packets.RESOLUTION.pack(COLUMNS, ROWS))
        if kind != packets.GET_BLOCKS or len(payload) != 2:
            return reply(packets.ERROR, UNSUPPORTED)
        if (frame := int(self._body.simulation.t * FRAME_RATE)) == self._frame:
            return reply(packets.ERROR, packets.BUSY)
        self._frame = frame
        mask, most = payload
        seen = filter(None, map(self._block, self._body.seen_blobs()))
        blocks = [block for block in seen if mask >> block.signature - 1 & 1]
        blocks.sort(key=lambda block: -block.width * block.height)
        return reply(
            kind + 1,
            b"".join(packets.BLOCK.pack(*block) for block in blocks[: min(most, packets.MAX_BLOCKS)]),
        )

    def _block(self, blob: Blob) -> packets.Block | None:
        colour = self._colours.get(blob.label)
        if colour is None or colour.signature is None or (seen := self._lens.project(blob)) is None:
            return None
        middle, scale = (0.5 - seen[0]) * COLUMNS, seen[1] * COLUMNS
        left = round(middle - colour.width * scale / 2)
        left, right = max(0, left), min(COLUMNS, left + round(colour.width * scale))
        height = min(ROWS, round((colour.height or colour.width) * scale))
        if right - left < 2:
            return None
        return packets.Block(colour.signature, (left + right) // 2, ROWS // 2, right - left, height)
