"""The planners and the on-board recall, with scikit-fmm and RVO2 as peers."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pyrvo
import skfmm

from tolman import Anticipator, Memory
from tolman.codec import pack
from tolman_host import plan
from tolman_host.cir.marching import march
from tolman_sim.crowds import orca, scenes
from tolman_sim.crowds.referee import judge, opening

SCENES = {
    "arena": scenes.arena,
    "5 people": partial(scenes.circle, people=5),
    "20 people": partial(scenes.circle, people=20),
    "doorway": scenes.doorway,
    "lane": scenes.lane,
}
SEEDS = range(100_000, 100_060)


def milliseconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return 1000 * (time.process_time() - began)


def marching() -> None:
    for side, repeats in ((80, 60), (200, 20), (1000, 3)):
        walls, start = np.zeros((side, side), bool), (side // 2, side // 8)
        level = np.ones(walls.shape)
        level[start] = 0
        ours = partial(march, walls, complex(start[1], start[0]), np.zeros((0, 7)))
        theirs = partial(skfmm.travel_time, level, np.ones(walls.shape))
        exact = np.hypot(*(np.indices(walls.shape).T - start).T)
        errors = [np.abs(solve() - exact).max() for solve in (ours, theirs)]
        mine, peer = np.median([(milliseconds(ours), milliseconds(theirs)) for _ in range(repeats)], axis=0)
        print(
            f"marching {side}²: {mine:.2f} ms, error {errors[0]:.2f} cells; "
            f"scikit-fmm {peer:.2f} ms, error {errors[1]:.2f}; {peer / mine:.1f}x"
        )


def latency() -> None:
    for name, scene in SCENES.items():
        crossings = [scene(seed) for seed in SEEDS]
        situations = [opening(crossing, step=2) for crossing in crossings]
        size = len(pack(plan(situations[0])))
        plans = [milliseconds(partial(plan, situation)) for situation in situations]
        recalls = []
        for crossing, situation in zip(crossings, situations, strict=True):
            limits = crossing.handicap
            anticipator = Anticipator(Memory.starter(), crossing.period, limits.max_accel, limits.max_turn)
            anticipator.steer(situation)
            recalls.append(milliseconds(partial(anticipator.steer, situation)))
        print(f"{name}: plan {_spread(plans)}, {size / 1000:.0f} kB; steer {_spread(recalls)}")
    situations = [opening(scenes.arena(seed)) for seed in SEEDS[:20]]
    for method in ("marching", "lattice"):
        plan(situations[0], method)
        print(f"arena, {method}: {_spread([milliseconds(partial(plan, s, method)) for s in situations])}")


def orca_against_rvo2() -> None:
    """RVO2 checks the simulated people, then drives the robot as in CrowdNav, which reports 43%."""
    errors, arrivals = [], []
    for seed in range(100_000, 100_500):
        crossing = scenes.circle(seed, 5)
        arrivals.append(judge(crossing, _steer_by_rvo2).end == "arrived")
    for seed in SEEDS[:10]:
        crossing = scenes.circle(seed, 20)
        goals = -crossing.places[0]
        for step in range(1, 60):
            places, velocities = crossing.places[step], crossing.velocities[step]
            errors.extend(np.abs(_rvo2_step(places, velocities, goals) - crossing.velocities[step + 1]))
    print(f"ORCA people against RVO2: 99.9% of velocities within {np.percentile(errors, 99.9):.1g} m/s")
    print(f"RVO2 as the robot among 5 people: {100 * np.mean(arrivals):.1f}% arrive")


def _rvo2_step(places, velocities, goals):
    simulator = pyrvo.RVOSimulator(0.25, orca.SIGHT, orca.NEIGHBOURS, orca.HORIZON, orca.HORIZON, 0.31, 1.0)
    for place, velocity, goal in zip(places, velocities, goals, strict=True):
        agent, wanted = (
            simulator.add_agent((place.real, place.imag)),
            (goal - place) / max(abs(goal - place), 1),
        )
        simulator.set_agent_velocity(agent, (velocity.real, velocity.imag))
        simulator.set_agent_pref_velocity(agent, (wanted.real, wanted.imag))
    simulator.do_step()
    return np.array([complex(*simulator.get_agent_velocity(k).to_tuple()) for k in range(len(places))])


def _steer_by_rvo2(situation):
    everyone = [situation.robot, *situation.movers]
    places, velocities = [complex(m.x, m.y) for m in everyone], [complex(m.vx, m.vy) for m in everyone]
    velocity = _rvo2_step(places, velocities, [complex(situation.target.x, situation.target.y), *places[1:]])[
        0
    ]
    return velocity.real, velocity.imag


def _spread(times: list[float]) -> str:
    return f"{np.median(times):.2f} ms (p95 {np.percentile(times, 95):.2f})"


def main() -> None:
    marching()
    latency()
    orca_against_rvo2()
