"""The paper's corridor with doors: where its events fall, and whether they beat evenly spaced ones."""

import math
from collections.abc import Callable
from random import Random

import numpy as np

from tolman.arrays import Floats, Ints
from tolman_sim.experiments.t_maze.bayes import PrintedFilter
from tolman_sim.experiments.t_maze.episodes import Moment, peaks, train
from tolman_sim.experiments.t_maze.methods import robot_at_start
from tolman_sim.paths import Line
from tolman_sim.world import World, outline
from tolman_sim.worlds.t_maze import HALF_WIDTH

LENGTH = 16.0  # m
EVENT_COUNTS = (8, 16, 32, 64, 128)

# Doors and a crossing: where each starts, its width, and how deep it opens.
LEFT_OPENINGS = ((2.0, 0.9, 2.0), (7.0, 1.2, 4.0), (13.0, 0.9, 1.2))
RIGHT_OPENINGS = ((4.3, 0.9, 1.5), (7.0, 1.2, 4.0), (10.5, 0.9, 2.5))

Chooser = Callable[[list[Moment], int], Ints]


def corridor() -> World:
    def side(openings: tuple[tuple[float, float, float], ...], sign: int) -> list[tuple[float, float]]:
        corners = [(-0.7, 0.0)]
        for x, width, depth in openings:
            corners += [(x, 0), (x, depth), (x + width, depth), (x + width, 0)]
        return [(x, sign * (HALF_WIDTH + y)) for x, y in [*corners, (LENGTH + 0.7, 0)]]

    return World(outline([*side(LEFT_OPENINGS, 1), *reversed(side(RIGHT_OPENINGS, -1))]))


def drive_corridor(random: Random) -> tuple[list[Moment], Floats]:
    return train(robot_at_start(corridor(), random), Line([(0, 0), (LENGTH, 0)]))


def tallest_peaks(moments: list[Moment], count: int) -> Ints:
    return np.sort(sorted(peaks(moments), key=lambda k: moments[k].error)[-count:])


def evenly_spaced(moments: list[Moment], count: int) -> Ints:
    return ((np.arange(count) + 0.5) * len(moments) / count).astype(int)


CHOOSERS: dict[str, Chooser] = {"TD peaks": tallest_peaks, "evenly spaced": evenly_spaced}


def localizing_errors(seed: int) -> Floats:
    """`[chooser, count]`: over a second drive, the mean distance to the event that the filter last named."""
    random = Random(seed)
    (taught, taught_track), (repeat, track) = drive_corridor(random), drive_corridor(random)

    def mean_error(choose: Chooser, count: int) -> float:
        events, updates = choose(taught, count), set(choose(repeat, count).tolist())
        bayes, named, errors = PrintedFilter([taught[k] for k in events]), None, []
        for k, moment in enumerate(repeat):
            if k in updates and (event := bayes.update(moment)) is not None:
                named = taught_track[events[event]]
            if named is not None:
                errors.append(math.dist(named, track[k]))
        return float(np.mean(errors))

    return np.array([[mean_error(choose, count) for count in EVENT_COUNTS] for choose in CHOOSERS.values()])
