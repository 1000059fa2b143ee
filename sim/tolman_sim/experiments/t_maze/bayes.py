"""The paper's Bayes filter (section 2.3), in floats, at a cost that grows with the square of the events."""

from collections.abc import Sequence

import numpy as np

from tolman_sim.experiments.t_maze.episodes import Moment

KAPPA = 0.1  # equation 9
DECAY = 0.5  # the motion model's lambda, which the paper leaves open


class PrintedFilter:
    def __init__(self, events: Sequence[Moment], *, object_centric: bool = False) -> None:
        self._object_centric = object_centric
        self._sensed = np.array([event.sensed for event in events])
        self._commands = np.array([event.command(object_centric=object_centric) for event in events])
        numbers = np.arange(len(events))
        ahead = numbers[:, None] - numbers  # d, from the column's event to the row's
        self._nearness = np.where(ahead > 0, DECAY ** np.maximum(ahead - 1, 0), 0)
        self.posterior = np.full(len(events), 1 / len(events))

    def update(self, moment: Moment) -> int | None:
        """Equation 8. Returns the event that the robot is at, if one stands out."""
        floor, command = 1 / len(self.posterior), moment.command(object_centric=self._object_centric)
        same_command = np.exp(-np.sqrt(((self._commands - command) ** 2).mean(axis=1)))
        motion = np.maximum(self._nearness * same_command[:, None], floor)
        likelihood = np.exp(-np.sqrt(((self._sensed - moment.sensed) ** 2).mean(axis=1)))
        belief = likelihood * (motion / motion.sum(axis=0) @ self.posterior)
        self.posterior = belief / belief.sum()
        best = int(self.posterior.argmax())
        return best if self.posterior[best] > (1 + KAPPA) * floor else None
