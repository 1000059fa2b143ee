"""Plays recorded readings into a pilot: `python tape.py FILE`. It needs only the robot's package.

Prints, for each tick, a digest of all the localizer's integers and the processor time that it took: that
of its orders, of the step, and of the status, which the runtime works out at every tick.
"""

import gc
import hashlib
import json
import platform
import sys
import time
from pathlib import Path

import numpy as np
from msgspec import Struct

from tolman import Pilot, Reading, Robot, Route, Twist
from tolman.codec import unpack
from tolman.orders import Order


class Tick(Struct):
    phase: str
    orders: list[Order]
    reading: Reading
    drive: Twist | None


class Tape(Struct):
    robot: Robot
    routes: list[bytes]
    ticks: list[Tick]


def localizer_digest(pilot: Pilot) -> str:
    state = [
        (each.cloud.tolist(), each.weight, each.copy, each.rates)
        for each in pilot._localizer.estimate.hypotheses
    ]
    return hashlib.sha256(repr(state).encode()).hexdigest()[:16]


def play(tape: Tape) -> dict[str, object]:
    pilot = Pilot(tape.robot, map(Route.from_bytes, tape.routes), maps_itself=False)
    pilot.prebuild()  # as `tolman run` does
    gc.freeze()  # likewise
    digests, millis = [], []
    for tick in tape.ticks:
        if pilot.closed_lesson:  # which the runtime does on a thread, as it does the mapping
            pilot.closed_lesson.added_to(pilot.map)
        began = time.process_time()
        for order in tick.orders:
            pilot.apply(order)
        pilot.step(tick.reading, tick.drive)
        _ = pilot.status, pilot.take_changes()
        millis.append(1000 * (time.process_time() - began))
        digests.append(localizer_digest(pilot))
    return {
        "platform": f"{platform.machine()} numpy {np.__version__}",
        "digests": digests,
        "millis": millis,
        "phases": [tick.phase for tick in tape.ticks],
        "routes": [hashlib.sha256(route.to_bytes()).hexdigest() for route in pilot.routes.values()],
    }


if __name__ == "__main__":
    print(json.dumps(play(unpack(Path(sys.argv[1]).read_bytes(), Tape))))
