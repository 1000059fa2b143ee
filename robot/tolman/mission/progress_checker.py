"""Notices a robot that is held up, or that drives on and gets no nearer to its goal."""

import math

from tolman.mission.parameters import PARAMETERS

NO_NEARER = "It is getting no nearer to its goal."


class ProgressChecker:
    def __init__(self) -> None:
        self.stalled_for = 0.0  # seconds since it last made progress
        self._excused = 0.0  # those of them in which it was lost or made way, and did not try
        self.held_for = 0.0  # seconds under an obstruction; a moment's freedom does not end it
        self._mark = math.inf  # the metres that were left then
        self._obstruction = ""

    def update(self, remaining: float | None, obstruction: str | None, seconds: float) -> None:
        self.stalled_for += seconds
        if obstruction:
            self.held_for, self._obstruction = self.held_for + seconds, obstruction
        else:
            self.held_for = max(min(self.held_for, 2 * PARAMETERS.obstructed_after) - 2 * seconds, 0)
        if remaining is not None and remaining < self._mark - PARAMETERS.progress:
            if self._mark < math.inf:
                self.stalled_for = self._excused = 0.0
            self._mark = remaining

    def wait(self, seconds: float) -> None:
        """It is not trying to get on, so whatever held it up is taken to be there still."""
        self.stalled_for += seconds

    def excuse(self, seconds: float) -> None:
        self._excused += seconds

    def measure_afresh(self) -> None:
        """The way has changed, so the metres left cannot be compared with the earlier ones."""
        self._mark, self.held_for = math.inf, min(self.held_for, 2 * PARAMETERS.obstructed_after)

    @property
    def is_held(self) -> bool:
        return self.held_for > PARAMETERS.obstructed_after

    @property
    def is_stalled(self) -> bool:
        return self.stalled_for - self._excused > PARAMETERS.stalled_after

    def trouble(self, limit: str) -> str | None:
        """`limit` is the reason of the speed limit that binds, if any does."""
        if self.is_held:
            return self._obstruction
        return (limit or NO_NEARER) if self.is_stalled else None
