"""A data folder as months of use leave it: crossing lessons, learned ranges, a full memory and a history."""

import pickle
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import count, cycle
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from msgspec import structs

from bench.routes.large_store import logged_lesson
from tolman import Anticipator, Memory, Route, changes
from tolman.benchmark.crossings import crossing
from tolman.fixed_point import BINS
from tolman.geometry import Pose
from tolman.link.errands import Entry, Leg
from tolman.mapping.experience import CODE
from tolman.mapping.route import CELL_SIZE, Learned
from tolman.mapping.zipped_rows import ZippedRows
from tolman.store.database import Store
from tolman_host import plan
from tolman_sim import PAPER, Simulation, World
from tolman_sim.testbed.programs import BUILD
from tolman_sim.testbed.room import ROBOT
from tolman_sim.trials.whole_floor import crossing_lessons
from tolman_sim.worlds.offices import office

YEAR_OF_ERRANDS = 36_500


class Floor(NamedTuple):
    world: World
    routes: list[Route]
    start: Pose  # of the first route


def taught_floor(wings: int, lessons: int) -> Floor:
    """Only the ends of each lesson are named, so the map must find the joins. It is kept in build/floors."""
    random, kept = Random(0), BUILD / "floors" / f"{wings}-{lessons}.pickle"
    building = office(random, wings=wings)
    if not kept.exists():
        lines, taught = crossing_lessons(building, random, lessons), []
        for (start, end), line in lines.items():
            body = Simulation(building.world, len(taught)).add_robot(ROBOT, line.pose_at(0), PAPER)
            route, _ = logged_lesson(f"{start} to {end}", ROBOT, body, line, (f"room {start}", f"room {end}"))
            taught.append((route.to_bytes(), line.pose_at(0)))
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_bytes(pickle.dumps(taught))
    taught = pickle.loads(kept.read_bytes())
    return Floor(building.world, [Route.from_bytes(packed) for packed, _ in taught], taught[0][1])


def copied_up_to(routes: list[Route], events: int) -> Iterator[Route]:
    """The routes, and then copies of them with places of their own."""
    for lap in count():
        for route in routes:
            if events <= 0:
                return
            events -= route.event_count
            marks = tuple((event, f"{place} ({lap})") for event, place in route.marks)
            copy = {"name": f"{route.name} ({lap})", "id": f"{route.id}{lap}", "marks": marks}
            yield structs.replace(route, **copy) if lap else route


def with_learning(route: Route) -> Route:
    """Every cell holds a range, with no confidence, so that the robot drives as it was taught."""
    cells = np.zeros((route.event_count, BINS, CELL_SIZE), np.uint8)
    cells[..., CODE] = route.views
    return route.with_learned(Learned(ZippedRows(cells), np.zeros(route.event_count, np.uint8)))


def full_memory() -> Memory:
    anticipator, random = Anticipator(Memory.starter()), np.random.default_rng(0)
    while len(anticipator.memory) < anticipator.memory.capacity:
        question = crossing(ROBOT.body, random)
        anticipator.learn(question, plan(question))
    return anticipator.memory


def errands(routes: list[Route], how_many: int) -> Iterator[Entry]:
    first = datetime.now(UTC) - timedelta(days=365)
    for number, route in zip(range(how_many), cycle(routes)):
        (start, end), began = route.places, first + timedelta(days=365 * number / how_many)
        yield Entry(
            id=f"{number:016x}",
            goal=end,
            outcome="arrived",
            began=began,
            ended=began + timedelta(seconds=90),
            clock_trusted=True,
            seconds=90.0,
            metres=round(route.length, 1),
            stops=(end,),
            legs=(Leg(start, end, round(route.length, 1)),),
        )


def fill(data: Path, routes: list[Route], history: int, memory: Memory) -> None:
    with Store(data, create=True) as store:
        saved = (changes.RouteSaved(with_learning(route)) for route in routes)
        store.write([*saved, *errands(routes, history), memory])
