"""The mean `Pilot.step` while driving, beside that of the first release on the same courses."""

import json
import os
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path
from statistics import fmean

from bench.routes import timed_errand

RELEASE = "15fd1f6"
ROOT = Path(__file__).parents[2]
SCENES, RIGS = ("room", "maze", "people"), ("differential", "cheap")
SEEDS = range(1_450_000, 1_450_003)


def mean_step(tree: Path, scene: str, rig: str, seed: int) -> float:
    packages = os.pathsep.join(str(tree / part) for part in ("robot", "sim", "host"))
    line = [sys.executable, "-P", timed_errand.__file__, scene, rig, str(seed)]
    return fmean(json.loads(subprocess.check_output(line, env=os.environ | {"PYTHONPATH": packages})))


def main(seeds: range = SEEDS) -> None:
    print(f"{'scene':8} {'robot':13} {RELEASE + ' ms':>11} {'now ms':>7} {'ratio':>6}")
    means = []
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", RELEASE, "robot", "sim", "host"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        for scene, rig in product(SCENES, RIGS):
            # By turns, so that a busy spell hits both.
            pairs = [[mean_step(tree, scene, rig, seed) for tree in (Path(folder), ROOT)] for seed in seeds]
            means += pairs
            _show(scene, rig, pairs)
    _show("all", "", means)


def _show(scene: str, rig: str, pairs: list[list[float]]) -> None:
    then, now = map(fmean, zip(*pairs, strict=True))
    print(f"{scene:8} {rig:13} {then * 1e3:11.2f} {now * 1e3:7.2f} {then / now:6.2f}", flush=True)
