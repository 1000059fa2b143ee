"""Keeps the one posterior over where the robot is. Nothing else writes it."""

from typing import NamedTuple

from msgspec import structs

from tolman.fixed_point import METRE, ONE, ORIGIN, TURN, Spot, degrees, metres
from tolman.localization import particles
from tolman.localization.beam_model import Beam
from tolman.localization.births import Births
from tolman.localization.estimate import SAME_PLACE, SURE, Estimate, at
from tolman.localization.frames import Transfer, better_frame, keeps_to_the_line
from tolman.localization.hypothesis import Hypothesis
from tolman.localization.parameters import PARAMETERS, WHOLE, Parameters
from tolman.localization.particle_filter import propagated, reweighted
from tolman.localization.posterior import Posterior
from tolman.localization.sampler import Sampler
from tolman.mapping.crossings import Crossing
from tolman.mapping.experience import Experience
from tolman.mapping.network import Network
from tolman.perception.observation import Observation
from tolman.perception.ring import Ring
from tolman.perception.scan_buffer import Scan

# Spreads of position and heading.
_SET_DOWN = metres(0.1), degrees(14)  # by eye, within each eighth of a turn
_KEPT = metres(0.07), degrees(4)
_JUST_TAUGHT = metres(0.02), degrees(2)
_NUDGED, _NUDGES = (metres(0.2), degrees(6)), (-7, -4, 4, 7)  # events along the route


class Steering(NamedTuple):
    """What the mission did in the tick before. Only `blocked` is evidence; the rest chooses coordinates."""

    route: int
    spot: Spot  # of the hypothesis that it drove by
    onward: int = 1  # along the route, which tells its passes apart where it doubles back
    crossing: tuple[int, Crossing] | None = None  # it leaves the route at this event
    blocked: bool = False  # the taught way has turned out to be shut
    shut: int | None = None  # at this event
    afresh: bool = False  # the cloud has spread since the echoes here were heard, so they are to count again

    def follows(self, hypothesis: Hypothesis) -> bool:
        return hypothesis.is_near(self.route, self.spot, SAME_PLACE, degrees(30))


