"""Search-X: gets the robot to one goal, and says honestly when it cannot."""

from msgspec import structs

from tolman.fixed_point import METRE, ORIGIN, Spot, metres
from tolman.localization.estimate import SAME_PLACE, SURE, Estimate, at_one_of
from tolman.localization.hypothesis import Hypothesis
from tolman.localization.localizer import Steering
from tolman.localization.parameters import WHOLE
from tolman.localization.scan_matching import matched
from tolman.mapping.network import Network
from tolman.mapping.plan import Leg, Plan
from tolman.mapping.survey import ONE_WAY
from tolman.mission.action import Follow, Stand, Turn, Way
from tolman.mission.driving_rule import DrivingRule
from tolman.mission.look_round import LookRound
from tolman.mission.modes import Trigger
from tolman.mission.moment import Decision, Moment
from tolman.mission.parameters import PARAMETERS
from tolman.mission.progress_checker import ProgressChecker
from tolman.mission.single_lane import LONGEST, Phase, SingleLane
from tolman.mission.way import first_step, way_ahead
from tolman.perception.ring import Ring

_AT_GOAL, _NEAR_GOAL, _AT_A_JOIN = metres(0.06), metres(0.2), metres(0.25)
_IN_VIEW, _ON_THE_SPOT = metres(0.35), metres(0.02)  # from a goal, for matching a lidar's scan
_EVENTS_FROM_THE_END = 4  # where a route doubles back, a spot is near its end long before that
_MAKING_SURE = "driving a little way off to make sure of the place"
_MAKING_WAY = "making way in a narrow place, in case another robot needs to pass"
_FITS_NOTHING = "what the sonars hear fits no taught place"


