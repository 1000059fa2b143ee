"""The robot's service, as systemd sees it. The runtime reports through its status line."""

import time
from dataclasses import dataclass

from tolman.errors import JobError
from tolman_deploy.target.layout import SERVICE
from tolman_deploy.target.programs import last_line, run

STEADY_FOR = 2.0  # the control loop must still be feeding the watchdog this long after readiness
PATIENCE = 20.0


@dataclass(frozen=True)
class State:
    running: bool
    stopped: bool  # by someone's choice: neither running nor being restarted
    invocation: str
    status: str  # "parked; board up; idle"
    steady_for: float

    @property
    def board_up(self) -> bool:
        return self.running and "; board up;" in self.status

    @property
    def doing(self) -> str:
        return self.status.split("; ", 2)[-1]


def state() -> State:
    lines = run("systemctl", "show", SERVICE).splitlines()
    shown = {key: value for key, _, value in (line.partition("=") for line in lines)}
    fed_at, ready_at = int(shown["WatchdogTimestampMonotonic"]), int(shown["ActiveEnterTimestampMonotonic"])
    return State(
        running=shown["ActiveState"] == "active",
        stopped=shown["ActiveState"] == "inactive",
        invocation=shown.get("InvocationID", ""),
        status=shown.get("StatusText", ""),
        steady_for=(fed_at - ready_at) / 1e6,
    )


def require_parked() -> State:
    now = state()
    if now.running and not now.status.startswith("parked;"):
        raise JobError(f"the robot is not parked ({now.doing}). Let it finish, or `tolman stop` it")
    return now


def stop() -> None:
    if not state().stopped:
        run("systemctl", "stop", SERVICE)


def start() -> None:
    """Returns once the runtime is ready."""
    try:
        run("systemctl", "start", SERVICE)
    except JobError:
        raise JobError(f"the service did not start. {_last_words()}") from None


def await_health(*, board: bool) -> None:
    """One process that stays up, a control loop that turns and, if asked, a board that answers."""
    first = state()
    deadline = time.monotonic() + PATIENCE
    while True:
        now = state()
        if not now.running or now.invocation != first.invocation:
            raise JobError(f"the service died soon after starting. {_last_words()}")
        steady = now.steady_for >= STEADY_FOR
        if steady and (now.board_up or not board):
            return
        if time.monotonic() > deadline:
            raise JobError("the board does not answer" if steady else "the control loop does not run")
        time.sleep(0.3)


def _last_words() -> str:
    run("journalctl", "--sync")
    line = last_line(run("journalctl", "--identifier=tolman", "--boot", "--lines=1", "--output=cat"))
    return f"`tolman logs` has more; its last words were: {line}"
