"""One step of the Bayes filter within every hypothesis at once: propagate, reweight, resample."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import structs

from tolman.arrays import Ints
from tolman.fixed_point import ORIGIN, SHIFT, Spot, logarithm, probability
from tolman.localization.beam_model import LANDMARK_SEEN, Beam, Generic, landmark_odds
from tolman.localization.hypothesis import Hypothesis
from tolman.localization.motion_model import move, slide
from tolman.localization.particles import EVENT, LOG_WEIGHT, moments, resampled, settle
from tolman.localization.sampler import Sampler
from tolman.perception.scan_buffer import Scan

_MOST_SIGHTINGS = 2  # in a scan


class Evidence(NamedTuple):
    """What a scan says of one hypothesis."""

    hypothesis: Hypothesis  # with its cloud brought up to date, and its weights as they were
    log_odds: int  # of the scan there, against floor that was never taught
    tallies: list[int]  # the beam model's, averaged over the cloud
    markers: frozenset[str]  # seen where it foretold them


def propagated(hypotheses: Sequence[Hypothesis], step: Spot, onward: int, sampler: Sampler) -> Ints:
    """All the clouds side by side, a step later."""
    atlas, random = sampler.atlas, sampler.random
    clouds = np.concatenate([hypothesis.cloud for hypothesis in hypotheses], axis=1)
    if step != ORIGIN:
        if all(atlas.drivable[hypothesis.route] for hypothesis in hypotheses):
            move(clouds, step, atlas, sampler.noise, random)
        else:
            sliding = ~atlas.drivable.take(atlas.route_of.take(clouds[EVENT]))
            slid = clouds[:, sliding]
            move(clouds, step, atlas, sampler.noise, random)
            slide(slid, step.x, random)
            clouds[:, sliding] = slid
    settle(clouds, atlas, onward, step)
    return clouds


def reweighted(
    hypotheses: Sequence[Hypothesis], clouds: Ints, scan: Scan, generic: Generic, beam: Beam, sampler: Sampler
) -> list[Evidence]:
    atlas, random = sampler.atlas, sampler.random
    sizes = np.array([hypothesis.size for hypothesis in hypotheses])
    firsts = sizes.cumsum() - sizes
    rates = np.array([hypothesis.rates for hypothesis in hypotheses]).T.repeat(sizes, axis=1)
    log_odds, tallies = beam.score(clouds, rates, scan, generic)
    sightings = [each for each in scan.sightings if each.label in atlas.landmarks][:_MOST_SIGHTINGS]
    seen = [landmark_odds(clouds, atlas, sighting) for sighting in sightings]
    for odds in seen:
        log_odds += (odds * generic.echoes) >> SHIFT

    before = np.add.reduceat(probability(-clouds[LOG_WEIGHT]), firsts)
    clouds[LOG_WEIGHT] += log_odds
    peaks = np.maximum.reduceat(clouds[LOG_WEIGHT], firsts)
    clouds[LOG_WEIGHT] -= peaks.repeat(sizes)
    weights = probability(-clouds[LOG_WEIGHT])
    after = np.add.reduceat(weights, firsts)
    tallied = np.concatenate([weights[None], tallies, *(odds[None] for odds in seen)])

    found = []
    for hypothesis, first, peak, total_before, total in zip(
        hypotheses, firsts.tolist(), peaks.tolist(), before.tolist(), after.tolist(), strict=True
    ):
        part = slice(first, first + hypothesis.size)
        cloud, (squares, *sums) = clouds[:, part], (tallied[:, part] @ weights[part]).tolist()
        event, spot, spread = moments(cloud, weights[part])
        if 2 * total * total < squares * hypothesis.size:
            cloud = resampled(cloud, hypothesis.size, random)
        moved = structs.replace(hypothesis, cloud=cloud, event=event, spot=spot, spread=spread)
        means = [each // total for each in sums]
        pairs = zip(sightings, means[len(tallies) :], strict=True)
        markers = frozenset(sighting.label for sighting, mean in pairs if 2 * mean > LANDMARK_SEEN)
        marginal = peak + logarithm(total) - logarithm(total_before)
        found.append(Evidence(moved, marginal, means[: len(tallies)], markers))
    return found
