"""Bayes' rule between the hypotheses, their untaught copies, and anywhere else.

Buildings repeat themselves, so a good fit does not show that this is the taught floor and not one like it.
A copy fits exactly as well as its original, and loses weight only as changes that the map foretold come true.
"""

from collections.abc import Callable, Sequence

from msgspec import structs

from tolman.fixed_point import (
    METRE,
    NAT,
    ONE,
    ORIGIN,
    SHIFT,
    Spot,
    degrees,
    metres,
    scaled,
    times_exp,
)
from tolman.localization import beam_model as tally
from tolman.localization.beam_model import Generic
from tolman.localization.hypothesis import Hypothesis
from tolman.localization.parameters import WHOLE, Parameters
from tolman.localization.particle_filter import Evidence

SAME_POSE = metres(0.2), degrees(10)
_NEGLIGIBLE = 10_000  # times less than "elsewhere"
_FIT_MEMORY = 8 * ONE  # independent echoes, about half a metre's worth
_SAME_TABLES = 10  # events
_MOST_CREDIT = NAT
_RULED_OUT = WHOLE // 200


class Posterior:
    def __init__(self, parameters: Parameters) -> None:
        self._parameters = parameters
        self.hypotheses: list[Hypothesis] = []  # the likeliest first
        self.elsewhere = WHOLE
        self.parts: dict[int, int] = {}  # of the map, by route

    def update(
        self, evidence: Sequence[Evidence], generic: Generic, step: Spot, kidnap: int, crowded: bool
    ) -> None:
        parameters, echoes = self._parameters, generic.echoes
        strayed = self.elsewhere + parameters.divergence * step.distance(ORIGIN) // METRE
        self.elsewhere = strayed + times_exp(kidnap, generic.jolt)
        evidence = self._with_copies(evidence, generic)
        self.hypotheses = [
            self._weighed(each, self._foretold_alone(each, evidence), step, generic, crowded)
            for each in evidence
        ]
        if self.hypotheses:
            best = max(self.hypotheses, key=lambda each: each.weight)
            share = scaled(
                scaled(parameters.relapse, min(echoes, 2 * ONE)), _ramp(best.fit, parameters.good_fit)
            )
            half = self.take(share) // 2
            relapsed = structs.replace(best, weight=best.weight + half).with_more_copy(half)
            self.hypotheses[self.hypotheses.index(best)] = relapsed

    def weigh(self, which: Callable[[Hypothesis], bool], odds: int) -> None:
        """By an observation that has these odds at some of the places, and is no surprise on a copy."""
        self.hypotheses = [
            structs.replace(each, weight=scaled(each.weight, odds)) if which(each) else each
            for each in self.hypotheses
        ]

    def suspect_copies(self) -> None:
        """The robot has been moved, so a place that still fits is no better than a guess."""
        self.hypotheses = [
            structs.replace(each.with_more_copy(each.weight), markers=frozenset()) for each in self.hypotheses
        ]

    def take(self, share: int) -> int:
        """Weight for a guess, out of "elsewhere": a look that was picked for fitting makes none."""
        taken = (self.elsewhere * share) >> SHIFT
        self.elsewhere -= taken
        return taken

    def tidy(self) -> None:
        """Merges hypotheses that have met, gives the least and the vaguest to "elsewhere", and normalises."""
        kept: list[Hypothesis] = []
        for each in sorted(self.hypotheses, key=lambda each: -each.total):
            twin = next(
                (k for k, one in enumerate(kept) if one.is_near(each.route, each.spot, *SAME_POSE)), None
            )
            matters = each.total * _NEGLIGIBLE > self.elsewhere and each.spread < self._parameters.vague
            if twin is not None:
                one = kept[twin]
                kept[twin] = structs.replace(one, weight=one.weight + each.weight, copy=one.copy + each.copy)
            elif matters and len(kept) < self._parameters.hypotheses:
                kept.append(each)
            else:
                self.elsewhere += each.total
        total = self.elsewhere + sum(each.total for each in kept) + 1
        self.elsewhere = self.elsewhere * WHOLE // total + 1
        kept = sorted((each.scaled(WHOLE, total) for each in kept), key=lambda each: -each.weight)
        in_the_running = sum(each.weight for each in kept if each.proven) > _RULED_OUT
        unbroken = sum(each.weight for each in kept) > WHOLE // 2
        self.hypotheses = [
            structs.replace(each, anchored=each.anchored and unbroken, proven=each.proven and in_the_running)
            for each in kept
        ]

    def _with_copies(self, evidence: Sequence[Evidence], generic: Generic) -> list[Evidence]:
        """A rival that runs off its tables is on untaught floor that has sounded like the best place."""
        if len(evidence) < 2 or 2 * _judged(evidence[0], generic) < ONE:
            return list(evidence)
        best, rivals, copy = evidence[0], [], 0
        for each in evidence[1:]:
            gone = scaled(self._parameters.off_the_tables, max(ONE - 2 * _judged(each, generic), 0))
            copy += scaled(each.hypothesis.total, gone)
            rivals.append(each._replace(hypothesis=each.hypothesis.scaled(ONE - gone, ONE)))
        return [best._replace(hypothesis=best.hypothesis.with_more_copy(copy)), *rivals]

    def _foretold_alone(self, own: Evidence, evidence: Sequence[Evidence]) -> int:
        """What the likeliest other place foretold too is common in this building, so a copy has it too."""
        foretold, here, good_fit = own.tallies[tally.FORETOLD], own.hypothesis, self._parameters.good_fit
        for rival, _, tallies, _ in evidence:
            if self._are_apart(here, rival) and 2 * rival.fit > sum(good_fit):
                return foretold - max(min(tallies[tally.FORETOLD], foretold), 0)
        return foretold

    def _are_apart(self, one: Hypothesis, other: Hypothesis) -> bool:
        """Two routes that the map has not tied together may be lessons on the very same floor."""
        if one.route == other.route:
            return abs(one.event - other.event) > _SAME_TABLES
        return one.route in self.parts and self.parts[one.route] == self.parts.get(other.route)

    def _weighed(
        self, evidence: Evidence, foretold: int, step: Spot, generic: Generic, crowded: bool
    ) -> Hypothesis:
        parameters, (hypothesis, log_odds, tallies, markers) = self._parameters, evidence
        credit = hypothesis.credit + scaled(parameters.copy_per_change, foretold)
        credit = min(max(credit, 0), _MOST_CREDIT)
        # Floor that is driven twice tests the copy once.
        first, last = hypothesis.tested or (hypothesis.event, hypothesis.event)
        distance = 0 if first < hypothesis.event < last else step.distance(ORIGIN)
        paid = min(credit, scaled(parameters.copy_per_metre, distance))
        hazard = scaled(paid, _ramp(hypothesis.fit, parameters.good_fit))
        hazard += parameters.copy_per_marker * len(markers - hypothesis.markers)
        judged = _judged(evidence, generic)
        explained, strays = tallies[tally.EXPLAINED], tallies[tally.JUDGED] - tallies[tally.EXPLAINED]
        if crowded:  # a wrong place is as often too long as too short, so an excess of short is people
            short, long = tallies[tally.SHORT], tallies[tally.LONG]
            strays -= strays * max(short - long, 0) // max(short + long, 1)
        fit = explained * ONE // max(explained + strays, 1)
        log_odds += scaled(scaled(parameters.luck, generic.echoes), judged)
        blind = scaled(scaled(parameters.coast, step.distance(ORIGIN)), max(ONE - 2 * judged, 0))
        copy = times_exp(hypothesis.copy, -hazard - blind)
        if markers:  # which a copy that has come since must have too
            copy = min(copy, times_exp(hypothesis.weight, -parameters.copy_per_marker))
        self.elsewhere += hypothesis.copy - copy
        memory = times_exp(ONE, -generic.echoes * NAT // _FIT_MEMORY)
        return structs.replace(
            hypothesis,
            weight=times_exp(hypothesis.weight, log_odds),
            copy=times_exp(copy, log_odds),
            rates=self._adapted(hypothesis.rates, tallies),
            fit=hypothesis.fit + scaled(scaled(fit - hypothesis.fit, ONE - memory), judged),
            credit=credit - paid,
            tested=(min(first, hypothesis.event), max(last, hypothesis.event)),
            markers=hypothesis.markers | markers,
        )

    def _adapted(self, rates: tuple[int, int], tallies: list[int]) -> tuple[int, int]:
        """Running averages, with a quarter as much pull towards their priors."""
        beam = self._parameters.beam
        pull = (tallies[tally.COULD_BE_SHORT] + tallies[tally.COULD_BE_LONG]) // 4
        short, long = (
            rate + scaled(beam.adaptation, came - scaled(rate, could) + scaled(prior - rate, pull))
            for rate, prior, came, could in zip(rates, beam.rates, tallies[:2], tallies[2:4], strict=True)
        )
        return min(max(short, ONE // 32), ONE * 15 // 16), min(max(long, ONE // 32), ONE * 15 // 16)


def _judged(evidence: Evidence, generic: Generic) -> int:
    """The share of the scan's echoes that the hypothesis's tables could say anything of."""
    return evidence.tallies[tally.JUDGED] // len(generic.exponents)


def _ramp(fit: int, between: tuple[int, int]) -> int:
    """From 0 to ONE."""
    low, high = between
    return min(max((fit - low) * ONE // (high - low), 0), ONE)
