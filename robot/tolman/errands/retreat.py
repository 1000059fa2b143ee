"""Going back along its own trail, when following one guess took the robot off another guess's route."""

import numpy as np

from tolman.behaviour.navigator import Way
from tolman.episodic.belief import Rival
from tolman.episodic.fixed import metres
from tolman.episodic.localizer import Localizer

_STRIDES_AHEAD = 12


class Retreat:
    def __init__(self, localizer: Localizer, rival: Rival) -> None:
        self._rival = rival
        self._carries = localizer.carries
        self._trail = [spot for spot, _ in reversed(localizer.glance.trail)]

    @classmethod
    def due(cls, localizer: Localizer, lag: int) -> "Retreat | None":
        """To the best rival that was left behind, if it lags by less than this."""
        lags = {
            r: r.lag for r in localizer.belief.rivals if r.lag is not None and r.lag < lag and not r.favoured
        }
        return cls(localizer, min(lags, key=lags.__getitem__)) if lags else None

    def way(self, localizer: Localizer) -> Way | None:
        """None once the robot is back on the rival's route, or cannot get there."""
        rival, here = self._rival, localizer.glance.spot
        while len(self._trail) > 1 and here.distance(self._trail[1]) <= here.distance(self._trail[0]):
            del self._trail[0]
        back = rival.spot.distance(localizer.atlas.spot(rival.event)) < metres(0.45)
        if (
            back
            or len(self._trail) < 2
            or localizer.carries != self._carries
            or rival not in localizer.belief.rivals
        ):
            return None
        poses = np.array([spot.pose() for spot in self._trail[:_STRIDES_AHEAD]])
        return Way(poses[:, :2], poses[:, 2], ends=False)

    def finish(self, localizer: Localizer) -> None:
        if self._rival in localizer.belief.rivals and localizer.carries == self._carries:
            localizer.favour(self._rival)
        self._rival.favoured = True
