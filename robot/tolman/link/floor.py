"""The floor's picture and all that is drawn on it. Every point is in metres, in the layout's one frame."""

from typing import Literal

from msgspec import Struct

from tolman.status import Point


class Image(Struct, frozen=True):
    """Of one part: an 8-bit grey PNG, whose top row is the one with the greatest y."""

    part: int
    origin: Point  # of its lower left corner
    resolution: float  # metres a pixel
    width: int
    height: int
    png: bytes


class Line(Struct, frozen=True):
    route: str
    part: int
    points: tuple[tuple[float, float, float], ...]  # metres along it, x, y
    connections: str  # a sentence


class Junction(Struct, frozen=True):
    """Where the robot can change between two routes: from `start` to `end` metres along the first."""

    route: str
    other: str
    start: float
    end: float
    at: Point  # half way


class Offer(Struct, frozen=True):
    """A proposed join. To show it, turn the part by `move[2]` about the origin and shift it by the rest."""

    id: str
    part: int
    route: str
    other: str
    at: Point  # on the other route
    move: tuple[float, float, float]
    score: float
    text: str


class Closed(Struct, frozen=True):
    kind: Literal["closed", "shut", "retaught"]
    route: str
    start: float
    end: float
    ends_at: float | None  # on the robot's clock, `t`; None is never
    points: tuple[Point, ...]


class Floor(Struct, frozen=True):
    boot: str
    t: float
    mapping: bool = False  # the routes have changed, and another message will follow
    images: tuple[Image, ...] = ()
    lines: tuple[Line, ...] = ()
    places: dict[str, Point] = {}
    junctions: tuple[Junction, ...] = ()
    proposals: tuple[Offer, ...] = ()
    closures: tuple[Closed, ...] = ()
    warnings: tuple[str, ...] = ()
    kept_apart: tuple[tuple[str, str], ...] = ()  # routes whose join a person removed or rejected


class Way(Struct, frozen=True):
    """That the robot would take from where it is."""

    goal: str
    length: float
    legs: tuple[tuple[str, float, float], ...]  # a route, and the metres along it to drive from and to
    points: tuple[Point, ...]


class Preview(Struct, frozen=True, tag_field="order", tag="preview", forbid_unknown_fields=True):
    """Asks for the way to a goal. Nothing moves."""

    goal: str