class Localizer:
    def __init__(self, ring: Ring, network: Network, parameters: Parameters = PARAMETERS) -> None:
        self._ring, self._parameters = ring, parameters
        self._posterior = Posterior(parameters)
        self._sampler = Sampler(network.atlas, parameters)
        self._births = Births(ring, parameters)
        self._updated_at = self._now = self._set_off_at = ORIGIN  # in the local frame
        self._after_gap = False  # since the last scan
        self._atlas = network.atlas
        self.experience = Experience(network.atlas)
        self.estimate = Estimate()
        self.use(network)

    def update(
        self, observation: Observation, steering: Steering | None = None, crowded: bool = False
    ) -> Estimate:
        """It is `crowded` while people are about, who shorten echoes and change them from scan to scan."""
        parameters, posterior, scan = self._parameters, self._posterior, observation.scan
        self._now = observation.spot
        self._sampler.noise = parameters.with_encoders if observation.measured else parameters.from_commands
        if steering and steering.blocked:
            posterior.weigh(steering.follows, parameters.shut_way)
        if steering and steering.crossing:
            self._cross(*steering.crossing)
        if observation.cliff:
            posterior.weigh(self._is_on_its_line, parameters.false_cliff)
        if observation.after_gap:
            self._may_have_moved()
            self._after_gap = True
        if scan is not None and self._atlas.size:
            self._filter(scan, steering, crowded)
        born = self._births.search(observation.millis, posterior, self._sampler)
        if born or scan or observation.cliff or (steering and (steering.blocked or steering.crossing)):
            self._publish()
        else:
            self.estimate = structs.replace(self.estimate, since=self._updated_at.step_to(self._now))
        return self.estimate

    def hint(self, event: int) -> None:
        """The robot is said to be at this event, facing any way."""
        posterior, sampler = self._posterior, self._sampler
        route, here = self._atlas.route_of.item(event), self._atlas.spot(event)
        self._catch_up()
        agreeing = [each for each in posterior.hypotheses if each.is_near(route, here, SAME_PLACE, TURN)]
        # What agrees may be an earlier hint, and one who is mistaken says the same twice.
        posterior.elsewhere = min(self._parameters.wrong_hint, WHOLE - sum(one.weight for one in agreeing))
        # Whoever gives a hint may be putting the heading right, so what agrees with it keeps nine tenths.
        posterior.hypotheses = [
            structs.replace(each, weight=each.total * 9 // 10, copy=0, anchored=True, proven=True)
            for each in agreeing
        ]
        cloud = sampler.scattered(event, here, _SET_DOWN, 2 * self._parameters.few_particles)
        left = WHOLE - sum(each.weight for each in posterior.hypotheses)
        posterior.hypotheses += sampler.facing_every_way(sampler.born(cloud, left, anchored=True), event)
        self._publish()

    def start_at(self, event: int, spot: Spot, moved: bool = False) -> None:
        """The robot stands here; or it did, before a time in which it may have been `moved`."""
        self._catch_up()
        cloud = self._sampler.scattered(
            event, spot, _KEPT if moved else _JUST_TAUGHT, self._parameters.particles
        )
        self._posterior.hypotheses = [self._sampler.born(cloud, WHOLE, anchored=True)]
        self._posterior.elsewhere = self._parameters.moved_while_off // 2 if moved else 1
        if moved:
            self._may_have_moved()
        self._publish()

    def set_off(self) -> None:
        """A new errand may bring a new load or a fresh battery, and so another pace for the same command."""
        sampler, posterior = self._sampler, self._posterior
        if sampler.noise == self._parameters.from_commands and self._now.distance(self._set_off_at) > METRE:
            self._set_off_at = self._now
            posterior.hypotheses = [
                sampler.resized(each, each.size, ONE // 2) for each in posterior.hypotheses
            ]

    def use(self, network: Network) -> None:
        """Carries the posterior over to another set of routes."""
        old, atlas, kept = self._atlas, network.atlas, []
        self._posterior.parts = {
            atlas.index_of[id]: each.part
            for id, each in network.layout.placings.items()
            if id in atlas.index_of
        }
        if atlas is old and self.estimate.best is not None:
            self._network = network
            return
        for each in self._posterior.hypotheses:
            if (route := atlas.index_of.get(old.routes[each.route].id)) is None:
                self._posterior.elsewhere += each.total
                continue
            cloud = each.cloud.copy()
            cloud[particles.EVENT] += atlas.firsts.item(route) - old.firsts.item(each.route)
            kept.append(structs.replace(each, tested=None).with_cloud(cloud, atlas))
        self._network, self._posterior.hypotheses = network, kept
        self._atlas = self._sampler.atlas = atlas
        self.experience.use(atlas)
        self._beam = Beam(self._ring, atlas, self._parameters.beam, self.experience)
        self._births.forget()
        self._publish()

    def _filter(self, scan: Scan, steering: Steering | None, crowded: bool) -> None:
        posterior, sampler, step = self._posterior, self._sampler, self._updated_at.step_to(self._now)
        self._updated_at = self._now
        generic, evidence = self._beam.generic(scan), []
        if self._after_gap and scan.prediction.view_changed:
            posterior.suspect_copies()
        if hypotheses := posterior.hypotheses:
            clouds = propagated(hypotheses, step, steering.onward if steering else 1, sampler)
            evidence = reweighted(hypotheses, clouds, scan, generic, self._beam, sampler)
        self._births.hear(scan.panorama, generic.echoes, evidence[0] if evidence else None, sampler)
        kidnap = self._parameters.kidnap_in_a_crowd if crowded else self._parameters.kidnap
        posterior.update(evidence, generic, step, WHOLE // 2 if self._after_gap else kidnap, crowded)
        self._after_gap = False
        for index, each in enumerate(hypotheses := posterior.hypotheses):
            steered = steering and not steering.crossing and steering.follows(each)
            if not steered and (transfer := better_frame(each, hypotheses[0], self._network, sampler.noise)):
                hypotheses[index] = sampler.transferred(each, transfer)

    def _cross(self, event: int, crossing: Crossing) -> None:
        """Moves what lies about a join to the other route, facing any way if nobody measured the angle."""
        posterior, sampler, (to, poses) = self._posterior, self._sampler, crossing
        route, here = self._atlas.route_of.item(event), self._atlas.spot(event)
        hypotheses, posterior.hypotheses = posterior.hypotheses, []
        for each in hypotheses:
            if not each.is_near(route, here, 2 * METRE, TURN):
                posterior.hypotheses.append(each)
            elif poses is not None:
                transfer = Transfer(to, *poses)
                fits = keeps_to_the_line(each, transfer, self._atlas)
                posterior.hypotheses.append(sampler.transferred(each, transfer) if fits else each)
            else:
                few = sampler.resized(each, 2 * self._parameters.few_particles)
                across = sampler.transferred(few, Transfer(to, here, self._atlas.spot(to), _SET_DOWN))
                posterior.hypotheses += sampler.facing_every_way(across, to)

    def _may_have_moved(self) -> None:
        """A robot that was moved was as likely pushed a little way along its route as carried off."""
        posterior, atlas = self._posterior, self._atlas
        posterior.hypotheses = [
            structs.replace(each, anchored=False, proven=False) for each in posterior.hypotheses
        ]
        for best in posterior.hypotheses[:1]:
            offset = atlas.spot(best.event).step_to(best.spot)
            for event in (best.event + nudge for nudge in _NUDGES):
                if event in atlas.events_with(best.event):
                    spot = atlas.spot(event).then(offset)._replace(heading=best.spot.heading)
                    cloud = self._sampler.scattered(event, spot, _NUDGED, 2 * self._parameters.few_particles)
                    share = self._parameters.moved_while_off, 2 * len(_NUDGES) * WHOLE
                    posterior.hypotheses.append(best.with_cloud(cloud, atlas).scaled(*share))

    def _is_on_its_line(self, hypothesis: Hypothesis) -> bool:
        return hypothesis.spot.distance(self._atlas.spot(hypothesis.event)) < SAME_PLACE

    def _catch_up(self) -> None:
        posterior, step = self._posterior, self._updated_at.step_to(self._now)
        self._updated_at, self._after_gap = self._now, False
        self._births.forget()
        posterior.hypotheses = [
            each.with_cloud(propagated([each], step, 1, self._sampler), self._atlas)
            for each in posterior.hypotheses
        ]

    def _publish(self) -> None:
        """The likely hypotheses get the large clouds."""
        posterior, parameters = self._posterior, self._parameters
        posterior.tidy()
        for index, each in enumerate(posterior.hypotheses):
            if each.size < parameters.particles and (index == 0 or each.weight > WHOLE // 5):
                posterior.hypotheses[index] = self._sampler.resized(each, parameters.particles, ONE // 2)
            elif each.size > 2 * parameters.few_particles and index and each.weight < WHOLE // 50:
                posterior.hypotheses[index] = self._sampler.resized(each, parameters.few_particles)
        estimate = Estimate(tuple(posterior.hypotheses), 0.0, self._updated_at.step_to(self._now))
        confidence = estimate.probability(at(best.route, best.spot)) if (best := estimate.best) else 0.0
        if best and confidence >= SURE and not best.proven:
            posterior.hypotheses[0] = structs.replace(best, proven=True)
        self.estimate = Estimate(tuple(posterior.hypotheses), confidence, estimate.since)
