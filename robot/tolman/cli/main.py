"""The `tolman` command. A subcommand's module is imported only when it is run."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

from tolman.errors import InputError, JobError

if TYPE_CHECKING:
    from cyclopts import App

INSTALL_HOST = 'pip install ".[host]"'
BORROWING = (
    "doctor",
    "calibrate",
    "first-drive",
    "flash",
    "bench",
)  # these can take a deployed robot's service's place
ON_HELP = "With `--on USER@HOST`, this runs on a deployed robot, using that robot's description and data."

# Section, then name (one word or two): where it lives (a function or a cyclopts App) and what it does.
COMMANDS: dict[str, dict[str, tuple[str, str]]] = {
    "Start here": {
        "demo": ("tolman_sim.demo.command:demo", "Watch the whole system run in simulation."),
    },
    "Set up a robot": {
        "init": ("tolman.setup.commands:init", "Write a robot.toml and draw its blind zones."),
        "flash": ("tolman.setup.commands:flash", "Put the firmware on the Pico."),
        "doctor": ("tolman.setup.commands:doctor", "Check each part and name the fixes."),
        "calibrate": ("tolman.setup.commands:calibrate", "Measure the wheels, or learn a colour."),
        "first-drive": (
            "tolman.setup.commands:first_drive",
            "Measure a new robot's faults, for the simulator.",
        ),
    },
    "Deploy": {
        "deploy": ("tolman_deploy.deploy:deploy", "Install or upgrade a robot over ssh."),
        "rollback": ("tolman_deploy.upkeep:rollback", "Put it back on its previous release."),
        "logs": ("tolman_deploy.upkeep:logs", "Show its log."),
        "uninstall": ("tolman_deploy.upkeep:uninstall", "Remove Tolman from it, keeping its data."),
        "backup": ("tolman.cli.backup:backup", "Save all that it has learned in one file."),
        "restore": ("tolman.cli.backup:restore", "Put such a file back."),
        "bench": ("tolman.cli.bench:bench", "Measure loop time, recall time and memory."),
    },
    "Run": {
        "run": ("tolman.cli.run:run", "Run the robot."),
        "host": ("tolman_host.commands:host", "Run the broker, the planner and the dashboard."),
        "overhead": ("tolman_host.overhead.commands:app", "Track robots and movers with a camera above."),
        "pair": ("tolman_host.commands:pair", "Let a robot or person onto this host, or revoke it."),
        "forget": ("tolman_host.commands:forget", "Take a retired robot off this host's roster."),
    },
    "Command a running robot": {
        "drive": ("tolman.cli.drive:drive", "Drive it with the keys."),
        "teach": ("tolman.cli.orders:teach", "Start a new route, or teach a stretch again."),
        "mark": ("tolman.cli.orders:mark", "Name the place where it is."),
        "go": ("tolman.cli.orders:go", "Send it to a place, on an errand or on a patrol."),
        "locate": ("tolman.cli.orders:locate", "Tell it which place it is at."),
        "pause": ("tolman.cli.orders:pause", "Hold the errand."),
        "resume": ("tolman.cli.orders:resume", "Carry on with the errand."),
        "stop": ("tolman.cli.orders:stop", "End the route being taught, or cancel the errand."),
        "estop": ("tolman.cli.orders:estop", "Latch the emergency stop of one robot, or of all."),
        "release": ("tolman.cli.orders:release", "Release the emergency stop."),
        "seek-dock": ("tolman.cli.orders:seek_dock", "Let a Create 2 steer itself onto its dock."),
        "status": ("tolman.cli.watch:status", "Say what each robot is doing."),
        "monitor": ("tolman.cli.watch:monitor", "Watch the robots in the terminal."),
    },
    "Leave it running": {
        "history": ("tolman.cli.errands:history", "List the errands that it has run."),
        "queue add": ("tolman.cli.errands:queue_add", "Add an errand to its queue."),
        "queue list": ("tolman.cli.errands:queue_list", "List the queue."),
        "queue remove": ("tolman.cli.errands:queue_remove", "Take an errand out of the queue."),
        "queue clear": ("tolman.cli.errands:queue_clear", "Empty the queue."),
        "schedule add": ("tolman.cli.errands:schedule_add", "Have it run an errand at set times."),
        "schedule list": ("tolman.cli.errands:schedule_list", "List the schedules, and their next runs."),
        "schedule remove": ("tolman.cli.errands:schedule_remove", "Remove a schedule."),
        "alerts test": ("tolman.cli.alerts:test", "Send a trial alert."),
    },
    "Routes and data": {
        "routes list": ("tolman.cli.routes:list_", "List the routes in a data folder."),
        "routes plot": ("tolman_host.route_plot:plot", "Draw the floor, with its routes and places."),
        "routes import": ("tolman.cli.routes:import_", "Store a logged drive or an exported route."),
        "routes export": ("tolman.cli.routes:export", "Write a route to a file, for another robot."),
        "routes rename": ("tolman.cli.routes:rename", "Give a route another name."),
        "routes delete": ("tolman.cli.routes:delete", "Put a route in the bin."),
        "routes unlearn": ("tolman.cli.routes:unlearn", "Reset what errands have taught about a route."),
        "routes restore": ("tolman.cli.routes:restore", "Bring back a deleted or replaced route."),
        "places list": ("tolman.cli.places:list_", "List the places."),
        "places rename": ("tolman.cli.places:rename", "Give a place another name."),
        "places move": ("tolman.cli.places:move", "Put a place where the robot stands."),
        "places remove": ("tolman.cli.places:remove", "Take a place's name off every route."),
        "places undo": ("tolman.cli.places:undo", "Take back the last edit of places."),
        "map show": ("tolman.cli.map:show", "Say how routes connect, and what is proposed or closed."),
        "map confirm": ("tolman.cli.map:confirm", "Confirm a proposed join."),
        "map reject": ("tolman.cli.map:reject", "Reject a proposed join."),
        "map unjoin": ("tolman.cli.map:unjoin", "Remove the joins between two routes."),
        "map rejoin": ("tolman.cli.map:rejoin", "Let two routes be joined again."),
        "map close": ("tolman.cli.map:close", "Close a stretch, for good or for a while."),
        "map reopen": ("tolman.cli.map:reopen", "Open what was closed or found shut."),
        "map walls": ("tolman.cli.map:walls", "Say whether the building's walls are square."),
        "map undo": ("tolman.cli.places:undo", "Take back the last edit of the map or of places."),
        "map export": ("tolman.cli.map:export", "Write the floor as a ROS map, for the simulator."),
        "memory show": ("tolman.cli.memory:show", "Say how many dodges the robot knows."),
        "memory train": ("tolman_sim.crowds.command:train", "Build the starter memory in simulation."),
        "memory reset": ("tolman.cli.memory:reset", "Forget the dodges that it has learned."),
    },
    "Study": {
        "sim": ("tolman_sim.scenes.command:sim", "Try a robot in a scene, or play its boards."),
        "experiment t-maze": ("tolman_sim.experiments.t_maze.command:t_maze", "Reproduce Endo and Arkin."),
        "experiment cir": ("tolman_sim.experiments.cir.command:cir", "Reproduce the CIR paper."),
        "plan": ("tolman_host.cir.command:plan", "Plan a way through a moving scene."),
        "localize": ("tolman.cli.localize:localize", "Localize one logged drive along another."),
        "replay": ("tolman.cli.replay:replay", "Replay a recording, or export or plot it."),
    },
}
HOMES = {name: home for section in COMMANDS.values() for name, (home, _) in section.items()}


def main(arguments: Sequence[str] | None = None) -> int:
    atexit.register(gc.freeze)  # sweeping numba's or matplotlib's objects on the way out takes 0.2 s
    try:
        try:
            status = _run(list(sys.argv[1:] if arguments is None else arguments))
        # Task groups bundle their errors.
        except* (InputError, JobError, ModuleNotFoundError, PermissionError) as failures:
            status = _complain(failures)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as in `tolman localize ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return status


def command_in(arguments: list[str]) -> str | None:
    return next((name for name in HOMES if name.split() == arguments[: len(name.split())]), None)


def app_of(name: str) -> "App":
    from cyclopts import App

    found = load(HOMES[name])
    app = found if isinstance(found, App) else App(f"tolman {name}", default_command=found, version_flags=())
    if name in BORROWING:
        app.help_epilogue = ON_HELP
    return app


def load(home: str) -> Any:
    """What `module:name` names. The robot's package reaches the others only this way."""
    module, name = home.split(":")
    return getattr(import_module(module), name)


