"""One login to a robot through the user's own `ssh`, and so with their keys, aliases and jump hosts."""

import io
import re
import shlex
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from tolman.errors import InputError, JobError
from tolman_deploy.target.programs import last_line

SSH_FAILED = 255
LINK_OPTIONS = ("ConnectTimeout=15", "ServerAliveInterval=10")


class CommandFailed(JobError):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Login:
    def __init__(self, destination: str, control_socket: Path) -> None:
        self.destination = destination
        # Commands share a connection, so that a password is asked for once.
        sharing = ("ControlMaster=auto", f"ControlPath={control_socket}", "ControlPersist=300")
        self._ssh = ["ssh", *(f"-o{option}" for option in (*LINK_OPTIONS, *sharing))]

    def output(self, *command: object, feed: bytes = b"") -> bytes:
        done = subprocess.run(self._line("-T", command), input=feed, capture_output=True)
        reason = last_line(done.stderr.decode(errors="replace"))
        if done.returncode == SSH_FAILED:
            raise JobError(f"cannot reach {self.destination}: {reason}")
        if done.returncode:
            raise CommandFailed(f"on {self.destination}: {reason}", done.returncode)
        return done.stdout

    def attend(self, *command: object) -> int:
        """Runs a command with this terminal as its own, and returns its exit status."""
        sys.stdout.flush()
        status = subprocess.run(self._line("-qt" if at_terminal() else "-T", command)).returncode
        if status == SSH_FAILED:
            raise JobError(f"lost the link to {self.destination}, which undoes by itself what was unfinished")
        return status

    @contextmanager
    def upload(self, files: Mapping[str, bytes]) -> Iterator[PurePosixPath]:
        """Puts the files in a folder that only this user can read, for the length of the block."""
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w") as tar:
            for name, content in files.items():
                entry = tarfile.TarInfo(name)
                entry.size, entry.mode = len(content), 0o600
                tar.addfile(entry, io.BytesIO(content))
        folder = PurePosixPath(self.last_line_of("mktemp", "-d", "/tmp/tolman-upload-XXXXXX"))
        try:
            self.output("tar", "-xm", "-C", folder, feed=packed.getvalue())
            yield folder
        finally:
            with suppress(JobError):  # the link may be gone; the robot empties /tmp when it boots
                self.output("rm", "-r", folder)

    def last_line_of(self, *command: object, feed: bytes = b"") -> str:
        """Some people's shells print a greeting first."""
        return self.output(*command, feed=feed).splitlines()[-1].decode()

    def close(self) -> None:
        subprocess.run([*self._ssh, "-Oexit", "--", self.destination], capture_output=True)

    def _line(self, terminal: str, command: tuple[object, ...]) -> list[str]:
        return [*self._ssh, terminal, "--", self.destination, shlex.join(map(str, command))]


@contextmanager
def log_in(destination: str) -> Iterator[Login]:
    if not re.fullmatch(r"\w[\w.@:/%\[\]-]*", destination):
        raise InputError(f"{destination!r} is not USER@HOST, such as pi@rover.local")
    if not shutil.which("ssh"):
        raise JobError("this computer has no `ssh`; install the OpenSSH client")
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # a socket's path must be short
        login = Login(destination, Path(folder, "ssh"))
        try:
            yield login
        finally:
            login.close()


def at_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()
