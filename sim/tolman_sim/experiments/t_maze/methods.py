"""One trial of each method in the T-maze, judged as in the paper: by the end of the arm that it reaches."""

from collections.abc import Callable
from functools import partial
from random import Random
from typing import NamedTuple

import numpy as np

from tolman.arrays import Floats
from tolman_sim.body import SimulatedBody
from tolman_sim.experiments.t_maze.episodes import Moment, peaks, train
from tolman_sim.experiments.t_maze.search_x import SearchX
from tolman_sim.hardware import PAPER
from tolman_sim.rigs import Rig, paper_robot
from tolman_sim.simulation import Simulation
from tolman_sim.trials.drive import TICK, Drive
from tolman_sim.trials.lesson import set_down
from tolman_sim.trials.t_maze import TIME_LIMIT, seek_object, t_maze_rig, teach_t_maze, training_plan
from tolman_sim.world import World
from tolman_sim.worlds.t_maze import ARM, OBJECT, START, t_maze, t_maze_line

RIG = t_maze_rig(Rig(paper_robot(), PAPER))
END_OF_ARM = ARM - 0.5


class Run(NamedTuple):
    correct: bool | None  # None if it reached neither end in time
    touched: bool
    seconds: float
    posteriors: list[tuple[float, Floats]]  # times, and the mass on each event
    second_episode: int  # the first event of it


def robot_at_start(world: World, random: Random) -> SimulatedBody:
    return Simulation(world, random.getrandbits(32)).add_robot(
        RIG.robot, set_down(START, random), RIG.hardware
    )


def _verdict(track: Floats, world: World) -> tuple[bool | None, float]:
    at_an_end = np.flatnonzero(np.abs(track[:, 1]) > END_OF_ARM)
    if not len(at_an_end):
        return None, len(track) * TICK
    return bool(track[at_an_end[0], 1] * world.markers[0].y > 0), float(at_an_end[0] * TICK)


def as_printed(seed: int, *, remembers: bool = True, object_centric: bool = False) -> Run:
    random, (side, order) = Random(seed), training_plan(seed)
    world = t_maze(side)
    episodes: list[list[Moment]] = []
    for arm in order if remembers else ():
        moments, _ = train(robot_at_start(world, random), t_maze_line(arm))
        episodes.append([moments[k] for k in peaks(moments)])
    search = SearchX(RIG.robot, OBJECT, episodes, object_centric=object_centric)
    body = robot_at_start(world, random)
    track = []
    while abs(body.y) <= END_OF_ARM and body.simulation.t < TIME_LIMIT:
        body.command(search.step(body.read()))
        body.simulation.advance(TICK)
        track.append((body.x, body.y))
    correct, seconds = _verdict(np.array(track), world)
    return Run(correct, bool(body.contacts), seconds, search.posteriors, len(episodes[0]) if episodes else 0)


def by_default(seed: int) -> Run:
    random = Random(seed)
    lesson = teach_t_maze(seed, RIG, random)
    first, second = lesson.routes
    posteriors: list[tuple[float, Floats]] = []

    def note_posterior(drive: Drive) -> None:
        if len(drive.poses) % 5 == 0:
            mass = np.zeros(first.event_count + second.event_count)
            for route, event, share in drive.pilot.insight.posterior:
                mass[event if route == first.name else first.event_count + event] = share
            posteriors.append((drive.simulation.t, mass))

    drive, _ = seek_object(lesson, random, note_posterior)
    correct, seconds = _verdict(drive.track, lesson.course.world)
    return Run(correct, bool(drive.body.contacts), seconds, posteriors, first.event_count)


PRINTED, DEFAULT = "As printed, egocentric", "Tolman's default"
METHODS: dict[str, Callable[[int], Run]] = {
    "Explore alone": partial(as_printed, remembers=False),
    PRINTED: as_printed,
    "As printed, object-centric": partial(as_printed, object_centric=True),
    DEFAULT: by_default,
}
