"""What the pictures that commands draw have in common."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tolman.errors import InputError
from tolman.status import Point

INK, TAUGHT, DRIVEN, ALARM = "#263238", "#90a4ae", "#1565c0", "#d32f2f"


def name_places(axes: Axes, places: Mapping[str, Point]) -> None:
    for name, point in places.items():
        axes.plot(*point, "o", color=INK, markerfacecolor="white", zorder=4)
        label = axes.annotate(name, point, xytext=(5, 5), textcoords="offset points", parse_math=False)
        label.set_bbox({"facecolor": "white", "edgecolor": "none", "alpha": 0.7, "pad": 1})


def save(figure: Figure, path: Path) -> None:
    try:
        figure.savefig(path, dpi=110, format=path.suffix[1:] or "png")  # or it would write to another name
    except (OSError, ValueError) as error:
        raise InputError(f"cannot write {path}: {error}") from None
