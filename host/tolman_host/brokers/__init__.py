"""The two brokers that a host can start: one embedded, on loopback only, and Mosquitto, for any network."""

import socket

LOOPBACK = "127.0.0.1"
MAX_PACKET = 5 * 1024 * 1024  # above every topic's own limit
MAX_BACKLOG = 16 * 1024 * 1024  # bytes held for one slow reader


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as probe:
        return int(probe.getsockname()[1])
