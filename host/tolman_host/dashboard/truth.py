"""The topics on which a simulator shows its true world, and lets a person meddle. No robot reads them."""

from typing import Literal

from msgspec import Struct

from tolman.link.topics import KB, Topic
from tolman.signals import Wall
from tolman.status import Point


class Disc(Struct, frozen=True):
    x: float
    y: float
    radius: float
    label: str | None = None  # the colour that a camera sees


class Figure(Struct, frozen=True):
    name: str
    x: float
    y: float
    heading: float
    radius: float
    contacts: int


class Patch(Struct, frozen=True):
    kind: Literal["box", "legs", "stairs"]
    corners: list[Point]


class Scenery(Struct, frozen=True):
    walls: tuple[Wall, ...]
    patches: tuple[Patch, ...] = ()
    posts: tuple[Disc, ...] = ()
    markers: tuple[Disc, ...] = ()


class Truth(Struct, frozen=True):
    t: float
    robots: tuple[Figure, ...]
    movers: tuple[Disc, ...] = ()
    dropped: tuple[Disc, ...] = ()  # obstacles that a person put there
    caption: str = ""
    refusal: str = ""  # why the last deed was not done, for a few seconds


class Drop(Struct, frozen=True, tag="drop", forbid_unknown_fields=True):
    """Puts an obstacle down, or takes away the one that was dropped there."""

    x: float
    y: float


class Carry(Struct, frozen=True, tag="carry", forbid_unknown_fields=True):
    x: float
    y: float
    heading: float


Deed = Drop | Carry


class Meddling(Struct, frozen=True, forbid_unknown_fields=True):
    deed: Deed


SCENERY = Topic("scenery", Scenery, 4096 * KB, retained=True)
TRUTH = Topic("truth", Truth, 256 * KB)
MEDDLE = Topic("meddle", Meddling, KB)
