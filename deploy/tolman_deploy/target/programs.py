"""Running the robot's programs, and reporting to the person at the laptop."""

import subprocess
from contextlib import suppress
from pathlib import Path

from tolman.errors import JobError


def say(text: str) -> None:
    """Raises OSError once the laptop has gone, which abandons the job in hand."""
    print(text, flush=True)


def tell(text: str) -> None:
    """For work that must go on with nobody listening."""
    with suppress(OSError):
        say(text)


def run(*command: str | Path) -> str:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        raise JobError(f"`{' '.join(map(str, command))}` failed: {last_line(done.stderr)}")
    return done.stdout


def last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2].removeprefix("tolman: ") or "it gave no reason"
