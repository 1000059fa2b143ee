"""Checks a robot part by part, and names the fix for each fault."""

import asyncio
import os
import platform
import statistics
from collections.abc import Collection
from pathlib import Path
from typing import get_args

import numpy as np

from tolman.config.hardware import BaseKind
from tolman.config.robot import Robot
from tolman.drivers.calibration import Calibration, load_calibration
from tolman.drivers.devices import open_base, open_camera
from tolman.errors import InputError, JobError
from tolman.firmware.commands import DEAD_MAN_MS
from tolman.link.connection import Connection
from tolman.link.endpoint import robot_broker
from tolman.mapping.cognitive_map import check_ring
from tolman.mapping.names import folded
from tolman.perception.ring import Ring, ring_members
from tolman.setup.blind_zones import about_the_way_back
from tolman.setup.board_checks import BoardChecks
from tolman.setup.dialogue import CAMERA_PATIENCE, Owner, running
from tolman.setup.pi_checks import check_supply, uart_fault
from tolman.setup.report import Report
from tolman.signals import Reading
from tolman.store.database import Store

BOARD_PARTS = ("battery", "switches", "sonars", "wheels")
TICK = 0.1
TICKS = 15


async def examine(
    robot: Robot, data: Path, parts: Collection[str], report: Report, owner: Owner | None
) -> None:
    """With no owner, it asks nothing and moves nothing."""
    calibration = load_calibration(data)
    if "install" in parts:
        _install(robot, data, calibration, report)
        _routes(robot, data, report)
    if on_board := [part for part in BOARD_PARTS if part in parts]:
        await _board(robot, on_board, report, owner)
    if "camera" in parts:
        await _camera(robot, calibration, report)
    if "broker" in parts:
        await _broker(robot, data, report)
    if "timing" in parts:
        await _timing(robot, report)


def _install(robot: Robot, data: Path, calibration: Calibration, report: Report) -> None:
    report.ok(f"Python {platform.python_version()} and numpy {np.__version__} on {platform.machine()}")
    nearest = next(folder for folder in (data, *data.absolute().parents) if folder.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        report.problem(f"{data} cannot be written; choose another --data, or change its owner")
    if calibration.motion is None and robot.board.driver not in get_args(BaseKind):
        report.note("the wheels are not calibrated yet; run `tolman calibrate` once all else is well")
    if complaint := calibration.outdated_by(robot):
        report.problem(complaint)
    if caution := about_the_way_back(robot):
        report.note(caution)
    if (members := len(ring_members(robot))) < len(robot.sensors):
        report.note(
            f"routes are made of {members} like ranges; the other {len(robot.sensors) - members} only guard"
        )
    check_supply(report)


def _routes(robot: Robot, data: Path, report: Report) -> None:
    try:
        with Store(data) as store:
            routes = store.light_routes()
        for route in routes:
            check_ring(route, Ring.of(robot))
    except (InputError, JobError) as error:
        report.problem(str(error))
        return
    places, home = {place for route in routes for place in route.places}, robot.driving.home
    if places and home is not None and folded(home) not in map(folded, places):
        report.problem(f"`home` is {home!r}, but no route has such a place; mark it, or correct robot.toml")


async def _board(robot: Robot, parts: list[str], report: Report, owner: Owner | None) -> None:
    base = open_base(robot)
    async with running(base):
        checks = BoardChecks(robot, base, report, owner)
        if not base.fault:
            vouched = robot.board.driver == "serial" and robot.board.pins is not None
            report.ok("the board answers" + ", and its firmware fits this release and robot.toml" * vouched)
        for part in parts:
            if base.fault:
                report.problem(uart_fault(robot.board.port) or base.fault)
                return
            await getattr(checks, part)()


async def _camera(robot: Robot, calibration: Calibration, report: Report) -> None:
    if (camera := open_camera(robot, calibration)) is None:
        report.note("there is no camera, so only the range sensors notice things that move")
        return
    frames = []
    async with running(camera, CAMERA_PATIENCE):
        for _ in range(0 if camera.fault else 10):
            await asyncio.sleep(TICK)
            frames.append(camera.blobs(asyncio.get_running_loop().time()))
        if camera.fault:
            report.problem(uart_fault(robot.camera.port) or camera.fault)
            return
    if frames.count(None) > len(frames) / 2:
        report.problem("the camera gives under 5 frames a second; raise its baud rate, or add light")
        return
    seen = {blob.label: f"{blob.label} at {blob.distance:.1f} m" for frame in frames for blob in frame or ()}
    report.ok(f"the camera works and sees {', '.join(seen.values()) or 'no known colour'}")
    known = {colour.label for colour in calibration.applied_to(robot).camera.colours}
    for label in robot.camera.movers if ":" not in robot.camera.driver else ():
        if label not in known:
            report.problem(
                f"`movers` names {label!r}, an unknown colour; learn it with `tolman calibrate --colour`"
            )


async def _broker(robot: Robot, data: Path, report: Report) -> None:
    broker = robot_broker(robot.broker, data)
    try:
        async with Connection(broker):
            report.ok(f"the broker at {broker.url} lets the robot in")
    except JobError as error:
        report.problem(f"{error}; start `tolman host`, or check [broker] in robot.toml")


async def _timing(robot: Robot, report: Report) -> None:
    from tolman.pilot import Pilot  # slow to import, and no other check needs it

    pilot, clock = Pilot(robot), asyncio.get_running_loop().time
    delays = []
    for _ in range(TICKS):
        due = clock() + TICK
        await asyncio.sleep(TICK)
        pilot.step(Reading(clock(), [1.0] * len(robot.sonar.bearings_deg)))
        delays.append(clock() - due)
    figures = (
        f"{statistics.median(delays) * 1000:.0f} ms after it is due, at worst {max(delays) * 1000:.0f} ms"
    )
    if TICK + max(delays) > DEAD_MAN_MS / 1000 or statistics.median(delays) > TICK / 2:
        report.problem(f"an idle tick ends {figures}, so the wheels would stutter; close other programs")
    else:
        report.ok(f"an idle tick ends {figures}")
