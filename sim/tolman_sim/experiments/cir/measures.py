"""Recall against training, against sensor noise and against the number of situations stored."""

from collections.abc import Iterator, Sequence
from statistics import fmean

import numpy as np

from tolman.anticipation.anticipator import Anticipator
from tolman.anticipation.memory import Memory
from tolman.anticipation.situation import Situation
from tolman_host import plan
from tolman_sim.experiments.cir import experiences
from tolman_sim.experiments.cir.experiences import THREE, as_answer, as_vector, is_usable, sense

CYCLES = (1, 2, 6, 20, 70, 220, 700)
NOISES_CM = (0, 1, 2, 3, 5, 8)
LOADS = (1, 3, 6, 9, 12, 20, 50)

Record = dict[str, float]  # a row of a table; the first key is what was varied


class BothMemories:
    """The paper's memory, fully trained, and Tolman's, from empty, each given the same situations."""

    def __init__(self, situations: Sequence[Situation]) -> None:
        self._linear, self._cases = experiences.linear_memory(situations), Memory()
        for situation in situations:
            Anticipator(self._cases).learn(situation, plan(situation))

    def usable(self, tests: Sequence[tuple[Situation, Situation]], label: str = "") -> Record:
        """For pairs of what is true and what is seen: the percentage of recalled paths that touch nothing."""
        linear, cases = [], []
        for truth, seen in tests:
            linear.append(
                is_usable(truth, as_answer(seen, self._linear.recall_when_trained(sense(seen))).path)
            )
            anticipator = Anticipator(self._cases.copy())
            anticipator.steer(seen)
            cases.append(anticipator.source == "memory" and is_usable(truth, anticipator.path))
        return {f"paper{label}": 100 * fmean(linear), f"Tolman{label}": 100 * fmean(cases)}


def against_training() -> Iterator[Record]:
    memory, trained = experiences.linear_memory(THREE), 0
    maps = np.array([as_vector(situation) for situation in THREE])
    for cycles in CYCLES:
        memory.train(cycles - trained)
        trained, recalled = cycles, np.array([memory.recall(sense(situation)) for situation in THREE])
        errors = np.linalg.norm(recalled - maps, axis=1) / np.linalg.norm(maps, axis=1)
        yield {"cycles": cycles} | {f"S{k}": 100 * error for k, error in enumerate(errors.tolist(), 1)}


def against_noise(trials: int, rng: np.random.Generator) -> Iterator[Record]:
    memories = BothMemories(THREE)
    truths = [THREE[trial % len(THREE)] for trial in range(trials)]
    for noise in NOISES_CM:
        tests = [(truth, experiences.misperceived(truth, noise / 100, rng)) for truth in truths]
        yield {"noise (cm, cm/s)": noise} | memories.usable(tests)


def against_load(trials: int, rng: np.random.Generator) -> Iterator[Record]:
    stored, new = (
        [experiences.random_situation(rng) for _ in range(count)] for count in (max(LOADS), trials)
    )
    for load in LOADS:
        memories = BothMemories(stored[:load])
        on_stored = memories.usable([(situation, situation) for situation in stored[:load]], ", stored")
        on_new = memories.usable([(situation, situation) for situation in new], ", new")
        yield {"situations stored": load} | on_stored | on_new
