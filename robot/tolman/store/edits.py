"""Changes to routes and memory that come from the command line, whether or not a runtime holds the folder."""

import time
from contextlib import suppress
from pathlib import Path

from tolman import changes, orders
from tolman.anticipation.memory import Memory
from tolman.episodic.library import Library
from tolman.episodic.route import Route
from tolman.errors import InputError, JobError
from tolman.link.messages import Restore
from tolman.store.database import Storable, Store
from tolman.store.lock import FolderInUse, exclusive
from tolman.store.mailbox import Edit, Mailbox

PATIENCE = 30.0
POLL = 0.05


def edit(data: Path, order: Edit) -> None:
    """On the disk when this returns, and known to the runtime if there is one."""
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            with exclusive(data), Store(data, create=True) as store:
                store.recover_drafts()
                store.write([_change(store, order)])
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
        with suppress(FolderInUse), exclusive(data), Store(data) as store:  # in use: it is still being taught
            store.recover_drafts()
    return Store(data)


def adoption(store: Store, order: Restore) -> orders.Adopt:
    route = store.binned(order.route).renamed(order.to or order.route)
    return orders.Adopt(route.to_bytes(), order.replace)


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


def _change(store: Store, order: Edit) -> Storable:
    """What a pilot would hand out, after the same checks. Even a route that cannot be read can be deleted."""
    match order:
        case Restore():
            return _change(store, adoption(store, order))
        case orders.Adopt(packed, replace):
            route = Route.from_bytes(packed)
            library = Library(route.ring, store.light_routes())
            if not replace:
                library.check_free(route.name)
            library.with_route(route)
            return changes.RouteSaved(route)
        case orders.Rename(name, to):
            Library(store.route(name).ring, store.light_routes()).with_renamed(name, to)
            return changes.RouteRenamed(name, to)
        case orders.Delete(name):
            store.must_have(name)
            return changes.RouteDeleted(name)
        case orders.Forget(starter):
            return Memory.starter() if starter else Memory()
