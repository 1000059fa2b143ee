"""The files that a robot's Pico should hold."""

import itertools
import json
from importlib.resources import files

from tolman.config.hardware import Pins
from tolman.config.robot import Robot
from tolman.drivers import create2_packets, pioneer_packets
from tolman.drivers.options import PioneerOptions, options_of
from tolman.errors import InputError
from tolman.firmware.settings import FOLDER, RELAY_SOURCES, SETTINGS_FILE, SOURCES, Settings, fingerprint

APART_DEG = 90  # sonars that point at least this far apart may fire together
ADC_MILLIVOLTS = 3300
MAIN, RELAY_MAIN = (
    f"from {FOLDER} import {name}\n\n{name}.run()\n".encode() for name in ("board", "relay_board")
)
RELAYED = ("pioneer", "create2")  # the bases whose Pico is a dead-man in their serial line


def firmware_image(robot: Robot) -> dict[str, bytes]:
    """File contents by their paths on the board."""
    main = RELAY_MAIN if robot.board.driver in RELAYED else MAIN
    return {f"{FOLDER}/{name}": content for name, content in _firmware(robot).items()} | {"main.py": main}


def expected_fingerprint(robot: Robot) -> int | None:
    """None for a robot whose board `tolman flash` does not manage."""
    managed = robot.board.pins is not None or robot.board.driver in RELAYED
    return fingerprint(list(_firmware(robot).values())) if managed else None


def relay_settings(robot: Robot) -> tuple[int, list[list[int]]]:
    """The base's baud rate, and the steps that halt it."""
    if robot.board.driver == "create2":
        return create2_packets.BAUD, [list(step) for step in create2_packets.HALT]
    baud = options_of("pioneer", robot.board.options, PioneerOptions).baud
    return baud, [list(step) for step in pioneer_packets.HALT]


def pins_of(robot: Robot) -> Pins:
    if robot.board.pins is None:
        raise InputError("robot.toml has no [board.pins]; `tolman init` writes an example")
    return robot.board.pins


def firing_groups(bearings_deg: tuple[float, ...], triggers: tuple[int, ...]) -> list[list[int]]:
    """Few groups of sonars, none of which holds two that would hear each other."""

    def clash(sonars: list[int]) -> tuple[float, float] | None:
        pairs = itertools.combinations([bearings_deg[sonar] for sonar in sonars], 2)
        return next(((a, b) for a, b in pairs if abs((a - b + 180) % 360 - 180) < APART_DEG), None)

    groups: list[list[int]] = []
    for pin in dict.fromkeys(triggers):
        wired = [sonar for sonar, trigger in enumerate(triggers) if trigger == pin]
        if pair := clash(wired):
            raise InputError(
                f"the sonars at {pair[0]:g} and {pair[1]:g} degrees share `trigger` pin {pin} and would hear "
                f"each other; sonars on one trigger must be {APART_DEG} degrees apart"
            )
        if roomy := next((group for group in groups if not clash(group + wired)), None):
            roomy.extend(wired)
        else:
            groups.append(wired)
    return groups


def _firmware(robot: Robot) -> dict[str, bytes]:
    relayed = robot.board.driver in RELAYED
    settings = (
        dict(zip(("baud", "halt"), relay_settings(robot), strict=True))
        if relayed
        else vars(_settings(robot.base_only))
    )
    folder = files("tolman.firmware")
    sources = {name: folder.joinpath(name).read_bytes() for name in (RELAY_SOURCES if relayed else SOURCES)}
    return sources | {SETTINGS_FILE: json.dumps(settings).encode()}


def _settings(robot: Robot) -> Settings:
    pins, wheels, bearings = pins_of(robot), robot.wheels, robot.sonar.bearings_deg
    if not len(pins.trigger) == len(pins.echo) == len(bearings):
        raise InputError(f"`trigger` and `echo` must each list {len(bearings)} pins, one for each sonar")
    if robot.body.drive != "differential":
        raise InputError("the Pico firmware drives a differential base; leave out [board.pins] for another")
    if pins.encoders and wheels.edges_per_metre is None:
        raise InputError("`encoders` needs `edges_per_metre` under [wheels]")
    if pins.battery is not None and robot.battery is None:
        raise InputError("the `battery` pin needs a [battery] table with its thresholds")
    return Settings(
        triggers=list(pins.trigger),
        echoes=list(pins.echo),
        bearings_deg=list(bearings),
        groups=firing_groups(bearings, pins.trigger),
        sonar_power=pins.sonar_power,
        motors=[list(pins.left_motor), list(pins.right_motor)],
        encoders=list(pins.encoders) if pins.encoders else None,
        switches=[pins.bumper, pins.cliff, pins.stop_switch],
        charger=pins.charger,
        battery=pins.battery,
        battery_full_scale_mv=round(ADC_MILLIVOLTS * robot.battery.divider) if robot.battery else 0,
        top_speed_mm=round(wheels.top_speed * 1000),
        track_mm=max(1, round(wheels.track_on(robot.body.radius) * 1000)),
        count_um=round(1e6 / wheels.edges_per_metre) if wheels.edges_per_metre else 0,
    )
