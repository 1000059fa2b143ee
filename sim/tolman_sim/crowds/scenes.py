"""The seeded scenes in which dodging is judged."""

from dataclasses import replace

import numpy as np

from tolman.anticipation.scene import Points
from tolman.arrays import Bools
from tolman.signals import Mover, Wall
from tolman_sim.crowds import orca
from tolman_sim.crowds.crossing import Crossing, Handicap, clock, direction, disc
from tolman_sim.world import outline

ARENA_SIDE = 1.5
ARENA_SPEED = 0.56
ARENA_FENCE = tuple(outline([(0, 0), (ARENA_SIDE, 0), (ARENA_SIDE, ARENA_SIDE), (0, ARENA_SIDE)]))


def arena(seed: int, acceleration: float = 0.0) -> Crossing:
    """Villacorta-Atienza and Makarov's arena: one to three movers, each timed to hit the straight run."""
    rng = np.random.default_rng(seed)
    while True:
        start = complex(*rng.uniform(0.1, ARENA_SIDE - 0.1, 2))
        goal = start + rng.uniform(1.0, 1.3) * direction(rng)
        if _in_arena(goal):
            return _among_interceptors(rng, start, goal, acceleration)


def chase(seed: int) -> Crossing:
    """The arena with a moving target, which stays inside for at least 1.5 s after it could first be met."""
    rng = np.random.default_rng(seed)
    while True:
        start, meeting = rng.uniform(0.1, ARENA_SIDE - 0.1, 4).view(complex)
        velocity, seconds = rng.uniform(0.1, 0.4) * direction(rng), abs(meeting - start) / ARENA_SPEED
        first = meeting - velocity * seconds
        if seconds > 1.3 and _in_arena(first) and _in_arena(meeting + 1.5 * velocity):
            return replace(_among_interceptors(rng, start, meeting, 0.0), target=disc(first, 0.05, velocity))


def circle(seed: int, people: int) -> Crossing:
    """CrowdNav's circle crossing (Chen et al., 2019), with a robot that the people cannot see."""
    rng = np.random.default_rng(seed)
    starts = np.array([-4j])
    while len(starts) <= people:
        spots = 4 * np.exp(2j * np.pi * rng.random(4000)) + rng.uniform(-0.5, 0.5, 8000).view(complex)
        starts = starts[:1]  # start afresh if the circle fills up too soon
        while len(starts) <= people and len(spots := spots[_apart(spots, starts[-1])]):
            starts = np.append(starts, spots[0])
    period, them = 0.25, starts[1:]
    places = orca.walk(them, -them, 0.31, 1.0, period, 96)  # ORCA is given a centimetre to spare
    velocities = np.diff(places, axis=0, prepend=places[:1]) / period
    return Crossing(disc(-4j, 0.3), 1.0, disc(4j, 0.3), period, places, velocities, np.full(people, 0.3))


def doorway(seed: int) -> Crossing:
    """A corridor 1 m wide, crossed by two opposed files of people. Both open a gap, but only after a wait."""
    rng = np.random.default_rng(seed)
    period, lane, door, spacing, gap = 0.25, 0.35, 0.7, 0.85, 2.6
    t, delay = clock(25, period), rng.uniform(1.5, 6)
    firsts, speeds = [], []
    for side in (-1, 1):
        speed = side * rng.uniform(0.7, 1.1)
        ranks = gap / 2 + spacing * np.arange(30)
        centre = 1j * side * lane - speed * (2.25 + side * lane + delay)
        firsts.append(centre + side * np.concatenate([ranks[:16], -ranks]))
        speeds.append(np.full(len(firsts[-1]), speed + 0j))
    first, velocity = np.concatenate(firsts), np.concatenate(speeds)
    walls: list[Wall] = []
    for end in (-1, 1):
        walls.append((-0.5, 3 * end, 0.5, 3 * end))
        for side in (-1, 1):
            walls.append((side / 2, end * door, side / 2, 3 * end))
            walls.append((side / 2, end * door, side * 4, end * door))
    places = first + velocity * t
    velocities, radii = np.broadcast_to(velocity, places.shape), np.full(len(first), 0.3)
    return Crossing(disc(-2.25j, 0.3), 1.0, disc(2.25j, 0.3), period, places, velocities, radii, walls=walls)


