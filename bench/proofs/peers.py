"""Tolman's localizer against MRPT's particle filter, on the five real logs."""

from bench.routes.against_mrpt import BEST, WITH_WHEELS, by_mrpt, by_tolman
from bench.routes.mrpt import NO_MRPT
from bench.routes.real_logs import NO_LOGS
from bench.rows import Figure, Measure, Result, Row, mean

SAME_ROWS = (*WITH_WHEELS, "uci_lap")
LOGS_OF = {"Tolman": SAME_ROWS, "MRPT": SAME_ROWS, "MRPT, surveyed": WITH_WHEELS}


def both(_seed: int) -> Result:
    """Tolman's answers are always the same, and MRPT's differ from run to run."""
    scores = {f"Tolman {name}": by_tolman(name) for name in SAME_ROWS}
    for grid, (logs, settings) in BEST.items():
        who = "MRPT, surveyed" if grid == "surveyed" else "MRPT"
        scores |= {f"{who} {name}": by_mrpt(name, settings, grid == "surveyed") for name in logs}
    return {
        f"{key} {what}": value
        for key, score in scores.items()
        for what, value in zip(("wrong", "seconds"), score, strict=True)
    }


def summed(who: str, what: str, logs: tuple[str, ...]) -> Measure:
    return lambda results: sum(mean(f"{who} {name} {what}")(results) for name in logs)


def against(who: str, what: str) -> Measure:
    ours, theirs = (summed(each, what, LOGS_OF[who]) for each in ("Tolman", who))
    return lambda results: ours(results) / theirs(results)


FIGURES = [
    *(
        Figure(f"{who}: wrong rows of {name}", mean(f"{who} {name} wrong"))
        for who, logs in LOGS_OF.items()
        for name in logs
    ),
    *(Figure(f"{who}: CPU s", summed(who, "seconds", logs)) for who, logs in LOGS_OF.items()),
    Figure("wrong rows, against MRPT's", against("MRPT", "wrong"), at_most=0.5),
    Figure("CPU time, against MRPT's", against("MRPT", "seconds"), at_most=0.5),
    Figure("wrong rows, against its surveyed grid's", against("MRPT, surveyed", "wrong")),
    Figure("CPU time, against its surveyed grid's", against("MRPT, surveyed", "seconds")),
]

ROWS = [Row("mrpt", both, 3, FIGURES, batch=1, skip=NO_LOGS or NO_MRPT)]
