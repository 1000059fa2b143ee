"""The timed path: the same front as in `front`, but grown best first and off the grid.

Each step goes at full speed, at half speed or nowhere, and is checked exactly along its length. Closeness
costs what it costs on the robot. Lengths are in cells, and the robot covers one cell in a unit of time.
"""

import heapq
import math
from typing import NamedTuple

import numpy as np

from tolman.arrays import Floats, Ints
from tolman_host.cir.grid import CONTACT, DRIFT, LATEST, MARGIN, X, Y, off_segment, place_at
from tolman_host.compiled import compiled

_ANGLES = np.radians([0, 14, -14, 30, -30, 50, -50, 75, -75, 105, -105, 140, -140, 180])
_MOVES = np.concatenate([np.exp(1j * _ANGLES), [0.5, 0]])  # from the bearing of the target
_WEAR = 0.03  # the cost of moving, so that the robot waits standing rather than pacing
_JERK = 0.1  # and of changing velocity


class Problem(NamedTuple):
    start: complex
    velocity: complex
    movers: Floats
    target: Floats
    walls: Floats
    detours: Floats  # [iy, ix]: a lower bound on the way round the walls to the target
    radius: float
    wall_margin: float
    beat: float
    graze_now: float
    graze_later: float
    graze_wall: float
    fade: float


@compiled
def search(problem: Problem, step: float, layers: int, greed: float, most_nodes: int) -> Floats:
    """Rows of t, x, y; none if there is no way in so many steps, or it takes more nodes to find."""
    rows, columns = problem.detours.shape
    patch = max(step / 2, max(rows, columns) / 128)  # one node is kept for each patch and step
    down, across = int(rows / patch) + 1, int(columns / patch) + 1
    best = np.full(layers * down * across, np.float32(np.inf))
    nodes = np.empty((most_nodes + len(_MOVES) + 1, 4))  # t, x, y and the cost beyond t
    parents = np.empty(len(nodes), np.int64)
    movers, walls = np.empty(len(problem.movers), np.int64), np.empty(len(problem.walls), np.int64)
    start = problem.start
    nodes[0, 0], nodes[0, 1], nodes[0, 2], nodes[0, 3], parents[0] = 0, start.real, start.imag, 0, 0
    arrived, count = -1, 1
    queue = [(0.0, 0, 0)]  # priority, node, slot in `best`
    while queue and count < most_nodes:
        priority, node, slot = heapq.heappop(queue)
        if slot == arrived:
            return _traced(nodes, parents, node)
        if np.float32(priority) > best[slot]:
            continue
        best[slot] = -1
        t, x, y, cost = nodes[node, 0], nodes[node, 1], nodes[node, 2], nodes[node, 3]
        near_movers, near_walls = _gather(problem, x, y, t, step, movers, walls)
        parent, layer = parents[node], round(t / step) + 1
        before = complex(x - nodes[parent, 1], y - nodes[parent, 2]) / step if node else problem.velocity
        run, bearing = _intercept(problem.target, x, y, t, step)

        for option in range(-1 if run <= step else 0, len(_MOVES) if layer < layers else 0):
            move, time = (bearing, run) if option < 0 else (bearing * _MOVES[option], step)
            x1, y1, t1 = x + move.real * time, y + move.imag * time, t + time
            if not (-0.5 <= x1 < columns - 0.5 and -0.5 <= y1 < rows - 0.5):
                continue
            cost1 = cost + time * (_WEAR * _squared(move) + _JERK * _squared(move - before))
            slot, left = arrived, 0.0
            if option >= 0:
                slot = (layer * down + int((y1 + 0.5) / patch)) * across + int((x1 + 0.5) / patch)
                left = _intercept(problem.target, x1, y1, t1, step)[0]
                left = greed * max(left, problem.detours[int(y1 + 0.5), int(x1 + 0.5)])
                if t1 + cost1 + left >= best[slot]:
                    continue
            if near_movers:
                cost1 += _mover_risk(problem, movers, near_movers, x, y, t, x1, y1, t1)
            if near_walls:
                cost1 += _wall_risk(problem, walls, near_walls, x, y, x1, y1)
            priority = t1 + cost1 + left
            if priority < (best[slot] if option >= 0 else np.inf):
                if option >= 0:
                    best[slot] = priority
                nodes[count, 0], nodes[count, 1], nodes[count, 2], nodes[count, 3] = t1, x1, y1, cost1
                parents[count] = node
                heapq.heappush(queue, (priority, count, slot))
                count += 1
    return np.empty((0, 3))


@compiled
def _squared(vector: complex) -> float:
    return vector.real**2 + vector.imag**2


