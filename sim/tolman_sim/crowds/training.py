"""Building the starter memory: the robot crosses generated scenes with the host, and learns its answers."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count, cycle

from tolman.anticipation.memory import Memory
from tolman_host import plan
from tolman_sim.crowds import scenes
from tolman_sim.crowds.crossing import Crossing
from tolman_sim.crowds.referee import Driver, judge

CURRICULUM: tuple[Callable[[int], Crossing], ...] = (
    scenes.arena,
    partial(scenes.circle, people=5),
    scenes.lane,
    scenes.arena,
    partial(scenes.circle, people=10),
    scenes.doorway,
    scenes.chase,
    partial(scenes.circle, people=20),
    scenes.gathering,
    partial(scenes.circle, people=5),
)


def lessons(memory: Memory, first_seed: int = 0) -> Iterator[int]:
    """Trains the memory scene by scene, for ever, giving the number of answers so far."""
    answers = 0
    for seed, scene in zip(count(first_seed), cycle(CURRICULUM)):
        crossing = scene(seed)
        driver = Driver.of(crossing, memory, plan)
        judge(crossing, driver, seed)
        answers += driver.answers
        yield answers