class Journey:
    def __init__(self, goal: str, network: Network, ring: Ring, rule: DrivingRule) -> None:
        self.goal = goal
        self.way: Way | None = None
        self.remaining: float | None = None
        self.steering: Steering | None = None
        self._rule, self._checker = rule, ProgressChecker()
        self._plan = Plan(network, network.goals(goal))
        self._check: Plan | None = None  # a drive away from the goal, to come back surer
        self._checked = 0  # how far the last one went
        self._lane, self._way_back = SingleLane(ring), self._plan
        self._closed: list[int] = []
        self._seen: tuple[Hypothesis, ...] = ()  # when the way was laid out and judged
        self._followed: Hypothesis | None = None
        self._look = LookRound(ring)
        self._has_a_lidar, self._refined = ring.lidar, ORIGIN
        self._rested = 0.0  # seconds at the goal
        self._gap_at_rest = 0

    @property
    def stalled_for(self) -> float:
        return self._checker.stalled_for

    def step(self, now: Moment) -> Decision:
        if self._lane.giving_ground:
            self._checker.wait(now.seconds)
        else:
            self._checker.update(self.remaining, now.feedback.obstruction, now.seconds)
        phase = self._lane.phase
        self._lane.update(now, self._checker.is_held)
        if self._lane.phase != phase:
            self.way = self.remaining = None
            if self._lane.phase == Phase.BACKING_OUT:
                self._checker.measure_afresh()
        self._look.note_travel(now.distance)
        decision = self._decide(now)
        if not isinstance(decision.action, Follow):
            self.way = None
        if decision.trigger == Trigger.UNSURE:
            self._checker.excuse(now.seconds)
        if decision.trigger == Trigger.CLEAR and (trouble := self._checker.trouble(now.feedback.limit)):
            if self._checker.is_held or not isinstance(decision.action, Turn):
                return Decision(decision.action, Trigger.OBSTRUCTED, trouble)
            return Decision(decision.action, Trigger.UNSURE, self._look.doubt)
        return decision

    def _decide(self, now: Moment) -> Decision:
        if self._check and now.estimate.confidence >= PARAMETERS.checked:
            self._check = self.way = None
            self._checker.measure_afresh()
        estimate, atlas, backing = now.estimate, now.network.atlas, self._lane.backing
        plan = self._way_back if backing else self._check or self._plan
        if estimate.hypotheses is not self._seen or self.way is None:
            self._seen, self._followed, self.way = estimate.hypotheses, self._to_follow(estimate, plan), None
        if (followed := self._followed) is None:
            return self._without_a_way(now)
        leg = plan.leg_from(followed.event)
        assert leg is not None
        spot = followed.spot.then(self._refinement(leg, followed, now)).then(estimate.since)
        self.remaining = leg.cost / METRE
        onward = (leg.end > followed.event) - (leg.end < followed.event) or (
            self.steering.onward if self.steering else 1
        )
        self.steering = Steering(followed.route, followed.spot, onward)
        if self._look.is_sweeping:
            return self._look.step(now.seconds, self._look.doubt)
        if decision := self._make_way(followed, now.network, now.seconds):
            return decision
        if abs(followed.event - leg.end) <= _EVENTS_FROM_THE_END and (
            decision := self._at_end_of(leg, followed, spot, now)
        ):
            return decision
        self._rested = 0.0
        if (way := self.way) is None:
            way = way_ahead(atlas, plan, followed.event, spot, now.pose)
            way = self.way = structs.replace(way, proven=followed.proven, astern=backing)
            if not self._rule.allows(followed, first_step(way, now.pose, PARAMETERS.stretch), now):
                return self._look.step(now.seconds, _why_not(now))
        if self._checker.held_for > PARAMETERS.divert_after and not self._lane.giving_ground:
            self._divert(followed.event, now.network)
        return Decision(Follow(way), reason=_MAKING_WAY if backing else _MAKING_SURE if self._check else "")

    def _make_way(self, followed: Hypothesis, network: Network, seconds: float) -> Decision | None:
        """Gives ground in a blocked lane, backs out of it, and stands a while. None while it should drive."""
        lane, event = self._lane, followed.event
        assert self.steering is not None
        if lane.backing and not followed.proven:  # bumpers and cliff switches seldom face astern
            lane.stand()
        elif lane.phase == Phase.OFFERING:
            # A guess that is blocked is more likely wrong, and another way is better than a contest.
            if not followed.proven or self._check or self._other_way(event, self.steering.onward, network):
                lane.drive_on()
                return None
            events, along = network.atlas.events_with(event), network.atlas.routes[followed.route].along
            back = along[event - events[0]] - self.steering.onward * metres(LONGEST)
            self._way_back = Plan(network, [events[min(int(along.searchsorted(back)), len(events) - 1)]])
            lane.give_ground()
        elif lane.phase == Phase.STANDING:
            self._checker.measure_afresh()
            self._checker.excuse(seconds)
        elif lane.phase != Phase.LISTENING:
            return None
        return Decision(Stand(), reason=_MAKING_WAY)

    def _refinement(self, leg: Leg, followed: Hypothesis, now: Moment) -> Spot:
        """The step from the filter's pose to the one that a lidar's scan gives, close to the goal."""
        atlas = now.network.atlas
        route, goal = atlas.routes[followed.route], atlas.spot(leg.end)
        near = (
            abs(followed.event - leg.end) <= _EVENTS_FROM_THE_END and followed.spot.distance(goal) < _IN_VIEW
        )
        if not (near and self._has_a_lidar and route.ring.lidar and leg.crossing is None):
            self._refined = ORIGIN
        elif (scan := now.observation.scan) is not None:
            event = leg.end - atlas.firsts.item(followed.route)
            self._refined = followed.spot.step_to(matched(route, event, followed.spot, scan.echoes))
        return self._refined

    def _to_follow(self, estimate: Estimate, plan: Plan) -> Hypothesis | None:
        """The likeliest hypothesis from which a taught way leads to the goal."""
        likely = [each for each in estimate.hypotheses if plan.leg_from(each.event)]
        if estimate.confidence >= SURE and sum(each.weight for each in likely) < (1 - SURE) * WHOLE:
            return None
        before = self.steering.follows if self.steering else lambda _: False
        chosen = max(
            likely, key=lambda one: one.weight * (PARAMETERS.loyalty if before(one) else 1), default=None
        )
        if chosen and not (chosen.proven or before(chosen)):
            self._checker.measure_afresh()
        return chosen

    def _without_a_way(self, now: Moment) -> Decision:
        self.steering = self.remaining = None
        if self._check or self._closed or self._lane.backing:
            self._lane.drive_on()
            self._check, self._closed, self._plan = None, [], Plan(now.network, self._plan.goals)
            return Decision(Stand())
        if (best := now.estimate.best) is None or now.estimate.confidence < SURE:
            return self._look.step(now.seconds, _why_not(now))
        route = now.network.atlas.routes[best.route]
        reason = f"no taught way leads to {self.goal!r} from here, on {route.name!r}"
        return Decision(Stand(), Trigger.UNSURE, reason if route.ring.sees_behind else f"{reason}. {ONE_WAY}")

    def _at_end_of(self, leg: Leg, followed: Hypothesis, spot: Spot, now: Moment) -> Decision | None:
        """None while it should drive on."""
        atlas, steering = now.network.atlas, self.steering
        assert steering is not None
        gap = spot.distance(atlas.spot(leg.end))
        if leg.crossing is not None and leg.crossing.poses is not None:
            mine, theirs = leg.crossing.poses
            # Where the next route doubles back along this one, the robot turns before it gets to the end.
            on_the_next = atlas.gap_near(leg.crossing.to, theirs.then(mine.step_to(spot)))
            if min(gap, on_the_next) < _AT_A_JOIN or abs(followed.event - leg.end) <= 1:
                self.steering = steering._replace(crossing=(leg.end, leg.crossing))
            return None
        if self._lane.backing:  # it can go no farther back
            self._lane.stand()
            return Decision(Stand())
        if not self._rested:
            held_back = now.feedback.reached or self._checker.is_held  # by something at the goal
            if gap > (_NEAR_GOAL if held_back else _ON_THE_SPOT if self._refined != ORIGIN else _AT_GOAL):
                return None
            self._gap_at_rest = gap
        if gap > self._gap_at_rest + _AT_GOAL:  # the estimate has moved as it waited
            return None
        if leg.crossing is not None:
            self.steering = steering._replace(crossing=(leg.end, leg.crossing), afresh=True)
            self._look.renew()
            return self._look.step(now.seconds, "it cannot tell which way the next route leads")
        if self._check is not None:
            self._check = self.remaining = None
            self._checker.measure_afresh()
            return Decision(Stand())
        return self._arrive(followed, now)

    def _arrive(self, followed: Hypothesis, now: Moment) -> Decision:
        self._rested += now.seconds or 1e-3
        if self._rested < PARAMETERS.listening:
            return Decision(Stand())
        there = at_one_of(now.network.atlas, self._plan.goals)
        if now.estimate.probability(there) >= SURE:
            return Decision(Stand(), Trigger.AT_A_STOP)
        # Looking cannot tell a place from its copy. Only floor that it has not yet heard can.
        on_a_copy = now.estimate.probability(there) + followed.copy / WHOLE >= SURE
        if (on_a_copy or self._look.is_spent) and (check := self._next_check(followed, now.network)):
            self._check, self.remaining = check, None
            self._checker.measure_afresh()
            return Decision(Stand())
        assert self.steering is not None
        self.steering = self.steering._replace(afresh=self._look.is_new)
        return self._look.step(
            now.seconds, f"this may be {self.goal!r}, but the evidence is too weak to be sure"
        )

    def _next_check(self, followed: Hypothesis, network: Network) -> Plan | None:
        """A drive to floor that its copy has not yet had to match, while there is any within reach."""
        tested = network.apart(*followed.tested) if followed.tested else 0
        heard = max(tested, self._checked)
        event = self._plan.event_at(heard + metres(PARAMETERS.proof))
        leg = self._plan.leg_from(event)
        if leg is None or not heard + SAME_PLACE < leg.cost < metres(PARAMETERS.farthest_proof):
            return None
        self._checked, check = leg.cost, Plan(network, [event])
        return check if check.leg_from(followed.event) else None

    def _divert(self, event: int, network: Network) -> None:
        """Takes another taught way, if there is one. If there is none, it waits where it is."""
        assert self.steering is not None
        ahead = event + 2 * self.steering.onward
        self.way = self.remaining = None
        self._checker.measure_afresh()
        if self._lane.backing:
            self._lane.stand()
            return
        if self._check is not None:
            self._check, self.steering = None, self.steering._replace(blocked=True)
            return
        if all(abs(ahead - closed) > _EVENTS_FROM_THE_END for closed in self._closed):
            self.steering = self.steering._replace(
                blocked=True, shut=ahead if ahead in network.atlas.events_with(event) else None
            )
        stays = self._plan, [*self._closed, ahead][-16:]
        self._plan, self._closed = self._other_way(event, self.steering.onward, network) or stays

    def _other_way(self, event: int, onward: int, network: Network) -> tuple[Plan, list[int]] | None:
        """With the events that it avoids."""
        shut = event + 2 * onward
        for closed in ([*self._closed, shut], [shut]):
            if (plan := Plan(network, self._plan.goals, closed)).leg_from(event) is not None:
                return plan, closed
        return None


def _why_not(now: Moment) -> str:
    estimate = now.estimate
    if (best := estimate.best) is None or best.total < WHOLE // 10:
        return _FITS_NOTHING
    if estimate.on_a_route < SURE:
        return "it may be on floor that it was never taught"
    if estimate.spot.distance(now.network.atlas.spot(best.event)) > SAME_PLACE:
        return "it is too far from any taught route"
    return "it cannot tell just where it is, or which way it faces, so the way ahead may be untaught"
