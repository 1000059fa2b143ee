"""When the robot may drive: by the risk, under the posterior, that the next stretch is not taught floor."""

import numpy as np

from tolman.config.robot import Driving
from tolman.fixed_point import Spot, metres
from tolman.localization.estimate import SURE, Estimate, near_the_line
from tolman.localization.hypothesis import Hypothesis
from tolman.mission.moment import Moment
from tolman.mission.parameters import PARAMETERS, Tolerance

_NARROWEST_BAND = 0.2  # metres; no robot follows a line more closely
_OVERRUN = metres(_NARROWEST_BAND + PARAMETERS.stretch)  # a route may well end where the floor does


class DrivingRule:
    """Doubt of a proven place may be driven through for a while, as more floor settles it."""

    def __init__(self, driving: Driving) -> None:
        self._drops = driving.drops
        self._band = metres(max(driving.max_detour, _NARROWEST_BAND) + PARAMETERS.stretch)
        self._risk = 0.0  # of the last step that it judged
        self._exposure = 0.0  # expected metres of untaught floor, since it was last sure or was told

    def observe(self, estimate: Estimate, distance: float) -> None:
        self._exposure = 0.0 if estimate.confidence >= SURE else self._exposure + self._risk * distance

    def renew(self) -> None:
        """A person has given a hint or an order."""
        self._exposure = 0.0

    def allows(self, followed: Hypothesis, ahead: Spot, now: Moment) -> bool:
        """A step to `ahead`, in the robot's frame."""
        estimate = now.estimate
        if now.in_arena or not self._drops:
            return self._tolerates(1 - estimate.on_a_route, PARAMETERS.without_drops)
        if not followed.proven:
            return False
        taught = near_the_line(now.network, estimate.since.then(ahead), self._band, _OVERRUN)
        risk = 1 - estimate.probability(taught)
        # No later echo could bear out a place that the robot has driven off, so that doubt is not passing.
        if (
            risk > PARAMETERS.likely
            and estimate.probability(lambda one: one.proven and np.logical_not(taught(one)))
            > PARAMETERS.likely
        ):
            return False
        return self._tolerates(risk, PARAMETERS.with_drops)

    def _tolerates(self, risk: float, tolerance: Tolerance) -> bool:
        self._risk = risk
        return risk < tolerance.risk and self._exposure < tolerance.budget
