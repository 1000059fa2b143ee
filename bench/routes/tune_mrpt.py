"""Searches for MRPT's best settings on the real logs, by climbing from those that are kept."""

import argparse
import math
from collections.abc import Sequence
from random import Random

from bench.cpu import seconds_with_children
from bench.routes.against_mrpt import BEST, by_mrpt
from bench.routes.mrpt import Settings

CHOICES = {
    "resolution": (0.05, 0.1, 0.15, 0.2),
    "arc": (0, 0.5, 1),
    "swept": (0, 0.5, 1),
    "occupied_from": (0.05, 0.1, 0.25, 0.5),
    "model": ("field", "rays"),
    "std_hit": (0.1, 0.15, 0.25, 0.4, 0.6),
    "z_random": (0.02, 0.1, 0.3),
    "power": (0.05, 0.1, 0.25, 0.5, 1),
    "every": (0.15, 0.3, 0.5, 0.8),
    "std_xy": (0.02, 0.05, 0.1, 0.2, 0.4),
    "std_heading": (0.5, 1, 2, 4, 7),
    "first_particles": (10_000, 20_000),
    "particles": (1000, 3000, 6000),
    "kld": (False, True),
}


def wrong(logs: Sequence[str], settings: Settings, surveyed: bool, to_beat: float = math.inf) -> float:
    """It gives up once the settings cannot win."""
    total = 0
    for name in logs:
        if (total := total + by_mrpt(name, settings, surveyed)[0]) >= to_beat:
            return math.inf
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("grid", choices=BEST)
    parser.add_argument("--seconds", type=float, default=600, help="of CPU to spend")
    options, random = parser.parse_args(), Random()
    (logs, best), surveyed = BEST[options.grid], options.grid == "surveyed"
    least, tried = wrong(logs, best, surveyed), 1
    print(least, best, flush=True)
    while seconds_with_children() < options.seconds:
        changes = {key: random.choice(CHOICES[key]) for key in random.sample(sorted(CHOICES), 3)}
        rival, tried = best._replace(**changes), tried + 1
        # MRPT's runs differ, so a winner has to win again.
        if (first := wrong(logs, rival, surveyed, least)) < least and (
            second := wrong(logs, rival, surveyed, 2 * least - first)
        ) < math.inf:
            best, least = rival, (first + second) / 2
            print(least, best, flush=True)
    print(f"{tried} settings were tried")


if __name__ == "__main__":
    main()
