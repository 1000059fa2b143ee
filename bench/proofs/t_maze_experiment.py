"""The figures of `tolman experiment t-maze`, on the same seeds."""

from collections.abc import Callable

from bench.rows import Figure, Result, Row, mean, percent, total
from tolman_sim.experiments.t_maze.corridor import CHOOSERS, EVENT_COUNTS, localizing_errors
from tolman_sim.experiments.t_maze.methods import METHODS, Run
from tolman_sim.experiments.t_maze.plots import wilson

TRIALS = 64
CHOICES = [f"{chooser}, {count} events" for chooser in CHOOSERS for count in EVENT_COUNTS]
TURNS = [
    Figure("correct turns, %", percent("correct")),
    Figure("  95% interval, from", lambda results: wilson([each["correct"] for each in results])[1]),
    Figure("  to", lambda results: wilson([each["correct"] for each in results])[2]),
    Figure("runs with a contact", total("touched")),
    Figure("mean seconds", mean("seconds")),
]


def turning(method: Callable[[int], Run]) -> Callable[[int], Result]:
    def trial(seed: int) -> Result:
        run = method(seed)
        return {"correct": run.correct is True, "touched": run.touched, "seconds": run.seconds}

    return trial


def corridor(seed: int) -> Result:
    return dict(zip(CHOICES, localizing_errors(seed).ravel().tolist(), strict=True))


ROWS = [
    *(Row(name, turning(method), TRIALS, TURNS) for name, method in METHODS.items()),
    Row(
        "Corridor", corridor, TRIALS, [Figure(f"{choice}: mean error, m", mean(choice)) for choice in CHOICES]
    ),
]
