"""python -m bench.echoes [--fit]: hits and false alarms, on tapes that were not used for the fit."""

import argparse
from typing import NamedTuple

import numpy as np

from bench.echoes.tapes import replay, tape
from tolman.arrays import Bools, Floats
from tolman.perception import echo_classifier
from tolman.perception.echo_classifier import LIKELY, SURE, SUSPECT, Evidence
from tolman_sim.trials.drive import TICK

# For each ring and scene, how many tapes.
TAPES = {
    ("cheap", "people"): 8,
    ("cheap", "furniture"): 5,
    ("differential", "people"): 6,
    ("differential", "furniture"): 4,
    ("pioneer", "people"): 3,
    ("pioneer", "empty"): 3,
}
FIT_FROM, JUDGE_FROM = 201, 1_450_001
NEAR = 1.0  # metres; no farther echo slows the robots here
RIDGE = 0.5
QUIET_COUNTS = 4  # times that a tape with nobody about is counted, since most of a day is like that


class Echoes(NamedTuple):
    ranges: Floats
    from_people: Bools
    moving: Floats
    evidence: Floats  # zeros where the classifier took none
    minutes: float


def echoes_of(rig: str, scene: str, seeds: range, *, blind_one_in: int = 0) -> Echoes:
    """One tape in so many is heard without the route's tables."""
    rows, ticks, nothing = [], 0, (0.0,) * len(Evidence._fields)
    for seed in seeds:
        for local_map, tick in replay(
            rig, tape(rig, scene, seed), tables=not blind_one_in or seed % blind_one_in > 0
        ):
            sonar, classifier, ticks = local_map.sonar, local_map.classifier, ticks + 1
            for k in {*(k for k in sonar.fresh if sonar.ranges[k] < NEAR), *classifier.moving}:
                verdict = classifier.moving.get(k, 0.0), *classifier.evidence.get(k, nothing)
                rows.append((sonar.ranges[k], tick.from_people[k], *verdict))
    table = np.array(rows)
    return Echoes(table[:, 0], table[:, 1] > 0, table[:, 2], table[:, 3:], ticks * TICK / 60)


def report(name: str, echoes: Echoes) -> None:
    near = echoes.ranges < NEAR
    people, others = echoes.moving[near & echoes.from_people], echoes.moving[near & ~echoes.from_people]
    points = (
        f"over {p}: {(people > p).sum() / max(len(people), 1):.1%}, {(others > p).sum() / echoes.minutes:.1f}"
        for p in (SUSPECT / 2, SUSPECT, LIKELY, SURE)
    )
    print(f"{name:24}{len(people):6} | {' | '.join(points)}", flush=True)


def fitted(x: Floats, y: Bools) -> tuple[Floats, float]:
    """Logistic regression by Newton's method: the weights, and the log loss."""
    weights = np.zeros(x.shape[1])
    for _ in range(9):
        p = 1 / (1 + np.exp(-x @ weights))
        curvature = (x.T * (p * (1 - p))) @ x + RIDGE * np.eye(len(weights))
        weights += np.linalg.solve(curvature, x.T @ (y - p) - RIDGE * weights)
    return weights, float(np.logaddexp(0, np.where(y, -1, 1) * (x @ weights)).sum())


def refit(groups: list[Echoes]) -> Evidence:
    groups = [one for one in groups for _ in range(1 if one.from_people.any() else QUIET_COUNTS)]
    x, y = np.vstack([one.evidence for one in groups]), np.concatenate([one.from_people for one in groups])
    x, y = x[x[:, 0] > 0], y[x[:, 0] > 0]
    weights, loss = fitted(x, y)
    without = (fitted(np.delete(x, k, axis=1), y)[1] / loss - 1 for k in range(len(weights)))
    print(
        "Log loss without each:",
        *(f"{name} {more:+.1%}" for name, more in zip(Evidence._fields, without, strict=True)),
    )
    return Evidence(*weights.round(1).tolist())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fit", type=int, nargs="?", const=4, metavar="ROUNDS", help="print new weights")
    rounds = parser.parse_args().fit
    first = FIT_FROM if rounds else JUDGE_FROM
    print(f"Echoes of people within {NEAR} m | for each threshold, the share found and false alarms a minute")
    groups = []
    for _ in range(rounds or 1):  # its verdicts are evidence too, so each fit changes the next one's data
        for (rig, scene), count in TAPES.items():
            groups.append(echoes_of(rig, scene, range(first, first + count), blind_one_in=3 if rounds else 0))
            report(f"{rig} {scene}", groups[-1])
        if rounds:
            echo_classifier.WEIGHTS = refit(groups)
            print(echo_classifier.WEIGHTS)


if __name__ == "__main__":
    main()
