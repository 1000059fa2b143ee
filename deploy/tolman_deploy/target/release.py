"""A release: one folder that holds a virtual environment, `robot.toml` and the service's unit."""

import compileall
import json
import os
import pwd
import re
import shutil
import subprocess
import sysconfig
import venv
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tolman.errors import JobError
from tolman.store.files import sync_folder, write_atomically
from tolman_deploy.target import layout
from tolman_deploy.target.plan import Plan
from tolman_deploy.target.programs import last_line

CHECKSUMS = "checksums.json"
COMMAND_TIMEOUT = 180
ONLY_FOR_HELP = re.compile(r"/(pygments|rich_rst|markdown_it|docutils)/")  # half of all there is to compile

LAUNCHER = "#!{python} -I\nfrom tolman.cli.main import main\n\nraise SystemExit(main())\n"
SELF_TEST = "import sys, tolman.runtime.service; tolman.load_robot(sys.argv[1])"


@dataclass(frozen=True)
class Release:
    name: str  # a serial number, then the version

    @classmethod
    def behind(cls, link: Path) -> "Release | None":
        return cls(link.readlink().name) if link.exists() else None

    @property
    def folder(self) -> Path:
        return layout.RELEASES / self.name

    @property
    def robot_file(self) -> Path:
        return self.folder / layout.ROBOT

    @property
    def program(self) -> Path:
        return self.folder / "venv/bin/tolman"

    @property
    def python(self) -> Path:
        return self.folder / "venv/bin/python"

    @property
    def plan(self) -> Plan:
        return Plan.read(self.folder / layout.PLAN)

    def damaged_file(self) -> Path | None:
        """The first file that is no longer as it was installed."""
        try:
            checksums = json.loads((self.folder / CHECKSUMS).read_bytes())
        except (OSError, ValueError):
            return self.folder / CHECKSUMS
        files = ((self.folder / name, checksum) for name, checksum in checksums.items())
        return next((path for path, checksum in files if _checksum(path) != checksum), None)

    def tolman(self, *arguments: str | Path) -> None:
        """Runs one of this release's commands, unattended."""
        if fault := _fault_of(self.program, *arguments):
            raise JobError(f"`tolman {arguments[0]}` failed: {fault}")


def as_service_user() -> dict[str, Any]:
    """Options for `subprocess`."""
    user = pwd.getpwnam(layout.USER)
    return {
        "user": user.pw_uid,
        "group": user.pw_gid,
        "extra_groups": os.getgrouplist(user.pw_name, user.pw_gid),
        "umask": 0o077,
        "cwd": layout.DATA,
        "env": {**os.environ, "HOME": user.pw_dir, "USER": user.pw_name},
    }


def install(upload: Path, plan: Plan) -> Release:
    """Builds a release beside the others, and checks that it loads. Nothing that runs is touched."""
    layout.RELEASES.mkdir(parents=True, exist_ok=True)
    serial = 1 + max(
        (int(folder.name.split("-")[0]) for folder in layout.RELEASES.glob("[0-9]*-*")), default=0
    )
    release = Release(f"{serial}-{plan.version}")
    environment = release.folder / "venv"
    # The system's packages show through: picamera2 works only with the numpy that it was built for.
    venv.create(environment, system_site_packages=True, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(environment)}))
    for wheel in (upload / layout.WHEELS).iterdir():
        with zipfile.ZipFile(wheel) as contents:
            contents.extractall(packages)
    compileall.compile_dir(packages, quiet=2, rx=ONLY_FOR_HELP)
    release.program.write_text(LAUNCHER.format(python=release.python))
    release.program.chmod(0o755)
    for name in (layout.ROBOT, layout.PLAN, layout.SERVICE):
        shutil.copyfile(upload / name, release.folder / name)
    _seal(release)
    _check_that_it_loads(release, plan)
    return release


def point(link: Path, release: Release | None) -> None:
    """Switches a link in one step, durably."""
    if release is None:
        link.unlink(missing_ok=True)
    else:
        draft = link.with_suffix(".next")
        draft.unlink(missing_ok=True)
        draft.symlink_to(release.folder.relative_to(layout.HOME))
        draft.replace(link)
    sync_folder(layout.HOME)


def remove_unused() -> None:
    used = {Release.behind(layout.CURRENT), Release.behind(layout.PREVIOUS)}
    for folder in layout.RELEASES.glob("*"):
        if Release(folder.name) not in used:
            shutil.rmtree(folder)


def _seal(release: Release) -> None:
    files = [Path(folder, name) for folder, _, names in os.walk(release.folder) for name in names]
    checksums = {
        str(path.relative_to(release.folder)): _checksum(path) for path in files if not path.is_symlink()
    }
    os.sync()  # or a power cut soon after the switch would leave empty files in the running release
    write_atomically(release.folder / CHECKSUMS, json.dumps(checksums).encode())


def _checksum(path: Path) -> int | None:
    try:
        return zlib.crc32(path.read_bytes())
    except OSError:
        return None


def _check_that_it_loads(release: Release, plan: Plan) -> None:
    for module, package in plan.system_modules.items():
        if fault := _fault_of(release.python, "-I", "-c", f"import {module}"):
            raise JobError(
                f"the robot's {module} does not load ({fault}). Remove any numpy that pip installed "
                f"system-wide, then run `sudo apt-get install --reinstall {package}` there"
            )
    if fault := _fault_of(release.python, "-I", "-c", SELF_TEST, release.robot_file):
        raise JobError(f"the new release does not load on the robot, so nothing was switched: {fault}")


def _fault_of(*command: str | Path) -> str | None:
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=COMMAND_TIMEOUT,
            **as_service_user(),
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    return last_line(done.stderr) if done.returncode else None
