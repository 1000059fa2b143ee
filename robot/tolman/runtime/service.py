"""Puts a robot's runtime together, and takes it apart again with the wheels at rest and nothing lost."""

import asyncio
import logging
import secrets
from contextlib import ExitStack, closing
from pathlib import Path

import numpy.ma  # noqa: F401 (or numpy would read it from the disk in the middle of a tick)
from msgspec.structs import replace

from tolman import orders
from tolman.changes import EstopSet, MapAmended, RouteSaved
from tolman.clock import WallClock
from tolman.config.robot import Robot
from tolman.config.unattended import Alerts
from tolman.drivers import as_measured, open_devices
from tolman.drivers.calibration import load_calibration
from tolman.drivers.protocols import Base, BlobCamera, Device
from tolman.errands.logbook import Logbook
from tolman.errands.reach import Reach
from tolman.errors import InputError
from tolman.link.connection import Connection
from tolman.link.endpoint import robot_broker
from tolman.mapping.amendments import Amendments
from tolman.pilot import Pilot
from tolman.recording.recorder import Recorder
from tolman.runtime.alerter import Alerter
from tolman.runtime.announcer import Announcer
from tolman.runtime.command_server import CommandServer
from tolman.runtime.damage import Damage
from tolman.runtime.dispatcher import Dispatcher
from tolman.runtime.errand_runner import ErrandRunner
from tolman.runtime.loop import ControlLoop
from tolman.runtime.mapmaker import Mapmaker
from tolman.runtime.namesakes import Namesakes
from tolman.runtime.recorded_pilot import RecordedPilot
from tolman.runtime.shutdown import Shutdown
from tolman.runtime.store_writer import StoreWriter
from tolman.runtime.surveyor import Surveyor
from tolman.store import history
from tolman.store.database import Store
from tolman.store.lock import exclusive

log = logging.getLogger(__name__)

RECORDINGS = "recordings"
RECALLED_BYTES = 512 * 1024  # of the history: about a thousand errands
CLOSURES_LOST = "the map's stored edits were damaged; close any stretch that was closed, then release"
LOCK_PATIENCE = 2.0  # a command may be editing the store for a moment


async def serve(
    robot: Robot,
    data: Path,
    devices: tuple[Base, BlobCamera | None] | None = None,
    clock: WallClock | None = None,
) -> None:
    """Runs until cancelled. Without `devices`, it opens those that the robot's description names.

    Seconds pass by the running event loop's time, and the time of day is the `clock`'s.
    """
    clock = clock or WallClock(trusted=robot.hours.clock == "trusted")
    with ExitStack() as stack:
        stack.enter_context(exclusive(data, LOCK_PATIENCE))
        link = Connection(robot_broker(robot.broker, data), robot.name)
        base, camera = devices or open_devices(robot, data)
        store = stack.enter_context(Store(data, create=True))
        writer = stack.enter_context(closing(StoreWriter(store)))
        damage = Damage()
        pilot = _wake(replace(as_measured(robot, data), alerts=Alerts()), writer, damage)
        recorder = stack.enter_context(closing(Recorder(pilot, data / RECORDINGS, clock)))
        core = stack.enter_context(closing(RecordedPilot(pilot, writer, recorder, damage)))

        boot = secrets.token_hex(4)
        namesakes = Namesakes(robot.name, link, boot)
        parts: list[Device] = [base, *([camera] if camera else []), writer, recorder]
        parts += [Shutdown(core), namesakes, damage, Mapmaker(core, link, boot)]
        # It runs all the same: a deploy keeps only a release that does, and calibrating needs that release.
        grounded = load_calibration(data).outdated_by(robot)
        errands = _errand_runner(core, writer, clock, boot)
        stack.callback(errands.logbook.close)
        loop = ControlLoop(core, errands, base, camera, link, boot, parts, grounded)
        parts.append(dispatcher := Dispatcher(loop, pilot, writer, clock))
        parts.append(Alerter(robot.alerts, loop, link, clock))
        surveyor = Surveyor(core, writer, link, boot)
        commands = CommandServer(loop, dispatcher, writer, surveyor, link, namesakes)
        log.info("%s is ready, with %d routes", robot.name, len(pilot.routes))
        announcer = Announcer(loop, pilot, link)
        async with asyncio.TaskGroup() as tasks:
            ticking = tasks.create_task(loop.run())
            for run in (*(part.run for part in parts), link.run, surveyor.run, commands.run, announcer.run):
                tasks.create_task(run())
            try:
                await asyncio.Future()
            finally:
                if not (ticking.done() or ticking.cancelling()):  # as it is when any part has failed
                    await loop.come_to_rest()


def _errand_runner(core: RecordedPilot, writer: StoreWriter, clock: WallClock, boot: str) -> ErrandRunner:
    robot, store = core.pilot.robot, writer.store
    past = history.page(store.query, size=RECALLED_BYTES).entries
    logbook = Logbook(past, store.unfinished(), writer.keep, clock, robot.driving.home, boot)
    reach = Reach(robot, past)
    logbook.listeners.append(reach.learn)
    return ErrandRunner(core, logbook, reach)


def _wake(robot: Robot, writer: StoreWriter, damage: Damage) -> Pilot:
    """The pilot as the store left it: standing still, and latched if it was."""
    store = writer.store
    recovery = store.draft_recovery()
    drafts = [change.route for change in recovery if isinstance(change, RouteSaved)]
    for draft in drafts:
        log.warning("a drive that was cut short is kept as the draft %r", draft.name)
    routes, memory = damage.read_around(store)
    amendments = damage.amendments_in(store)
    try:
        pilot = Pilot(
            robot,
            [*routes, *drafts],
            memory,
            store.place(),
            amendments=amendments or Amendments(),
            layout=store.layout(),
            maps_itself=False,
        )
    except InputError as error:
        raise InputError(f"{store.path}: {error}") from None
    writer.keep(recovery)
    pilot.prebuild()
    for warning in pilot.warnings:
        log.warning("%s", warning)
    if (reason := store.estop()) is not None:
        pilot.apply(orders.Estop(reason))
    if amendments is None:  # the latch is stored with the empty list, so neither outlasts the other
        pilot.apply(orders.Estop(CLOSURES_LOST))
        writer.keep([EstopSet(reason or CLOSURES_LOST), MapAmended(Amendments())])
    return pilot
