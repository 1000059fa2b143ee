"""Drawings of worlds and of what drove through them."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import is_color_like
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Polygon

from tolman.arrays import Floats
from tolman.status import Point
from tolman_host.figures import ALARM, DRIVEN, INK, TAUGHT, name_places
from tolman_sim.world import World


def draw_world(axes: Axes, world: World, colour: str = INK) -> None:
    axes.add_collection(LineCollection(list(world.segments.reshape(-1, 2, 2)), colors=colour, linewidths=1))
    for x, y, radius in world.discs:
        axes.add_patch(Circle((x, y), radius, color=colour))
    for marker in world.markers:
        shade = marker.label if is_color_like(marker.label) else "magenta"
        axes.add_patch(Circle((marker.x, marker.y), marker.radius, color=shade))
    for well in world.stairs:
        axes.add_patch(Polygon(well.corners(), fill=False, hatch="////", color="darkorange"))
    axes.set_aspect("equal")
    axes.autoscale_view()


def draw_drives(
    title: str,
    world: World,
    *,
    taught: Sequence[Floats],
    driven: Floats,
    places: Mapping[str, Point],
    contacts: Sequence[Point],
    world_before: World | None = None,
) -> Figure:
    """Tracks are rows of x, y. Where things stood during teaching shows faintly."""
    figure = Figure(figsize=(10, 8), layout="constrained")
    axes = figure.subplots()
    if world_before is not None:
        draw_world(axes, world_before, "#ffcc80")
    draw_world(axes, world)
    for k, track in enumerate(taught):
        axes.plot(*track.T, color=TAUGHT, linewidth=3, label=None if k else "taught")
    carried = np.flatnonzero(np.hypot(*np.diff(driven, axis=0).T) > 0.5) + 1
    axes.plot(*np.insert(driven, carried, np.nan, axis=0).T, color=DRIVEN, linewidth=1.2, label="driven")
    axes.plot(*driven[-1:].T, "s", color=DRIVEN, label="stopped")
    if contacts:
        axes.plot(*np.array(contacts).T, "x", color=ALARM, markersize=10, label="contact", zorder=5)
    name_places(axes, places)
    points = np.vstack([*taught, driven])
    low = np.maximum(points.min(axis=0) - 4, np.minimum(world.bounds[:2], points.min(axis=0)) - 0.5)
    high = np.minimum(points.max(axis=0) + 4, np.maximum(world.bounds[2:], points.max(axis=0)) + 0.5)
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), xlabel="x (m)", ylabel="y (m)")
    axes.set_title(title, fontsize=10, wrap=True, parse_math=False)
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    return figure
