"""Docking, each try in a room of its own: taught once from the dock, and then sent home from the far end."""

import math
from functools import partial
from random import Random

from bench.rows import Figure, Result, Row, mean, percent, total, worst
from tolman.geometry import Pose
from tolman_sim.paths import Line
from tolman_sim.rigs import RIGS
from tolman_sim.scenes.play import teach_scene
from tolman_sim.scenes.scene import DOCK_RUN, Leg, Scene
from tolman_sim.trials.drive import Drive
from tolman_sim.trials.lesson import set_down, switch_on
from tolman_sim.world import Box, Post, World, outline
from tolman_sim.worlds.docks import DockKind, with_dock

LONGEST = 300.0


def dock_room(rig: str, kind: DockKind, random: Random) -> Scene:
    """The dock's size varies, and the route leaves it in any direction up to a right angle."""
    length, width = random.uniform(3.8, 5.5), random.uniform(4.4, 5.5)
    middle = random.uniform(2.1, width - 2.1)
    furniture: list[Box | Post] = [
        Box(length - 0.25, random.uniform(0.6, width - 0.6), 0.5, random.uniform(0.5, 1.0)),
        Post(0.25, middle + random.choice((-1, 1)) * random.uniform(0.8, 1.6), random.uniform(0.1, 0.2)),
    ]
    walls = outline([(0, 0), (length, 0), (length + random.uniform(0, 0.5), width), (0, width)])
    own = RIGS[rig].docking_at("dock")
    sizes = own.robot.body.radius, random.uniform(0.12, 0.2), random.uniform(0.12, 0.2)
    world = with_dock(World(walls, furniture), Pose(0.0, middle), kind, *sizes)
    assert world.dock is not None
    start = Pose(*world.dock.outside(DOCK_RUN + 0.1)[:2], random.uniform(-math.pi / 2, math.pi / 2))
    line = Line([start[:2], start.then(Pose(random.uniform(1.2, 1.6)))[:2]])
    return Scene(world, own, [Leg("dock", "desk", line)])


def docking(rig: str, kinds: tuple[DockKind, ...], seed: int) -> Result:
    random = Random(seed)
    scene = dock_room(rig, kinds[seed % len(kinds)], random)
    lesson, reasons = teach_scene(scene, random), set()

    def listen(drive: Drive) -> None:
        reasons.add(drive.pilot.status.reason)

    drive = switch_on(
        scene.world, scene.rig, set_down(lesson.places["desk"], random), random, lesson.routes, listen
    )
    drive.tick()
    drive.pilot.locate("desk")
    drive.pilot.go("dock")
    drive.until_it_ends(LONGEST)
    status, (x, y, heading) = drive.pilot.status, lesson.places["dock"].step_to(drive.body.pose)
    arrived, contacts = status.mode == "arrived", len(drive.body.contacts)
    docked = arrived and math.hypot(x, y) <= 0.03 and abs(math.degrees(heading)) <= 5 and not contacts
    return {
        "docked": docked,
        "at_once": docked and "docking, try 2" not in reasons,
        "false": arrived and not drive.body.charging,
        "contacts": contacts,
        "cm": 100 * math.hypot(x, y) if docked else None,
        "degrees": abs(math.degrees(heading)) if docked else None,
        "seconds": drive.simulation.t,
        "reason": f"{status.mode}: {status.reason}",
    }


def _row(name: str, rig: str, kinds: tuple[DockKind, ...], trials: int, target: float | None) -> Row:
    figures = [
        Figure("docked within 3 cm and 5 degrees, %", percent("docked"), at_least=target),
        Figure("without backing out for another try, %", percent("at_once")),
        Figure("said that it had docked, and had not", total("false"), at_most=0),
        Figure("contacts", total("contacts"), at_most=0),
        Figure("mean error, cm", mean("cm")),
        Figure("mean error, degrees", mean("degrees")),
        Figure("mean seconds", mean("seconds")),
        Figure("most seconds", worst("seconds")),
    ]
    return Row(name, partial(docking, rig, kinds), trials, figures)


BAYS: tuple[DockKind, ...] = ("bay", "bay-tail-first")
ROWS = [
    _row("sixteen-sonars", "differential", BAYS, 300, 99),
    _row("cheap-with-marker", "cheap", ("marker",), 300, 95),
    _row("cheap-in-a-bay", "cheap", BAYS, 40, None),
]
