"""The installer's jobs. `upload` is the folder that the laptop sent; a job returns its exit status."""

import shutil
import signal
import subprocess
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tolman.errors import JobError
from tolman.store.files import write_atomically
from tolman_deploy.target import layout, release, service, switch, system
from tolman_deploy.target.plan import Plan
from tolman_deploy.target.programs import say
from tolman_deploy.target.release import Release


def deploy(upload: Path) -> int:
    plan = Plan.read(upload / layout.PLAN)
    before = service.require_parked()
    system.prepare(upload, plan)
    paired_anew = _install_pairing(upload / layout.PAIRING.name)
    release.remove_unused()
    old = Release.behind(layout.CURRENT)
    try:
        new = _reuse(old, plan) or _install(upload, plan)
        if old is None:
            switch.start_first(new)
        elif new == old and before.board_up and not paired_anew:
            say(f"Release {old.name} is already running: {before.doing}")
        else:
            switch.switch(old, new)
    finally:
        if not layout.WAY_BACK.exists():
            release.remove_unused()
    return 0


def rollback() -> int:
    previous = Release.behind(layout.PREVIOUS)
    if previous is None:
        raise JobError("the robot has no earlier release to go back to")
    _require_intact(previous)
    switch.switch(_current(), previous)
    return 0


def uninstall(*, delete_data: bool) -> int:
    service.require_parked()
    service.stop()
    layout.PAIRING.unlink(missing_ok=True)
    system.remove(data_too=delete_data)
    say("Removed Tolman and its data" if delete_data else f"Removed Tolman. Its data stays in {layout.DATA}")
    return 0


def borrow(command: str, options: list[str], lock: int) -> int:
    """Runs a command that needs the ports, or the processor, to itself."""
    return _instead_of_service([command, _current().robot_file, "--data", layout.DATA, *options], lock)


def first_drive(upload: Path, options: list[str], lock: int) -> int:
    """Hands back what the drive saved, as only the service's user can read the data folder."""

    def saved() -> set[Path]:
        return {*layout.DATA.glob("rig-*.toml"), *layout.DATA.glob("first-drive-*.zip")}

    before = saved()
    status = borrow("first-drive", options, lock)
    with zipfile.ZipFile(upload / layout.ARCHIVE, "w") as archive, system.acting_as_service():
        for path in sorted(saved() - before):
            archive.writestr(path.name, path.read_bytes())
    return status


def backup(upload: Path) -> int:
    with _handover() as archive:
        _current().tolman("backup", archive, "--data", layout.DATA)
        shutil.copyfile(archive, upload / layout.ARCHIVE)
    return 0


def restore(upload: Path, options: list[str], lock: int) -> int:
    places = ["--data", layout.DATA, "--robot", _current().robot_file]
    with _handover(upload / layout.ARCHIVE) as archive:
        return _instead_of_service(["restore", archive, *places, *options], lock)


def verify() -> int:
    """Run before each start: a power cut can leave a file empty, or cut it where it still makes sense."""
    _require_intact(_current())
    return 0


def _instead_of_service(arguments: Sequence[object], lock: int) -> int:
    """The command holds the lock too, so the service cannot return while it may still be driving."""
    current = _current()
    with switch.service_stopped(current):
        line = [str(word) for word in (current.program, *arguments)]
        with subprocess.Popen(line, pass_fds=[lock], **release.as_service_user()) as command:
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the command's to deal with
            return command.wait()


def _current() -> Release:
    if current := Release.behind(layout.CURRENT):
        return current
    raise JobError("Tolman is not deployed there; see `tolman deploy --help`")


def _require_intact(candidate: Release) -> None:
    if path := candidate.damaged_file():
        raise JobError(f"{path} is not as it was deployed. `tolman deploy` repairs that, and keeps the data")


def _reuse(old: Release | None, plan: Plan) -> Release | None:
    if old is None:
        return None
    if path := old.damaged_file():
        say(f"{path} is damaged; installing afresh")
        return None
    return old if old.plan.fingerprint == plan.fingerprint else None


def _install(upload: Path, plan: Plan) -> Release:
    say(f"Installing Tolman {plan.version}")
    return release.install(upload, plan)


def _install_pairing(source: Path) -> bool:
    if not source.exists():
        return False
    content = source.read_bytes()
    source.unlink()
    with system.acting_as_service():
        write_atomically(layout.PAIRING, content, mode=0o600)
    return True


@contextmanager
def _handover(source: Path | None = None) -> Iterator[Path]:
    """A place for an archive that the service's user can reach, as it cannot reach the upload."""
    with tempfile.TemporaryDirectory(dir="/var/tmp", prefix="tolman-") as folder:
        archive = Path(folder, layout.ARCHIVE)
        if source:
            shutil.copyfile(source, archive)
        shutil.chown(folder, layout.USER)
        yield archive
