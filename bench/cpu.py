"""Processor time, which other work on the machine disturbs far less than it does the clock."""

import resource
import subprocess
import sys
import time
import timeit
from collections.abc import Callable

TOLMAN = (sys.executable, "-m", "tolman")


def least_seconds(work: Callable[[], object], runs: int = 4) -> float:
    return min(timeit.repeat(work, timer=time.process_time, repeat=runs, number=1))


def seconds_with_children() -> float:
    """So far, of this process and of the children that have ended."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def command_seconds(*command: object, runs: int = 3) -> float:
    """The least of a few runs, start-up included."""

    def run() -> None:
        subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)

    return min(timeit.repeat(run, timer=seconds_with_children, repeat=runs, number=1))
