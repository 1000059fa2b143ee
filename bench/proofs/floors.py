"""Whole floors: the ways, joins and pictures that come of crossing lessons, and what mapping costs."""

import math
import time
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from random import Random
from statistics import fmean

import numpy as np

from bench.routes.real_logs import LOGS, NO_LOGS, recorded
from bench.rows import Figure, Measure, Result, Row, Tally, mean, total, worst
from tolman import Pilot
from tolman.geometry import Pose
from tolman.localization.logged import route_from_log
from tolman.plane import from_rows
from tolman_sim.rigs import RIGS
from tolman_sim.trials.drive import Drive
from tolman_sim.trials.errands import PATIENCE
from tolman_sim.trials.lesson import BETWEEN_DRIVES, Lesson, set_down
from tolman_sim.trials.map_referee import FALSE_JOIN, MapReferee
from tolman_sim.trials.outcome import judge
from tolman_sim.trials.whole_floor import teach_floor
from tolman_sim.worlds.offices import Style, office

ERRANDS = 3
ROBOTS = {"16-sonars": "differential", "cheap": "cheap"}
HARD: dict[str, tuple[Style, bool]] = {
    "clumsy": ("furnished", True),
    "identical": ("identical", False),
    "skewed": ("skewed", False),
    "hall": ("hall", False),
}
LARGE_WINGS, LARGE_LESSONS = 6, 92
SMALL_FLOORS = 4


def building(rig: str, style: Style, clumsy: bool, errands: int, seed: int) -> Result:
    random = Random(seed)
    lesson, drive = teach_floor(office(random, style), RIGS[rig], random, clumsy=clumsy)
    referee, pilot = MapReferee(lesson.routes, lesson.poses), drive.pilot
    pilot.finish_mapping()
    unasked = sum(not referee.is_right(link) for link in referee.joins(pilot.map))
    confirmed, joins = referee.confirm_right_proposals(pilot), referee.joins(pilot.map)
    shortest = {name: referee.shortest(point, lesson.points) for name, point in lesson.points.items()}
    planned = [
        (referee.planned(pilot.map, a, b), best) for a in shortest for b, best in shortest[a].items() if a < b
    ]
    ways = [metres / best for metres, best in planned if metres is not None]
    result = {
        "confirmed": confirmed,
        "joins": len(joins),
        "false_joins": max(unasked, sum(not referee.is_right(link) for link in joins)),
        "worst_join": max(referee.error(link)[0] for link in joins),
        "doubted_names": len(pilot.map.network.disputes),
        "pairs": len(planned),
        "with_a_way": len(ways),
        "way": fmean(ways),
        "wall": float(np.median(referee.wall_errors(pilot.map, lesson.course.world))),
    }
    return result | _errands(
        lesson, drive, random.sample(sorted(shortest), min(errands + 1, len(shortest))), shortest, random
    )


def _errands(
    lesson: Lesson, drive: Drive, stops: Sequence[str], shortest: dict[str, dict[str, float]], random: Random
) -> Result:
    """One after another. It is carried, and told its place, before the first and after a failure."""
    arrived, outcomes, driven, least = False, [], 0.0, 0.0
    for start, goal in pairwise(stops):
        if not arrived:
            drive.pilot.stop()
            facing = lesson.places[start]._replace(heading=random.uniform(-math.pi, math.pi))
            drive.carry(set_down(facing, random), BETWEEN_DRIVES)
            drive.body.drivetrain.draw_gains()
            drive.tick()
            drive.pilot.locate(start)
        before = drive.body.distance
        try:
            drive.pilot.go(goal)
        except ValueError as error:
            arrived = False
            outcomes.append((False, False, str(error)))
            continue
        drive.until_it_ends(600, PATIENCE)
        outcome = judge(drive, lesson.points[goal], lesson)
        outcomes.append((arrived := outcome.arrived, outcome.false_arrival, f"{start} to {goal}: {outcome}"))
        driven, least = (
            driven + arrived * (drive.body.distance - before),
            least + arrived * shortest[start].get(goal, 0),
        )
    return {
        "errands": len(outcomes),
        "arrived": sum(arrived for arrived, _, _ in outcomes),
        "false_arrivals": sum(false for _, false, _ in outcomes),
        "failures": [text for arrived, _, text in outcomes if not arrived],
        "contacts": len(drive.body.contacts),
        "driven": driven,
        "least": least,
    }


