"""The installer's entry point: `installer.pyz JOB [OPTION ...]`, run from the folder that was uploaded."""

import fcntl
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tolman.errors import JobError
from tolman_deploy.target import jobs, layout, switch

LOCK_PATIENCE = 60.0  # a recovery may be under way


def main() -> None:
    os.umask(0o022)
    try:
        status = _run(sys.argv[1], sys.argv[2:], upload=Path(sys.argv[0]).parent)
    except (JobError, OSError) as error:
        with suppress(OSError):
            print(f"tolman: {error}", file=sys.stderr)
        status = 1
    except KeyboardInterrupt:
        status = 130
    sys.exit(status)


def _run(job: str, options: list[str], upload: Path) -> int:
    if job == "verify":
        return jobs.verify()
    with _lock(wait_for_ever=job == "recover") as lock:
        switch.recover()
        match job:
            case "recover":
                return 0
            case "deploy":
                return jobs.deploy(upload)
            case "rollback":
                return jobs.rollback()
            case "uninstall":
                return jobs.uninstall(delete_data="--delete-data" in options)
            case "first-drive":
                return jobs.first_drive(upload, options, lock)
            case "backup":
                return jobs.backup(upload)
            case "restore":
                return jobs.restore(upload, options, lock)
            case _:
                return jobs.borrow(job, options, lock)


@contextmanager
def _lock(*, wait_for_ever: bool) -> Iterator[int]:
    deadline = time.monotonic() + LOCK_PATIENCE
    with open(layout.LOCK, "a", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        while True:
            try:
                fcntl.flock(file, fcntl.LOCK_EX if wait_for_ever else fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise JobError(
                        "another `tolman` command is at work; if nobody is running one, reboot the robot"
                    ) from None
                time.sleep(0.2)
        yield file.fileno()
