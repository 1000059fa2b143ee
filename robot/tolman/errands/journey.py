"""Search-X: gets the robot to one goal, and says honestly when it cannot."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

from tolman.behaviour.navigator import Navigator, Way
from tolman.episodic.belief import Rival
from tolman.episodic.evidence import (
    GOOD_FIT,
    POOR_FIT,
    PROOF,
    SAME_PLACE,
    TRUST,
    fits_its_place,
    is_proven,
    is_trusted,
    is_vague,
    looks_alike,
    objection,
    tolerant_fit,
)
from tolman.episodic.fixed import METRE, NAT, TURN, metres, nats
from tolman.episodic.hindsight import Hindsight
from tolman.episodic.localizer import Localizer
from tolman.episodic.network import Leg, Network, Plan
from tolman.episodic.whereabouts import SURE, is_sure
from tolman.errands.retreat import Retreat
from tolman.errands.way import way_ahead
from tolman.geometry import Pose
from tolman.signals import STILL, Twist

_LOOKING_TURN = 0.6  # rad/s
_LOST_AFTER = 6.0  # seconds of looking round
_LOOK_FOR, _LOOK_EVERY = 22.0, 40.0
_BLOCKED_AFTER, _DIVERT_AFTER = 1.5, 10.0
_BEYOND_THE_TABLES = metres(1.1)
_FIT_TO_TRY = nats(0.05)
_POOR_FIT_DISTANCE = 0.4  # metres that it may drive on, past a person or a moved box
_AT_GOAL = metres(0.06)
_GETTING_ON = 0.2  # metres
_MET_A_WALL = nats(3)  # against a guess whose way is blocked
_SETTLING = 0.5  # seconds at the goal before the readings there count
_LAST_LOOK = 3.0
_MOST_CHECKS = 2
_LONG_PROOF = metres(11)
_OUTDONE, _STILL_IN_THE_RUNNING = nats(-1.5), nats(5)  # lags of a rival that was left behind


class Progress(NamedTuple):
    twist: Twist
    mode: Literal["going", "blocked", "lost", "arrived"] = "going"
    reason: str = ""


_MAKING_SURE = Progress(STILL, reason="making sure of the place")


@dataclass
class Moment:
    """What a journey works with in one tick."""

    network: Network
    localizer: Localizer
    navigator: Navigator
    pose: Pose
    seconds: float  # since the last tick
    distance: float  # likewise


class Journey:
    def __init__(self, goal: str, network: Network) -> None:
        self.goal = goal
        self.way: Way | None = None
        self.remaining: float | None = None
        self._plan = Plan(network, network.goals(goal))
        self._check: Plan | None = None  # a drive away from the goal and back, to be sure of it
        self._checks = 0
        self._hindsight: Hindsight | None = None
        self._reconsidered = False
        self._retreat: Retreat | None = None
        self._closed: list[int] = []
        self._look_left: float | None = None
        self._looked_for = 0.0
        self._driven = 0.0  # since it last looked round
        self._carries = 0
        self._blocked_for = 0.0
        self._at_goal_for = 0.0
        self._unsupported = 0.0
        self._guessed = 0.0  # metres driven with no place to trust

    def step(self, now: Moment) -> Progress:
        localizer = now.localizer
        localizer.preferred = self._plan.routes
        way, self.way, self.remaining = self.way, None, None
        if self._look_left is None or localizer.carries != self._carries:
            self._carries = localizer.carries
            self._look_left = 0.0 if is_sure(localizer) else _one_look(localizer)
        if self._hindsight is not None:
            if self._hindsight.step(localizer, now.network):
                self._hindsight, self._reconsidered = None, True
            return _MAKING_SURE
        if self._retreat is None:
            self._retreat = Retreat.due(localizer, _OUTDONE)
        if self._retreat is not None:
            if (back := self._retreat.way(localizer)) is not None and self._blocked_for < _DIVERT_AFTER:
                return Progress(now.navigator.follow(back), reason="going back to try another way")
            self._retreat.finish(localizer)
            self._retreat = self._check = None
        trouble = self._trouble(now)
        if trouble or self._look_left > 0:
            return self._look_round(now, trouble)
        self._driven += now.distance
        if self._driven > _GETTING_ON:
            self._looked_for = 0.0
        leader = localizer.leader
        assert leader is not None
        plan = self._check or self._plan
        if (leg := plan.leg_from(leader.event)) is None:
            return self._without_a_way(now)
        self.remaining = leg.cost / METRE
        if leg.end != leader.event:
            localizer.onward = 1 if leg.end > leader.event else -1
        if (progress := self._at_end_of(leg, way, now)) is not None:
            return progress
        self._at_goal_for, self._reconsidered = 0.0, False
        if way is None or localizer.updated:
            way = way_ahead(localizer.atlas, plan, leader.event, localizer.spot(), now.pose)
        self.way = way
        twist = now.navigator.follow(self.way)
        return Progress(
            twist, reason="driving a little way off to make sure of the place" if self._check else ""
        )

    def judged(self, progress: Progress, now: Moment) -> Progress:
        """The same progress, once the guard has had its say."""
        obstruction = now.navigator.obstruction
        if progress.mode != "going" or obstruction is None:
            self._blocked_for = max(min(self._blocked_for, 2 * _BLOCKED_AFTER) - 2 * now.seconds, 0)
            return progress
        self._blocked_for += now.seconds
        if self._blocked_for > _DIVERT_AFTER and self.way is not None:
            self._divert(now)
        if self._blocked_for <= _BLOCKED_AFTER:
            return progress
        leader = now.localizer.leader
        if leader is not None and leader.proven < PROOF and leader.fit < GOOD_FIT:
            return Progress(progress.twist, "lost", "the way that it guessed at is not open")
        return Progress(progress.twist, "blocked", obstruction)

    def _trouble(self, now: Moment) -> str:
        """Why the robot may not drive on, if so."""
        leader = now.localizer.leader
        if leader is None or leader.mass < 0:
            return "what the sonars hear fits no taught place"
        if leader.spot.distance(now.network.atlas.spot(leader.event)) > _BEYOND_THE_TABLES:
            return "it is too far from any taught route"
        self._guessed = 0.0 if is_trusted(leader) else self._guessed + now.distance
        if metres(self._guessed) - leader.proven > _LONG_PROOF + self._plan.length * 5 // 4:
            return "it has tried guess after guess, and none was borne out"
        if tolerant_fit(leader) > _least_fit_to_drive(leader):
            self._unsupported = max(self._unsupported - now.distance, 0)
            return ""
        self._unsupported += now.distance
        if self._unsupported < _POOR_FIT_DISTANCE and is_proven(leader) and self._looked_for == 0:
            return ""
        return "what the sonars hear no longer fits the route"

    def _look_round(self, now: Moment, trouble: str) -> Progress:
        assert self._look_left is not None
        self._look_left -= _LOOKING_TURN * now.seconds
        self._looked_for, self._driven = self._looked_for + now.seconds, 0.0
        if trouble and self._looked_for > _LOST_AFTER / 2:
            _doubt_if_elsewhere(now.localizer)
        twist = Twist(wz=_LOOKING_TURN) if self._looked_for % _LOOK_EVERY < _LOOK_FOR else STILL
        if trouble and self._looked_for > _LOST_AFTER:
            return Progress(twist, "lost", trouble)
        return Progress(twist, reason="looking round")

    def _without_a_way(self, now: Moment) -> Progress:
        if self._check or self._closed:
            self._check, self._closed = None, []
            self._plan = Plan(now.network, self._plan.goals)
            return Progress(STILL)
        leader = now.localizer.leader
        assert leader is not None
        if not leader.anchored:
            # Routes may share this floor without being joined, so one that does lead there gets its turn.
            leader.proven = 0
            for rival in now.localizer.belief.rivals:
                if rival.fit > GOOD_FIT and self._plan.leg_from(rival.event) is not None:
                    rival.mass = max(rival.mass, leader.mass - NAT)
        route = now.network.atlas.routes[now.network.atlas.route_of[leader.event]]
        return self._look_round(now, f"no taught way leads to {self.goal!r} from here, on {route.name!r}")

    def _at_end_of(self, leg: Leg, way: Way | None, now: Moment) -> Progress | None:
        localizer = now.localizer
        leader = localizer.leader
        assert leader is not None
        if abs(leader.event - leg.end) > 4:
            return None
        gap = localizer.spot().distance(localizer.atlas.spot(leg.end))
        if leg.crossing is not None and leg.crossing.poses is not None:
            mine, theirs = leg.crossing.poses
            # Where the next route doubles back along this one, the robot turns before it gets to the end.
            on_the_next = localizer.atlas.gap_near(
                leg.crossing.to, theirs.then(mine.step_to(localizer.spot()))
            )
            if min(gap, on_the_next) < metres(0.25) or leader.event == leg.end:
                localizer.cross(leader, leg.crossing.to, *leg.crossing.poses)
                return Progress(STILL if way is None else now.navigator.follow(way))
            return None
        # Something may stand where the teacher stopped, or the estimate may wander as the robot waits.
        near_enough = metres(0.2) if self._blocked_for > _BLOCKED_AFTER or self._at_goal_for else _AT_GOAL
        if gap > near_enough:
            return None
        if leg.crossing is not None:
            localizer.cross_blind(leg.crossing.to)
            self._look_left = _one_look(localizer)
            return Progress(STILL, reason="looking round")
        if self._check is not None:
            self._check = None
            return Progress(STILL)
        return self._arrive(now, leader)

    def _arrive(self, now: Moment, leader: Rival) -> Progress:
        localizer, atlas = now.localizer, now.localizer.atlas
        self._at_goal_for += now.seconds
        if self._at_goal_for < _SETTLING:
            return Progress(STILL)
        there = localizer.confidence(
            lambda rival: any(
                rival.is_at(goal, atlas.spot(goal), SAME_PLACE, TURN) for goal in self._plan.goals
            )
        )
        looked = self._at_goal_for >= _LAST_LOOK
        fits = fits_its_place(leader, looked)
        if there > SURE and self._is_borne_out(leader, localizer) and fits and leader.spread < metres(0.22):
            if not (is_trusted(leader) or self._reconsidered):
                self._hindsight = Hindsight(localizer)
                return _MAKING_SURE
            leader.anchored, leader.proven = True, max(leader.proven, TRUST + METRE)
            return Progress(STILL, "arrived")
        if not looked:
            return Progress(Twist(wz=_LOOKING_TURN), reason="looking round to make sure of the place")
        if (retreat := Retreat.due(localizer, _STILL_IN_THE_RUNNING)) is not None:
            self._retreat = retreat
            return Progress(STILL)
        if self._checks < _MOST_CHECKS and localizer.ring.sees_behind:
            lacking = self._checks > 0 or (is_proven(leader) and not self._is_borne_out(leader, localizer))
            self._check = Plan(now.network, [self._plan.event_at(_LONG_PROOF if lacking else PROOF * 3 // 4)])
            self._checks, self._at_goal_for = self._checks + 1, 0.0
            return Progress(STILL)
        return Progress(STILL, "lost", f"this may be {self.goal!r}, but the evidence is too weak to be sure")

    def _is_borne_out(self, leader: Rival, localizer: Localizer) -> bool:
        """A wrong guess can lead to untaught floor. Among look-alikes, only long agreement rules that out."""
        misled = localizer.guessing - leader.proven > PROOF and looks_alike(localizer.rivalry)
        return is_proven(leader) and (
            leader.proven >= min(_LONG_PROOF, self._plan.length * 3 // 4) or not misled
        )

    def _divert(self, now: Moment) -> None:
        """Takes another taught way, if there is one."""
        leader = now.localizer.leader
        assert leader is not None
        self._blocked_for = 2 * _BLOCKED_AFTER
        if (retreat := Retreat.due(now.localizer, _STILL_IN_THE_RUNNING)) is not None:
            self._retreat = retreat
            return
        if not is_proven(leader):
            leader.mass -= _MET_A_WALL
        if _doubt_if_elsewhere(now.localizer):
            return
        if self._check is not None:
            self._check = None
            return
        closed = [*self._closed, leader.event + 2 * now.localizer.onward]
        for attempt in (closed, closed[-1:]):
            plan = Plan(now.network, self._plan.goals, attempt)
            if plan.leg_from(leader.event) is not None:
                self._plan, self._closed = plan, attempt
                return


def _least_fit_to_drive(leader: Rival) -> int:
    if is_vague(leader) or leader.proven < PROOF:
        return _FIT_TO_TRY
    return POOR_FIT * 3 // 4 if is_trusted(leader) else POOR_FIT // 2


def _doubt_if_elsewhere(localizer: Localizer) -> bool:
    """Gives up a belief that has led to a standstill, unless something in the way would explain that."""
    leader = localizer.leader
    if leader is None or leader.fit > GOOD_FIT or leader.proven == 0:
        return False
    if leader.proven >= TRUST and not objection(leader) and not is_vague(leader):
        return False
    localizer.suspect_carry(likely=leader.probation > 0)
    return True


def _one_look(localizer: Localizer) -> float:
    """The turn that sweeps the gaps between the sonars."""
    return min(max(localizer.ring.widest_gap * math.tau / TURN, 0.5), math.pi / 2)
