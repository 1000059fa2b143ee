"""A Pioneer, a Create 2 and a ROS 2 base: in fast simulation, against their twins, and against peers."""

import asyncio
import tempfile
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from bench.bases import against_peers, first_drive, live
from bench.bases.errands import ERRANDS_A_BUILDING, errand, step_ratio
from bench.platforms import peers
from bench.routes.courses import NO_MAPS
from bench.routes.measures import quantile
from bench.rows import Figure, Result, Row, mean, percent, total, worst
from tolman.config.hardware import DEAD_MAN
from tolman_sim.testbed.bases import BASES

NO_PEERS = None if peers.is_set_up() else "`python -m bench.platforms` could not set up the peers"


def in_real_time(
    name: str,
    trial: Callable[[Path, int], Awaitable[Result]],
    trials: int,
    figures: list[Figure],
    skip: str | None = None,
) -> Row:
    def run(seed: int) -> Result:
        with tempfile.TemporaryDirectory(prefix="tolman-") as folder:
            return asyncio.run(trial(Path(folder), seed))

    return Row(name, run, trials, figures, batch=1, skip=skip, real_time=True)


def errands_row(base: str) -> Row:
    has_a_lidar = any(mount.kind == "lidar" for mount in BASES[base].robot.mounts)
    figures = [
        Figure("arrive untouched, %", percent("untouched"), at_least=99),
        Figure("contacts", total("contacts"), at_most=0),
        Figure("false arrivals", total("false_arrival"), at_most=0),
        Figure(
            "metres off, 19 in 20", quantile("arrival_error", 0.95), at_most=0.05 if has_a_lidar else None
        ),
        Figure("mean speed, m/s", lambda results: total("metres")(results) / total("seconds")(results)),
    ]
    trial = partial(errand, base)
    return Row(f"errands-{base}", trial, 200, figures, ERRANDS_A_BUILDING, NO_MAPS)


FIRST_DAY = [
    Figure("pass doctor, %", percent("doctor"), at_least=100),
    Figure("repeat both ways, one after unplugs, %", percent("both_ways"), at_least=100),
    *(
        Figure(f"seconds to brake when {how}, worst", worst(how), at_most=DEAD_MAN)
        for how in ("killed", "frozen", "unplugged")
    ),
    Figure("metres moved on thawing", total("moved_on_thawing"), at_most=0),
]
ROS = [
    Figure("not driven without the node, %", percent("refused"), at_least=100),
    Figure("every kind of message read rightly, %", percent("read"), at_least=100),
    Figure("seconds to brake after silence, worst", worst("silence"), at_most=DEAD_MAN),
    Figure("the same as doctor measures it, mean", mean("measured"), at_least=0.15, at_most=DEAD_MAN),
    Figure("seconds to brake when the node is killed, worst", worst("node_killed"), at_most=0.4),
]
CREATE_AND_LIDAR = [
    Figure("pyroombaadapter drives and reads the twin, %", percent("create"), at_least=100),
    Figure("error of the walls as lds2d reads them, m", worst("lidar_error"), at_most=0.03),
]
COST = [
    Figure(f"{which} step over one with 16 sonars", mean(which), at_most=2) for which in ("median", "mean")
]
FIRST_DRIVE = [
    Figure("finish, %", percent("finished")),
    Figure("contacts", total("contacts"), at_most=0),
    *(Figure(f"mean error of {key}", mean(key)) for key in first_drive.FAULTS),
]
LIVE_DRIVE = [Figure("finish, %", percent("finished"), at_least=100), FIRST_DRIVE[1]]

ROWS = [
    *map(errands_row, BASES),
    Row("lidar-step", step_ratio, 8, COST, skip=NO_MAPS),
    Row("first-drive", first_drive.misses, 20, FIRST_DRIVE),
    *(in_real_time(f"first-day-{base}", partial(live.first_day, base), 3, FIRST_DAY) for base in BASES),
    *(in_real_time(f"live-drive-{base}", partial(live.first_drive, base), 1, LIVE_DRIVE) for base in BASES),
    in_real_time("peer-ros", against_peers.ros, 4, ROS, NO_PEERS),
    in_real_time("peer-create-and-lidar", against_peers.create_and_lidar, 2, CREATE_AND_LIDAR, NO_PEERS),
]