def gathering(seed: int) -> Crossing:
    """People who stand in a ragged line between the robot and a goal just beyond them."""
    rng = np.random.default_rng(seed)
    along = rng.uniform(0.7, 1.45, rng.integers(3, 11)).cumsum()
    line = along - rng.uniform(0, along[-1]) + 1j * rng.uniform(-0.4, 0.4, len(along))
    start, goal = (
        complex(rng.uniform(-2, 2), side * rng.uniform(1.2, far)) for side, far in ((-1, 4), (1, 2))
    )
    places = line + 0 * clock(25, 0.25)
    return Crossing(disc(start, 0.3), 1.0, disc(goal, 0.3), 0.25, places, 0 * places, np.full(len(line), 0.3))


def stressed_arena(seed: int) -> Crossing:
    return replace(arena(seed), handicap=Handicap(0.01, 0.05, late_steps=1, max_accel=2.0))


def stressed_circle(seed: int) -> Crossing:
    return replace(circle(seed, 5), handicap=Handicap(0.05, 0.1, late_steps=1, max_accel=1.0))


def lane(seed: int) -> Crossing:
    """A slow differential robot that must keep within 0.5 m of its route, met and crossed by walkers."""
    rng = np.random.default_rng(seed)
    period, speed, length = 0.1, 0.3, rng.uniform(1.5, 3)
    left, right = (min(0.65, rng.uniform(0.4, 1.2)) for _ in range(2))
    posts = np.arange(-0.5, length + 1, 0.5).tolist()
    walls = [(x, y, x + 0.5, y) for y in (left, -right) for x in posts]
    firsts: list[complex] = []
    velocities: list[complex] = []
    for _ in range(rng.integers(1, 4)):
        seconds = rng.uniform(3, length / speed)
        if firsts or rng.random() < 0.5:
            heading, aside = 1j * rng.choice([-1, 1]) * np.exp(1j * rng.uniform(-0.8, 0.8)), 0.0
        else:  # along the lane, leaving room on one side
            heading, aside = rng.choice([-1, -1, 1]), rng.uniform(0.1, 0.35) * (1 if left < right else -1)
        velocities.append(rng.uniform(0.5, 1.2) * complex(heading))
        firsts.append(speed * seconds + 1j * aside - velocities[-1] * seconds)
        if abs(firsts[-1]) < 1.5:
            firsts[-1] -= velocities[-1] * 2
    places = np.array(firsts) + np.array(velocities) * clock(30, period)
    return Crossing(
        Mover(0, 0, vx=speed, radius=0.15, heading=0.0),
        speed,
        disc(length, 0.1),
        period,
        places,
        np.broadcast_to(velocities, places.shape),
        np.full(len(firsts), 0.2),
        walls=walls,
        handicap=Handicap(0.03, 0.05, late_steps=1, max_accel=1.0, max_turn=1.2),
    )


def _apart(spots: Points, start: complex) -> Bools:
    """Which spots are far enough from someone's start and from their goal, across the circle."""
    return np.asarray(np.minimum(np.abs(spots - start), np.abs(spots + start)) >= 0.8)


def _in_arena(point: complex) -> bool:
    return all(0.1 <= part <= ARENA_SIDE - 0.1 for part in (point.real, point.imag))


def _among_interceptors(
    rng: np.random.Generator, start: complex, goal: complex, acceleration: float
) -> Crossing:
    count, movers = rng.integers(1, 4), list[tuple[complex, complex, complex]]()
    while len(movers) < count:
        share = rng.uniform(0.25, 0.85)
        seconds = share * abs(goal - start) / ARENA_SPEED
        velocity, bend = rng.uniform(0.35, 0.75) * direction(rng), acceleration * direction(rng)
        first = start + share * (goal - start) - velocity * seconds - bend * seconds**2 / 2
        if abs(first - start) > 0.3:
            movers.append((first, velocity, bend))
    firsts, velocities, bends = np.array(movers).T
    t = clock(8, 0.1)
    return Crossing(
        disc(start, 0.05),
        ARENA_SPEED,
        disc(goal, 0.05),
        0.1,
        firsts + velocities * t + bends * t**2 / 2,
        velocities + bends * t,
        rng.uniform(0.05, 0.1, count),
        bends,
        ARENA_FENCE,
    )
