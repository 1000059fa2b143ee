"""Every job that stops the service, and the one way back from all of them.

Before the service is stopped, the way back is written to disk and the recovery unit is started. That unit
waits for the installer's lock and takes the way back if it is still there; it also runs at boot. So a failed
health check, a lost link, a killed installer and a power cut all end in `recover`.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace

from tolman.errors import JobError
from tolman.store.files import sync_folder, write_atomically
from tolman_deploy.target import layout, service, system
from tolman_deploy.target.programs import run, say, tell
from tolman_deploy.target.release import Release, point

KEPT_BACKUPS = 5


@dataclass(frozen=True)
class WayBack:
    current: str
    previous: str | None
    restart: bool
    reflash: bool = False
    backup: str | None = None

    def save(self) -> None:
        write_atomically(layout.WAY_BACK, json.dumps(asdict(self)).encode())


def start_first(release: Release) -> None:
    """There is nothing to go back to, so a failure leaves the release in place for `logs` and `doctor`."""
    _select(release, previous=None)
    _bring_up(release, board_was_up=False)


def switch(old: Release, new: Release) -> None:
    """Moves a parked robot to `new`, or leaves it on `old` with the data that it had."""
    board_was_up = service.state().board_up
    intact = old.damaged_file() is None
    previous = old if intact and old != new else Release.behind(layout.PREVIOUS)
    with service_stopped(old) as way_back:
        backup = _back_up([old, new] if intact else [new]) if layout.DATABASE.exists() else None
        replace(way_back, reflash=True, backup=backup).save()
        say(f"Switching to release {new.name}")
        _select(new, previous)
        _bring_up(new, board_was_up)


@contextmanager
def service_stopped(current: Release) -> Iterator[WayBack]:
    """Stops a parked robot's service. Unless the block ends normally, all is put back as it was."""
    before = service.require_parked()
    previous = Release.behind(layout.PREVIOUS)
    way_back = WayBack(current.name, previous.name if previous else None, restart=not before.stopped)
    try:
        way_back.save()
        run("systemctl", "restart", "--no-block", layout.RECOVERY)
        service.stop()
        yield way_back
        if way_back.restart:
            service.start()
    except BaseException:
        recover()
        raise
    _forget_way_back()


def recover() -> None:
    """Safe to repeat, should it be cut short in its turn."""
    if not layout.WAY_BACK.exists():
        return
    way_back = WayBack(**json.loads(layout.WAY_BACK.read_bytes()))
    release = Release(way_back.current)
    tell(f"Going back to release {release.name}")
    service.stop()
    _select(release, Release(way_back.previous) if way_back.previous else None)
    if way_back.backup:
        with _despite_failure("The data stays as the newer release left it"):
            release.tolman("restore", way_back.backup, "--data", layout.DATA)
    if way_back.reflash:
        _flash(release)
    if way_back.restart:
        with _despite_failure(f"Release {release.name} does not run either"):
            service.start()
            tell(f"Release {release.name} is running again: {service.state().doing}")
    _forget_way_back()


def _back_up(releases: list[Release]) -> str:
    """With the first release that can, so that a broken one does not stand in the way of its replacement."""
    suffixes = (path.stem.removeprefix("switch-") for path in layout.BACKUPS.glob("switch-*.zip"))
    serials = sorted(map(int, filter(str.isdecimal, suffixes)))
    archive = layout.BACKUPS / f"switch-{max(serials, default=0) + 1}.zip"
    say(f"Backing up to {archive}")
    for release in releases:
        with _despite_failure(f"Release {release.name} could not"):
            release.tolman("backup", archive, "--data", layout.DATA)
            break
    if not archive.exists():
        raise JobError("the robot's data could not be backed up, so nothing was switched")
    with system.acting_as_service():
        for serial in serials[: 1 - KEPT_BACKUPS]:
            (layout.BACKUPS / f"switch-{serial}.zip").unlink()
    return str(archive)


def _select(release: Release, previous: Release | None) -> None:
    point(layout.PREVIOUS, previous)
    point(layout.CURRENT, release)
    write_atomically(layout.UNITS / layout.SERVICE, (release.folder / layout.SERVICE).read_bytes())
    run("systemctl", "enable", layout.SERVICE)  # which also makes systemd read the unit again


def _bring_up(release: Release, board_was_up: bool) -> None:
    say("Matching the board's firmware to it, if that is a Pico")
    flashed = _flash(release)
    if board_was_up and not flashed:
        raise JobError("the board could not be given this release's firmware")
    say("Starting it and checking its health")
    service.start()
    service.await_health(board=board_was_up)
    now = service.state()
    say(f"Release {release.name} is running: {now.doing}")
    if not now.board_up:
        say("Its board does not answer. `tolman doctor --on USER@HOST` says why")


def _flash(release: Release) -> bool:
    with _despite_failure("The board may not have the right firmware"):
        release.tolman("flash", release.robot_file, "--data", layout.DATA)
        return True
    return False


@contextmanager
def _despite_failure(consequence: str) -> Iterator[None]:
    try:
        yield
    except JobError as error:
        tell(f"{consequence}: {error}")


def _forget_way_back() -> None:
    layout.WAY_BACK.unlink()
    sync_folder(layout.HOME)
