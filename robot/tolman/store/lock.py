"""One writer for each data folder. The kernel frees the lock when its holder dies."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tolman.errors import InputError, JobError

LOCK_FILE = "lock"


class FolderInUse(JobError):
    pass


@contextmanager
def exclusive(data: Path, patience: float = 0.0) -> Iterator[None]:
    """Makes the folder if need be. Raises FolderInUse if another process still holds it after `patience`."""
    try:
        data.mkdir(parents=True, exist_ok=True)
        file = (data / LOCK_FILE).open("a")
    except OSError as error:
        raise InputError(f"cannot use {data} as a data folder: {error.strerror}") from None
    with file:
        deadline = time.monotonic() + patience
        while True:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    raise FolderInUse(f"{data} is in use by another `tolman run`") from None
                time.sleep(0.05)
        yield
