"""The optional tables of `robot.toml` that describe the parts."""

from typing import Annotated

from msgspec import Meta

from tolman.config.table import Table


class Board(Table, frozen=True):
    port: str | None = None


class Wheels(Table, frozen=True):
    track: Annotated[float, Meta(gt=0, le=2)] | None = None  # between the wheels; the body's width if absent


class Camera(Table, frozen=True):
    port: str | None = None
    fov_deg: Annotated[float, Meta(gt=0, le=360)] = 60.0
    movers: tuple[str, ...] = ()  # labels known to be worn by things that move


class Battery(Table, frozen=True):
    """Thresholds in volts."""

    warn: float
    low: float  # refuses errands and goes home
    empty: float  # stops
