"""Rates of turn and of travel, worked out from echoes alone."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tolman.arrays import Floats
from tolman.config.robot import Robot
from tolman.setup.trace import Echo, Trace

SETTLING = 0.7  # seconds for a motor to reach its speed
HARMONICS = 12
MUST_EXPLAIN = 0.4  # of what standing still leaves unexplained
FEWEST_ECHOES, MOST_ECHOES = 4 * HARMONICS, 3000  # a lidar gives several times more


def turn_rate(trace: Trace, robot: Robot, pivot_left: float, fastest: float) -> float:
    """The rate at which the robot turned about a point that far to its left; 0 if it did not.

    As it turns, each sonar sweeps the same surroundings. At the true rate all echoes fall on one curve of
    nearness against direction, whatever the room's shape, and at any other rate they scatter.
    """
    steady = [echo for echo in _without_dropouts(trace) if echo.t > SETTLING and echo.distance > 0]
    if len(steady) < FEWEST_ECHOES:
        return 0.0
    t, numbers, distance = np.array(steady[:: math.ceil(len(steady) / MOST_ECHOES)]).T
    sonars = numbers.astype(int)
    bearings = np.array(robot.sonar.bearings)[sonars]
    rims = np.array([sensor.along + sensor.inset(robot.body.radius) for sensor in robot.sensors])[sonars]
    nearness = 1 / (distance + rims + np.abs(pivot_left) - pivot_left * np.sin(bearings))

    def misfits(rate: float, weights: Floats) -> Floats:
        waves = np.exp(1j * np.outer(bearings + rate * t, np.arange(HARMONICS + 1)))
        basis = np.hstack([waves.real, waves.imag[:, 1:]])
        weighted = basis.T * weights
        curve = np.linalg.solve(weighted @ basis + 1e-3 * np.eye(basis.shape[1]), weighted @ nearness)
        return np.asarray(nearness - basis @ curve)

    def best(rates: Floats, weights: Floats) -> float:
        return float(min(rates, key=lambda rate: weights @ misfits(rate, weights) ** 2))

    step, even = 0.25 / trace.seconds, np.ones(len(t))
    rate = best(np.arange(-fastest, fastest, step), even)
    misfit = misfits(rate, even)
    standing = nearness - (np.bincount(sonars, nearness) / np.maximum(np.bincount(sonars), 1))[sonars]
    if misfit @ misfit >= (1 - MUST_EXPLAIN) * (standing @ standing):
        return 0.0
    weights = 1 / (1 + (misfit / (2 * np.median(np.abs(misfit)) + 1e-6)) ** 2)  # discounts missed echoes
    return best(rate + np.linspace(-step, step, 41), weights)


def _without_dropouts(trace: Trace) -> Iterator[Echo]:
    """A long silence says that the way is open. One or two missed echoes say nothing."""
    for sonar in range(len(trace.state.sonar)):
        echoes = (echo for echo in trace.echoes if echo.sonar == sonar)
        for silent, group in itertools.groupby(echoes, key=lambda echo: echo.distance == math.inf):
            if len(run := list(group)) > 2 or not silent:
                yield from run


class Run(NamedTuple):
    """One drive towards the wall or away from it, between two ranges taken at rest."""

    before: float
    after: float
    seconds: float  # for which the command was held
    t: Floats
    ranges: Floats


def speed_and_overrun(runs: Sequence[Run]) -> tuple[float, float]:
    """The steady speed, and how far the robot rolls after it is told to stop."""
    mean_speed = sum(abs(run.after - run.before) for run in runs) / sum(run.seconds for run in runs)
    steady = [(run, run.t > SETTLING) for run in runs]
    time_left = np.concatenate([run.seconds - run.t[kept] for run, kept in steady])
    way_left = np.concatenate(
        [(run.ranges[kept] - run.after) * math.copysign(1, run.before - run.after) for run, kept in steady]
    )
    misfit = way_left - mean_speed * time_left
    misfit -= np.median(misfit)
    sound = np.abs(misfit) <= 5 * np.median(np.abs(misfit)) + 0.005
    time_left, way_left = time_left[sound], way_left[sound]
    (slope, _), covariance = np.polyfit(time_left, way_left, 1, cov=True)
    # The ranges at rest are the more exact, unless the robot takes much longer to stop than to start.
    speed = mean_speed if abs(slope - mean_speed) < 2.5 * math.sqrt(covariance[0, 0]) else float(slope)
    return speed, float(np.mean(way_left - speed * time_left))
