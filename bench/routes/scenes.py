"""Each scene of the proofs: where the robot is taught, by whom, and what it is then asked to do."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from random import Random
from typing import NamedTuple

from msgspec.structs import replace

from bench.routes.courses import CourseMaker, buildings, furnished_buildings, mazes, regular_mazes, rooms
from tolman_sim.hardware import PAPER
from tolman_sim.rigs import RIGS, Rig, paper_robot
from tolman_sim.trials.drive import Drive, Observer
from tolman_sim.trials.errands import (
    Errand,
    after_moving_furniture,
    backwards,
    carried_off,
    forwards,
    from_anywhere,
)
from tolman_sim.trials.lesson import Lesson, teach_course
from tolman_sim.trials.outcome import Outcome, judge
from tolman_sim.trials.t_maze import seek_object, teach_t_maze

REPEATS = 10  # consecutive seeds that share one lesson

BOTH_DRIVES = (RIGS["differential"], RIGS["holonomic"])
CHEAP = (RIGS["cheap"],)
CHEAP_WITH_ENCODERS = (Rig(CHEAP[0].robot, replace(CHEAP[0].hardware, encoders=True)),)


@dataclass(frozen=True)
class Scene:
    courses: Sequence[CourseMaker]  # none for the T-maze protocol
    errand: Errand = forwards
    rigs: Sequence[Rig] = BOTH_DRIVES
    legs: int = 1
    clumsy: bool = False


SCENES = {
    "t-maze-differential": Scene((), seek_object, (Rig(paper_robot("differential"), PAPER),)),
    "t-maze-holonomic": Scene((), seek_object, (Rig(paper_robot("holonomic"), PAPER),)),
    "mazes": Scene((mazes,)),
    "rooms": Scene((rooms,)),
    "cheap": Scene((mazes, rooms), rigs=CHEAP),
    "clumsy": Scene((mazes, rooms), clumsy=True),
    "cheap-clumsy": Scene((mazes, rooms), rigs=CHEAP, clumsy=True),
    "encoders": Scene((mazes, rooms), rigs=CHEAP_WITH_ENCODERS),
    "buildings": Scene((buildings,)),
    "joined-legs": Scene((mazes, rooms, buildings), legs=3),
    "way-back": Scene((mazes, rooms, buildings), backwards),
    "moved-furniture": Scene((rooms, rooms, furnished_buildings), after_moving_furniture),
    "no-hint": Scene((rooms, buildings), from_anywhere, legs=3),
    "carried": Scene((rooms, buildings), carried_off, legs=3),
    "no-hint-mazes": Scene((regular_mazes,), from_anywhere, legs=3),
    "carried-mazes": Scene((regular_mazes,), carried_off, legs=3),
}


class Trial(NamedTuple):
    variant: str
    lesson: Lesson
    drive: Drive
    outcome: Outcome


@lru_cache(maxsize=1)
def _lesson(scene: Scene, number: int, observer: Observer | None) -> tuple[str, Lesson]:
    random = Random(f"lesson {number}")
    if not scene.courses:
        rig = scene.rigs[0]
        return f"t-maze, {rig.robot.name}", teach_t_maze(number, rig, random, observer)
    rest, kind = divmod(number, len(scene.courses))
    count, drive = divmod(rest, len(scene.rigs))
    maker, rig = scene.courses[kind], scene.rigs[drive]
    course = maker(random, count, scene.legs)
    lesson = teach_course(course, rig, random, clumsy=scene.clumsy, observer=observer)
    return f"{maker.__name__}, {rig.robot.name}", lesson


def run_trial(
    scene: Scene, seed: int, observer: Observer | None = None, teaching_observer: Observer | None = None
) -> Trial:
    variant, lesson = _lesson(scene, seed // REPEATS, teaching_observer)
    drive, goal = scene.errand(lesson, Random(f"errand {seed}"), observer)
    return Trial(variant, lesson, drive, judge(drive, goal, lesson))
