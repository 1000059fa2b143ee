"""How particles move with the robot's own measure of its motion."""

import math

import numpy as np

from tolman.arrays import Ints
from tolman.fixed_point import (
    METRE,
    ONE,
    RADIAN,
    SHIFT,
    RandomGenerator,
    Spot,
    cos_sin,
    degrees,
    metres,
    scaled,
)
from tolman.localization.parameters import MotionNoise
from tolman.localization.particles import EVENT, HEADING, MISMATCH, SPEED_GAIN, TURN_GAIN, X, Y
from tolman.mapping.atlas import Atlas

NOMINAL_SPEED = metres(1)  # each second, for a log with no motion in it
# Of speed. They are wide even with encoders, as the teacher may have had none.
_LEAST_GAIN, _MOST_GAIN = ONE * 5 // 7, ONE * 7 // 5
_GAIN_MEMORY, _MISMATCH_MEMORY = 100, 30  # metres
_UNIFORM_RANGE = round(2 * math.sqrt(3) * ONE)


def move(cloud: Ints, step: Spot, atlas: Atlas, noise: MotionNoise, random: RandomGenerator) -> None:
    distance, turn = math.isqrt(step.x**2 + step.y**2), abs(step.heading) * ONE // RADIAN
    root_effort = math.isqrt((distance + turn // 12) * ONE)
    heading_spread = math.isqrt((noise.veer**2 * distance + noise.turn**2 * turn) // ONE)
    spreads = [
        scaled(noise.along, root_effort),
        scaled(noise.aside, root_effort),
        scaled(heading_spread, RADIAN),
        scaled(noise.gain_drift, root_effort),
        scaled(noise.gain_drift, math.isqrt((distance + turn) * ONE)),
        scaled(noise.mismatch, math.isqrt(2 * distance * ONE // _MISMATCH_MEMORY)),
    ]
    draws = random.uniform(7, cloud.shape[1])
    errors = scaled(draws[:6], np.array(spreads)[:, None])
    skidded = draws[6] < scaled(scaled(noise.skids, distance) - ONE // 2, _UNIFORM_RANGE)
    for particle in skidded.nonzero()[0].tolist():
        errors[0, particle] += scaled(draws.item(0, particle), noise.skid_distance)
        errors[2, particle] += scaled(draws.item(2, particle), noise.skid_angle)

    ahead = scaled(cloud[SPEED_GAIN], step.x) + errors[0]
    aside = scaled(cloud[SPEED_GAIN], step.y) + errors[1]
    cos, sin = cos_sin(cloud[HEADING])
    cloud[X] += (ahead * cos - aside * sin + ONE // 2) >> SHIFT
    cloud[Y] += (ahead * sin + aside * cos + ONE // 2) >> SHIFT
    # Unequal wheels bent the lesson too, so their error cancels the way that it went, and doubles the other.
    against = ONE - cos_sin(cloud[HEADING] - atlas.heading.take(cloud[EVENT]))[0]
    bend = scaled(scaled(cloud[MISMATCH], against), scaled(step.x, RADIAN))
    cloud[HEADING] += scaled(cloud[TURN_GAIN], step.heading) + bend
    cloud[HEADING:EVENT] += errors[2:]
    gains = cloud[SPEED_GAIN:MISMATCH]
    gains += scaled(ONE - gains, distance // _GAIN_MEMORY)
    cloud[MISMATCH] -= scaled(cloud[MISMATCH], distance // _MISMATCH_MEMORY)
    # Or a wrong guess in a bare corridor would put off the corner that refutes it, by hardly moving.
    cloud[SPEED_GAIN] = np.minimum(np.maximum(cloud[SPEED_GAIN], _LEAST_GAIN), _MOST_GAIN)


def slide(cloud: Ints, distance: int, random: RandomGenerator) -> None:
    """Moves particles along a route that was logged without its motion, and so lies straight along x."""
    noise = random.bell(3, cloud.shape[1])
    leaps = np.where(noise[2] > ONE * 13 // 10, metres(0.4), math.isqrt(abs(distance) * METRE) // 3)
    cloud[X] += distance + scaled(noise[0], leaps)
    cloud[Y] = 0
    cloud[HEADING] = cloud[HEADING] // 2 + scaled(noise[1], degrees(3))


def blur(
    cloud: Ints, distance: int, angle: int, share: int, noise: MotionNoise, random: RandomGenerator
) -> None:
    """Adds an error of pose, and a share of all the doubt that there can be about the wheels."""
    gain, mismatch = scaled(noise.gain_spread, share), scaled(noise.mismatch, share)
    spreads = np.array([distance, distance, angle, gain, gain, mismatch])[:, None]
    cloud[:EVENT] += scaled(random.bell(6, cloud.shape[1]), spreads)
