"""Work that cannot outlive its owner: child processes, even when this one is killed outright, and tasks."""

import asyncio
import contextlib
import os
import signal
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import AsyncIterator, Coroutine
from typing import Any

GRACE = 5.0  # seconds between asking a child to end and killing it

# Its input closes when this process ends, however that happens; it then kills its own process group.
_GUARD = ("/bin/sh", "-c", "read _; kill -KILL 0")


@contextlib.asynccontextmanager
async def child_process(*command: str | os.PathLike[str], **options: Any) -> AsyncIterator[Process]:
    """Takes the options of `asyncio.create_subprocess_exec`. Leaving ends the child and all that it started.

    The child is in a process group of its own, so Ctrl-C reaches only the parent, which ends things in order.
    """
    guard = await asyncio.create_subprocess_exec(
        *_GUARD, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, process_group=0
    )
    child = None
    options.setdefault("stdin", DEVNULL)
    try:
        child = await asyncio.create_subprocess_exec(*command, process_group=guard.pid, **options)
        yield child
    finally:
        try:
            if child:
                await _ask_to_end(child)
        finally:
            assert guard.stdin
            guard.stdin.close()
            await guard.wait()
            if child:
                await child.wait()


@contextlib.asynccontextmanager
async def background(work: Coroutine[Any, Any, None]) -> AsyncIterator[None]:
    """Runs `work` until the block ends. If it fails, the block ends with its error."""
    try:
        async with asyncio.TaskGroup() as tasks:
            task = tasks.create_task(work)
            yield
            task.cancel()
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None


def send_signal(child: Process, number: signal.Signals) -> None:
    """Does nothing if the child has ended."""
    if child.returncode is None:
        # Process.send_signal may reap the child itself, which asyncio then reports as an unknown process.
        with contextlib.suppress(ProcessLookupError):
            os.kill(child.pid, number)


async def _ask_to_end(child: Process) -> None:
    send_signal(child, signal.SIGTERM)
    send_signal(child, signal.SIGCONT)
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(GRACE):
            await child.wait()
