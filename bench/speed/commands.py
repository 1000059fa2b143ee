"""Each command that works on files, start-up included, on a usual input and on ten times as much."""

import json
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import cache
from pathlib import Path
from random import Random

import numpy as np
from msgspec import structs
from PIL import Image

from bench.cpu import TOLMAN, command_seconds
from tolman import Memory, Pilot, Route, Twist, changes
from tolman.recording.format import Tick, as_recorded
from tolman.recording.tape import Tape
from tolman.store.database import Store
from tolman_sim import PAPER
from tolman_sim.rigs import Rig
from tolman_sim.testbed.room import ROBOT, RoomBase, write_robot
from tolman_sim.trials.lesson import teach_course
from tolman_sim.worlds.rooms import room

Commands = Callable[[int], Iterator[str]]  # makes inputs of a size here, and gives the lines that use them


def shuttling(ticks: int) -> Iterator[tuple[RoomBase, Twist]]:
    """A robot is driven up and down a room."""
    base = RoomBase()
    for tick in range(ticks):
        base.body.command(twist := Twist(vx=0.3 if tick // 120 % 2 == 0 else -0.3))
        base.simulation.advance(0.1)
        yield base, twist


def logs(rows: int) -> Iterator[str]:
    header = ",".join(["t", "v", "w", *(f"sonar_{k}" for k in range(8))])
    table = [[at.simulation.t, at.body.velocity.vx, 0, *at.body.read().sonar] for at, _ in shuttling(rows)]
    np.savetxt("log.csv", table, "%.3f", ",", header=header)
    np.savetxt("taught.csv", table[:1500], "%.3f", ",", header=header)
    yield "routes import log.csv --robot robot.toml --data data --replace"
    yield "localize --robot robot.toml --teach taught.csv log.csv"


@cache
def taught_room() -> Route:
    random = Random(0)
    return teach_course(room(random, [20.0]), Rig(ROBOT, PAPER), random).routes[0]


def store(events: int) -> Iterator[str]:
    route = taught_room()
    copies = [structs.replace(route, name=f"r{k}", id=str(k)) for k in range(events // route.event_count)]
    Path("data").mkdir()
    with Store(Path("data"), create=True) as stored:
        stored.write([*map(changes.RouteSaved, copies), Memory.starter()])
    yield "routes list --data data"
    yield "routes export r0 r0.route --data data --replace"
    yield "routes import r0.route --robot robot.toml --data data --replace"
    yield "routes plot r0 --data data --replace"
    yield "backup all.zip --data data --replace"
    yield "restore all.zip --data data"
    yield "tar -czf data.tgz data/tolman.db"


def recording(ticks: int) -> Iterator[str]:
    pilot, tape = Pilot(ROBOT, [taught_room()]), Tape(Path(), 10**9)
    tape.begin(0.0, pilot.snapshot())
    for base, twist in shuttling(ticks):
        reading = as_recorded(base.body.read())
        tape.add(reading.t, Tick(reading, twist, False, pilot.step(reading, drive=twist), pilot.status))
    tape.close()
    yield "load_run"
    yield "replay 000001.mcap"
    yield "replay 000001.mcap --csv run.csv --replace"
    yield "replay 000001.mcap --plot run.png --replace"


def moving_scene(movers: int) -> Iterator[str]:
    discs = np.random.default_rng(0).uniform((2, -10, -1, -1), (18, 10, 1, 1), (movers, 4)).tolist()
    scene = {
        "robot": {"x": 0, "y": 0, "radius": 0.15},
        "speed": 1,
        "target": {"x": 20, "y": 0, "radius": 0.2},
        "movers": [{"x": x, "y": y, "vx": vx, "vy": vy, "radius": 0.25} for x, y, vx, vy in discs],
    }
    Path("scene.json").write_text(json.dumps(scene))
    yield "plan scene.json"
    yield "plan scene.json --picture plan.png --replace"


def mapped_hall(metres: int) -> Iterator[str]:
    """A hall 6 m wide with pillars, at 5 cm a pixel, taught and repeated from end to end."""
    pixels = np.full((120, 20 * (metres + 2)), 254, np.uint8)
    for column, row in enumerate(np.random.default_rng(0).integers(0, 25, metres // 2)):
        pixels[row : row + 10, 40 * column : 40 * column + 10] = 0
    Image.fromarray(pixels).save("hall.png")
    description = {"image": "hall.png", "resolution": 0.05, "origin": [0, 0, 0], "negate": 0}
    Path("hall.yaml").write_text(json.dumps(description | {"occupied_thresh": 0.6, "free_thresh": 0.2}))
    places = f"[places]\na = [1, 3]\nb = [{metres + 1}, 3]\n"
    Path("hall.toml").write_text(f'map = "hall.yaml"\n{places}[[routes]]\nfrom = "a"\nto = "b"\n')
    yield "sim hall.toml --rig differential"


USUAL_SIZES: dict[Commands, tuple[int, str]] = {
    logs: (1500, "rows"),
    store: (10_000, "events"),
    recording: (1000, "ticks"),
    moving_scene: (10, "movers"),
    mapped_hall: (12, "m"),
}


def words_of(line: str) -> list[str]:
    if line == "load_run":
        return [sys.executable, "-c", "from tolman.recording.run import load_run; load_run('000001.mcap')"]
    return line.split() if line.startswith("tar") else [*TOLMAN, *line.split()]


def seconds_for(commands: Commands, size: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_robot(Path())
        return {line: command_seconds(*words_of(line), runs=2) for line in commands(size)}


def main() -> None:
    print("CPU seconds, the lesser of two runs")
    for code in ("import numpy", "from tolman import Pilot", "import tolman_host; tolman_host.warm_up()"):
        print(f"{command_seconds(sys.executable, '-c', code, runs=2):13.2f}  python -c {code!r}")
    for line in ("--help", "estop --help", "sim --help", "routes plot --help"):
        print(f"{command_seconds(*TOLMAN, *line.split(), runs=2):13.2f}  {line}")
    for commands, (size, unit) in USUAL_SIZES.items():
        usual, tenfold = seconds_for(commands, size), seconds_for(commands, 10 * size)
        print(f"{size:,} and {10 * size:,} {unit}")
        for line, seconds in usual.items():
            print(f"{seconds:6.2f} {tenfold[line]:6.2f}  {line}", flush=True)
