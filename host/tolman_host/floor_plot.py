"""Draws a robot's floor, and beside it each join that is proposed."""

import io
import math
from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D
from PIL import Image

from tolman.link.floor import Floor, Line, Offer
from tolman.mapping.picture import UNKNOWN, WALL
from tolman_host.figures import ALARM, TAUGHT, name_places

_TICK = 5  # metres between the numbers along a route
_MOST_NAMED = 20
_COLUMNS = 3
_ON_A_LINE = 0.5  # m
_BARS = {"closed": ALARM, "shut": "#ef6c00", "retaught": TAUGHT}


def draw_floor(floor: Floor) -> Figure:
    rows = math.ceil(len(floor.proposals) / _COLUMNS)
    figure = Figure(figsize=(13, 9 + 4.5 * rows), layout="constrained")
    grid = figure.add_gridspec(1 + rows, _COLUMNS, height_ratios=[2, *[1] * rows])
    axes = _panel(figure.add_subplot(grid[0, :]), floor, range(len(floor.images)))
    for number, line in enumerate(floor.lines):
        _draw_line(axes, line, f"C{number % 10}")
    for closed in (each for each in floor.closures if each.points):
        style = {"color": _BARS[closed.kind], "alpha": 0.5, "linewidth": 9, "markersize": 7}
        axes.plot(*zip(*closed.points, strict=True), "s-", **style)  # type: ignore[arg-type]
    name_places(axes, floor.places)
    handles = list(axes.lines[: min(len(floor.lines), _MOST_NAMED)])
    for text in figure.legend(
        handles, [line.route for line in floor.lines[:_MOST_NAMED]], loc="outside right upper"
    ).texts:
        text.set_parse_math(False)
    apart = f" The {len(floor.images)} parts lie side by side, as nothing ties them." * (
        len(floor.images) > 1
    )
    axes.set_title(f"The numbers are metres along each route.{apart}", fontsize=10)
    for index, offer in enumerate(floor.proposals):
        _draw_offer(figure.add_subplot(grid[1 + index // _COLUMNS, index % _COLUMNS]), floor, offer)
    return figure


def _panel(axes: Axes, floor: Floor, parts: Iterable[int]) -> Axes:
    for image in (floor.images[part] for part in parts):
        (left, bottom), size = image.origin, image.resolution
        extent = left, left + size * image.width, bottom, bottom + size * image.height
        axes.imshow(np.asarray(Image.open(io.BytesIO(image.png))), "gray", vmin=0, vmax=255, extent=extent)
        axes.update_datalim([extent[::2], extent[1::2]])
    axes.set_facecolor(str(UNKNOWN / 255))
    axes.set_aspect("equal", adjustable="datalim")
    axes.autoscale()
    return axes


def _draw_line(axes: Axes, line: Line, colour: str) -> None:
    along, x, y = np.array(line.points).T
    axes.plot(x, y, color=colour, linewidth=1.5)
    for metres in range(_TICK, math.ceil(along[-1]), _TICK):
        at = float(np.interp(metres, along, x)), float(np.interp(metres, along, y))
        axes.annotate(str(metres), at, color=colour, fontsize=8, xytext=(2, 2), textcoords="offset points")


def _draw_offer(axes: Axes, floor: Floor, offer: Offer) -> None:
    """The part that would move is laid over the other in red."""
    onto = next(line.part for line in floor.lines if line.route == offer.other)
    _panel(axes, floor, [onto])
    move, image = Affine2D().rotate(offer.move[2]).translate(*offer.move[:2]), floor.images[offer.part]
    row, column = np.nonzero(np.asarray(Image.open(io.BytesIO(image.png)))[::-1] == WALL)
    walls = image.origin + image.resolution * (np.column_stack([column, row]) + 0.5)
    axes.plot(*move.transform(walls).T, ".", color=ALARM, markersize=1, alpha=0.4)
    places = {}
    for line in (line for line in floor.lines if line.part in (onto, offer.part)):
        points, moved = np.array(line.points)[:, 1:], line.part == offer.part
        shown = move.transform(points) if moved else points
        axes.plot(*shown.T, color=ALARM if moved else TAUGHT)
        for name, point in floor.places.items():
            if (gaps := np.hypot(*(points - point).T)).min() < _ON_A_LINE:
                places[name] = tuple(shown[gaps.argmin()])
    name_places(axes, places)
    axes.set_title(f"Proposal {offer.id}: {offer.route} onto {offer.other}", parse_math=False, fontsize=10)
