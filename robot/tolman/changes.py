"""What the pilot hands out to be stored."""

from msgspec import Struct

from tolman.episodic.route import Route


class DraftGrew(Struct, frozen=True):
    """More of the drive being taught; `recover_draft` makes a route of the pieces after a power loss."""

    route: str
    piece: bytes


class DraftDropped(Struct, frozen=True):
    route: str


class RouteSaved(Struct, frozen=True):
    """Ends the draft of that name, and takes the place of any route of that name."""

    route: Route


class RouteRenamed(Struct, frozen=True):
    route: str
    to: str


class RouteDeleted(Struct, frozen=True):
    route: str


class EstopSet(Struct, frozen=True):
    reason: str | None  # None once released


class MemoryChanged(Struct, frozen=True):
    pass


Change = DraftGrew | DraftDropped | RouteSaved | RouteRenamed | RouteDeleted | EstopSet | MemoryChanged
