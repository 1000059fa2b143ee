"""The figures of `tolman experiment cir`. One trial is the whole experiment."""

import numpy as np

from bench.rows import Figure, Result, Row, mean
from tolman_sim.experiments.cir import measures

TRIALS = 90  # for each point
MEMORIES = ("paper", "Tolman")


def experiment(seed: int) -> Result:
    rng = np.random.default_rng(seed)
    tables = (
        measures.against_training(),
        measures.against_noise(TRIALS, rng),
        measures.against_load(TRIALS, rng),
    )
    result = {}
    for record in (record for table in tables for record in table):
        (varied, amount), *values = record.items()
        result |= {f"{varied} {amount}: {name}": value for name, value in values}
    return result


ERRORS = [f"cycles {cycles}: S{k}" for cycles in (70, 220) for k in (1, 2, 3)]
UNTOUCHED = [
    *(f"noise (cm, cm/s) {noise}: {memory}" for noise in measures.NOISES_CM for memory in MEMORIES),
    *(
        f"situations stored {load}: {memory}, {which}"
        for load in measures.LOADS
        for which in ("stored", "new")
        for memory in MEMORIES
    ),
]
FIGURES = [
    *(Figure(f"{key}, error %", mean(key)) for key in ERRORS),
    *(Figure(f"{key} %", mean(key)) for key in UNTOUCHED),
]
ROWS = [Row("memories", experiment, 1, FIGURES)]