@compiled
def _intercept(target: Floats, x: float, y: float, t: float, step: float) -> tuple[float, complex]:
    """The length and direction of a straight run to the target, were it to keep its velocity."""
    x0, y0 = place_at(target, 0, t)
    x1, y1 = place_at(target, 0, t + step)
    dx, dy, vx, vy, radius = x0 - x, y0 - y, (x1 - x0) / step, (y1 - y0) / step, target[0, CONTACT]
    outside, closing = dx * dx + dy * dy - radius * radius, radius - dx * vx - dy * vy
    if outside <= 0:
        return 0.0, 1 + 0j
    square = closing * closing + (1 - vx * vx - vy * vy) * outside
    if square < 0 or closing + math.sqrt(square) <= 0:  # it is getting away, for now
        run, vx, vy = 4 * math.sqrt(outside) + 2 * step, 0.0, 0.0
    else:
        run = outside / (closing + math.sqrt(square))
    dx, dy = dx + vx * run, dy + vy * run
    distance = math.sqrt(dx * dx + dy * dy) + 1e-30
    return run, complex(dx / distance, dy / distance)


@compiled
def _gather(
    problem: Problem, x: float, y: float, t: float, step: float, movers: Ints, walls: Ints
) -> tuple[int, int]:
    """Lists the movers and walls that can matter to one step, and counts them."""
    near_movers = near_walls = 0
    discs, segments = problem.movers, problem.walls
    for mover in range(len(discs)):
        x0, y0 = place_at(discs, mover, t)
        x1, y1 = place_at(discs, mover, t + step)
        reach = step + discs[mover, CONTACT] + discs[mover, MARGIN] + discs[mover, DRIFT]
        if off_segment(x, y, x0, y0, x1, y1)[0] < reach * reach:
            movers[near_movers] = mover
            near_movers += 1
    reach = step + problem.radius + problem.wall_margin
    for wall in range(len(segments)):
        x0, y0, x1, y1 = segments[wall, 0], segments[wall, 1], segments[wall, 2], segments[wall, 3]
        if off_segment(x, y, x0, y0, x1, y1)[0] < reach * reach:
            walls[near_walls] = wall
            near_walls += 1
    return near_movers, near_walls


@compiled
def _mover_risk(
    problem: Problem, near: Ints, count: int, x0: float, y0: float, t0: float, x1: float, y1: float, t1: float
) -> float:
    discs, risk = problem.movers, 0.0
    for index in range(count):
        mover = near[index]
        from_x, from_y = place_at(discs, mover, t0)
        to_x, to_y = place_at(discs, mover, t1)
        squared, share = off_segment(0.0, 0.0, from_x - x0, from_y - y0, to_x - x1, to_y - y1)
        bulge = (abs(discs[mover, X + 2]) + abs(discs[mover, Y + 2])) * (t1 - t0) ** 2 / 4  # of its parabola
        gap = math.sqrt(squared) - discs[mover, CONTACT] - bulge
        if gap < 0 and (t0 > 0 or share > 0):  # a robot that starts in contact may leave
            return np.inf
        when = min((t0 + share * (t1 - t0)) / problem.beat, discs[mover, LATEST])
        fade = problem.fade / (when + problem.fade)
        depth = 1 - gap / (discs[mover, MARGIN] + discs[mover, DRIFT] * (1 - fade))
        if depth > 0:
            risk += depth**4 * (problem.graze_later + problem.graze_now * fade * fade)
    return risk * (t1 - t0)


@compiled
def _wall_risk(problem: Problem, near: Ints, count: int, x0: float, y0: float, x1: float, y1: float) -> float:
    walls, depth = problem.walls, 0.0
    for index in range(count):
        wall = near[index]
        ax, ay, bx, by = walls[wall, 0], walls[wall, 1], walls[wall, 2], walls[wall, 3]
        before, after = (
            (bx - ax) * (y0 - ay) - (by - ay) * (x0 - ax),
            (bx - ax) * (y1 - ay) - (by - ay) * (x1 - ax),
        )
        left, right = (
            (x1 - x0) * (ay - y0) - (y1 - y0) * (ax - x0),
            (x1 - x0) * (by - y0) - (y1 - y0) * (bx - x0),
        )
        if before * after <= 0 and left * right <= 0 and before != 0:
            return np.inf
        at_start = off_segment(x0, y0, ax, ay, bx, by)[0]
        ends = min(off_segment(ax, ay, x0, y0, x1, y1)[0], off_segment(bx, by, x0, y0, x1, y1)[0])
        least = min(ends, off_segment(x1, y1, ax, ay, bx, by)[0])
        if least < min(problem.radius**2, at_start) - 1e-9:
            return np.inf
        depth = max(depth, 1 - (math.sqrt(least) - problem.radius) / problem.wall_margin)
    return problem.graze_wall * min(depth, 1.0) ** 2 * problem.beat


@compiled
def _traced(nodes: Floats, parents: Ints, last: int) -> Floats:
    count, node = 1, last
    while node:
        count, node = count + 1, parents[node]
    rows, node = np.empty((count, 3)), last
    for row in range(count - 1, -1, -1):
        rows[row, 0], rows[row, 1], rows[row, 2] = nodes[node, 0], nodes[node, 1], nodes[node, 2]
        node = parents[node]
    return rows
