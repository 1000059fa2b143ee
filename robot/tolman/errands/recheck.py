"""Tells a shut door from a carry between look-alike corridors, which changes no reading when it happens.

A carry leaves clashes on the way here, or else further back, so the robot may go back to look for them.
"""

from tolman.episodic.belief import Rival
from tolman.episodic.evidence import WORTH_TRYING
from tolman.episodic.fixed import METRE, metres
from tolman.episodic.network import Plan
from tolman.errands.progress import Moment

_WAITS_FIRST = 4  # times that the robot has looked for another way
_DISTANCE = metres(10)
_MOST_DOUBTS = 2


class Recheck:
    def __init__(self) -> None:
        self.plan: Plan | None = None  # the way back, once there has been one
        self._waits = self._doubts = 0

    def doubts(self, now: Moment, leader: Rival, is_going_back: bool) -> bool:
        """Suspects a carry if that is the better explanation of a wall across the route."""
        if self._doubts == _MOST_DOUBTS or not (
            is_going_back or (leader.uneasy and _is_mistakable(now, leader))
        ):
            return False
        self._doubts += 1
        now.localizer.suspect_carry(likely=True)
        return True

    def way_back(self, now: Moment, leader: Rival, closed: list[int]) -> Plan | None:
        """Once in a journey, after a good wait, and only with some reason to doubt."""
        self._waits += 1
        if self.plan or self._waits < _WAITS_FIRST or not (leader.uneasy or _is_mistakable(now, leader)):
            return None
        leader.uneasy = 0
        back = Plan(now.network, [leader.event], closed).event_at(_DISTANCE)
        self.plan = Plan(now.network, [back], closed)
        return self.plan


def _is_mistakable(now: Moment, leader: Rival) -> bool:
    others = (
        rival for rival in now.localizer.belief.rivals if not rival.is_at(leader.event, leader.spot, METRE)
    )
    return any(rival.fit > WORTH_TRYING for rival in others)
