"""A fast test of fit, beside the slow weighing of rivals: has the robot been carried?"""

from tolman.episodic.evidence import GOOD_FIT
from tolman.episodic.fixed import nats
from tolman.episodic.glance import Glance

_MISFIT = nats(-0.7)
_LIMIT = nats(0.5)  # fit below that, times seconds
_COLLAPSE = nats(0.6)
_SWEEP_MILLIS, _USUAL_MILLIS = 400, 3000


class Doubt:
    def __init__(self) -> None:
        self.level = 0
        self._lately = self._usually = 0

    def is_roused(self, fit: int, millis: int, glance: Glance) -> bool:
        """By a fit that stays very bad, or by one that collapses as the ranges jump."""
        millis = min(millis, _SWEEP_MILLIS)
        self.level = max(self.level + (_MISFIT - fit) * millis // 1000, 0)
        self._lately += (fit - self._lately) * millis // _SWEEP_MILLIS
        self._usually += (fit - self._usually) * millis // _USUAL_MILLIS
        collapsed = self._lately < min(self._usually - _COLLAPSE, GOOD_FIT // 2)
        return self.level > _LIMIT or (collapsed and glance.jumped())
