"""Sends each message straight back: the least that a request through the broker can cost."""

import asyncio

from tolman.link.connection import Connection
from tolman.link.endpoint import operator_broker
from tolman.link.topics import Topic

PING, PONG = (Topic(leaf, str, 65536, form="text") for leaf in ("ping", "pong"))


async def echo() -> None:
    connection = Connection(operator_broker())
    connection.subscribe(PING, lambda ping: connection.publish(PONG, ping.robot, ping.read()))
    async with connection:
        print("connected", flush=True)
        await asyncio.Future()


if __name__ == "__main__":
    asyncio.run(echo())
