"""How long a step is held up while the runtime's thread works out a map."""

import sys
import threading
import time
from random import Random

import numpy as np

from bench.routes.courses import rooms
from bench.routes.large_store import RIG, logged_route
from tolman.arrays import Floats
from tolman.cli.run import SWITCH_INTERVAL
from tolman.mapping.amendments import Amendments
from tolman.mapping.mapper import Source, mapped
from tolman.runtime.aside import between_ticks, ticking
from tolman_sim.trials.lesson import set_down, switch_on, teach_course

ROOMS, TICKS = 6, 300
REST = 0.02  # seconds between steps


def keep_mapping(source: Source, ended: threading.Event) -> None:
    while not ended.is_set():
        for _ in mapped(source, []):
            between_ticks()
            if ended.is_set():
                return


def step_times(source: Source | None) -> Floats:
    """Rows of the seconds from when a step was due until it ended, and of those that the thread ran in it."""
    random, ended, times = Random(0), threading.Event(), []
    lesson = teach_course(rooms(random, 0, 1), RIG, random)
    drive = switch_on(lesson.course.world, RIG, set_down(lesson.places["a"], random), random, lesson.routes)
    drive.pilot.finish_mapping()
    drive.pilot.locate("a")
    drive.pilot.go("b")
    if source:
        threading.Thread(target=keep_mapping, args=(source, ended)).start()
    for _ in range(TICKS):
        reading, due = drive.body.read(), time.perf_counter() + REST
        time.sleep(REST)
        with ticking():
            before = _others_seconds()
            twist = drive.pilot.step(reading)
            times.append((time.perf_counter() - due, _others_seconds() - before))
        drive.body.command(twist)
        drive.simulation.advance(0.1)
    ended.set()
    return np.array(times)


def _others_seconds() -> float:
    return time.process_time() - time.thread_time()


def main() -> None:
    sys.setswitchinterval(SWITCH_INTERVAL)
    source = Source.of([logged_route(number)[0] for number in range(ROOMS)], Amendments())
    alone, beside = step_times(None), step_times(source)
    print(f"{'ms':40} {'median':>7} {'p99':>7} {'worst':>7}")
    for label, times in (
        ("A step by the clock, alone", alone[:, 0]),
        ("The same, beside the mapping", beside[:, 0]),
        ("The thread's CPU time within a step", beside[:, 1]),
    ):
        median, p99, worst = 1e3 * np.percentile(times, [50, 99, 100])
        print(f"{label:40} {median:7.1f} {p99:7.1f} {worst:7.1f}")
