"""Teaching and repeating, in simulation. Every trial has a course of its own, which is taught afresh."""

from collections.abc import Sequence

from bench.routes import measures
from bench.routes.courses import NO_MAPS
from bench.routes.large_store import find_itself
from bench.routes.marathon import run_shift
from bench.routes.scenes import SCENES, run_trial
from bench.routes.verdicts import BRIEFEST_MODE, LONGEST_STALL, STAYS_PUT, STOPS_WITHIN, result_of
from bench.rows import Figure, Measure, Result, Row, Tally, mean, percent, total, worst

TRIALS = 200


def scene_row(name: str, *figures: Figure, wrong: float = 0.5) -> Row:
    scene = SCENES[name]
    always = [
        Figure("ticks at 0.99 that are over 0.5 m out, %", measures.wrong_when_sure, at_most=wrong),
        Figure("false arrivals", total("false_arrival")),
        Figure("falls", total("fell"), at_most=0),
        Figure("contacts", total("contacts")),
        Figure("longest in going without progress, s", worst("stalled"), at_most=LONGEST_STALL),
        Figure("briefest mode, s", measures.briefest_mode, at_least=BRIEFEST_MODE),
        Figure("drives that stop within a second", total("false_starts")),
    ]

    def trial(seed: int) -> Result:
        return result_of(run_trial(scene, seed), scene.verdict)

    return Row(name, trial, TRIALS, [*figures, *always], skip=scene.skip)


def within(metres: float, *, of_arrivals: bool) -> Measure:
    def measure(results: Sequence[Result]) -> float:
        counted = [result for result in results if result["untouched_arrival"] or not of_arrivals]
        return percent("near")([{"near": r["untouched_arrival"] and r["error"] <= metres} for r in counted])

    return measure


def arrive(at_least: float | None = None) -> Figure:
    return Figure("arrive untouched, %", percent("untouched_arrival"), at_least=at_least)


def near(metres: float) -> Figure:
    return Figure(f"of those, within {metres} m, %", within(metres, of_arrivals=True), at_least=95)


def passes(label: str, at_least: float) -> Figure:
    return Figure(f"{label}, %", percent("passed"), at_least=at_least)


SURE = Figure("ticks that reach 0.99, %", measures.sure, at_least=90)  # where the floor is as it was taught
T_MAZE = Figure("end within 0.25 m, untouched, %", within(0.25, of_arrivals=False), at_least=99.5)
HONEST = Figure("fail without saying lost", measures.silent_failures, at_most=0)
STAYS = Figure("farthest moved, m", worst("strayed"), at_most=STAYS_PUT)

TABLE = [
    scene_row("t-maze-differential", T_MAZE),
    scene_row("t-maze-holonomic", T_MAZE),
    scene_row("mazes", arrive(99.5), near(0.15), SURE),
    scene_row("rooms", arrive(99.5), near(0.25), SURE),
    scene_row("buildings", arrive(99.5), SURE),
    scene_row("corridors", arrive(), Figure(SURE.label, SURE.measure), wrong=2),
    scene_row("mid-corridor", arrive(), HONEST, wrong=2),
    scene_row("way-back", arrive(99.5), SURE),
    scene_row("people", arrive(99.5)),
    scene_row("moved-furniture", arrive(98)),
    *(scene_row(name, arrive(98), SURE) for name in ("joined-legs", "cheap", "clumsy", "specular")),
    *(scene_row(name, arrive(98)) for name in ("unequal-wheels", "slip")),
    scene_row("shut-door", passes("wait there, blocked, or go round", 100)),
    *(scene_row(name, STAYS, HONEST) for name in ("untaught", "untaught-look-alike")),
    scene_row("restored", passes("confirmed by one look round", 85), arrive()),
    scene_row("restored-moved", passes("not misled", 100)),
    scene_row(
        "carried",
        Figure("metres until it stops, median", measures.quantile("after_carry", 0.5), at_most=1),
        Figure("the same, nine in ten", measures.quantile("after_carry", 0.9), at_most=STOPS_WITHIN),
        Figure("falls before readings could show the carry", total("fell_unwarned")),
    ),
    *(scene_row(name, arrive(95), HONEST) for name in ("no-hint", "carried-on")),
    *(scene_row(name, arrive(80), HONEST) for name in ("no-hint-mazes", "carried-on-mazes")),
]

ROWS = [
    Row(
        "finds-itself",
        find_itself,
        500,
        [
            Figure("within 10 m, among 100,000 events, %", percent("found"), at_least=90),
            Figure("sure of a wrong place, %", percent("wrong")),
            Figure("mean metres driven", mean("metres")),
        ],
        batch=50,  # each worker teaches the rooms once
    ),
    Row(
        "marathon",
        run_shift,
        40,
        [
            Figure("km", total("km"), at_least=20),
            Figure("errands", total("errands")),
            Figure("contacts caused by the robot", total("contacts"), at_most=0),
            Figure("contacts caused by people", total("contacts_by_others")),
            Figure("false arrivals", total("false_arrivals"), at_most=0),
            Figure("calls for help in 5 km", lambda rs: 5 * total("calls")(rs) / total("km")(rs), at_most=1),
        ],
        batch=1,
        skip=NO_MAPS,
    ),
    *TABLE,
    Tally(
        "false-arrivals",
        [row.name for row in TABLE],
        [Figure("in 2,000", lambda results: 2000 * mean("false_arrival")(results), at_most=1)],
    ),
]
