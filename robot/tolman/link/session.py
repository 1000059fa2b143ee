"""One attempt to connect, and the conversation that follows. All use of aiomqtt's insides is here."""

import asyncio
import contextlib
import logging
import math
import socket
from collections.abc import Callable
from typing import Any, NoReturn

import aiomqtt

from tolman.link.endpoint import Endpoint

NO_GREETING = "the connection ended before it answered; it may be frozen, or need TLS"

_UNHEARD = logging.getLogger(__name__)
_UNHEARD.disabled = True  # paho logs each failure that Connection then reports in its own words


class Session(aiomqtt.Client):
    def __init__(
        self,
        endpoint: Endpoint,
        identifier: str,
        will: aiomqtt.Will | None,
        keepalive: int,
        deliver: Callable[[aiomqtt.Message], None],
    ) -> None:
        class Unqueued(asyncio.Queue[aiomqtt.Message]):
            """A full queue would drop the newest message, which may be a stop; so hand each straight on."""

            def put_nowait(self, item: aiomqtt.Message) -> None:
                deliver(item)

        super().__init__(
            endpoint.host,
            endpoint.port,
            username=endpoint.username,
            password=endpoint.password,
            tls_context=endpoint.tls,
            identifier=identifier,
            will=will,
            keepalive=keepalive,
            logger=_UNHEARD,
            queue_type=Unqueued,
            timeout=math.inf,  # its own timeouts use wait_for, which can swallow a cancellation before 3.12
            socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
        )

    async def watch(self) -> NoReturn:
        await asyncio.wait([self._disconnected])
        raise aiomqtt.MqttError("the connection was lost")

    def hang_up(self) -> None:
        """aiomqtt leaves an abandoned attempt open, to come alive when a frozen broker thaws."""
        paho = self._client
        paho.on_connect = paho.on_disconnect = None
        if not self._disconnected.cancel() and not self._disconnected.cancelled():
            self._disconnected.exception()  # or asyncio reports that nobody looked at it
        if wire := paho.socket():
            _shut(wire)
        else:  # a thread may still be opening it
            paho.on_socket_register_write = paho.on_socket_close = None
            paho.on_socket_open = lambda _client, _userdata, late: _shut(late)

    def _on_disconnect(self, *arguments: Any) -> None:
        if not self._connected.done():  # aiomqtt would go on waiting for the broker's greeting
            self._connected.set_exception(aiomqtt.MqttError(NO_GREETING))
        elif not self._connected.cancelled():
            super()._on_disconnect(*arguments)

    def _on_socket_register_write(self, client: Any, userdata: Any, sock: Any) -> None:
        def watch_if_open() -> None:
            """aiomqtt would watch the old descriptor, which may be a serial port's by now."""
            if sock.fileno() >= 0:
                self._loop.add_writer(sock.fileno(), client.loop_write)

        self._loop.call_soon_threadsafe(watch_if_open)


def _shut(wire: Any) -> None:
    """Its reader then finds the end and closes it. After SSLSocket.shutdown it would read ciphertext."""
    with contextlib.suppress(OSError):
        socket.socket.shutdown(wire, socket.SHUT_RDWR)
