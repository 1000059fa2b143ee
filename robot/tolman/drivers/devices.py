"""Builds the base and the camera that a robot's description names."""

import pkgutil
from pathlib import Path
from typing import TypeVar

from tolman.config.robot import Robot
from tolman.drivers.board import SerialBase
from tolman.drivers.calibration import CalibratedBase, Calibration, load_calibration
from tolman.drivers.pi_camera import PiCamera
from tolman.drivers.pixy2 import Pixy2
from tolman.drivers.protocols import Base, BlobCamera
from tolman.errors import InputError

T = TypeVar("T")


def open_devices(robot: Robot, data: Path) -> tuple[Base, BlobCamera | None]:
    """Corrected by the calibration in the data folder. Nothing connects until its `run` is awaited."""
    calibration = load_calibration(data).still_valid_for(robot)
    camera = open_camera(robot, calibration)
    slowest = calibration.applied_to(robot).body.min_speed
    if (motion := calibration.motion) is None:
        return open_base(robot, slowest), camera
    base = open_base(robot, min(motion.left.command(slowest), motion.right.command(slowest)))
    return CalibratedBase(base, robot, motion), camera


def as_measured(robot: Robot, data: Path) -> Robot:
    """The description to give the Pilot, so that it knows the limits that calibration found."""
    return load_calibration(data).still_valid_for(robot).applied_to(robot)


def open_base(robot: Robot, slowest: float = 0.0) -> Base:
    """With no calibration."""
    if robot.board.driver == "serial":
        return SerialBase(robot, slowest)
    return _users_own(robot.board.driver, robot, Base)  # type: ignore[type-abstract]


def open_camera(robot: Robot, calibration: Calibration) -> BlobCamera | None:
    robot = calibration.applied_to(robot)
    match robot.camera.driver:
        case "pixy2":
            return Pixy2(robot.camera) if robot.camera.port else None
        case "pi":
            return PiCamera(robot.camera, calibration.white_balance)
        case name:
            return _users_own(name, robot, BlobCamera)  # type: ignore[type-abstract]


def _users_own(name: str, robot: Robot, protocol: type[T]) -> T:
    if ":" not in name:
        raise InputError(
            f'`driver` is {name!r}; use "serial" (board), "pixy2" or "pi" (camera), or "module:Class"'
        )
    try:
        device_class = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"`driver` {name} cannot be loaded ({error}); install it or set PYTHONPATH"
        ) from None
    device = device_class(robot)
    if not isinstance(device, protocol):
        missing = [member for member in dir(protocol) if member[0] != "_" and not hasattr(device, member)]
        raise InputError(f"`driver` {name} is no {protocol.__name__}: it lacks {', '.join(missing)}")
    return device
