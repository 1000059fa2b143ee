"""`tolman backup` and `restore` at usual and tenfold sizes, beside a gzipped tar of the same folder."""

import sys
import tempfile
from pathlib import Path
from random import Random

from msgspec import structs

from bench.speed.runtime import TOLMAN, cpu_seconds
from tests.support.runtime import ROBOT
from tolman import Memory, changes
from tolman.store.database import Store
from tolman_sim import PAPER
from tolman_sim.rigs import Rig
from tolman_sim.trials.lesson import teach_course
from tolman_sim.worlds.rooms import room


def main() -> None:
    random = Random(0)
    [route] = teach_course(room(random, [20.0]), Rig(ROBOT, PAPER), random).routes
    print("CPU seconds for the whole command")
    for events in (1000, 10_000, 100_000):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            data, archive = folder / "data", folder / "backup.zip"
            data.mkdir()
            copies = [
                structs.replace(route, name=str(k), id=str(k)) for k in range(events // route.event_count)
            ]
            with Store(data, create=True) as store:
                store.write([*map(changes.RouteSaved, copies), Memory.starter()])
            backup = cpu_seconds(*TOLMAN, "backup", archive, "--data", data, "--replace")
            restore = cpu_seconds(*TOLMAN, "restore", archive, "--data", folder / "blank", runs=1)
            tar = cpu_seconds("tar", "-czf", folder / "data.tgz", "-C", data, ".")
            size = archive.stat().st_size / 1e6
            print(
                f"{events:,} events, {size:.1f} MB: backup {backup:.2f}, restore {restore:.2f}, tar {tar:.2f}"
            )
    print(f"of which starting Python and numpy: {cpu_seconds(sys.executable, '-c', 'import numpy'):.2f}")
