"""The Bayes filter: which taught event is the robot at, how does it stand beside it, and how surely?"""

from collections.abc import Callable, Collection

import numpy as np

from tolman.arrays import Floats, Ints
from tolman.episodic import particles as model
from tolman.episodic.atlas import Atlas
from tolman.episodic.belief import Belief, Rival
from tolman.episodic.drive import Ring, Sighting
from tolman.episodic.fixed import (
    CERTAIN,
    METRE,
    NAT,
    ONE,
    ORIGIN,
    RADIAN,
    TURN,
    Dice,
    Spot,
    cos_sin,
    degrees,
    metres,
    nats,
    probability,
    scaled,
)
from tolman.episodic.glance import Glance, Heard
from tolman.episodic.particles import EVENT, HEADING, SPEED_GAIN, WEIGHT, X, Y
from tolman.episodic.ranges import BY_LUCK, NO_ECHO, RANGES, SHARP, agreement
from tolman.episodic.search import Search
from tolman.episodic.senses import Percept

LEADER_PARTICLES, RIVAL_PARTICLES, TRIAL_PARTICLES = 384, 48, 192
MOST_RIVALS = 20
UPDATE_MILLIS = 150
PROOF = metres(4)  # of agreement, before a guessed place is believed
TRUST = 2 * PROOF  # after which it is believed as firmly as a place that was given
GOOD_FIT, POOR_FIT = nats(0.25), nats(-0.55)

# Neighbouring echoes share their errors, so each stride counts as a few independent ones, not as dozens.
_STRIDE = metres(0.2)
_ECHOES_FOR_POSE = 3
_ECHOES_FOR_PLACE = 2
_ECHOES_AT_BIRTH = 4
_NOISE_IN_FIT = nats(0.08)  # a smaller lead, per echo, is luck or a better taught table
_FIT_MILLIS = 800

_MOST_CREDIT = nats(12)  # the odds against having been carried unnoticed
_SLIP_CREDIT = nats(4)  # the odds against having slipped along the route
_CREDIT_PER_METRE = nats(2.5)
_PLACES_TO_GUESS = nats(2)
_HOPELESS = nats(16)
_LOYALTY = nats(1)  # so that the robot does not dither between equal rivals
_PREFERENCE = nats(3)
_MISFIT = nats(-0.75)
_UNCONFIRMED = nats(0.15)  # what a guess loses, per echo, where nothing bears it out
_WORTH_TRYING = nats(0.45)
_DOUBT_LIMIT = nats(0.6)  # in seconds of misfit
_SECTORS = 8


