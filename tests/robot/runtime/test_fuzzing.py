"""Mangled payloads, on every topic that a robot reads, through a real broker."""

import asyncio
import json
import logging
from random import Random

import aiomqtt
import numpy as np

from tests.support.runtime import running, store_route
from tolman import Answer, Mover, Tracks, orders
from tolman.link import topics
from tolman.link.messages import Drive, Heartbeat, Reply, Request, Restore, Sighting
from tolman.link.pairing import Address

ODD = [None, True, -1, 0, 1e308, -1e308, 2**70, "", "\0", "x" * 5000, "../#", "nan", [], {}, [[[]]]]


def mangled_bytes(payload, random):
    data = bytearray(payload)
    for _ in range(random.randint(1, 4)):
        at = random.randrange(len(data) + 1)
        data[at : at + random.choice([0, 1, 1, 8, 1000])] = random.randbytes(random.choice([0, 1, 1, 4]))
    return bytes(data)


def mangled_value(value, random):
    """The same JSON, with one part swapped for something odd."""
    if isinstance(value, dict | list) and value and random.random() < 0.9:
        key = random.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = mangled_value(value[key], random)
        return value
    return json.loads(json.dumps(random.choice(ODD)))


def samples(boot, now, number):
    """None of these starts motion as it stands: those that might are stale, or name nothing known."""
    harmless = [
        orders.Mark("x"), orders.Locate("desk"), orders.Rename("x", "y"), orders.Delete("x"), Restore("x"),
        orders.Go("nowhere"), orders.Errand((orders.Visit("nowhere", 1.0),)), orders.Pause(), orders.Stop(),
    ]  # fmt: skip
    tracks = Tracks(0.1, [Mover(1.0, 1.0, id="a")], [(0.0, 0.0, 1.0, 0.0)])
    return [
        *((topics.ORDER, Request(order, f"{number}-{k}", boot, now + 9)) for k, order in enumerate(harmless)),
        (topics.ORDER, Request(orders.Go("door"), "stale", "earlier", -5.0)),
        (topics.DRIVE, Drive("ann", "earlier", -5.0, vx=0.3)),
        (topics.TRACKS, Sighting(boot, now, tracks)),
        (topics.TRACKS, Sighting(boot, now + 1e-6, tracks)),
        (topics.HEARTBEAT, Heartbeat(boot, now, "1")),
        (topics.ANSWER, Reply(1, boot, Answer(np.zeros((2, 3)), np.zeros((2, 2)), (0.0, 0.0), 0.1))),
    ]


async def test_no_mangled_payload_crashes_hangs_or_moves_the_robot(mosquitto, tmp_path, caplog):
    store_route(tmp_path)
    random, address = Random(1), Address.parse(mosquitto.url)
    async with running(mosquitto, tmp_path) as run, aiomqtt.Client(address.host, address.port) as client:
        for number in range(200):
            for topic, message in samples(run.robot.report.boot, run.robot.now(), number):
                payload = topic.encode(message)
                if topic.form == "json" and random.random() < 0.6:
                    payload = json.dumps(mangled_value(json.loads(payload), random))
                else:
                    payload = mangled_bytes(payload, random)
                await client.publish(topic.of("rover"), payload)
            await asyncio.sleep(0.02)
        await run.robot.stop()
        await run.base.ticks(3)
        assert not run.base.ever_moved
        assert [route.name for route in run.robot.network.routes] == ["hall"]
    assert [record.getMessage() for record in caplog.records if record.levelno >= logging.ERROR] == []
    assert caplog.text.count("refused") > 1000
