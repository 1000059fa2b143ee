"""Where a ring of sonars cannot see."""

import itertools

import numpy as np

from tolman.arrays import Bools, Floats
from tolman.config.robot import Robot
from tolman.fixed_point import TURN
from tolman.mapping.survey import ONE_WAY
from tolman.perception.ring import Ring

CHECKED_AT = 0.5  # metres from the rim
ROWS = 21
NOTABLE_WIDTH = 0.02


def seen(robot: Robot, x: Floats, y: Floats) -> Bools:
    """Whether each point, in the robot's frame, lies in some sonar's cone."""
    at_x, at_y, heading, cone, reach = np.array([sensor[:5] for sensor in robot.sensors]).T
    seen_as = (x[..., None] - at_x + 1j * (y[..., None] - at_y)) * np.exp(-1j * heading)
    inside = (np.abs(np.angle(seen_as)) <= cone / 2 + 1e-9) & (seen_as.real < reach)
    return np.asarray(inside.any(axis=-1))


def blind_arcs(robot: Robot) -> list[tuple[float, float]]:
    """The bearing in degrees and the width in metres of each gap, half a metre out. Widest first."""
    reach = robot.body.radius + min(CHECKED_AT, robot.sonar.max_range / 2)
    angles = robot.sonar.bearings[0] + np.radians(np.arange(0, 360, 0.1))  # from inside a cone
    covered = seen(robot, reach * np.cos(angles), reach * np.sin(angles))
    arcs = []
    for is_covered, run in itertools.groupby(zip(angles, covered, strict=True), key=lambda pair: pair[1]):
        gap = [angle for angle, _ in run]
        width = float(gap[-1] - gap[0]) * reach
        if not is_covered and width >= NOTABLE_WIDTH:
            arcs.append((float(np.degrees(np.mean(gap)) + 180) % 360 - 180, width))
    return sorted(arcs, key=lambda arc: -round(arc[1], 2))


def about_the_way_back(robot: Robot) -> str | None:
    """On the way back a sensor hears what the one opposite heard in the lesson, if there is such a one."""
    ring = Ring.of(robot)
    if not ring.sees_behind:
        return ONE_WAY
    bearings = np.array(ring.bearings)
    from_opposite = np.abs((bearings[:, None] - bearings) % TURN - TURN // 2)
    paired = int((from_opposite <= ring.cone // 2).any(axis=1).sum())
    if paired > len(bearings) / 2:
        return None
    return (
        f"only {paired} of its {len(bearings)} range sensors have another that faces the opposite way, so it "
        "drives a route backwards more slowly than an even ring, and may get lost on the way back"
    )


def draw_ring(robot: Robot) -> str:
    reach = robot.body.radius + 2 * CHECKED_AT
    # Ahead is up. A character is about twice as tall as it is wide.
    y, x = np.meshgrid(np.linspace(reach, -reach, 2 * ROWS - 1), np.linspace(reach, -reach, ROWS))
    out = np.hypot(x, y)
    cells = np.select([out <= robot.body.radius, out > reach, seen(robot, x, y)], ["O", " ", "."], "#")
    lines = ["From above, facing up, to 1 m:  O robot   . seen   # blind"]
    lines += ["".join(row).rstrip() for row in cells]
    gaps = [f"{width * 100:.0f} cm at {round(bearing)}°" for bearing, width in blind_arcs(robot)]
    return "\n".join([*lines, f"Gaps half a metre out: {', '.join(gaps) or 'none'}."])