class Localizer:
    def __init__(self, ring: Ring, atlas: Atlas) -> None:
        self.atlas = atlas
        self.belief = Belief()
        self.leader: Rival | None = None
        self.onward = 1  # the way along the route that the robot means to go
        self.preferred: Collection[int] | None = None  # routes that lead to the goal
        self.exploring = False  # being driven over new floor, so that leaving the routes is no surprise
        self.updated = False  # by the last reading
        self.doubt = 0
        self.carries = 0  # suspected so far
        self.ring = ring
        self._dice = Dice()
        self._glance = Glance(ring)
        self._search = Search(ring)
        self._looseness = model.FROM_COMMANDS
        self._updated_at = ORIGIN
        self._millis = 0
        self._still_millis = 0
        self._updates = 0
        self._sightings: list[Sighting] = []

    def update(self, percept: Percept) -> None:
        if percept.after_gap:
            self._suspect_carry()
        self._glance.add(percept)
        self._millis += percept.millis
        self._sightings = list(percept.sightings) or self._sightings
        self.updated = self._millis >= UPDATE_MILLIS or percept.after_gap
        if not self.updated:
            return
        step, millis = self._updated_at.step_to(self._glance.spot), self._millis
        self._updated_at, self._millis = self._glance.spot, 0
        self._looseness = model.WITH_ENCODERS if percept.measured else model.FROM_COMMANDS
        self._updates += 1
        heard = self._glance.take_new()
        if self.belief.rivals:
            self._predict(step, millis)
            self._correct(heard, step, millis)
        self._sightings = []
        if self.atlas.size and self._unsettled():
            self._recruit()
        self._rank()

    def spot(self) -> Spot:
        """The leader's pose in its route's frame, as of the last reading."""
        assert self.leader is not None
        return self.leader.spot.then(self._updated_at.step_to(self._glance.spot))

    def on_map(self, rival: Rival) -> bool:
        """Near enough to its route for the tables to say what it should hear."""
        return rival.spot.distance(self.atlas.spot(rival.event)) < metres(0.6)

    def shares(self) -> list[tuple[Rival, int]]:
        """Each rival's probability; the rest is that of somewhere never taught."""
        rivals = self.belief.rivals
        masses = [0, *(rival.mass for rival in rivals)]
        best = max(masses)
        untaught, *weights = probability(np.array([best - mass for mass in masses])).tolist()
        total = untaught + sum(weights)
        return [(rival, weight * CERTAIN // total) for rival, weight in zip(rivals, weights, strict=True)]

    def confidence(self, agrees: Callable[[Rival], bool] | None = None) -> float:
        """The probability of the rivals that agree: by default, of those at the leader's pose."""
        if (leader := self.leader) is None:
            return 0.0
        agrees = agrees or (lambda rival: rival.is_at(leader.event, leader.spot, metres(0.4)))
        return sum(share for rival, share in self.shares() if agrees(rival)) / CERTAIN

    def expected_ranges(self) -> Floats | None:
        """What each sonar should read: inf for no echo, nan where the route does not say."""
        if self.leader is None or self.leader.fit <= 0:
            return None
        particle = np.array([*self.spot(), 0, 0, self.leader.event, 0])[:, None]
        codes, nearer = (
            part[:, 0] for part in model.expected_codes(particle, self.atlas, np.array(self.ring.bearings))
        )
        ranges = (RANGES[codes] - nearer - self.ring.radius) / METRE
        return np.where(RANGES[codes] < RANGES[NO_ECHO], ranges, np.where(codes == NO_ECHO, np.inf, np.nan))

    def start_at(self, event: int, spot: Spot) -> None:
        """The robot is known to stand exactly here."""
        self.belief = Belief()
        self.leader = Rival(_MOST_CREDIT, anchored=True, proven=TRUST, fit=GOOD_FIT)
        self.belief.add(self.leader, self._scatter(event, spot, metres(0.02), degrees(2), LEADER_PARTICLES))
        self._updated_at, self.doubt = self._glance.spot, 0

    def hint(self, event: int) -> None:
        """The robot is said to be at this event, facing any way. What agrees with that is kept."""
        here = self.atlas.spot(event)
        self.belief.keep(
            [r for r in self.belief.rivals if r.is_at(event, here, metres(0.5), TURN) and r.proven]
        )
        for rival in self.belief.rivals:
            rival.mass, rival.anchored, rival.proven = _MOST_CREDIT + _PREFERENCE, True, TRUST
        self._face_every_way(event, here.heading, Rival(_MOST_CREDIT, anchored=True, proven=TRUST))

    def cross(self, rival: Rival, event: int, here: Spot, there: Spot) -> None:
        """Moves a rival to another route, on which the pose `here` is `there`."""
        cloud = self.belief.cloud(rival).copy()
        (cos,), (sin,) = cos_sin(np.array([there.heading - here.heading]))
        dx, dy = cloud[X] - here.x, cloud[Y] - here.y
        cloud[X] = there.x + scaled(dx, cos) - scaled(dy, sin)
        cloud[Y] = there.y + scaled(dx, sin) + scaled(dy, cos)
        cloud[HEADING] += there.heading - here.heading
        # The join has an error of its own, and the other route was taught with other gains.
        gain = self._looseness.gain_spread * 2 // 3
        spreads = np.array([metres(0.06), metres(0.06), degrees(4), gain, gain])[:, None]
        cloud[:EVENT] += scaled(self._dice.bell(5, cloud.shape[1]), spreads)
        cloud[EVENT] = event
        model.settle(cloud, self.atlas, self.onward)
        self.belief.replace(rival, cloud)

    def cross_blind(self, event: int) -> None:
        """Moves the leader to another route's event at the same place, at an unknown angle."""
        leader = self.leader
        assert leader is not None
        turned = self.spot().heading - self.atlas.spot(leader.event).heading
        self.belief.keep(
            [r for r in self.belief.rivals if not r.is_at(leader.event, leader.spot, METRE, TURN)]
        )
        self._face_every_way(event, self.atlas.spot(event).heading + turned, leader)

    def use(self, atlas: Atlas) -> None:
        """Carries the belief over to another set of routes."""
        kept = []
        for rival in self.belief.rivals:
            old, _ = self.atlas.locate(rival.event)
            if (new := atlas.index_of.get(self.atlas.routes[old].id)) is not None:
                shift = int(atlas.firsts[new] - self.atlas.firsts[old])
                self.belief.cloud(rival)[EVENT] += shift
                rival.event += shift
                kept.append(rival)
        self.belief.keep(kept)
        self.atlas, self.preferred = atlas, None
        self.leader = self.leader if self.leader in kept else None

    def _predict(self, step: Spot, millis: int) -> None:
        particles = self.belief.particles
        if self.atlas.drivable.all():
            model.move(particles, step, self._looseness, self._dice)
        else:
            for rival in self.belief.rivals:
                if self.atlas.drivable[self.atlas.route_of[rival.event]]:
                    model.move(self.belief.cloud(rival), step, self._looseness, self._dice)
                elif step != ORIGIN:
                    model.slide(self.belief.cloud(rival), millis, self._dice)
        model.settle(particles, self.atlas, self.onward)

    def _correct(self, heard: Heard, step: Spot, millis: int) -> None:
        distance = step.distance(ORIGIN)
        effort = distance + abs(step.heading) * metres(0.3) // RADIAN
        # Standing still, the same errors come again and again; they are not more evidence.
        self._still_millis = self._still_millis + millis if effort < metres(0.005) else 0
        if self._still_millis < 1500:
            effort = max(effort, metres(0.1) * millis // 1000)
        strides = min(effort, _STRIDE) * ONE // _STRIDE
        echoes = len(heard.ranges)
        scores, known = self._scores(self.belief.particles, heard)
        # Luck is no concern within a rival; allowing for it there would push particles off the map.
        log_odds = scaled(scores + scaled(known, nats(BY_LUCK)), strides * _ECHOES_FOR_POSE)
        fits, known_shares = self.belief.weigh(log_odds, [scores, known], self._dice)
        if echoes == 0:
            return
        evidence = self._evidence(fits, known_shares)
        blend = min(millis * ONE // _FIT_MILLIS, ONE // 2)
        for rival, fit, gained in zip(self.belief.rivals, fits, evidence, strict=True):
            rival.mass += scaled(gained, strides * _ECHOES_FOR_PLACE)
            rival.fit += scaled(fit - rival.fit, blend)
            if rival.fit > GOOD_FIT:
                rival.proven += distance
            if rival is self.leader:
                self.doubt = max(self.doubt + (_MISFIT - fit) * min(millis, 300) // 1000, 0)
        if self.doubt > _DOUBT_LIMIT:
            self._suspect_carry()

    def _evidence(self, fits: list[int], known_shares: list[int]) -> list[int]:
        """What each rival's fit says of its place, per echo."""
        rivals = self.belief.rivals
        gains = []
        for rival, fit, known in zip(rivals, fits, known_shares, strict=True):
            # A guess was picked for fitting, so it must beat luck. A trusted place need not: rooms change.
            trust = min(rival.proven, TRUST) * ONE // TRUST
            gains.append(fit + scaled(scaled(nats(BY_LUCK), known) + _UNCONFIRMED, trust) - _UNCONFIRMED)
        best = max(gains)
        if self.exploring:
            gains = [gain if self.on_map(r) else best for r, gain in zip(rivals, gains, strict=True)]
        gains = [min(gain + _NOISE_IN_FIT, best) for gain in gains]
        if self.leader is not None and self.leader.proven >= TRUST:
            leaders = gains[rivals.index(self.leader)]
            if leaders > _NOISE_IN_FIT:
                return [
                    gain if r.proven >= TRUST else min(gain, leaders)
                    for r, gain in zip(rivals, gains, strict=True)
                ]
        return gains

    def _scores(self, particles: Ints, heard: Heard) -> tuple[Ints, Ints]:
        scores, known = model.echo_scores(particles, self.atlas, heard, agreement(self.ring.reach, SHARP))
        for sighting in [each for each in self._sightings if each.label in self.atlas.landmarks][:2]:
            scores += model.sighting_scores(particles, self.atlas, sighting) // 8
        return scores, known

    def _suspect_carry(self) -> None:
        self.carries += any(rival.proven >= PROOF for rival in self.belief.rivals)
        self.doubt = 0
        self._glance.forget()
        for rival in self.belief.rivals:
            rival.mass, rival.fit = min(rival.mass, 0), min(rival.fit, 0)
            rival.anchored, rival.proven = False, min(rival.proven, PROOF // 4)

    def _unsettled(self) -> bool:
        leader = self.leader
        if leader is None or leader.proven < PROOF or leader.fit < POOR_FIT:
            return self._still_millis < 5000 or self._updates % 8 == 0
        return leader.fit < GOOD_FIT and self._updates % 3 == 0

    def _recruit(self) -> None:
        """Tries the likeliest looking places that are not rivals yet."""
        heard = self._glance.all_round()
        if len(heard.ranges) < min(len(self.ring.bearings), 6):
            return
        leader = self.leader
        near = None
        if leader is not None and leader.proven >= PROOF:
            holding = leader.proven >= TRUST and leader.fit > POOR_FIT and self.on_map(leader)
            near = leader.event if holding or self._updates % 3 == 0 else None
        self._search.forget_oldest()
        proposals = []
        for event, spot in self._search.proposals(self.atlas, heard, near):
            if not any(rival.is_at(event, spot, metres(0.25), degrees(12)) for rival in self.belief.rivals):
                proposals.append(self._scatter(event, spot, metres(0.2), degrees(6), TRIAL_PARTICLES))
            if len(proposals) == 3:
                break
        if not proposals:
            return
        leaders_fit = (
            0 if leader is None else int(self._scores(self.belief.cloud(leader)[:, ::4], heard)[0].max())
        )
        for cloud in proposals:
            scores, _ = self._scores(cloud, heard)
            fit = int(scores.max())
            cloud[WEIGHT] = 3 * _ECHOES_AT_BIRTH * scores
            self._admit(model.resampled(cloud, RIVAL_PARTICLES, self._dice), fit, leaders_fit)

    def _admit(self, cloud: Ints, fit: int, leaders_fit: int) -> None:
        if fit < _WORTH_TRYING:
            return
        rival = Rival(_ECHOES_AT_BIRTH * fit - _PLACES_TO_GUESS, fit=fit * 2 // 3)
        cloud[SPEED_GAIN:EVENT] = ONE + scaled(
            self._dice.bell(2, RIVAL_PARTICLES), self._looseness.gain_spread
        )
        self.belief.add(rival, cloud)
        if (leader := self.leader) is not None:
            # Its past is unknown, so it may have fitted as well as the leader has.
            credit = min(leader.proven * _CREDIT_PER_METRE // METRE, _MOST_CREDIT)
            if leader.proven >= PROOF and leader.is_at(rival.event, rival.spot, metres(3), degrees(40)):
                slip = leader.spot.distance(rival.spot) * ONE // (metres(0.25) + 2 * leader.spread)
                credit = min(_SLIP_CREDIT + scaled(NAT, scaled(slip, slip)), credit)
                if credit < _MOST_CREDIT:
                    rival.anchored, rival.proven = leader.anchored, leader.proven
            lead = _ECHOES_AT_BIRTH * (fit - leaders_fit - _NOISE_IN_FIT)
            rival.mass = max(rival.mass, leader.mass + min(lead, credit // 2) - credit)

    def _rank(self) -> None:
        """Drops the hopeless rivals and those that have met, and gives the leader the most particles."""
        if not self.belief.rivals:
            self.leader = None
            return
        ranked = sorted(self.belief.rivals, key=self._standing, reverse=True)
        best = max(rival.mass for rival in ranked)
        # The heaviest leads; when there is no room for the rest, those that fit now go last.
        ranked[1:] = sorted(ranked[1:], key=lambda rival: rival.mass + 8 * rival.fit, reverse=True)
        kept: list[Rival] = []
        for rival in ranked:
            twin = next((k for k in kept if k.is_at(rival.event, rival.spot, metres(0.15), degrees(8))), None)
            if twin is not None:
                twin.mass, twin.proven = max(twin.mass, rival.mass), max(twin.proven, rival.proven)
                twin.anchored |= rival.anchored
            elif not kept or (rival.mass > max(best, 0) - _HOPELESS and len(kept) < _room_for(rival)):
                kept.append(rival)
        self.belief.keep(kept)
        self.leader = kept[0]
        for rival in kept:
            rival.mass = max(rival.mass - max(best - _MOST_CREDIT, 0), -_HOPELESS)
            trusted = rival.size == LEADER_PARTICLES and rival.proven >= PROOF and rival in kept[:3]
            size = LEADER_PARTICLES if rival is self.leader or trusted else RIVAL_PARTICLES
            if size != rival.size:
                self.belief.replace(rival, model.resampled(self.belief.cloud(rival), size, self._dice))

    def _standing(self, rival: Rival) -> int:
        leads_to_goal = self.preferred is not None and int(self.atlas.route_of[rival.event]) in self.preferred
        return rival.mass + _LOYALTY * (rival is self.leader) + _PREFERENCE * leads_to_goal

    def _face_every_way(self, event: int, likeliest: int, like: Rival) -> None:
        here = self.atlas.spot(event)
        for sector in range(_SECTORS):
            spot = here._replace(heading=likeliest + sector * TURN // _SECTORS)
            cloud = self._scatter(event, spot, metres(0.1), degrees(14), RIVAL_PARTICLES * 2)
            self.belief.add(Rival(like.mass - (sector > 0) * 2 * NAT, like.anchored, like.proven), cloud)
        self.leader = max(self.belief.rivals, key=lambda rival: rival.mass)
        self._updated_at, self._still_millis, self.doubt = self._glance.spot, 0, 0

    def _scatter(self, event: int, spot: Spot, distance: int, angle: int, count: int) -> Ints:
        gain = self._looseness.gain_spread
        cloud = model.scattered(spot, event, (distance, distance, angle, gain, gain), count, self._dice)
        model.settle(cloud, self.atlas, self.onward)
        return cloud


def _room_for(rival: Rival) -> int:
    """A crowd of fresh guesses must not push out a place that has been borne out."""
    return MOST_RIVALS + 4 * (rival.proven >= PROOF)
