"""Follows a drive that is already over along the taught routes, a stride at a time."""

from tolman.episodic import particles as model
from tolman.episodic.belief import Belief
from tolman.episodic.drive import Ring
from tolman.episodic.evidence import ECHOES_FOR_POSE, remember
from tolman.episodic.fixed import Dice, Spot
from tolman.episodic.glance import Heard
from tolman.episodic.match import Match, matches
from tolman.episodic.setting import Setting

_STRIDE_MILLIS = 400


class Retracer:
    def __init__(self, belief: Belief, ring: Ring, looseness: model.Looseness, setting: Setting) -> None:
        self.dice = Dice()
        self._belief, self._ring, self._looseness, self._setting = belief, ring, looseness, setting

    def stride(self, step: Spot, heard: Heard, onward: int = 1) -> list[Match]:
        """Moves each rival, and says how it matches what was heard there. Empty if nothing was."""
        belief = self._belief
        model.move(belief.particles, step, self._looseness, self.dice)
        model.settle(belief.particles, belief.atlas, onward)
        scores, known = model.echo_scores(belief.particles, belief.atlas, heard, self._ring)
        exact, shares = belief.weigh(
            ECHOES_FOR_POSE * belief.pose_odds(scores, known), [scores, known], self.dice
        )
        if len(heard.ranges) == 0:
            return []
        found = matches(belief.rivals, exact, shares, belief.atlas, heard, self._ring)
        for rival, match in zip(belief.rivals, found, strict=True):
            remember(rival, match.fit, match, _STRIDE_MILLIS, self._setting)
        return found
