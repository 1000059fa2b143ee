"""A serial port, and the loop that keeps a device on one connected."""

import asyncio
import contextlib
import errno
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from urllib.parse import urlsplit

from serial.tools.list_ports import comports
from serial_asyncio_fast import open_serial_connection

from tolman.errors import InputError, JobError

PICO_USB_ID = (0x2E8A, 0x0005)
RETRY_SECONDS = 0.2
OPEN_SECONDS = 3.0

_REMEDIES = {
    errno.ENOENT: "does not exist; check the cable and `port` in robot.toml",
    errno.EACCES: "may not be opened by this user; run `sudo usermod -aG dialout $USER` and log in again",
    errno.EAGAIN: "is in use by another program; stop `tolman run` first",
    errno.ECONNREFUSED: "refuses the connection; start `tolman sim` there first",
}


class Port:
    """Raises JobError, with a sentence for the user, once the other end has gone."""

    def __init__(self, name: str, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.name = name
        self._reader = reader
        self._writer = writer

    async def read(self) -> bytes:
        with contextlib.suppress(OSError):
            if data := await self._reader.read(4096):
                return data
        if self._writer.get_extra_info("peername"):
            raise JobError(
                f"{self.name} hung up; check that `port` holds the token that `tolman sim` printed"
            )
        raise JobError(f"{self.name} was unplugged")

    def write(self, data: bytes) -> None:
        """Never waits and never queues: a command that cannot leave now would be stale later."""
        if not self._writer.is_closing() and not self._writer.transport.get_write_buffer_size():
            self._writer.write(data)


def check_address(address: str | None) -> None:
    if address is None or "://" not in address:
        return
    with contextlib.suppress(ValueError):
        url = urlsplit(address)
        if url.scheme == "tcp" and url.hostname and url.port:
            return
    raise InputError("`port` must be a device, such as /dev/ttyACM0, or tcp://HOST:PORT")


def find_pico() -> str:
    found = sorted(port.device for port in comports() if (port.vid, port.pid) == PICO_USB_ID)
    if not found:
        raise JobError("no Pico with MicroPython is on USB; check the cable, or set `port` under [board]")
    if len(found) > 1:
        raise JobError(f"there are Picos on {' and '.join(found)}; choose one with `port` under [board]")
    return found[0]


@contextlib.asynccontextmanager
async def open_port(address: str | None, baud: int) -> AsyncIterator[Port]:
    """Opens a device, `tcp://[token@]host:port`, or for None the one Pico on USB."""
    name = address or await asyncio.to_thread(find_pico)
    url = urlsplit(name) if "://" in name else None
    try:
        async with asyncio.timeout(OPEN_SECONDS):
            if url:
                name = f"{url.hostname}:{url.port}"  # without the token, since faults are published
                reader, writer = await asyncio.open_connection(url.hostname, url.port)
            else:
                reader, writer = await open_serial_connection(url=name, baudrate=baud, exclusive=True)
    except (OSError, ValueError) as error:
        remedy = _REMEDIES.get(getattr(error, "errno", 0), f"cannot be opened: {str(error) or 'no answer'}")
        raise JobError(f"{name} {remedy}") from None
    try:
        if url and url.username:
            writer.write(f"{url.username}\n".encode())
        yield Port(name, reader, writer)
    finally:
        writer.transport.abort()  # a polite close would wait for ever on a peer that has stopped reading
        with contextlib.suppress(OSError):
            async with asyncio.timeout(1):
                await writer.wait_closed()


class SerialDevice(ABC):
    """Opens the port afresh after any failure, which also follows a device that returns under a new name."""

    def __init__(self, what: str, address: str | None, baud: int) -> None:
        check_address(address)
        self._what = what
        self._address = address
        self._baud = baud
        self.fault: str | None = f"{what} is connecting"

    async def run(self) -> None:
        while True:
            try:
                async with open_port(self._address, self._baud) as port:
                    await self._converse(port)
            except JobError as error:
                self.fault = f"{self._what}: {error}"
            await asyncio.sleep(RETRY_SECONDS)

    @abstractmethod
    async def _converse(self, port: Port) -> None:
        """Shakes hands, clears `fault` and works until it raises JobError."""
