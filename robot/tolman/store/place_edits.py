"""Edits of places and the map in a folder that no runtime holds. No process lasts, so undo is stored."""

from contextlib import suppress
from typing import NamedTuple

from msgspec import structs

from tolman import changes, codec, orders
from tolman.errors import InputError
from tolman.map_editor import MAX_UNDOS
from tolman.mapping import amending, places
from tolman.mapping.amendments import Amendments
from tolman.mapping.cognitive_map import CognitiveMap
from tolman.mapping.route import Route
from tolman.store.database import Storable, Store, UndosKept
from tolman.store.stored_map import stored_map, up_to_date

PlaceEdit = orders.RenamePlace | orders.MovePlace | orders.RemovePlace | orders.Undo | orders.MapEdit


class _Step(NamedTuple):
    """What one edit did to one route."""

    route_id: str
    before: places.Naming
    after: places.Naming


class _Edit(NamedTuple):
    steps: list[_Step]
    before: Amendments
    after: Amendments


def place_changes(store: Store, order: PlaceEdit) -> list[Storable]:
    library, undos = stored_map(store), _undos(store)
    routes, amendments = list[Route](), library.amendments
    laid_out: list[Storable] = []
    match order:
        case orders.MovePlace():
            raise InputError("a place is moved to where the robot stands, so the robot must be running")
        case orders.Undo():
            routes, amendments = _undone(library, undos.pop() if undos else None)
        case orders.RenamePlace(place, to):
            routes = places.renamed(library, place, to)
        case orders.RemovePlace(place):
            routes = places.removed(library, place)
        case _:
            edit = getattr(amending, str(order.__struct_config__.tag))
            amendments = edit(current := up_to_date(library), **structs.asdict(order))
            laid_out = [] if library.is_mapped else [changes.MapLaidOut(current.layout)]
    library.with_route(*routes)
    if not isinstance(order, orders.Undo):
        naming = places.naming_of
        steps = [_Step(new.id, naming(library.routes[new.name]), naming(new)) for new in routes]
        undos.append(_Edit(steps, library.amendments, amendments))
    amended = [changes.MapAmended(amendments)] * (amendments != library.amendments)
    return [*map(changes.RouteSaved, routes), *amended, *laid_out, UndosKept(codec.pack(undos[-MAX_UNDOS:]))]


def _undos(store: Store) -> list[_Edit]:
    with suppress(InputError):
        return codec.unpack(store.undos() or b"", list[_Edit])
    return []


def _undone(library: CognitiveMap, edit: _Edit | None) -> tuple[list[Route], Amendments]:
    """Only while each route, and the map, is as the edit left it."""
    now = [(route.id, places.naming_of(route)) for route in library.routes.values()]
    amendments = library.amendments
    if (
        edit is None
        or any((step.route_id, step.after) not in now for step in edit.steps)
        or amending.undone(amendments, edit.after) != amending.undone(amendments, amendments)
    ):
        raise InputError("there is no edit to take back; `tolman routes list --bin` shows earlier versions")
    return places.restored(library, (step.before for step in edit.steps)), amending.undone(
        amendments, edit.before
    )
