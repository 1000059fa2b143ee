"""Changes to routes and memory that come from the command line, whether or not a runtime holds the folder."""

import time
from contextlib import suppress
from pathlib import Path

from tolman import changes, codec, orders
from tolman.anticipation.memory import Memory
from tolman.errors import InputError, JobError
from tolman.link.messages import Restore
from tolman.mapping.cognitive_map import CognitiveMap
from tolman.mapping.layout import Layout
from tolman.mapping.namesakes import told_apart
from tolman.mapping.route import Route
from tolman.perception.ring import Ring
from tolman.store.database import Storable, Store, Unbinned
from tolman.store.lock import FolderInUse, exclusive
from tolman.store.mailbox import Edit, Mailbox
from tolman.store.place_edits import place_changes

PATIENCE = 30.0
POLL = 0.05


def edit(data: Path, order: Edit) -> None:
    """On the disk when this returns, and known to the runtime if there is one."""
    codec.pack(order)  # refuses what could be neither stored nor handed over
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            with exclusive(data), Store(data, create=True) as store:
                store.recover_drafts()
                mended = [] if isinstance(order, orders.Forget) else _new_names(store)
                store.write([*mended, *_changes(store, order)])
            return
        except FolderInUse:
            if _hand_to_runtime(data, order):
                return
            if time.monotonic() > deadline:
                raise JobError(
                    f"{data} is held by a process that does not answer; nothing was changed"
                ) from None


def reading(data: Path) -> Store:
    """The store, for a command that only looks. A drive that a power cut left behind shows as a draft."""
    with Store(data) as store:
        unfinished = store.drafts()
    if unfinished:
        # In use, it is still being taught. On a full or read-only disk, it has to wait.
        with suppress(JobError, InputError), exclusive(data), Store(data) as store:
            store.recover_drafts()
    return Store(data)


def keep_layout(data: Path, layout: Layout) -> None:
    """Spares the next command, and the runtime, from mapping again, if the folder is free and writable."""
    with suppress(JobError, InputError), exclusive(data), Store(data) as store:
        store.write([changes.MapLaidOut(layout)])


def adoption(store: Store, order: Restore) -> tuple[orders.Adopt, Unbinned]:
    route, unbinned = store.binned(order.route, order.version)
    return orders.Adopt(route.renamed(order.to or order.route).to_bytes(), order.replace), unbinned


def _hand_to_runtime(data: Path, order: Edit) -> bool:
    """False if nothing took the order: the folder's holder may be starting up, or be another command."""
    with Store(data) as store:
        mailbox, posted = Mailbox(store), time.monotonic()
        ticket = mailbox.post(order)
        try:
            while (result := mailbox.result(ticket)) is None:
                waited = time.monotonic() - posted
                if waited > 1 and mailbox.withdraw(ticket):
                    return False
                if waited > PATIENCE:
                    raise JobError(
                        "the runtime took the order but did not confirm it; see `tolman routes list`"
                    )
                time.sleep(POLL)
        finally:
            mailbox.discard(ticket)
    if not result.ok:
        raise (JobError if result.applied else InputError)(result.reason)
    return True


def _changes(store: Store, order: Edit) -> list[Storable]:
    """What a pilot would hand out, after the same checks. A damaged route stands in the way of no other."""
    match order:
        case Restore():
            adopt, unbinned = adoption(store, order)
            return [*_changes(store, adopt), unbinned]
        case orders.Adopt(packed, replace):
            route = Route.from_bytes(packed)
            library = _map(store, route.ring, None if replace else route.name)
            library.with_route(route)
            return [changes.RouteSaved(route)]
        case orders.Rename(name, to):
            _map(store, store.route(name).ring, None if to == name else to).with_renamed(name, to)
            return [changes.RouteRenamed(name, to)]
        case orders.Delete(name):
            store.must_have(name)
            return [changes.RouteDeleted(name)]
        case orders.Unlearn(which):
            routes = store.light_routes(damaged={}) if which is None else [store.route(which)]
            return [changes.RouteLearned(route.name, route.id, None) for route in routes if route.learned]
        case orders.Forget(starter):
            return [Memory.starter() if starter else Memory()]
        case _:
            return place_changes(store, order)


def _new_names(store: Store) -> list[Storable]:
    """A place that is told apart from a namesake must keep its new name, whatever becomes of the other."""
    stored = store.light_routes(damaged={})
    sound, _ = told_apart(stored)
    return [changes.RouteSaved(route) for route, old in zip(sound, stored, strict=True) if route is not old]


def _map(store: Store, ring: Ring, new_name: str | None) -> CognitiveMap:
    """Of the routes that can be read. No route, damaged or not, may have the new name."""
    damaged: dict[str, JobError] = {}
    library = CognitiveMap(ring, store.light_routes(damaged))
    if new_name in damaged:
        raise InputError(f"there is a damaged route {new_name!r}; choose another name, or ask to replace it")
    if new_name is not None:
        library.check_free(new_name)
    return library
