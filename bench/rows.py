"""What a module of `bench/proofs` lists in its `ROWS`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

Result = Mapping[str, Any]  # of one trial; anything that JSON can hold
Measure = Callable[[Sequence[Result]], float]


@dataclass(frozen=True)
class Figure:
    """A number made from all of a row's results, and its target if it has one."""

    label: str
    measure: Measure
    at_least: float | None = None
    at_most: float | None = None

    def meets(self, value: float) -> bool:
        return (self.at_least is None or value >= self.at_least) and (
            self.at_most is None or value <= self.at_most
        )


@dataclass(frozen=True)
class Row:
    name: str
    trial: Callable[[int], Result]  # given a seed
    trials: int
    figures: Sequence[Figure]
    batch: int = 10  # so many consecutive seeds run in one process, and so may share a cache
    skip: str | None = None  # why it cannot run here
    real_time: bool = False  # paced by the clock, so it needs little of a core, but needs that promptly


@dataclass(frozen=True)
class Tally:
    """Figures over the pooled results of other rows."""

    name: str
    rows: Sequence[str]
    figures: Sequence[Figure]


def mean(key: str) -> Measure:
    """Leaves out trials whose value is None."""

    def measure(results: Sequence[Result]) -> float:
        return fmean([result[key] for result in results if result[key] is not None] or [float("nan")])

    return measure


def percent(key: str) -> Measure:
    return lambda results: 100 * mean(key)(results)


def total(key: str) -> Measure:
    return lambda results: sum(result[key] for result in results)


def worst(key: str) -> Measure:
    return lambda results: max(result[key] for result in results)
