"""The robot's package on a Pi's Pythons, and `tolman restore` killed at random moments."""

import itertools
import json
import math
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from msgspec import structs

from bench.platforms import arm64, python313, tape
from bench.platforms.working_day import PHASES, has_a_large_store, record
from bench.proofs.storage import INTACT, Acknowledge, in_a_new_folder, killed_after_a_while, verdict
from bench.rows import Figure, Measure, Result, Row, percent, total, worst
from tolman import Memory
from tolman.backup.archive import Contents, read_archive
from tolman.backup.restore import BACKUPS, restore
from tolman.codec import pack
from tolman.drivers.calibration import Calibration, load_calibration
from tolman.store.database import Store
from tolman_sim.testbed.room import taught_route

CORE_TESTS = ("test_pilot*.py", "episodic", "errands", "anticipation", "behaviour")
SET_UP = "it is not set up: python -m bench.platforms"


def on_arm(seed: int, folder: Path) -> dict[str, object]:
    (folder / "tape").write_bytes(pack(record(seed)))
    arm64.install_tolman(folder / "packages")

    def play(*python: str, **environment: str) -> dict[str, list[object]]:
        line = [*python, "-P", tape.__file__, folder / "tape"]
        return json.loads(subprocess.check_output(line, env=os.environ | environment))

    here, arm = play(sys.executable), play(*arm64.PYTHON, PYTHONPATH=str(folder / "packages"))
    return {
        "as on Bookworm": arm["platform"].startswith("aarch64 numpy 1.24."),
        "ticks": len(arm["digests"]),
        "beliefs": len(set(arm["digests"])),
        "differ": sum(ours != theirs for ours, theirs in zip(here["digests"], arm["digests"], strict=True)),
        "routes differ": here["routes"] != arm["routes"],
        "millis": arm["millis"],
        "phases": arm["phases"],
        "large store": has_a_large_store(seed),
    }


def step_ms(percentile: float, phase: str | None = None, large: bool | None = None) -> Measure:
    def measure(results: Sequence[Result]) -> float:
        chosen = [result for result in results if large in (None, result["large store"])]
        ticks = [tick for result in chosen for tick in zip(result["millis"], result["phases"], strict=True)]
        return np.percentile([ms for ms, during in ticks if phase in (None, during)] or math.nan, percentile)

    return measure


def on_python_313(_seed: int) -> dict[str, object]:
    tests = [path for pattern in CORE_TESTS for path in Path("tests/robot").glob(pattern)]
    line = [python313.PYTHON, "-m", "pytest", "-q", "-p", "no:cacheprovider", *tests]
    done = subprocess.run(line, capture_output=True, text=True)
    passed = re.search(r"(\d+) passed", done.stdout)
    return {"passed": int(passed[1]) if passed else 0, "status": done.returncode}


def restoring(seed: int, folder: Path) -> dict[str, object]:
    """Each restore brings a generation of its own: that number of memory capacity, gain and route names."""
    data = folder / "data"

    def generation(number: int) -> Contents:
        routes = [structs.replace(taught_route(), name=f"{number}.{k}", id=f"{number}.{k}") for k in range(3)]
        return Contents(routes, Memory(capacity=number), Calibration(white_balance=(number, number)))

    def keep_restoring(acknowledge: Acknowledge) -> None:
        for number in itertools.count(1):
            (folder / "next.zip").write_bytes(generation(number).to_bytes())
            restore(folder / "next.zip", data)
            acknowledge(number)

    taught_route()
    last = int(killed_after_a_while(keep_restoring, seed)[-1])

    def count_lost(store: Store) -> int:
        """It holds the last generation or the next, unmixed, and a backup holds each earlier one."""
        held = store.memory().capacity
        saved = {read_archive(path).memory.capacity for path in (data / BACKUPS).glob("*.zip")}
        whole = held in (last, last + 1) and store.names() == [
            route.name for route in generation(held).routes
        ]
        calibrated = load_calibration(data).white_balance[0] in (last, held)
        return len(set(range(1, held)) - saved) + (not whole) + (not calibrated)

    return verdict(data, count_lost)


ROWS = [
    Row(
        "arm64 under qemu",
        in_a_new_folder(on_arm),
        4,
        [
            Figure("on numpy 1.24 %", percent("as on Bookworm"), at_least=100),
            Figure("ticks", total("ticks")),
            Figure("distinct beliefs", total("beliefs"), at_least=100),
            Figure("ticks whose integers differ", total("differ"), at_most=0),
            Figure("taught routes that differ", total("routes differ"), at_most=0),
            Figure("median step, ms", step_ms(50)),
            Figure("p99 step, ms", step_ms(99), at_most=30),
            Figure("steps over 100 ms", lambda rs: sum(ms > 100 for each in rs for ms in each["millis"])),
            Figure("worst step, ms", step_ms(100), at_most=100),
            *(Figure(f"p99, {phase}, ms", step_ms(99, phase)) for phase in PHASES),
            *(Figure(f"worst, {phase}, ms", step_ms(100, phase, large=False)) for phase in PHASES),
            *(
                Figure(f"worst, {phase}, large store, ms", step_ms(100, phase, large=True))
                for phase in PHASES
            ),
        ],
        batch=1,
        skip=None if arm64.is_set_up() else SET_UP,
    ),
    Row(
        "the core's tests on Python 3.13",
        on_python_313,
        1,
        [Figure("passed", total("passed"), at_least=1), Figure("exit status", worst("status"), at_most=0)],
        skip=None if python313.is_set_up() else SET_UP,
    ),
    Row("kills while restoring a backup", in_a_new_folder(restoring), 100, INTACT, batch=25),
]
