"""People who avoid each other by optimal reciprocal collision avoidance (van den Berg et al., 2011).

Each neighbour allows a half-plane of velocities: those to the left of a directed line. A person takes the
allowed velocity nearest to the one wanted or, in a crush, the one that breaks the rules least.
"""

import math

import numpy as np

from tolman.anticipation.scene import Points
from tolman_host.compiled import compiled

NEIGHBOURS = 10
SIGHT = 10.0  # metres
HORIZON = 5.0  # seconds
_PARALLEL = 1e-5


@compiled
def walk(starts: Points, goals: Points, radius: float, speed: float, period: float, steps: int) -> Points:
    """Everyone's position at each step, (steps + 1, people). They slow over the last second of the way."""
    places = np.empty((steps + 1, len(starts)), np.complex128)
    velocities, chosen = np.zeros(len(starts), np.complex128), np.zeros(len(starts), np.complex128)
    lines = np.empty((NEIGHBOURS, 2), np.complex128)  # a point and a direction
    distances = np.empty(len(starts))
    for person in range(len(starts)):
        places[0, person] = starts[person]
    for step in range(steps):
        here = places[step]
        for person in range(len(starts)):
            for other in range(len(starts)):
                distances[other] = np.inf if other == person else _length(here[other] - here[person])
            count = 0
            while count < NEIGHBOURS and distances.min() < SIGHT:
                other = int(distances.argmin())
                closing = velocities[person] - velocities[other]
                change, lines[count, 1] = _escape(here[other] - here[person], closing, 2 * radius, period)
                lines[count, 0], distances[other] = velocities[person] + change / 2, np.inf
                count += 1
            wanted = goals[person] - here[person]
            chosen[person] = _choose(lines[:count], wanted * speed / max(_length(wanted), speed), speed)
        for person in range(len(starts)):
            velocities[person] = chosen[person]
            places[step + 1, person] = here[person] + chosen[person] * period
    return places


@compiled
def _length(vector: complex) -> float:
    return math.sqrt(vector.real**2 + vector.imag**2)


@compiled
def _escape(offset: complex, closing: complex, contact: float, period: float) -> tuple[complex, complex]:
    """The least change that takes a relative velocity to the edge of the collision cone, and that edge."""
    distance = _length(offset)
    horizon = HORIZON if distance > contact else period
    from_tip = closing - offset / horizon
    seen = from_tip * offset.conjugate()
    if distance <= contact or seen.real < -contact * _length(from_tip):
        outward = from_tip / _length(from_tip)
        return (contact / horizon - _length(from_tip)) * outward, -1j * outward
    side = 1 if seen.imag > 0 else -1
    edge = offset * complex(side * math.sqrt(distance**2 - contact**2), contact) / distance**2
    return (closing * edge.conjugate()).real * edge - closing, edge


@compiled
def _breach(lines: Points, index: int, velocity: complex) -> float:
    along_line: complex = (lines[index, 0] - velocity) * lines[index, 1].conjugate()
    return along_line.imag


@compiled
def _nearest_allowed(lines: Points, wanted: complex, speed: float) -> tuple[complex, int]:
    """Takes on the lines one by one. Also says how many could be obeyed."""
    velocity = wanted * speed / max(_length(wanted), speed)
    for index in range(len(lines)):
        if _breach(lines, index, velocity) <= 0:
            continue
        point, direction = lines[index, 0], lines[index, 1]
        centre = -point * direction.conjugate()
        if abs(centre.imag) > speed:
            return velocity, index
        half = math.sqrt(speed**2 - centre.imag**2)
        low, high = centre.real - half, centre.real + half
        for earlier in range(index):
            slant, breach = (direction * lines[earlier, 1].conjugate()).imag, _breach(lines, earlier, point)
            if slant > _PARALLEL:
                low = max(low, breach / slant)
            elif slant < -_PARALLEL:
                high = min(high, breach / slant)
            elif breach > 0:
                return velocity, index
        if low > high:
            return velocity, index
        velocity = point + direction * min(max(((wanted - point) * direction.conjugate()).real, low), high)
    return velocity, len(lines)


@compiled
def _choose(lines: Points, wanted: complex, speed: float) -> complex:
    velocity, obeyed = _nearest_allowed(lines, wanted, speed)
    worst, ties = 0.0, np.empty_like(lines)
    for index in range(obeyed, len(lines)):
        if _breach(lines, index, velocity) <= worst:
            continue
        # Go as far into this line's half-plane as is possible without breaking an earlier one by more.
        point, direction, count = lines[index, 0], lines[index, 1], 0
        for earlier in range(index):
            slant = direction * lines[earlier, 1].conjugate()
            if abs(slant.imag) > _PARALLEL:
                ties[count, 0] = point + direction * _breach(lines, earlier, point) / slant.imag
            elif slant.real < 0:
                ties[count, 0] = (point + lines[earlier, 0]) / 2
            else:
                continue
            ties[count, 1] = (lines[earlier, 1] - direction) / _length(lines[earlier, 1] - direction)
            count += 1
        deepest, obeyed_ties = _nearest_allowed(ties[:count], 1e9j * direction, speed)
        if obeyed_ties == count:
            velocity = deepest
        worst = _breach(lines, index, velocity)
    return velocity