def plain(text: str) -> str:
    """One line that cannot steer the terminal, whoever wrote it."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _complain(error: BaseException) -> int:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, ModuleNotFoundError):
        error = JobError(
            f"this needs {error.name}, from the host's extra. In Tolman's folder: {INSTALL_HOST}"
        )
    print(f"tolman: {plain(str(error))}", file=sys.stderr)
    return 2 if isinstance(error, InputError) else 1


def _run(arguments: list[str]) -> int:
    name = command_in(arguments)
    if name is None:
        print(_help(arguments))
        return 0
    rest = arguments[len(name.split()) :]
    if name in BORROWING and "--help" not in rest and any(word.partition("=")[0] == "--on" for word in rest):
        return int(load("tolman_deploy.on_robot:borrow_ports")(name, rest))
    from cyclopts import CycloptsError

    try:
        status = app_of(name)(rest, exit_on_error=False, print_error=False, result_action="return_value")
    except CycloptsError as error:
        raise InputError(f"{error} See `tolman {name} --help`.") from None
    return int(status or 0)


def _help(arguments: list[str]) -> str:
    """For arguments that name no command."""
    if arguments == ["--version"]:
        from importlib.metadata import version

        return f"tolman {version('tolman')}"
    words = [word for word in arguments if word not in ("-h", "--help", "help")]
    listed = [name for name in HOMES if name.split()[: len(words)] == words]
    if not listed:
        from difflib import get_close_matches

        asked = " ".join(words[:2] if any(name.startswith(f"{words[0]} ") for name in HOMES) else words[:1])
        hint = "".join(f" Did you mean `tolman {close}`?" for close in get_close_matches(asked, HOMES, 1))
        raise InputError(f"there is no command {asked!r}.{hint} See `tolman --help`.")
    lines = ["Usage: tolman COMMAND [--help]"]
    for title, section in COMMANDS.items():
        if rows := [f"  {name:<19}{summary}" for name, (_, summary) in section.items() if name in listed]:
            lines += ["", title, *rows]
    return "\n".join(lines)
