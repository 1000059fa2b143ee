"""Records all that a pilot is given while it is taught two routes, drives them, learns and searches."""

from collections.abc import Callable
from random import Random

from msgspec import structs

from bench.platforms.tape import Tape, Tick
from tolman import Pilot, Route, Twist, orders
from tolman.codec import pack
from tolman.mapping.mapper import mapped
from tolman.mapping.work import finished
from tolman_sim import Simulation
from tolman_sim.paths import Line
from tolman_sim.rigs import ONE_OF_EACH_BODY, Rig
from tolman_sim.teachers import Teacher
from tolman_sim.trials.lesson import set_down, teach_course
from tolman_sim.worlds.course import Course
from tolman_sim.worlds.people import people_along
from tolman_sim.worlds.rooms import room

PHASES = ("teaching", "ending a lesson", "remapping", "driving", "among people", "learning", "searching")
LARGE_STORE = 100_000  # events
LEG = 8.0  # metres
LONG_LESSON = 11  # times along its leg, to and fro
PATIENCE = 900  # ticks


def has_a_large_store(seed: int) -> bool:
    return seed % 4 == 0


def other_routes(rig: Rig, random: Random) -> list[Route]:
    [other] = teach_course(room(random, [20.0]), rig, random, prefix="other ").routes
    copies = range(LARGE_STORE // other.event_count)
    return [structs.replace(other, name=f"copy {k}", id=str(k), marks=()) for k in copies]


class Day:
    def __init__(self, rig: Rig, course: Course, routes: list[Route], seed: int) -> None:
        self.simulation, self.pilot = (
            Simulation(course.world, seed),
            Pilot(rig.robot, routes, maps_itself=False),
        )
        self.body = self.simulation.add_robot(rig.robot, course.line.pose_at(0), rig.hardware)
        self.tape = Tape(rig.robot, [route.to_bytes() for route in routes], [])

    def tick(self, phase: str, *given: orders.Order, drive: Twist | None = None) -> None:
        reading = self.body.read()
        self.tape.ticks.append(Tick(phase, list(given), reading, drive))
        for order in given:
            self.pilot.apply(order)
        self.body.command(self.pilot.step(reading, drive))
        self.simulation.advance(0.1)

    def until(self, phase: str, done: Callable[[], bool], drive: Callable[[], Twist | None]) -> None:
        for _ in range(PATIENCE):
            if done():
                return
            self.tick(phase, drive=drive())

    def steer(self, phase: str, line: Line) -> None:
        teacher = Teacher(self.body, line)
        self.until(phase, lambda: teacher.done, teacher.drive)

    def wait(self, phase: str) -> None:
        for _ in range(20):
            self.tick(phase)

    def teach(self, line: Line, start: str, end: str, passes: int) -> None:
        self.tick("teaching", orders.Teach(f"{start} to {end}"))
        self.tick("teaching", orders.Mark(start))
        for number in range(passes):
            self.steer("teaching", line.reversed() if number % 2 else line)
        self.tick("teaching", orders.Mark(end))
        self.tick("ending a lesson", orders.CloseLesson())
        self.tick("ending a lesson", orders.Stop())
        self.wait("ending a lesson")

    def drive(self, phase: str, goal: str) -> None:
        self.tick(phase, orders.Go(goal))
        self.until(phase, lambda: self.pilot.status.mode == "arrived", lambda: None)
        self.wait("learning")


def record(seed: int) -> Tape:
    """Of four seeds in a row, one has a large store and another a long lesson."""
    random, rig = Random(seed), ONE_OF_EACH_BODY[seed % len(ONE_OF_EACH_BODY)]
    course = room(random, [LEG, LEG])
    day, line = (
        Day(rig, course, other_routes(rig, random) if has_a_large_store(seed) else [], seed),
        course.line,
    )

    def carry(along: float) -> None:
        day.body.carry_to(set_down(line.pose_at(along), random))
        day.simulation.advance(10)

    day.teach(course.legs[0], "a", "b", 1)
    day.teach(course.legs[1], "b", "c", LONG_LESSON if seed % 4 == 1 else 1)
    day.tick("remapping", orders.Remap(pack(finished(mapped(day.pilot.map.source, [])))))
    carry(line.length / 2)
    day.steer("searching", line.part(line.length / 2, line.length))
    carry(0)
    day.tick("searching")
    day.tick("driving", orders.Locate("a"))
    day.drive("driving", "c")
    for person in people_along(course, random, 3, clear_of=day.body.pose[:2]):
        day.simulation.add_mover(person)
    day.drive("among people", "a")
    return day.tape
