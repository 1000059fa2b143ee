"""Damages MQTT payloads: as bytes, or as values, so that many get past the parser to the code behind it."""

import copy
import json
import math
import struct

import msgspec

ODD = [None, True, -1, 2**63, "", "\0", "x" * 5000, "../#", "nan", [], {}, [[[]]]]
ODD_NUMBERS = [0, 5e-324, 1e-9, -1e-3, 999.0, -9999.0, 1e7, 1e160, 1e308, -1e308, math.inf, math.nan]
ODD_TYPES = ["O", "<U4", "<c16", "|b1", "<i8", "<f2", ">f8", "<f16", "(2,", "2f4", "f8,f8", "<M8[s]"]


def mangled(topic, message, random):
    payload = topic.encode(message)
    if topic.form == "text" or random.random() < 0.4:
        return mangled_bytes(payload, random)
    if topic.form == "json":
        return json.dumps(_mangled_value(json.loads(payload), random)).encode()
    return msgspec.msgpack.encode(_mangled_value(msgspec.msgpack.decode(payload), random))


def mangled_bytes(payload, random):
    data = bytearray(payload)
    for _ in range(random.randint(1, 4)):
        at = random.randrange(len(data) + 1)
        data[at : at + random.choice([0, 1, 1, 8, 1000])] = random.randbytes(random.choice([0, 1, 1, 4]))
    return bytes(data)


def _mangled_value(value, random):
    """The same value, with one part swapped for something odd, most often of its own kind."""
    if random.random() < 0.1:
        return copy.deepcopy(random.choice(ODD))
    if isinstance(value, dict | list) and value:
        nested = isinstance(value, dict) and [key for key in value if isinstance(value[key], dict | list)]
        keys = list(value) + 3 * (nested or []) if isinstance(value, dict) else range(len(value))
        key = random.choice(keys)
        value[key] = _mangled_value(value[key], random)
        return value
    if isinstance(value, bytes) and len(value) >= 8:  # an array's numbers
        at = 8 * random.randrange(len(value) // 8)
        return value[:at] + struct.pack("<d", random.choice(ODD_NUMBERS)) + value[at + 8 :]
    return random.choice(ODD_TYPES if value == "<f8" else ODD_NUMBERS if isinstance(value, float) else ODD)
