"""Dodging, through `Anticipator` with its defaults: every scene with the host one step late, and without."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from unittest.mock import patch

from bench.rows import Figure, Measure, Result, Row, Tally, mean, percent
from tolman import Anticipator, Memory, Situation
from tolman.anticipation.paths import Paths, sidesteps
from tolman.anticipation.scene import Scene
from tolman_host import plan
from tolman_sim.crowds import learning, scenes
from tolman_sim.crowds.crossing import Crossing
from tolman_sim.crowds.recorded import recorded
from tolman_sim.crowds.referee import Driver, Host, judge, opening

Scenes = Callable[[int], Crossing]

TRACKS = Path(__file__).parents[3] / "shared" / "data" / "crowds"
SCENES = 500
LESSONS = (0, 10, 100, 1000)
ENDS = [
    Figure("arrived %", percent("arrived")),
    Figure("collided %", percent("collided")),
    Figure("time s", mean("time")),
]


def circle(people: int) -> Scenes:
    return partial(scenes.circle, people=people)


def recordings(seed: int) -> Crossing:
    return recorded(seed, TRACKS / ("univ.txt" if seed % 2 else "zara1.txt"))


def stress(seed: int) -> Crossing:
    return scenes.stressed_circle(seed) if seed % 2 else scenes.stressed_arena(seed)


def cross(scene: Scenes, host: Host | None, memory: Callable[[], Memory], seed: int) -> Result:
    crossing = scene(seed)
    driver = Driver.of(crossing, memory(), host)
    end, seconds, ambushed = judge(crossing, driver, seed)
    return {
        "arrived": end == "arrived",
        "collided": end == "collided",
        "ambushed": ambushed,
        "time": seconds if end == "arrived" else None,
        "answers": driver.answers,
        "control": isinstance(driver.anticipator.memory, learning.FixedLibrary),
    }


def crossings(
    name: str,
    scene: Scenes,
    success: float | None = None,
    time: float | None = None,
    collisions: float | None = None,
    host: Host | None = None,
    memory: Callable[[], Memory] = Memory.starter,
) -> Row:
    figures = [
        Figure("arrived %", percent("arrived"), at_least=success),
        Figure("collided %", percent("collided"), at_most=collisions),
        Figure("time s", mean("time"), at_most=time),
        Figure("answers", mean("answers")),
    ]
    if scene is recordings:
        figures.insert(2, Figure("hit by a track under 0.6 s old %", percent("ambushed")))
    missing = scene is recordings and not TRACKS.is_dir()
    skip = f"the UCY tracks are not in {TRACKS}" if missing else None
    return Row(name, partial(cross, scene, host, memory), SCENES, figures, batch=25, skip=skip)


def recall_only(memory: Callable[[], Memory], seed: int) -> Result:
    """Among 20 people with the paths alone: the robot drives one as it is, or stands."""
    with patch.multiple(
        "tolman.anticipation.anticipator", adjustments=lambda path, _: path, sidesteps=standing
    ):
        return cross(circle(20), None, memory, seed)


def standing(scene: Scene) -> Paths:
    return Paths(*(part[:, :1] for part in sidesteps(scene)))


def against_control(measure: Measure, compare: Callable[[float, float], float]) -> Measure:
    def compared(results: Sequence[Result]) -> float:
        learned, fixed = ([r for r in results if r["control"] == control] for control in (False, True))
        return compare(measure(learned), measure(fixed))

    return compared


def blocked(seed: int) -> Situation:
    return learning.blocked(circle(5) if seed % 2 else scenes.arena, seed)


@cache
def taught(lessons: int) -> Memory:
    if not lessons:
        return Memory()
    earlier = max(count for count in LESSONS if count < lessons)
    memory = taught(earlier).copy()
    for seed in range(earlier, lessons):
        learning.study(memory, blocked(seed))
    return memory


def recall_alone(seed: int) -> Result:
    situation, result = blocked(seed), {}
    best = plan(situation).path
    for lessons in LESSONS:
        anticipator = Anticipator(taught(lessons).copy())
        anticipator.steer(situation)
        result[f"alone {lessons}"] = alone = anticipator.question is None
        comparable = alone and best is not None and anticipator.path is not None
        result[f"slower {lessons}"] = anticipator.path[-1, 0] / best[-1, 0] - 1 if comparable else None
    return result


def first_plans(seed: int) -> Result:
    doorway, chase = opening(scenes.doorway(seed)), opening(scenes.chase(seed))
    return {
        "waits": plan(doorway).path is not None,
        "marches": plan(doorway, "marching").path is not None,
        "intercepts": plan(chase).path is not None,
    }


ROWS = [
    crossings("arena, host", scenes.arena, 99.8, 2.3, host=plan),
    crossings("arena, unplugged", scenes.arena, 99.5, 2.3),
    crossings("5 people, host", circle(5), 99.8, 9.8, host=plan),
    crossings("5 people, unplugged", circle(5), 99.5, 10.2),
    crossings("10 people, host", circle(10), 99.5, 11.3, host=plan),
    crossings("10 people, unplugged", circle(10), 99, 12),
    crossings("20 people, host", circle(20), 98, collisions=0.5, host=plan),
    crossings("20 people, unplugged", circle(20), 95),
    crossings("doorway, host", scenes.doorway, 99.5, host=plan),
    crossings("doorway, unplugged", scenes.doorway, 99),
    crossings("recorded, host", recordings, 99, host=plan),
    crossings("recorded, unplugged", recordings, 97),
    crossings("stress, host", stress, 99, host=plan),
    crossings("stress, unplugged", stress, 98),
    crossings("moving target, host", scenes.chase, 99, host=plan),
    crossings("moving target, unplugged", scenes.chase, 99),
    crossings("10 people, control", circle(10), memory=learning.FixedLibrary),
    crossings("20 people, control", circle(20), memory=learning.FixedLibrary),
    Tally(
        "10 people, learned against control",
        ["10 people, unplugged", "10 people, control"],
        [Figure("time saved %", against_control(mean("time"), lambda a, b: 100 - 100 * a / b), at_least=5)],
    ),
    Tally(
        "20 people, learned against control",
        ["20 people, unplugged", "20 people, control"],
        [Figure("points gained", against_control(percent("arrived"), lambda a, b: a - b), at_least=8)],
    ),
    *(
        Row(f"20 people, {name} paths only", partial(recall_only, memory), SCENES, ENDS, batch=25)
        for name, memory in (("learned", Memory.starter), ("fixed", learning.FixedLibrary))
    ),
    Row(
        "learning curve",
        recall_alone,
        SCENES,
        [
            *(Figure(f"no host after {n} %", percent(f"alone {n}")) for n in LESSONS[:-1]),
            Figure("no host after 1000 %", percent("alone 1000"), at_least=95),
            *(Figure(f"slower after {n} %", percent(f"slower {n}")) for n in LESSONS[1:-1]),
            Figure("slower after 1000 %", percent("slower 1000"), at_most=5),
        ],
        batch=50,
    ),
    Row(
        "first plans",
        first_plans,
        SCENES,
        [
            Figure("doorway %", percent("waits"), at_least=99),
            Figure("doorway by marching %", percent("marches")),
            Figure("moving target %", percent("intercepts"), at_least=99),
        ],
        batch=100,
    ),
]
