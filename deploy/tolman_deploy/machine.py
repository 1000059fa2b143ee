"""The robot's computer as the laptop sees it: what it is, what it lacks, and how to work on it as root."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.resources import files
from pathlib import PurePosixPath
from typing import Literal

import msgspec

from tolman.backup.zipped import zip_of
from tolman.errors import JobError
from tolman_deploy.ssh import CommandFailed, Login, at_terminal, log_in
from tolman_deploy.target import layout

PYTHON = "/usr/bin/python3"  # the one that apt's numpy and picamera2 belong to
NOT_FOUND = 127
PROCESSORS = ("aarch64", "x86_64")
OLDEST_PYTHON = (3, 11)
RELEASE_MB = 150  # two releases and a backup
APT_MB = {"numpy": 60, "picamera2": 400}

SHARED_WITH_INSTALLER = ("__init__.py", "errors.py", "lazy.py", "store/__init__.py", "store/files.py")


class Facts(msgspec.Struct, frozen=True):
    machine: str
    bits: int
    python: tuple[int, int, int]
    libc: tuple[str, str]
    systemd: bool
    free_mb: int
    sudo: Literal["root", "free", "password", "absent"]
    apt: bool
    modules: tuple[str, ...]
    robot: str | None  # the name of the one deployed there
    paired: bool

    @property
    def python_version(self) -> str:
        return ".".join(map(str, self.python))

    def shortcomings(self, system_modules: Mapping[str, str]) -> list[str]:
        """All that stands in the way of a deploy, each with its remedy."""
        found = []
        if self.machine not in PROCESSORS or self.bits != 64 or self.libc[0] != "glibc":
            found.append(f"its system is {self.bits}-bit {self.machine}, so install 64-bit Raspberry Pi OS")
        if self.python < OLDEST_PYTHON:
            found.append(
                f"its Python is {self.python_version}, older than 3.11, so install Bookworm or Trixie"
            )
        if not self.systemd:
            found.append("it does not run systemd")
        missing = [module for module in system_modules if module not in self.modules]
        if missing and not self.apt:
            found.append(f"it has no {' or '.join(missing)} for {PYTHON}, and no apt to install that with")
        needed = RELEASE_MB + sum(APT_MB[module] for module in missing)
        if self.free_mb < needed:
            found.append(f"its disk has {self.free_mb} MB free, and {needed} MB are needed")
        return found + self.sudo_shortcomings()

    def sudo_shortcomings(self) -> list[str]:
        if self.sudo == "absent":
            return ["it has no sudo, so log in as root"]
        if self.sudo == "password" and not at_terminal():
            return ["its sudo wants a password, so run this from a terminal"]
        return []


class Machine:
    def __init__(self, login: Login) -> None:
        self.login = login
        probe = files("tolman_deploy.target").joinpath("facts.py").read_bytes()
        try:
            answer = login.last_line_of(
                PYTHON, "-I", "-", layout.CURRENT / layout.PLAN, layout.PAIRING, feed=probe
            )
        except CommandFailed as error:
            if error.status == NOT_FOUND:
                self.require([f"it has no {PYTHON}, so run `sudo apt-get install python3` there"])
            raise
        self.facts = msgspec.json.decode(answer, type=Facts)

    def require(self, shortcomings: list[str]) -> None:
        if shortcomings:
            raise JobError(f"{self.login.destination} is not ready: {'; '.join(shortcomings)}")

    def as_root(self, *command: object) -> int:
        self.require(self.facts.sudo_shortcomings())
        return self.login.attend(*(command if self.facts.sudo == "root" else ("sudo", *command)))

    @contextmanager
    def uploaded(self, extra: Mapping[str, bytes]) -> Iterator[PurePosixPath]:
        with self.login.upload({layout.INSTALLER.name: _installer(), **extra}) as folder:
            yield folder

    def run_installer(self, folder: PurePosixPath, job: str, *options: str) -> int:
        return self.as_root(PYTHON, "-I", folder / layout.INSTALLER.name, job, *options)

    def do(self, job: str, *options: str, sending: Mapping[str, bytes] | None = None) -> int:
        """One of the installer's jobs, from upload to exit status."""
        with self.uploaded(sending or {}) as folder:
            return self.run_installer(folder, job, *options)


@contextmanager
def reach(destination: str) -> Iterator[Machine]:
    with log_in(destination) as login:
        yield Machine(login)


def _installer() -> bytes:
    """`target/` and the little that it imports, as one file that Python can run."""
    sources = {
        "__main__.py": b"from tolman_deploy.target.main import main\n\nmain()\n",
        "tolman_deploy/__init__.py": b"",
        **{f"tolman/{name}": files("tolman").joinpath(name).read_bytes() for name in SHARED_WITH_INSTALLER},
    }
    for module in files("tolman_deploy.target").iterdir():
        if module.name.endswith(".py"):
            sources[f"tolman_deploy/target/{module.name}"] = module.read_bytes()
    return zip_of(sources)
