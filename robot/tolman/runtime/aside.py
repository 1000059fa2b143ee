"""Work on a thread that the process does not wait for when it is told to end."""

import asyncio
import contextlib
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from typing import TypeVar

T = TypeVar("T")

_no_tick = threading.Event()
_no_tick.set()


@contextlib.contextmanager
def ticking() -> Iterator[None]:
    """numpy gives up the GIL many times in a tick, and a busy thread would make it wait each time."""
    _no_tick.clear()
    try:
        yield
    finally:
        _no_tick.set()


def between_ticks() -> None:
    """Long work on a thread calls this between its slices."""
    _no_tick.wait()


class _Daemons(Executor):
    def submit(self, job: Callable[..., T], /, *arguments: object, **options: object) -> Future[T]:
        future: Future[T] = Future()
        future.set_running_or_notify_cancel()

        def work() -> None:
            try:
                future.set_result(job(*arguments, **options))
            except Exception as error:
                future.set_exception(error)

        threading.Thread(target=work, daemon=True).start()
        return future


async def aside(job: Callable[[], T]) -> T:
    return await asyncio.get_running_loop().run_in_executor(_Daemons(), job)
