"""Mazes of right-angled corridors, with a route from a dead end through a given number of junctions."""

from itertools import pairwise, product
from random import Random

import numpy as np

from tolman.signals import Wall
from tolman_sim.paths import Line
from tolman_sim.world import World
from tolman_sim.worlds.course import Course

CORRIDOR = 1.2  # m wide, as in the T-maze
NODES = 6  # along each side
PITCH = (2.2, 3.6)  # m between corridors

Node = tuple[int, int]
Links = dict[Node, list[Node]]


def maze(random: Random, junctions: int, *, legs: int = 1, regular: bool = False) -> Course:
    """In a `regular` maze all corridors are the same distance apart, so that its places look alike."""
    routes: list[list[Node]] = []
    while not routes:
        links = _spanning_tree(random)
        routes = [route for route in _routes(links) if sum(len(links[n]) > 2 for n in route) == junctions]
    route = random.choice(routes)
    pitch = random.uniform(*PITCH)
    xs, ys = (
        np.cumsum([pitch if regular else random.uniform(*PITCH) for _ in range(NODES)]).tolist() for _ in "xy"
    )
    cuts = [0, *sorted(random.sample(range(1, len(route) - 1), legs - 1)), len(route) - 1]
    lines = [Line([(xs[i], ys[j]) for i, j in route[first : last + 1]]) for first, last in pairwise(cuts)]
    return Course(World(_walls(links, xs, ys)), tuple(line.part(0, line.length) for line in lines))


def _spanning_tree(random: Random) -> Links:
    """Grows from a random node, mostly at its newest tip, which gives both long runs and side turnings."""
    growing = [(random.randrange(NODES), random.randrange(NODES))]
    links: Links = {growing[0]: []}
    while growing:
        i, j = node = growing[-1] if random.random() < 0.5 else random.choice(growing)
        beside = [(i + 1, j), (i - 1, j), (i, j + 1), (i, j - 1)]
        new = [other for other in beside if other not in links and min(other) >= 0 and max(other) < NODES]
        if not new:
            growing.remove(node)
            continue
        other = random.choice(new)
        links[node].append(other)
        links[other] = [node]
        growing.append(other)
    return links


def _routes(links: Links) -> list[list[Node]]:
    """Every way from one dead end to another."""
    partial = [[node, others[0]] for node, others in links.items() if len(others) == 1]
    routes = []
    while partial:
        route = partial.pop()
        if onward := [node for node in links[route[-1]] if node != route[-2]]:
            partial += [[*route, node] for node in onward]
        else:
            routes.append(route)
    return routes


def _walls(links: Links, xs: list[float], ys: list[float]) -> list[Wall]:
    walls = []
    for ((i, j), others), (di, dj) in product(links.items(), ((1, 0), (-1, 0), (0, 1), (0, -1))):
        half_x, half_y = di * CORRIDOR / 2, dj * CORRIDOR / 2
        x, y = xs[i] + half_x, ys[j] + half_y
        if (i + di, j + dj) not in others:
            walls.append((x + half_y, y + half_x, x - half_y, y - half_x))
        elif di + dj > 0:
            to_x, to_y = xs[i + di] - half_x, ys[j + dj] - half_y
            walls += [(x + s * half_y, y + s * half_x, to_x + s * half_y, to_y + s * half_x) for s in (1, -1)]
    return walls
