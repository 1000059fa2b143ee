"""One update of the filter in float64, to hold the integer one against."""

import math
from random import Random

import numpy as np

from bench.routes.scenes import SCENES, run_trial
from tolman.arrays import Floats, Ints
from tolman.fixed_point import CERTAIN, NAT, ONE
from tolman.localization.beam_model import Beam, expected_cells
from tolman.localization.hypothesis import Hypothesis, summary
from tolman.localization.parameters import PARAMETERS
from tolman.localization.particles import EVENT, LOG_WEIGHT
from tolman.mapping.atlas import Atlas
from tolman.perception.range_codes import RANGES, SHARP, UNKNOWN, echo_kernel, encode
from tolman.perception.ring import Ring
from tolman.perception.scan_buffer import Scan
from tolman_sim.trials.drive import Drive


def integer_event(hypothesis: Hypothesis, atlas: Atlas, beam: Beam, scan: Scan) -> int:
    cloud, rates = hypothesis.cloud.copy(), np.array(hypothesis.rates)[:, None]
    cloud[LOG_WEIGHT] += beam.score(cloud, rates, scan, beam.generic(scan)).log_odds
    return summary(cloud, atlas)[1]


def float_event(hypothesis: Hypothesis, atlas: Atlas, beam: Beam, scan: Scan, ring: Ring) -> int:
    """The same tables and quantised scan; the mixture, logarithms, weights and mean are floats."""
    model, cloud, generic = PARAMETERS.beam, hypothesis.cloud, beam.generic(scan)
    cells, nearer = expected_cells(cloud, atlas, scan.echoes.bearings)
    expected, heard = encode(RANGES[cells & UNKNOWN] - nearer), scan.prediction.codes[:, None]
    chances, (short, long) = generic.chances / CERTAIN, np.array(hypothesis.rates) / ONE
    below = np.take_along_axis(chances.cumsum(axis=1) - chances, expected, axis=1)
    kernels: Ints = np.array([echo_kernel(ring.reach, SHARP, dropout) for dropout in model.dropouts])
    surface = (1 - short * below - long * (1 - below)) * kernels[cells >> 8, expected, heard] / CERTAIN
    hit = np.minimum(surface / np.take_along_axis(chances, heard, axis=1), model.best_odds / ONE)
    trust = np.array(model.trust)[cells >> 8] / ONE * (cells & UNKNOWN != UNKNOWN)
    odds = 1 + trust * (hit + np.where(heard < expected, short, long) - 1)
    weights: Floats = np.exp(cloud[LOG_WEIGHT] / NAT + generic.exponents / ONE @ np.log(odds))
    return math.floor(weights @ cloud[EVENT] / weights.sum() + 0.5)


def compare(seed: int) -> dict[str, int]:
    """Each belief of one simulated errand is weighed both ways, by its last scan."""
    counts, scans = {"updates": 0, "same": 0}, list[Scan | None]()

    def observe(drive: Drive) -> None:
        localizer, buffer = drive.pilot._localizer, drive.pilot._perception.scans
        if len(drive.poses) == 1:
            take = buffer._scan
            vars(buffer)["_scan"] = lambda *arguments: scans.append(take(*arguments)) or scans[-1]
        if scans and (scan := scans.pop()) and (best := localizer.estimate.best):
            given = best, localizer._atlas, localizer._beam, scan
            counts["updates"] += 1
            counts["same"] += integer_event(*given) == float_event(*given, localizer._ring)

    run_trial(SCENES[Random(seed).choice(["mazes", "rooms", "cheap"])], seed, observe)
    return counts
