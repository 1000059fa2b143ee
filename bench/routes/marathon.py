"""Errands without end, on the cheap robot, among people, in a building whose furniture has been moved."""

from random import Random

from msgspec.structs import replace

from bench.routes.courses import furnished_buildings
from tolman_sim.rigs import RIGS, Rig
from tolman_sim.trials.drive import Observer
from tolman_sim.trials.errands import time_limit
from tolman_sim.trials.lesson import BETWEEN_DRIVES, set_down, switch_on, teach_course
from tolman_sim.trials.outcome import judge
from tolman_sim.worlds.furnishing import move_furniture
from tolman_sim.worlds.people import WORN, people_along

SHIFT = 500.0  # m of errands in one building
PEOPLE = 4
MAX_CALLS = 10  # a shift that needs this many is given up, and falls short of its distance


def run_shift(seed: int, observer: Observer | None = None, metres: float = SHIFT) -> dict[str, object]:
    """An errand that fails is a call for help: somebody carries the robot to its goal and tells it so."""
    random, (robot, hardware) = Random(f"marathon {seed}"), RIGS["cheap"]
    rig = Rig(replace(robot, camera=replace(robot.camera, movers=(WORN,))), hardware)
    lesson = teach_course(furnished_buildings(random, seed, 4), rig, random)
    course = lesson.course._replace(world=move_furniture(lesson.course, random))
    here = "a"
    drive = switch_on(
        course.world, rig, set_down(lesson.places[here], random), random, lesson.routes, observer
    )
    pilot, body = drive.pilot, drive.body
    for person in people_along(course, random, PEOPLE, clear_of=lesson.points[here]):
        drive.simulation.add_mover(person)
    drive.tick()
    pilot.locate(here)

    errands, false_arrivals, calls = 0, 0, list[str]()
    while body.distance < metres and len(calls) < MAX_CALLS:
        here = random.choice([place for place in lesson.places if place != here])
        body.drivetrain.draw_gains()
        pilot.go(here)
        drive.until_it_ends(2 * time_limit(lesson))
        outcome = judge(drive, lesson.points[here], lesson)
        errands += 1
        false_arrivals += outcome.false_arrival
        if not outcome.arrived:
            calls.append(
                f"{outcome.mode} at {outcome.seconds:.0f} s, {outcome.error:.1f} m off. {outcome.reason}"
            )
            pilot.stop()
            drive.carry(set_down(lesson.places[here], random), BETWEEN_DRIVES)
            drive.tick()
            pilot.locate(here)
    return {
        "km": body.distance / 1000,
        "errands": errands,
        "contacts": len(body.contacts) + lesson.contacts,
        "contacts_by_others": len(body.contacts_by_others),
        "false_arrivals": false_arrivals,
        "calls": len(calls),
        "notes": [*calls, *(f"touched {contact.what} at {contact.t:.1f} s" for contact in body.contacts)],
    }
