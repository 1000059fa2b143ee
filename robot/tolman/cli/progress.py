"""Signs of life during long work."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


def with_progress(items: Iterable[T], doing: str, total: int | None = None) -> Iterable[T]:
    """Shows a bar on standard error, if a person is watching."""
    if not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, doing, total, console=Console(stderr=True), transient=True)


@contextmanager
def working(doing: str) -> Iterator[Callable[[str], None]]:
    """The same for work of unknown length: a spinner, and a function that changes its words."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console

    with Console(stderr=True).status(doing) as spinner:
        yield spinner.update
