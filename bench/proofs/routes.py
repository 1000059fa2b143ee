"""Teaching and repeating, in simulation. A row of several scenes pools them in equal shares."""

from collections.abc import Sequence

import msgspec

from bench.routes.courses import NO_MAPS
from bench.routes.large_store import find_itself
from bench.routes.marathon import run_shift
from bench.routes.scenes import REPEATS, SCENES, run_trial
from bench.rows import Figure, Measure, Result, Row, Tally, mean, percent, total

TRIALS = 500
FIRST_SEED = 1_300_000  # failures on lower blocks have been studied
SEED_BLOCK = 10_000  # a scene's seeds stay in the block of the row's, so unseen ones stay unseen


def pooled(name: str, scenes: Sequence[str], figures: Sequence[Figure], skip: str | None = None) -> Row:
    def trial(seed: int) -> Result:
        # Each scene gets consecutive lessons, so that it cycles through all of its variants.
        block, offset = divmod(seed, SEED_BLOCK)
        turn, which = divmod(offset // REPEATS, len(scenes))
        scene_seed = block * SEED_BLOCK + turn * REPEATS + seed % REPEATS
        outcome = run_trial(SCENES[scenes[which]], scene_seed).outcome
        verdicts = {
            "untouched_arrival": outcome.untouched_arrival,
            "scene": scenes[which],
            "seed": scene_seed,
        }
        return msgspec.structs.asdict(outcome) | verdicts

    return Row(name, trial, TRIALS, [*figures, *ALWAYS], batch=REPEATS, skip=skip, first_seed=FIRST_SEED)


def among(scene: str, measure: Measure) -> Measure:
    return lambda results: measure([result for result in results if result["scene"] == scene])


def within(metres: float, *, of_arrivals: bool) -> Measure:
    def measure(results: Sequence[Result]) -> float:
        counted = [result for result in results if result["untouched_arrival"] or not of_arrivals]
        return percent("near")([{"near": r["untouched_arrival"] and r["error"] <= metres} for r in counted])

    return measure


def silent_failures(results: Sequence[Result]) -> float:
    return sum(not result["arrived"] and result["mode"] not in ("lost", "paused") for result in results)


def arrive(at_least: float) -> Figure:
    return Figure("arrive, %", percent("arrived"), at_least=at_least)


def each(scenes: Sequence[str]) -> list[Figure]:
    return [Figure(f"  {scene}", among(scene, percent("arrived"))) for scene in scenes]


ALWAYS = [Figure("false arrivals", total("false_arrival")), Figure("falls", total("fell"), at_most=0)]
NO_CONTACT = Figure("contacts", total("contacts"), at_most=0)
T_MAZE = [Figure("end within 0.25 m, untouched, %", within(0.25, of_arrivals=False), at_least=99.5)]
HONEST = [
    Figure("fail without saying lost", silent_failures, at_most=0),
    Figure("contacts", total("contacts")),
]
NAMED_START = [
    Figure("arrive untouched, %", percent("untouched_arrival"), at_least=99.5),
    Figure(
        "of those, within 0.15 m in mazes, %", among("mazes", within(0.15, of_arrivals=True)), at_least=95
    ),
    Figure(
        "of those, within 0.25 m in rooms, %", among("rooms", within(0.25, of_arrivals=True)), at_least=95
    ),
]
HARD = ("cheap", "clumsy")
LONG = ("buildings", "joined-legs", "way-back", "moved-furniture")
UNHINTED = ("no-hint", "carried")
LOOK_ALIKE = ("no-hint-mazes", "carried-mazes")

TABLE = [
    pooled("named-start", ("mazes", "rooms"), NAMED_START),
    pooled("cheap-or-clumsy", HARD, [arrive(98), *each(HARD), NO_CONTACT]),
    pooled("long-joined-back-moved", LONG, [arrive(98), *each(LONG), NO_CONTACT], NO_MAPS),
    pooled("unhinted", UNHINTED, [arrive(95), *each(UNHINTED), *HONEST], NO_MAPS),
    pooled("look-alike", LOOK_ALIKE, [arrive(85), *each(LOOK_ALIKE), *HONEST]),
]

ROWS = [
    Row(
        "finds-itself",
        find_itself,
        TRIALS,
        [
            Figure("within 10 m, among 100,000 events, %", percent("found"), at_least=90),
            Figure("sure of a wrong place, %", percent("wrong")),
            Figure("mean metres driven", mean("metres")),
        ],
        batch=TRIALS,  # the rooms are taught only once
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
        first_seed=FIRST_SEED,
        skip=NO_MAPS,
    ),
    pooled("t-maze-differential", ("t-maze-differential",), T_MAZE),
    pooled("t-maze-holonomic", ("t-maze-holonomic",), T_MAZE),
    *TABLE,
    Tally(
        "false-arrivals",
        [row.name for row in TABLE],
        [Figure("in 1,000", lambda results: 1000 * mean("false_arrival")(results), at_most=1)],
    ),
]
