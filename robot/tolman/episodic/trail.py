"""The way that the robot came, in a frame whose heading the walls keep steady.

Errors of pace cancel between going out and coming back. Errors of turn do not, and after an about-turn
dead reckoning alone would lead the robot well off the floor that it has just driven.
"""

from collections import deque

from tolman.episodic.fixed import ORIGIN, Spot, metres
from tolman.episodic.glance import Heard

_STRIDE = metres(0.2)
_MOST_STRIDES = 80
_SAME_FLOOR = metres(0.35)


class Trail:
    def __init__(self) -> None:
        self.spot = ORIGIN
        self.strides: deque[tuple[Spot, Heard]] = deque(maxlen=_MOST_STRIDES)

    @property
    def stride_is_due(self) -> bool:
        return not self.strides or self.strides[-1][0].distance(self.spot) >= _STRIDE

    def way_back(self, goal: Spot, beyond: int) -> list[Spot] | None:
        """From its newest end to the goal and so many strides `beyond`, without its loops."""
        trail = [spot for spot, _ in self.strides]
        way, at = [], len(trail) - 1
        while at >= 0:
            way.append(trail[at])
            if trail[at].distance(goal) < _SAME_FLOOR:
                return way + trail[max(at - beyond, 0) : at][::-1]
            earlier = (index for index in range(at - 4) if trail[index].distance(trail[at]) < _SAME_FLOOR)
            at = next(earlier, at - 1)
        return None
