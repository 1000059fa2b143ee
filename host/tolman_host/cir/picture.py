"""Drawings of a CIR and its path."""

from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Circle

from tolman.anticipation.situation import Answer, Situation
from tolman_host.figures import save


def draw_plan(axes: Axes, situation: Situation, answer: Answer) -> AxesImage:
    """Arrival times in colour, unreachable cells in black, and each disc where it starts, with its course."""
    rows, columns = answer.cir.shape
    left, bottom = answer.origin
    right, top = left + columns * answer.cell, bottom + rows * answer.cell
    colours = colormaps["YlGnBu"].with_extremes(bad="black")
    image = axes.imshow(answer.cir, colours, vmin=0, origin="lower", extent=(left, right, bottom, top))
    for x0, y0, x1, y1 in situation.walls:
        axes.plot([x0, x1], [y0, y1], color="grey")
    t = np.linspace(0, situation.speed**-1 * (right - left) if answer.path is None else answer.path[-1, 0])
    movers = [(mover, "darkorange") for mover in situation.movers]
    for disc, colour in [*movers, (situation.target, "limegreen")]:
        axes.add_patch(Circle((disc.x, disc.y), max(disc.radius, answer.cell), color=colour))
        course = disc.x + t * (disc.vx + t * disc.ax / 2), disc.y + t * (disc.vy + t * disc.ay / 2)
        axes.plot(*course, ":", color=colour)
    robot = situation.robot
    axes.add_patch(Circle((robot.x, robot.y), max(robot.radius, answer.cell), color="crimson"))
    if answer.path is not None:
        axes.plot(*answer.path[:, 1:].T, color="crimson", linewidth=2)
    axes.set(xlim=(left, right), ylim=(bottom, top))
    return image


def save_plan(situation: Situation, answer: Answer, path: Path) -> None:
    figure = Figure(figsize=(7, 6), layout="constrained")
    axes = figure.subplots()
    figure.colorbar(draw_plan(axes, situation, answer), label="earliest safe arrival (s); black: none")
    title = "No way" if answer.path is None else f"Arrives after {answer.path[-1, 0]:.2f} s"
    axes.set(title=title, xlabel="x (m)", ylabel="y (m)")
    save(figure, path)
