"""The tracker's work on one picture, against the time between two."""

import time

import numpy as np

from tolman_sim.trials.arena import FRAME, ArenaScene


def main() -> None:
    for extra in (0, 30):
        scene, rng, spent = ArenaScene(100_000), np.random.default_rng(0), []
        for x, y in rng.uniform(0, 1.5, (extra, 2)):
            scene.simulation.drop(x, y, 0.03)
        tracker = scene.tracker()
        for _ in range(90):
            picture, began = scene.camera.picture(), time.process_time()
            tracker.see(scene.simulation.t, picture)
            spent.append(time.process_time() - began)
            scene.advance(FRAME)
        things, median = len(scene.movers) + extra, np.median(spent)
        print(f"{things:2} things: {1000 * median:.1f} ms, {100 * median / FRAME:.0f}% of a core at 30 Hz")
