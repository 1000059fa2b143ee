"""From a `[broker]` table to what it takes to connect."""

import os
import ssl
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from tolman.config.broker import Broker
from tolman.errors import InputError


@dataclass(frozen=True)
class Endpoint:
    host: str
    port: int
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    tls: ssl.SSLContext | None = None


def find_endpoint(broker: Broker) -> Endpoint:
    """Runs in a thread before each attempt to connect. OSError and JobError lead to another attempt."""
    try:
        url = urlsplit(broker.url)
        if url.scheme == "mqtt" and url.hostname:
            return Endpoint(url.hostname, url.port or 1883)
    except ValueError:
        pass
    raise InputError(f"{broker.url!r} is not a broker's URL, such as mqtt://127.0.0.1:1883")


def operator_broker(url: str | None = None) -> Broker:
    """The broker that commands and scripts on this machine use."""
    url = url or os.environ.get("TOLMAN_BROKER")
    return Broker(url=url) if url else Broker()
