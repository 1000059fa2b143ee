"""The far ends of the robot's serial lines: a pty, a serial adapter or a TCP port. None of them waits."""

import contextlib
import os
import secrets
import socket
import tty
from pathlib import Path
from typing import Protocol
from urllib.parse import urlsplit

import serial

from tolman.drivers.port import check_address
from tolman.errors import JobError

CHUNK = 4096
MAX_CALLERS = 8


class Line(Protocol):
    """Like a real wire, it loses what nobody is there to read."""

    path: str  # what to write as `port` in robot.toml

    def read(self) -> bytes: ...
    def write(self, data: bytes) -> None: ...
    def unplug(self) -> None: ...
    def plug(self) -> None: ...


def open_line(address: str | Path, baud: int) -> Line:
    """A Path is made a link to a new pty. A string names a serial adapter, or is tcp://HOST:PORT."""
    line: Line
    if isinstance(address, Path):
        line = PtyLine(address)
    else:
        check_address(address)
        line = TcpLine(address) if "://" in address else AdapterLine(address, baud)
    try:
        line.plug()
    except OSError as error:
        raise JobError(f"cannot serve a board on {address}: {error}") from None
    return line


class PtyLine:
    """Each plugging makes a new pty behind the same link, as udev does for a USB device."""

    def __init__(self, link: Path) -> None:
        self.path = str(link)
        self._ends: tuple[int, int] | None = None

    def read(self) -> bytes:
        with contextlib.suppress(BlockingIOError):
            return os.read(self._ends[0], CHUNK) if self._ends else b""
        return b""

    def write(self, data: bytes) -> None:
        if self._ends and data:
            with contextlib.suppress(BlockingIOError):
                os.write(self._ends[0], data)

    def unplug(self) -> None:
        if Path(self.path).is_symlink():
            Path(self.path).unlink()
        for end in self._ends or ():
            os.close(end)
        self._ends = None

    def plug(self) -> None:
        self.unplug()
        self._ends = master, slave = os.openpty()  # holding the slave keeps the pty alive between users
        tty.setraw(slave)
        os.set_blocking(master, False)
        Path(self.path).symlink_to(os.ttyname(slave))


class AdapterLine:
    def __init__(self, device: str, baud: int) -> None:
        self.path = device
        self._serial = serial.Serial(baudrate=baud, timeout=0, exclusive=True)
        self._serial.port = device

    def read(self) -> bytes:
        try:
            return self._serial.read(CHUNK) if self._serial.is_open else b""
        except OSError:
            raise JobError(f"the serial adapter {self.path} was unplugged") from None

    def write(self, data: bytes) -> None:
        if self._serial.is_open and data:
            with contextlib.suppress(OSError):
                os.write(self._serial.fileno(), data)

    def unplug(self) -> None:
        self._serial.close()

    def plug(self) -> None:
        self._serial.close()
        self._serial.open()


class TcpLine:
    """A caller must first send the token in `path`: a simulated Pico's REPL runs code on this machine."""

    def __init__(self, address: str) -> None:
        url = urlsplit(address)
        token = url.username or secrets.token_hex(12)
        self.path = f"tcp://{token}@{url.netloc.rpartition('@')[2]}"
        self._greeting = f"{token}\n".encode()
        self._address = (url.hostname, url.port)
        self._listener: socket.socket | None = None
        self._callers: list[socket.socket] = []
        self._user: socket.socket | None = None

    def read(self) -> bytes:
        self._admit_callers()
        with contextlib.suppress(OSError):
            return self._user.recv(CHUNK) if self._user else b""
        return b""

    def write(self, data: bytes) -> None:
        if self._user and data:
            with contextlib.suppress(OSError):
                self._user.send(data)

    def unplug(self) -> None:
        for opened in filter(None, [self._listener, self._user, *self._callers]):
            opened.close()
        self._listener, self._user, self._callers = None, None, []

    def plug(self) -> None:
        self.unplug()
        self._listener = socket.create_server(self._address)
        self._listener.setblocking(False)

    def _admit_callers(self) -> None:
        if self._listener is None:
            return
        with contextlib.suppress(OSError):
            caller, _ = self._listener.accept()
            caller.setblocking(False)
            caller.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._callers.append(caller)
        if len(self._callers) > MAX_CALLERS:
            self._callers.pop(0).close()
        for caller in list(self._callers):
            with contextlib.suppress(OSError):
                said = caller.recv(len(self._greeting))
                self._callers.remove(caller)
                turned_away: socket.socket | None = caller
                if secrets.compare_digest(said, self._greeting):
                    turned_away, self._user = self._user, caller
                if turned_away:
                    turned_away.close()
