"""What learning is worth: blocked situations to test a memory on, and a control that never learns."""

from collections.abc import Callable
from itertools import product

import numpy as np

from tolman.anticipation.anticipator import Anticipator
from tolman.anticipation.memory import Memory, frame_of
from tolman.anticipation.paths import Paths
from tolman.anticipation.scene import Scene
from tolman.anticipation.situation import Situation
from tolman.arrays import Ints
from tolman_host import plan
from tolman_sim.crowds.crossing import Crossing, disc
from tolman_sim.crowds.referee import least_gap, observe

# In units of the way to the target: a wait, then one turning point.
_WAITS, _ALONG, _ASIDE = np.array(
    list(product((0, 0.1, 0.2, 0.35, 0.5, 0.8), (0.3, 0.65), np.linspace(-0.5, 0.5, 11)))
).T


class FixedLibrary(Memory):
    """132 wait-and-detour paths, the same in every scene."""

    def recall(self, scene: Scene) -> tuple[Paths, Ints]:
        frame, paths = frame_of(scene), Paths.straight(len(_WAITS))
        paths.points[-1] = (_ALONG + 1j * _ASIDE) * frame
        paths.times[-2] = _WAITS * abs(frame) / scene.speed
        return paths, np.arange(len(_WAITS))

    def credit(self, case: int) -> None:
        pass


def blocked(scene: Callable[[int], Crossing], seed: int) -> Situation:
    """A moment early in a straight run, with room round the robot now but a collision predicted ahead."""
    rng, crossing = np.random.default_rng(seed), scene(seed)
    while True:
        start, goal = (complex(end.x, end.y) for end in (crossing.robot, crossing.target))
        seconds, velocity = (
            abs(goal - start) / crossing.speed,
            crossing.speed * (goal - start) / abs(goal - start),
        )
        step = int(rng.uniform(0, 0.25) * seconds / crossing.period)
        here = start + velocity * step * crossing.period
        situation = observe(crossing, step, disc(here, crossing.robot.radius, velocity), rng)
        run = np.array([[0, here.real, here.imag], [seconds - situation.t, goal.real, goal.imag]])
        if least_gap(situation, run) < 0 and least_gap(situation, run[:1]) > 2 * crossing.robot.radius:
            return situation
        crossing = scene(int(rng.integers(2**32, 2**62)))


def study(memory: Memory, situation: Situation) -> None:
    """One lesson: the robot tries what it knows, then hears the host's answer."""
    anticipator = Anticipator(memory)
    anticipator.steer(situation)
    anticipator.learn(situation, plan(situation))
