"""The navigator's share of a tick: sense, follow and guard, on recorded readings."""

import time

import numpy as np

from tolman import Memory, Reading, Twist
from tolman.behaviour.navigator import Navigator, Way
from tolman.geometry import Pose
from tolman_sim import Box, ScriptedMover, Simulation, World
from tolman_sim.rigs import RIGS, Rig
from tolman_sim.world import outline

TICKS = 250
HALL = outline([(-1, -0.9), (12, -0.9), (12, 0.9), (-1, 0.9)])


def record(rig: Rig, world: World, walker: bool) -> list[tuple[Reading, Pose, Way]]:
    simulation = Simulation(world)
    body, navigator = (
        simulation.add_robot(rig.robot, Pose(), rig.hardware),
        Navigator(rig.robot, Memory.starter()),
    )
    if walker:
        simulation.add_mover(ScriptedMover([(6, 0.2), (-0.5, 0.2)], 0.6, label="blue", repeat=True))
    ticks = []
    for _ in range(TICKS):
        x = body.x + 0.15 * np.arange(-1, 19)
        ticks.append((body.read(), body.pose, Way(np.column_stack([x, 0 * x]), 0 * x, ends=False)))
        body.command(tick(navigator, *ticks[-1]))
        simulation.advance(0.1)
    return ticks


def tick(navigator: Navigator, reading: Reading, pose: Pose, way: Way) -> Twist:
    navigator.sense(reading, pose, np.array(reading.ages or [0] * len(reading.sonar)) < 0.1, None)
    return navigator.guard(navigator.follow(way))


def main() -> None:
    boxes = [Box(x, 0.3 * (-1) ** k, 0.3, 0.3) for k, x in enumerate((1.5, 3.5, 5.5))]
    scenes = {
        "empty": (World(HALL), False),
        "boxes": (World(HALL, boxes), False),
        "a walker": (World(HALL), True),
    }
    for name in ("differential", "cheap"):
        for scene, (world, walker) in scenes.items():
            ticks, runs = record(RIGS[name], world, walker), []
            for _ in range(5):
                navigator, marks = Navigator(RIGS[name].robot, Memory.starter()), [time.process_time()]
                for inputs in ticks:
                    tick(navigator, *inputs)
                    marks.append(time.process_time())
                runs.append(np.diff(marks) * 1e3)
            median, slow = np.percentile(np.min(runs, axis=0), [50, 99])
            print(f"{name:12} {scene:9} median {median:.2f} ms, p99 {slow:.2f} ms")
