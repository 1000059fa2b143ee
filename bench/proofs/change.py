"""Learning from repeats: offices whose furniture moves, with nothing taught again."""

import math
from collections.abc import Sequence
from functools import partial
from random import Random

import numpy as np

from bench.rows import Figure, Measure, Result, Row, mean, percent, total, worst
from tolman.fixed_point import METRE
from tolman.mapping.wear import wear
from tolman_sim.rigs import RIGS
from tolman_sim.trials.changing_office import Shuttle, office_course
from tolman_sim.trials.outcome import Outcome

WEEKS, ERRANDS_A_WEEK, MOVED_A_WEEK = 8, 3, 0.25
PASSES, PASSES_A_WEEK = 200, 5
LAST_ARRIVALS = 5  # at each place; their mean is where the place has drifted to


def shuttle(rig: str, seed: int, shortest: float, longest: float) -> Shuttle:
    random = Random(f"office {seed}")
    return Shuttle(office_course(random, shortest, longest), RIGS[rig], random)


def tallied(outcomes: Sequence[Outcome]) -> dict[str, object]:
    return {
        "false_arrivals": sum(each.false_arrival for each in outcomes),
        "contacts": outcomes[-1].contacts,
        "notes": [f"errand {k + 1}: {each}" for k, each in enumerate(outcomes) if not each.arrived],
    }


def eight_weeks(rig: str, seed: int, *, onto_the_line: bool = False) -> Result:
    robot, outcomes = shuttle(rig, seed, 10, 20), []
    for _ in range(WEEKS):
        robot.move_furniture(MOVED_A_WEEK, onto_the_line=onto_the_line)
        outcomes += [robot.errand() for _ in range(ERRANDS_A_WEEK)]
    late = outcomes[len(outcomes) // 2 :]
    return {
        "errands": len(late),
        "arrived": sum(each.arrived for each in late),
        "near": sum(each.arrived and each.error <= 0.25 for each in late),
        **tallied(outcomes),
    }


def refurnished_room(rig: str, seed: int) -> Result:
    """Once there and back as it was taught; then twice to the room, with all its furniture moved."""
    robot = shuttle(rig, seed, 6, 14)
    before = [robot.errand(), robot.errand()]
    marked_before = bool(wear(robot.drive.pilot.with_learned("a-b")))
    robot.move_furniture(1, room=robot.lesson.points["b"])
    first, back, second = outcomes = [robot.errand() for _ in range(3)]
    route = robot.drive.pilot.with_learned("a-b")
    return {
        "first": first.arrived,
        "by_the_second": first.arrived or (back.arrived and second.arrived),  # each failure costs a hint
        "second": second.arrived,
        "marked": any(route.length - route.along[each.last_event] / METRE < 2 for each in wear(route)),
        "marked_before": marked_before,
        **tallied(before + outcomes),
    }


def many_passes(rig: str, seed: int) -> Result:
    robot, outcomes = shuttle(rig, seed, 6, 9), []
    arrivals: dict[str, list[tuple[float, float]]] = {place: [] for place in robot.lesson.points}
    for count in range(PASSES):
        if count % PASSES_A_WEEK == 0:
            robot.move_furniture(MOVED_A_WEEK)
        outcomes.append(robot.errand())
        if outcomes[-1].arrived:
            arrivals[robot.here].append(robot.drive.body.pose[:2])
    drift = max(
        math.dist(np.mean(spots[-LAST_ARRIVALS:], axis=0), robot.lesson.points[place]) if spots else math.inf
        for place, spots in arrivals.items()
    )
    return {
        "errands": PASSES,
        "arrived": sum(map(len, arrivals.values())),
        "drift": drift,
        **tallied(outcomes),
    }


def share(part: str, whole: str) -> Measure:
    return lambda results: 100 * total(part)(results) / max(total(whole)(results), 1)


def rows(name: str, rig: str, arrive: float, drift: float) -> list[Row]:
    safe = [
        Figure("false arrivals", total("false_arrivals"), at_most=0),
        Figure("contacts", total("contacts")),
    ]
    late = "arrive in the last four weeks, %", share("arrived", "errands")
    near = "of those, within 0.25 m, %", share("near", "arrived")
    room = [
        Figure("arrive by the second visit, one hint at most, %", percent("by_the_second"), at_least=100),
        Figure("arrive at the first visit, %", percent("first")),
        Figure("arrive at the second visit, %", percent("second")),
        Figure("room marked by then, %", percent("marked")),
        Figure("anything marked before the change, %", percent("marked_before")),
    ]
    passes = [
        Figure("drift of a place, worst, m", worst("drift"), at_most=drift),
        Figure("the same, mean over offices, m", mean("drift")),
        Figure("arrive, %", share("arrived", "errands")),
    ]
    weeks = [Figure(*late, at_least=arrive), Figure(*near, at_least=95)]
    cluttered = partial(eight_weeks, rig, onto_the_line=True)
    row = partial(Row, batch=1)
    return [
        row(f"weeks-{name}", partial(eight_weeks, rig), 20, [*weeks, *safe]),
        row(f"cluttered-{name}", cluttered, 10, [Figure(*late), Figure(*near), *safe]),
        row(f"room-{name}", partial(refurnished_room, rig), 20, [*room, *safe]),
        row(f"passes-{name}", partial(many_passes, rig), 4, [*passes, *safe]),
    ]


ROWS = [*rows("16", "differential", 99, 0.2), *rows("cheap", "cheap", 97, 0.3)]
