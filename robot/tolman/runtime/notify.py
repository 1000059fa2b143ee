"""Tells systemd that the runtime is ready, what it is doing, and that its control loop still turns."""

import contextlib
import os
import socket


class Notifier:
    """Does nothing unless NOTIFY_SOCKET is set; see sd_notify(3)."""

    def __init__(self) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        watched = os.environ.get("WATCHDOG_PID", str(os.getpid())) == str(os.getpid())
        self._period = int(os.environ.get("WATCHDOG_USEC", 0)) / 4e6 if watched else 0.0
        self._next_ping = 0.0
        self._told: str | None = None

    def tick(self, now: float, status: str) -> None:
        """The first call says that the runtime is ready."""
        lines = ["READY=1"] if self._told is None else []
        if status != self._told:
            lines.append(f"STATUS={' '.join(status.split())}")  # a line break would begin another field
        if self._period and now >= self._next_ping:
            lines.append("WATCHDOG=1")
        if lines and self._address:
            with contextlib.suppress(OSError):  # a busy systemd hears it on the next tick
                self._socket.sendto("\n".join(lines).encode(), self._address)
                self._told, self._next_ping = status, now + self._period

    def close(self) -> None:
        self._socket.close()
