"""`--on USER@HOST`: a command that runs on a deployed robot, with that robot's description and data."""

import argparse
import io
import zipfile
from itertools import count
from pathlib import Path

from tolman.backup.archive import read_archive, unpack_archive
from tolman.backup.create import make_folder, protect_earlier
from tolman.cli.main import plain
from tolman.errors import InputError
from tolman.store.files import write_atomically
from tolman_deploy.machine import Machine, reach
from tolman_deploy.target import layout


def borrow_ports(command: str, arguments: list[str]) -> int:
    """The other arguments go to the robot as they are, since its release may differ from this one."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--on", nargs="?")
    known, options = parser.parse_known_args(arguments)
    if not known.on:
        raise InputError("--on needs USER@HOST")
    for option in options:
        if option.endswith(".toml") or option.partition("=")[0] in ("--data", "--robot"):
            raise InputError(f"with --on, the robot's own robot.toml and data are used; leave out {option}")
    with reach(known.on) as machine:
        return _first_drive(machine, options) if command == "first-drive" else machine.do(command, *options)


def _first_drive(machine: Machine, options: list[str]) -> int:
    """A drive that fails leaves a report too."""
    with machine.uploaded({layout.ARCHIVE: b""}) as folder:
        status = machine.run_installer(folder, "first-drive", *options)
        content = machine.login.output("cat", folder / layout.ARCHIVE)
    if content and (saved := zipfile.ZipFile(io.BytesIO(content))).namelist():
        here = next(path for number in count(1) if not (path := Path(f"first-drive-{number}")).exists())
        saved.extractall(here)
        print(plain(f"Copied {' and '.join(saved.namelist())} to the folder {here} on this computer."))
    return status


def fetch_backup(target: str, archive: Path) -> int:
    make_folder(archive.parent)
    with reach(target) as machine, machine.uploaded({layout.ARCHIVE: b""}) as folder:
        if status := machine.run_installer(folder, "backup"):
            return status
        content = machine.login.output("cat", folder / layout.ARCHIVE)
    contents = unpack_archive(io.BytesIO(content))
    protect_earlier(archive, contents)
    write_atomically(archive, content)
    print(plain(f"Saved {contents} from {target} to {archive}"))
    return 0


def send_backup(target: str, archive: Path, keep_calibration: bool) -> int:
    read_archive(archive)  # a bad one is refused before the robot is stopped
    options = ["--keep-calibration"] if keep_calibration else []
    with reach(target) as machine:
        return machine.do("restore", *options, sending={layout.ARCHIVE: archive.read_bytes()})
