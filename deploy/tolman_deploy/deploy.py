"""`tolman deploy`."""

from collections.abc import Iterator
from pathlib import Path

from tolman.cli.options import Flag
from tolman.config.broker import Broker
from tolman.config.load import load_robot
from tolman.config.robot import Robot
from tolman.errors import InputError
from tolman.link.pairing import load_pairing
from tolman_deploy.bundle import make_bundle, system_modules
from tolman_deploy.machine import Facts, reach
from tolman_deploy.target import layout
from tolman_deploy.target.plan import Plan
from tolman_host import members


def deploy(
    target: str,
    /,
    *,
    robot: Path = Path("robot.toml"),
    dry_run: Flag = False,
    pair: Flag = False,
    host: str | None = None,
    pairing: Path | None = None,
) -> int:
    """Install or upgrade a robot over ssh, with the version of Tolman that runs here.

    Args:
        target: USER@HOST, or a name from your ssh configuration.
        robot: The robot's description.
        dry_run: Check the robot and say what would be done, changing nothing there.
        pair: Pair it with this computer, even if it is paired already.
        host: Pair it, and have it look for this computer as NAME or NAME:PORT.
        pairing: Give it this pairing file instead, for another host or your own broker.
    """
    description = load_robot(robot)
    given_pairing = load_pairing(pairing) if pairing else None
    if pairing and (pair or host):
        raise InputError("--pairing goes with neither --pair nor --host")
    if (pair or host or pairing) and description.broker.url != Broker().url:
        raise InputError(f"{robot} names a broker, which the robot would use instead of any pairing")

    print(f"Checking {target}", flush=True)
    with reach(target) as machine:
        facts = machine.facts
        machine.require(facts.shortcomings(system_modules(description)))
        _require_same_robot(description, facts, target)
        print(f"Found {facts.machine}, Python {facts.python_version}, {facts.free_mb} MB free")
        plan, bundle = make_bundle(description, robot.read_bytes(), facts)
        unpaired = description.broker == Broker() and not facts.paired
        pair_here = not pairing and bool(pair or host or unpaired)
        if dry_run:
            print("A real run would:", *_steps(plan, facts, pair_here or bool(pairing)), sep="\n- ")
            return 0
        if credentials := members.pair(description.name, host=host) if pair_here else given_pairing:
            bundle[layout.PAIRING.name] = credentials.to_bytes()
        print(f"Uploading {sum(map(len, bundle.values())) / 1e6:.1f} MB", flush=True)
        status = machine.do("deploy", sending=bundle)
    if status == 0 and pair_here:
        print(f"{description.name} is paired with this computer. Next: `tolman host --listen 0.0.0.0`")
    return status


def _require_same_robot(robot: Robot, facts: Facts, target: str) -> None:
    """Another robot's pins and sizes would be dangerous on this one."""
    if facts.robot not in (None, robot.name):
        raise InputError(
            f"{target} is the robot {facts.robot!r}, but this file describes {robot.name!r}. "
            "To rename a robot, `tolman uninstall` it first; its data stays"
        )


def _steps(plan: Plan, facts: Facts, pairs: bool) -> Iterator[str]:
    for module, package in plan.system_modules.items():
        yield f"keep the system's {module}" if module in facts.modules else f"install {package} with apt"
    if facts.robot is None:
        yield f"add the user {layout.USER}, and a service that starts at boot"
        yield "name any Pico /dev/tolman-board, and turn off Wi-Fi power saving"
    yield "keep the journal on the card, and let an empty battery shut the Pi down"
    if plan.uart:
        yield f"free the UART for the Pixy2 in {layout.BOOT}, if it is not free"
    if pairs:
        yield f"pair {plan.robot}"
    if facts.robot is None:
        yield f"install Tolman {plan.version} in {layout.RELEASES}"
        yield "flash any Pico, start the service and check its health"
    else:
        yield f"install Tolman {plan.version} beside the running release, unless they are the same"
        yield "if the robot is parked: back up, switch, flash any Pico, and go back unless it is healthy"
