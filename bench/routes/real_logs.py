"""Scores the localizer on the logs of real robots, online and with the start unknown."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from random import Random

import numpy as np

from tolman.arrays import Bools, Ints
from tolman.config.robot import Body, Robot, Sonar
from tolman.localization.logged import DriveLog, localize_log
from tolman.localization.parameters import PARAMETERS, Parameters
from tolman.logs import read_log
from tolman_sim.trials.conduct import SURE

LOGS = Path(__file__).parents[3] / "shared" / "data" / "routes"
NO_LOGS = None if LOGS.is_dir() else "it needs the real logs in ../shared/data/routes"
WRONG_BEYOND = 1.5  # m
CLOSED_LAPS = ("uci_lap",)


@cache
def recorded(name: str) -> tuple[Robot, DriveLog, DriveLog]:
    bearings = tuple(map(float, (LOGS / name / "ring.txt").read_text().split()))
    robot = Robot(name, Body("differential", 0.25, 0.5, 1.0), Sonar(bearings, cone_deg=20, max_range=5))
    return robot, read_log(LOGS / name / "teach.csv", robot), read_log(LOGS / name / "repeat.csv", robot)


def score(name: str, start: int = 0, parameters: Parameters = PARAMETERS) -> dict[str, float | None]:
    """Percentages, over the repeat's rows from `start`."""
    robot, teach, repeat = recorded(name)
    repeat = DriveLog(*(None if column is None else column[start:] for column in repeat))
    teach_rows, confidences = zip(*localize_log(robot, teach, repeat, parameters), strict=True)
    return score_answers(name, teach_rows, start) | score_confidence(name, teach_rows, confidences, start)


def score_confidence(
    name: str, teach_rows: Sequence[int | None], confidences: Sequence[float], start: int = 0
) -> dict[str, float | None]:
    """Of the answers at 0.99 or more, on the route or off it, the percentage that are over 1.5 m out.

    A log without true poses is held to its spans, which are about 1 m either way and so stricter.
    """
    answers = _numbered(teach_rows)
    sure = (answers >= 0) & (np.array(confidences) >= SURE)
    if (LOGS / name / "teach_poses.csv").exists():
        taught, true = (
            np.loadtxt(LOGS / name / f"{drive}_poses.csv", delimiter=",", skiprows=1)[:, :2]
            for drive in ("teach", "repeat")
        )
        wrong = np.hypot(*(taught[answers] - true[start:]).T) > WRONG_BEYOND
    else:
        wrong = ~_in_span(name, answers, start)
    return {"sure_answers": int(sure.sum()), "wrong_when_sure": _percent(wrong[sure]) or 0.0}


def score_answers(name: str, teach_rows: Sequence[int | None], start: int = 0) -> dict[str, float | None]:
    answers = _numbered(teach_rows)
    on_route, answered = _spans(name, "truth.csv")[0, start:] >= 0, answers >= 0
    right = answered & _in_span(name, answers, start)
    scores = {
        "right": _percent(right[on_route]),
        "right_when_answering": _percent(right[on_route & answered]),
        "silent_off_route": _percent(~answered[~on_route]),
    }
    if (LOGS / name / "truth_tight.csv").exists():
        low, high = _spans(name, "truth_tight.csv")[:, start:]
        scores["tight"] = _percent((low <= answers) & (answers <= high))
    return scores


def wrong_rows(name: str, teach_rows: Sequence[int | None]) -> int:
    """Rows on the route that are answered outside their span, or not at all."""
    answers = _numbered(teach_rows)
    return int(((_spans(name, "truth.csv")[0] >= 0) & ~((answers >= 0) & _in_span(name, answers, 0))).sum())


def score_from_mid_log(name: str, seed: int, parameters: Parameters = PARAMETERS) -> dict[str, float | None]:
    """From a random row on the route, in the first half, to the end."""
    low, _ = _spans(name, "truth.csv")
    return score(name, Random(seed).choice(np.flatnonzero(low[: len(low) // 2] >= 0).tolist()), parameters)


def _numbered(teach_rows: Sequence[int | None]) -> Ints:
    return np.array([-1 if row is None else row for row in teach_rows])


def _in_span(name: str, answers: Ints, start: int) -> Bools:
    low, high = _spans(name, "truth.csv")[:, start:]
    inside = (low <= answers) & (answers <= high)
    if name in CLOSED_LAPS:
        inside |= _across_the_seam(answers, low, high, len(recorded(name)[1].t))
    return inside


def _spans(name: str, file: str) -> Ints:
    return np.loadtxt(LOGS / name / file, int, delimiter=",", skiprows=1)[:, 1:].T


def _across_the_seam(answers: Ints, low: Ints, high: Ints, rows: int) -> Bools:
    """A span that the file cuts short at one end of a closed lap goes on at the other."""
    missing = np.median(high - low) - (high - low)
    return ((low == 0) & (answers >= rows - missing)) | ((high == rows - 1) & (answers < missing))


def _percent(flags: Bools) -> float | None:
    return 100 * float(flags.mean()) if len(flags) else None
