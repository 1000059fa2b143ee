"""What the local map was given on an errand, tick by tick, and which echoes truly came from people."""

import pickle
from collections.abc import Iterator
from random import Random
from typing import Any, NamedTuple

import numpy as np

from bench.bases.errands import lesson_in
from bench.routes.lessons import LESSONS, kept
from tolman.arrays import Bools
from tolman.perception.local_map import LocalMap
from tolman.signals import Twist
from tolman_sim.encounters.people import short_lesson
from tolman_sim.rigs import RIGS
from tolman_sim.trials import errands
from tolman_sim.trials.drive import Drive

TAPES = LESSONS.parent / "echoes"
SCENES = {
    "people": errands.among_people,
    "furniture": errands.after_moving_furniture,
    "empty": errands.backwards,
}


class Tick(NamedTuple):
    given: tuple[Any, ...]  # the arguments of `LocalMap.update`
    sent: Twist
    from_people: Bools


def tape(rig: str, scene: str, seed: int) -> list[Tick]:
    """Recorded once, and kept on disk."""
    path = TAPES / f"{rig}-{scene}-{seed}"
    if not path.exists():
        TAPES.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(_record(rig, scene, seed)))
    return pickle.loads(path.read_bytes())


def replay(rig: str, ticks: list[Tick], *, tables: bool = True) -> Iterator[tuple[LocalMap, Tick]]:
    """Without `tables`, it is as if the robot did not know its place."""
    local_map = LocalMap(RIGS[rig].robot)
    for tick in ticks:
        local_map.update(*(tick.given if tables else (*tick.given[:3], None)))
        yield local_map, tick
        local_map.note_command(tick.sent, True, np.inf)


def _record(rig: str, scene: str, seed: int) -> list[Tick]:
    def teach():
        return (
            short_lesson(seed, RIGS[rig]) if RIGS[rig].robot.body.radius < 0.2 else lesson_in(RIGS[rig], seed)
        )

    ticks, given = [], []

    def watch(drive: Drive) -> None:
        if given:
            ticks.append(Tick(given.pop(), drive.sent, drive.body.ring.hears_movers()))
            return
        local_map = drive.pilot._local_map
        update = local_map.update
        local_map.update = lambda *arguments: (given.append(arguments), update(*arguments))

    SCENES[scene](kept(LESSONS, f"echoes {rig} {seed}", teach), Random(f"echoes {scene} {seed}"), watch)
    return ticks
