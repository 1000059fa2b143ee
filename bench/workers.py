"""Runs batches of trials in worker processes, and keeps each result in a journal."""

import json
import os
import signal
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from contextlib import ExitStack
from functools import cache
from importlib import import_module
from multiprocessing import active_children, get_context
from pathlib import Path
from typing import NamedTuple

from bench.cpu import seconds_with_children
from bench.rows import Result, Row, Tally

Results = dict[str, dict[int, Result]]  # by row, then seed
_START_UP = 2.0  # s; a batch that has not yet begun cannot be interrupted


class Batch(NamedTuple):
    row: str
    seeds: Sequence[int]


class Lane(NamedTuple):
    """Batches that share some workers."""

    batches: Sequence[Batch]
    workers: int
    niceness: int = 0


@cache
def rows_of(area: str) -> dict[str, Row | Tally]:
    return {f"{area}/{row.name}": row for row in import_module(f"bench.proofs.{area}").ROWS}


def load(journal: Path) -> Results:
    results: Results = {}
    for batch in journal.glob("*.json"):
        for name, seed, result in json.loads(batch.read_text()):
            results.setdefault(name, {})[seed] = result
    return results


def run_lanes(lanes: Sequence[Lane], journal: Path, seconds: float) -> Iterator[BaseException | None]:
    """As each batch ends, gives what went wrong with it. After `seconds` the trials in hand are dropped.

    A batch is handed out only when a worker is free, since one that is queued would still run after Ctrl-C.
    """
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    deadline = time.monotonic() + seconds
    running: dict[Future[None], tuple[ProcessPoolExecutor, deque[Batch]]] = {}

    def hand_out(pool: ProcessPoolExecutor, waiting: deque[Batch]) -> None:
        if waiting and time.monotonic() < deadline - _START_UP:
            running[pool.submit(_run_batch, waiting.popleft(), journal)] = (pool, waiting)

    with ExitStack() as pools:
        for batches, workers, niceness in lanes:
            pool = ProcessPoolExecutor(workers, get_context("spawn"), _start_worker, (niceness,))
            pools.enter_context(pool)
            waiting = deque(batches)
            for _ in range(workers):
                hand_out(pool, waiting)
        while running and time.monotonic() < deadline:
            for future in wait(running, 1, FIRST_COMPLETED).done:
                hand_out(*running.pop(future))
                yield future.exception()
        if running:
            for worker in active_children():
                assert worker.pid
                os.kill(worker.pid, signal.SIGINT)


def _start_worker(niceness: int) -> None:
    os.nice(niceness)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # an idle worker has nothing to stop


def _run_batch(batch: Batch, journal: Path) -> None:
    row = rows_of(batch.row.partition("/")[0])[batch.row]
    assert isinstance(row, Row)
    entries = []
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        for seed in batch.seeds:
            cpu, clock = seconds_with_children(), time.monotonic()
            result = row.trial(seed)
            cost = {"cpu_seconds": seconds_with_children() - cpu, "clock_seconds": time.monotonic() - clock}
            entries.append((batch.row, seed, {**result, **cost}))
    except Exception as error:
        error.add_note(f"in {batch.row}, seed {batch.seeds[len(entries)]}")
        raise
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        partial = journal / f"{batch.row.replace('/', '.')}.{batch.seeds[0]}.partial"
        partial.write_text(json.dumps(entries, default=float))
        partial.replace(partial.with_suffix(".json"))
