"""`tolman bench`."""

from pathlib import Path

import msgspec

from tolman.anticipation.memory import Memory
from tolman.benchmark.measure import Measurements, measure
from tolman.cli.options import Flag
from tolman.config.load import load_robot
from tolman.config.robot import Body, Robot, Sonar
from tolman.setup.reference import BEARINGS_DEG
from tolman.store.database import Store, existing

TYPICAL_ROBOT = Robot("bench", Body("differential", 0.15, 0.3, 1.2), Sonar(BEARINGS_DEG, 30, 4.0))


def bench(robot: Path | None = None, /, *, data: Path | None = None, json: Flag = False) -> int:
    """Measure loop time, recall time and memory on this computer. Nothing moves and nothing is stored.

    The exit status is 1 if the computer is too slow for the control loop.

    Args:
        robot: The robot's description; by default, a robot with eight sonars.
        data: A data folder, whose routes and memory are then held throughout.
        json: Print a JSON object.
    """
    description = load_robot(robot) if robot else TYPICAL_ROBOT
    routes, memory = [], None
    if data:
        with Store(existing(data)) as store:
            routes, memory = store.light_routes(), store.memory()
    found = measure(description, routes, Memory.starter() if memory is None else memory)
    print(msgspec.json.encode(found).decode() if json else _table(found))
    return 0 if found.keeps_up else 1


def _table(found: Measurements) -> str:
    timings = {
        "A step, teaching": found.teaching,
        "A step, repeating": found.repeating,
        "A recall": found.recall,
    }
    verdict = "keeps up with" if found.keeps_up else "is too slow, or too busy, for"
    return "\n".join(
        [
            f"{found.computer}; {found.events:,} events, {found.situations:,} situations",
            f"{'ms':<18}{'median':>9}{'p99':>9}{'worst':>9}",
            *(f"{name:<18}{t.median_ms:9.2f}{t.p99_ms:9.2f}{t.worst_ms:9.2f}" for name, t in timings.items()),
            f"Memory: {found.peak_mb:.0f} MB at most",
            f"This computer {verdict} a tick of {found.tick_ms:g} ms",
        ]
    )
