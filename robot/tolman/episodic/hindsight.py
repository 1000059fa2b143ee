"""A second opinion on a guessed place: would any look-alike also explain the last few metres?

Every place that sounds like this one is tried, by replaying the way here backwards from it.
"""

from tolman.arrays import Ints
from tolman.episodic import particles as model
from tolman.episodic.belief import Belief, Rival
from tolman.episodic.evidence import (
    AMPLE_FIT,
    ECHOES_FOR_PLACE,
    ECHOES_FOR_POSE,
    NOISE_IN_FIT,
    WORTH_TRYING,
    levelled,
    remember,
)
from tolman.episodic.fixed import Dice, Spot, degrees, metres, nats
from tolman.episodic.glance import Heard
from tolman.episodic.localizer import Localizer
from tolman.episodic.match import matches
from tolman.episodic.network import Network
from tolman.episodic.search import Search
from tolman.episodic.whereabouts import better_route

_MOST_LOOK_ALIKES = 24
_REFUTED = nats(5)
_STRIDES_A_TICK = 3
_STRIDE_MILLIS = 400


class Hindsight:
    """The robot stands still while this runs, a little each tick."""

    def __init__(self, localizer: Localizer) -> None:
        leader = localizer.leader
        assert leader is not None
        self._dice, self._alarms = Dice(), localizer.alarms
        self._search = Search(localizer.ring)
        self._searches = self._search.calls_to_cover(localizer.atlas)
        self._spot, self._heard = localizer.glance.spot, localizer.glance.all_round(localizer.glance.spot)
        self._trail: list[tuple[Spot, Heard]] = list(localizer.glance.trail)
        self._claim = Rival(0)
        self._claim_has_left = False
        self._belief = Belief(localizer.atlas)
        self._belief.add(
            self._claim, model.resampled(localizer.belief.cloud(leader), model.RIVAL_PARTICLES, self._dice)
        )
        self._starts: dict[Rival, Ints] = {}
        for rival in localizer.belief.rivals:
            if rival.fit > WORTH_TRYING and rival.lag is None:
                self._try(
                    model.resampled(localizer.belief.cloud(rival), model.RIVAL_PARTICLES, self._dice),
                    rival.fit,
                )

    def step(self, localizer: Localizer, network: Network) -> bool:
        """Says whether it is done. Look-alikes that were not refuted have then become the leader's rivals."""
        if localizer.alarms != self._alarms:
            return True
        if self._searches > 0:
            self._searches -= 1
            self._gather(localizer)
            return False
        for _ in range(_STRIDES_A_TICK):
            if not self._trail or len(self._belief.rivals) == 1:
                self._hand_over(localizer)
                return True
            self._step_back(localizer, network, *self._trail.pop())
        return False

    def _try(self, cloud: Ints, fit: int) -> None:
        self._belief.add(rival := Rival(0, fit=fit), cloud)
        self._starts[rival] = cloud.copy()

    def _gather(self, localizer: Localizer) -> None:
        for cloud, fit in self._search.trials(
            localizer.atlas, self._heard, self._belief.rivals, self._dice, 1
        ):
            if fit > WORTH_TRYING:
                model.spread_gains(cloud, localizer.looseness, self._dice)
                self._try(cloud, fit)
        likeliest = sorted(self._others(), key=lambda rival: -rival.fit)[:_MOST_LOOK_ALIKES]
        self._belief.keep([self._claim, *likeliest])

    def _others(self) -> list[Rival]:
        event, spot = self._claim.event, self._claim.spot
        return [
            rival for rival in self._belief.rivals if not rival.is_at(event, spot, metres(0.5), degrees(40))
        ]

    def _step_back(self, localizer: Localizer, network: Network, spot: Spot, heard: Heard) -> None:
        particles = self._belief.particles
        model.move(particles, self._spot.step_to(spot), localizer.looseness, self._dice)
        model.settle(particles, localizer.atlas, -localizer.onward)
        self._spot = spot
        scores, known = model.echo_scores(particles, localizer.atlas, heard, localizer.ring)
        exact, shares = self._belief.weigh(ECHOES_FOR_POSE * scores, [scores, known], self._dice)
        rivals, fits = self._belief.rivals, []
        if len(heard.ranges) == 0:
            return
        for rival, match in zip(
            rivals, matches(rivals, exact, shares, localizer.atlas, heard, localizer.ring), strict=True
        ):
            remember(rival, match.fit, match, _STRIDE_MILLIS, localizer.setting)
            fits.append(levelled(match.fit) - rival.objection)
        claims = fits[rivals.index(self._claim)]
        self._claim_has_left |= _left_by_a_blind_join(self._claim, network)
        if self._claim_has_left:  # it fitted on the other route, or it would not be the claim
            claims = max(*fits, AMPLE_FIT)
        for rival, fit in zip(rivals, fits, strict=True):
            lead = max(fit - claims - NOISE_IN_FIT, 0) + min(fit - claims + NOISE_IN_FIT, 0)
            rival.mass += 0 if _left_by_a_blind_join(rival, network) else ECHOES_FOR_PLACE * lead
        # One that has run into the claim was the same place all along, heard less exactly.
        self._belief.keep([self._claim, *(rival for rival in self._others() if rival.mass > -_REFUTED)])
        for rival in list(self._belief.rivals):
            if crossing := better_route(rival, rival, network):
                self._belief.cross(rival, *crossing, localizer.looseness, self._dice)

    def _hand_over(self, localizer: Localizer) -> None:
        if (leader := localizer.leader) is not None:
            for rival in self._others():
                mass = leader.mass + min(rival.mass, _REFUTED)
                localizer.belief.add(
                    Rival(mass, proven=leader.proven, probation=leader.probation, fit=leader.fit),
                    self._starts[rival],
                )


def _left_by_a_blind_join(rival: Rival, network: Network) -> bool:
    """It may have come from another route, at an angle that nobody measured, so it cannot be refuted."""
    if rival.spot.distance(network.atlas.spot(rival.event)) < metres(0.4):
        return False
    return any(
        len(network.places[place]) > 1 and event not in network.joins
        for event in range(rival.event - 2, rival.event + 3)
        for place in network.places_at.get(event, ())
    )
