"""Runs scenes for some seeds, and prints each failure and a summary."""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from bench.routes.large_store import EVENTS, find_itself
from bench.routes.marathon import SHIFT, run_shift
from bench.routes.scenes import REPEATS, SCENES, Scene, Trial, run_trial
from tolman_sim.rigs import RIGS
from tolman_sim.trials.drive import Drive
from tolman_sim.trials.outcome import Outcome, draw


def describe(name: str, seed: int, trial: Trial) -> str:
    touches = "".join(f" [{contact.what} at {contact.t:.1f} s]" for contact in trial.drive.body.contacts)
    return (
        f"{name} {seed} ({trial.variant}, {trial.lesson.course.line.length:.0f} m): {trial.outcome}{touches}"
    )


def summarise(name: str, outcomes: list[Outcome], cpu_seconds: float) -> str:
    errors = [outcome.error for outcome in outcomes if outcome.arrived] or [np.nan]
    untouched = sum(outcome.untouched_arrival for outcome in outcomes)
    speed = sum(outcome.metres for outcome in outcomes) / sum(outcome.seconds for outcome in outcomes)
    return (
        f"== {name}: {untouched}/{len(outcomes)} arrive untouched,"
        f" {sum(outcome.false_arrival for outcome in outcomes)} false,"
        f" {sum(outcome.contacts > 0 for outcome in outcomes)} with contact;"
        f" error median {np.median(errors):.2f}, p95 {np.percentile(errors, 95):.2f} m;"
        f" {speed:.2f} m/s; {cpu_seconds:.1f} CPU s"
    )


def trace(drive: Drive) -> None:
    if len(drive.poses) % 10 == 0:
        (x, y, heading), status = drive.body.pose, drive.pilot.status
        print(
            f"{drive.simulation.t:6.1f} s at {x:6.2f} {y:6.2f} {heading:5.2f}",
            f" v {drive.sent.vx:5.2f} w {drive.sent.wz:5.2f}",
            f" {status.mode} {status.route}:{status.event} {status.confidence:.2f} {status.reason}",
        )


def study(name: str, scene: Scene, options: argparse.Namespace) -> None:
    seeds = [
        options.seed + k // options.repeats * REPEATS + k % options.repeats for k in range(options.trials)
    ]
    outcomes, began = [], time.process_time()
    for seed in seeds:
        trial = run_trial(scene, seed, trace if options.trace else None)
        outcomes.append(trial.outcome)
        if not trial.outcome.untouched_arrival or len(seeds) == 1:
            print(describe(name, seed, trial), flush=True)
            if options.draw:
                options.draw.mkdir(parents=True, exist_ok=True)
                draw(
                    describe(name, seed, trial),
                    trial.lesson,
                    trial.drive,
                    options.draw / f"{name}-{seed}.png",
                )
    print(summarise(name, outcomes, time.process_time() - began), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.routes", description=__doc__)
    parser.add_argument("scenes", nargs="+", choices=[*SCENES, "marathon", "finds-itself"])
    parser.add_argument("-n", "--trials", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0, help="the first one")
    parser.add_argument(
        "--repeats", type=int, default=2, choices=range(1, REPEATS + 1), help="of each lesson"
    )
    parser.add_argument("--rig", choices=RIGS, help="in place of the scene's own")
    parser.add_argument(
        "--draw", type=Path, help="a folder for a picture of each failure, or of a lone trial"
    )
    parser.add_argument("--trace", action="store_true", help="print the truth and the status each second")
    parser.add_argument("--metres", type=float, default=SHIFT, help="of each shift of the marathon")
    parser.add_argument("--events", type=int, default=EVENTS, help="among which it finds itself")
    options = parser.parse_args()
    seeds, observer = range(options.seed, options.seed + options.trials), trace if options.trace else None
    for name in options.scenes:
        if name == "marathon":
            for seed in seeds:
                print(name, seed, run_shift(seed, observer, options.metres), flush=True)
        elif name == "finds-itself":
            for seed in seeds:
                print(name, seed, find_itself(seed, observer, options.events), flush=True)
        else:
            study(
                name,
                replace(SCENES[name], rigs=(RIGS[options.rig],)) if options.rig else SCENES[name],
                options,
            )


if __name__ == "__main__":
    main()
