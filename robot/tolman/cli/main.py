"""The `tolman` command. A subcommand's module is imported only when it is run."""

import sys
from collections.abc import Sequence
from importlib import import_module

from tolman.errors import InputError, JobError

INSTALL_HOST = 'pip install ".[host]"'

# Section, then name: where it lives (a function or a cyclopts App) and what it does.
COMMANDS: dict[str, dict[str, tuple[str, str]]] = {
    "Start here": {
        "demo": ("tolman_sim.demo.command:demo", "Watch the whole system run in simulation."),
    },
    "Set up a robot": {},
    "Run": {
        "host": ("tolman_host.commands:host", "Run the broker, the planner and the dashboard."),
        "pair": ("tolman_host.commands:pair", "Let a robot or person onto this host, or revoke it."),
    },
    "Command a running robot": {},
    "Routes and data": {},
    "Study": {},
}


def main(arguments: Sequence[str] | None = None) -> int:
    name, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    try:
        return _run(name, rest)
    except (InputError, JobError) as error:
        print(f"tolman: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        return 130


def _run(name: str, arguments: list[str]) -> int:
    if name in ("-h", "--help"):
        print(_overview())
        return 0
    from cyclopts import App, CycloptsError

    command = _load(name)
    app = command if isinstance(command, App) else App(name=f"tolman {name}", default_command=command)
    try:
        status = app(arguments, exit_on_error=False, print_error=False, result_action="return_value")
    except CycloptsError as error:
        raise InputError(f"{error} See `tolman {name} --help`.") from None
    return int(status or 0)


def _load(name: str) -> object:
    homes = {command: home for section in COMMANDS.values() for command, (home, _) in section.items()}
    if name not in homes:
        raise InputError(f"there is no command {name!r}. See `tolman --help`.")
    module, attribute = homes[name].split(":")
    return getattr(import_module(module), attribute)


def _overview() -> str:
    lines = ["Usage: tolman COMMAND [--help]"]
    for title, section in COMMANDS.items():
        lines += ["", title, *(f"  {name:<12}{summary}" for name, (_, summary) in section.items())]
    return "\n".join(lines)