def intel_laps(_: int) -> Result:
    """Two laps of a real corridor loop, imported as routes that share no name."""
    robot, *logs = recorded("intel_lap")
    routes = [route_from_log(name, robot, log) for name, log in zip(("teach", "repeat"), logs, strict=True)]
    poses = {
        route.name: np.loadtxt(LOGS / "intel_lap" / f"{route.name}_poses.csv", delimiter=",", skiprows=1)
        for route in routes
    }
    referee, pilot = MapReferee(routes, poses), Pilot(robot, routes)
    confirmed, errors = referee.confirm_right_proposals(pilot), referee.frame_errors(pilot.map)
    drawn, true = pilot.map.layout.placings[routes[0].id].poses, referee.truth[routes[0].id]
    gaps = [math.dist(each[0, :2], each[-1, :2]) for each in (drawn, true, routes[0].outline())]
    ends = [Pose(*each[0]).step_to(Pose(*each[-1]))[:2] for each in (drawn, true)]
    turns = from_rows(drawn[10:] - drawn[:-10]) / from_rows(true[10:] - true[:-10])
    return {
        "confirmed": confirmed,
        "parts": len({each.part for each in pilot.map.layout.placings.values()}),
        **dict(zip(("gap", "true_gap", "raw_gap"), gaps, strict=True)),
        "misclosure": math.dist(*ends),
        "square": 100 * float(np.mean(np.abs(np.angle(turns / turns.mean())) < math.radians(10))),
        "frame": float(np.median(errors)),
        "false_joins": sum(not referee.is_right(link) for link in referee.joins(pilot.map)),
    }


def cost(seed: int) -> Result:
    """Of mapping, proposing and drawing from nothing."""
    small = [_cost_of(seed + k, 1, 6) for k in range(SMALL_FLOORS)]
    return {**_cost_of(seed, LARGE_WINGS, LARGE_LESSONS), "small": fmean(each["rate"] for each in small)}


def _cost_of(seed: int, wings: int, lessons: int) -> Result:
    random, rig = Random(seed), RIGS["differential"]
    lesson, _ = teach_floor(office(random, wings=wings), rig, random, count=lessons, afresh=True)
    pilot, metres = Pilot(rig.robot, lesson.routes), sum(route.length for route in lesson.routes)
    began = time.process_time()
    pilot.floor()
    seconds = time.process_time() - began
    referee = MapReferee(lesson.routes, lesson.poses)
    false = sum(not referee.is_right(link) for link in referee.joins(pilot.map))
    return {"metres": metres, "rate": 100 * seconds / metres, "false_joins": false}


def _ratio(over: str, under: str, scale: float = 1) -> Measure:
    return lambda results: scale * total(over)(results) / (total(under)(results) or math.nan)


def _of_the_map(held: bool) -> list[Figure]:
    return [
        Figure("false joins", total("false_joins"), at_most=0),
        Figure("joins", total("joins")),
        Figure("worst join, m", worst("worst_join")),
        Figure("right names doubted", total("doubted_names")),
        Figure("proposals confirmed in a building", mean("confirmed"), at_most=2 if held else None),
        Figure("pairs of places with a way, %", _ratio("with_a_way", "pairs", 100)),
        Figure("planned way against the shortest", mean("way"), at_most=1.05 if held else None),
        Figure("median wall error, m: mean", mean("wall"), at_most=0.3 if held else None),
        Figure("median wall error, m: worst building", worst("wall")),
    ]


OF_THE_ERRANDS = [
    Figure("errands", total("errands")),
    Figure("arrived, %", _ratio("arrived", "errands", 100), at_least=99),
    Figure("false arrivals", total("false_arrivals"), at_most=0),
    Figure("contacts", total("contacts"), at_most=0),
    Figure("way driven against the shortest", _ratio("driven", "least"), at_most=1.05),
]
_row = partial(Row, batch=2)

ROWS = [
    *(
        _row(
            f"offices-{name}",
            partial(building, rig, "furnished", False, ERRANDS),
            40,
            [*_of_the_map(True), *OF_THE_ERRANDS],
        )
        for name, rig in ROBOTS.items()
    ),
    *(
        _row(f"{kind}-{name}", partial(building, rig, style, clumsy, 0), 10, _of_the_map(False))
        for kind, (style, clumsy) in HARD.items()
        for name, rig in ROBOTS.items()
    ),
    Tally("hard", [f"{kind}-{name}" for kind in HARD for name in ROBOTS], _of_the_map(False)),
    Row(
        "intel",
        intel_laps,
        1,
        [
            Figure("proposals confirmed", mean("confirmed")),
            Figure("parts", mean("parts"), at_most=1),
            Figure("between a lap's ends as drawn, m", mean("gap")),
            Figure("in truth, m", mean("true_gap")),
            Figure("by dead reckoning, m", mean("raw_gap")),
            # A lap stops short of its start. The ring is closed if the floor left out would bridge the gap.
            Figure("by which the ring fails to close, m", mean("misclosure"), at_most=FALSE_JOIN[0]),
            Figure("of the lap within 10 degrees of its direction, %", mean("square"), at_least=90),
            Figure("median error of the frame, m", mean("frame")),
            Figure("false joins", total("false_joins"), at_most=0),
        ],
        skip=NO_LOGS,
    ),
    _row(
        "cost",
        cost,
        1,
        [
            Figure("CPU s for 100 m, six lessons", mean("small"), at_most=2),
            Figure("metres taught on the large floor", mean("metres"), at_least=2000),
            Figure("CPU s for 100 m there", mean("rate"), at_most=2),
            Figure("against the first rate", _ratio("rate", "small"), at_most=1.5),
            Figure("false joins there", total("false_joins"), at_most=0),
        ],
    ),
]
