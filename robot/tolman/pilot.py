"""The robot's whole mind. It does no I/O and reads no clock: readings and orders go in, twists come out."""

import math
from collections.abc import Iterable
from itertools import count

from msgspec import structs

from tolman import changes, orders
from tolman.anticipation.memory import Memory
from tolman.anticipation.situation import Answer, Situation
from tolman.config.robot import Robot
from tolman.control.controller import Controller
from tolman.errors import InputError
from tolman.fixed_point import METRE
from tolman.geometry import Pose
from tolman.localization import whereabouts
from tolman.localization.closed_lesson import ClosedLesson
from tolman.localization.estimate import SURE, UNLIKELY, Estimate, at_one_of
from tolman.localization.kept_place import KeptPlace, restored
from tolman.localization.outlook import Outlook
from tolman.map_editor import MapEditor
from tolman.mapping import amending, places
from tolman.mapping.amendments import Amendments
from tolman.mapping.layout import Layout
from tolman.mapping.lesson import Lesson
from tolman.mapping.names import MAX_NAME
from tolman.mapping.route import Route
from tolman.mission.action import ByHand, Feedback, Stand
from tolman.mission.moment import Moment
from tolman.perception.intake import Intake
from tolman.perception.local_map import LocalMap
from tolman.perception.observation import Observation, Perception
from tolman.perception.ring import NOT_HEARD
from tolman.report import insight_of, status_of
from tolman.safety.governor import Governor
from tolman.signals import STILL, Reading, Twist
from tolman.snapshot import Snapshot, freeze, thaw
from tolman.status import Insight, Mode, Status

MAX_LESSON_HOURS = 2
_WARNINGS_IN_STATUS = 5


class Pilot(MapEditor):
    def __init__(
        self,
        robot: Robot,
        routes: Iterable[Route] = (),
        memory: Memory | None = None,
        place: bytes | None = None,
        *,
        amendments: Amendments = Amendments(),
        layout: Layout = Layout(),
        maps_itself: bool = True,
    ) -> None:
        """`place`, `amendments` and `layout` are an earlier pilot's. It checks the place before it drives.

        Unless it `maps_itself`, a little at each tick, its caller must do that and `remap` it.
        """
        self.robot = robot
        super().__init__(robot, routes, amendments, layout, maps_itself)
        self._intake = Intake(robot)
        self._perception = Perception(robot)
        self._local_map = LocalMap(robot)
        self._outlook = Outlook(self._ring, self._experience)
        self.closed_lesson: ClosedLesson | None = None  # from `close_lesson` until `stop`
        self._retaught: str | None = None  # the id of the route that the lesson is a stretch of
        self._controller = Controller(robot, Memory.starter() if memory is None else memory, self._local_map)
        self._governor = Governor(robot, self._local_map)
        self._feedback = Feedback()
        self._estop: str | None = None
        self._hinted = False  # since the last reading
        self._kept = KeptPlace(place)
        self._memory_revision = self.memory.revision
        if place is not None and (start := restored(place, self._map.atlas)):
            self._localizer.start_at(*start, moved=True)

    def step(self, reading: Reading, drive: Twist | None = None, override: bool = False) -> Twist:
        """One tick. `drive` is a person's command; `override` lets them creep past a failed sonar."""
        reading = self._intake.check(reading, self.pose)
        observation = self._perception.perceive(reading, self._intake.after_outage)
        estimate, pose, seconds = self._localize(observation), self.pose, observation.millis / 1000
        foretold = map(self._perception.for_each_sensor, self._outlook.foretell(estimate, self._map.atlas))
        self._local_map.update(reading, pose, self._perception.fresh, *foretold)
        if self.closed_lesson is not None:
            self.closed_lesson.after_gap |= observation.after_gap
        elif self._lesson is not None:
            self._record(self._lesson, observation, estimate)

        mission, distance = self._mission, math.hypot(*observation.step[:2]) / METRE
        mission.gauge.update(reading.battery, seconds)
        mission.dock.update(reading.charging, seconds)
        if drive is not None:
            mission.pause("a person took over")
        now = Moment(
            self._map.network,
            estimate,
            pose,
            seconds,
            distance,
            self._feedback,
            self._local_map.in_arena,
            observation,
            not self._map.is_mapped,
        )
        action = mission.step(now, self._map)
        self._learn_from_errand(observation, estimate)
        if fix := mission.dock.take_fix():
            self._localizer.start_at(*fix)
        if self._estop is not None or mission.gauge.charge == "empty":
            action = Stand()
        elif drive is not None:
            action = ByHand(drive, override)

        twist, _, self._feedback = self._governor.limit(self._controller.step(action))
        self._perception.sent(twist)
        if observation.scan is None:  # a tick with time to spare
            self._map.atlas.build_ahead([each.event for each in self._localizer.estimate.hypotheses])
        self._mind_the_map(reading.t, at_rest=twist == STILL and drive is None)
        return twist

    def teach(self, route: str, replace: bool = False) -> None:
        self._check_ready()
        if not replace:
            self._map.check_free(route)
        self._lesson, self._retaught = Lesson(route, self._ring), None
        self._mission.cancel()
        if self._map.mended:  # the lesson may use the new names, so they must last
            self._use(self._map.with_route())

    def reteach(self, route: str) -> None:
        """Starts a lesson that takes the route's place between where it leaves it and where it comes back."""
        old = self._map.named(route)
        self._check_ready()
        self._sure_event(f"teach a stretch of {route!r} again")
        names = (f"{route[: MAX_NAME - 16]} stretch {number}" for number in count(1))
        self.teach(next(name for name in names if name not in self.routes))
        self._retaught = old.id

    def mark(self, place: str) -> None:
        """Names where the robot is: on the route being taught, or else on one that it is surely on."""
        self._check_seeing()
        if self.closed_lesson is not None:
            raise InputError(f"the lesson {self.closed_lesson.name!r} is ending; mark {place!r} after that")
        if self._lesson is not None:
            place = places.name_in_lesson(self._map, self._lesson, place)
            self._lesson.mark(place)
            self._save_piece(self._lesson)
            if place in self.places:
                self.locate(place)
        else:
            event = self._sure_event(f"name {place!r}")
            self._edit(places.marked(self._map, place, event, self._localizer.estimate.spot.heading))

    def move_place(self, place: str) -> None:
        """To where the robot surely is."""
        self._check_seeing()
        event = self._sure_event(f"move {place!r} here")
        self._edit(places.moved(self._map, place, event, self._localizer.estimate.spot.heading))

    def locate(self, place: str) -> None:
        """A hint: the robot is at this place, facing any way."""
        place = self._map.known_place(place)
        events, estimate = self._map.network.places[place], self._localizer.estimate
        if estimate.best and estimate.probability(at_one_of(self._map.atlas, events)) < UNLIKELY:
            self._local_map.reset()  # it has been carried
        self._local_map.confirm_carry()
        self._localizer.hint(
            min(events, key=lambda event: abs(event - estimate.best.event) if estimate.best else 0)
        )
        self._perception.scans.forget()
        self._hinted = True
        self._mission.rule.renew()
        self._mission.replan()

    def go(self, goal: str, explore: bool = False) -> None:
        """To a place, a point such as `hall@12.5` or an object's label.

        With `explore`, it searches for an object never seen.
        """
        goal = self._map.goal(goal)
        searches = explore and not self._map.network.goals(goal)
        self._start(orders.Go(goal, searches), [] if searches else [goal])

    def errand(self, visits: Iterable[orders.Visit | str], laps: int | None = 1) -> None:
        """To each stop in turn; `laps=None` patrols until stopped."""
        given = (orders.Visit(visit) if isinstance(visit, str) else visit for visit in visits)
        stops = tuple(orders.Visit(self._map.goal(visit.goal), visit.wait) for visit in given)
        self._start(orders.Errand(stops, laps), [stop.goal for stop in stops])

    def chase(self, track: str) -> None:
        self._start(orders.Chase(track), [])

    def pause(self, reason: str = "paused by order") -> None:
        self._mission.pause(reason)

    def resume(self) -> None:
        if self._mission.task is None or self._mission.task.mode == "arrived":
            raise InputError("there is no errand to resume")
        self._check_ready()
        self._mission.resume(self._map)
        self._localizer.set_off()

    def close_lesson(self, cut_short: str = "") -> None:
        """Records no more of it. `closed_lesson.added_to(map)` then does the long part of the next `stop`."""
        if self._lesson is not None and self.closed_lesson is None:
            self.closed_lesson = ClosedLesson(self._lesson, self._perception.spot, cut_short)

    def stop(self) -> None:
        """Ends the route being taught, keeping it, or cancels the errand."""
        self._mission.cancel()
        self._end_lesson()

    def estop(self, reason: str = "emergency stop") -> None:
        self.pause(f"stopped: {reason}")
        if self._estop is None:
            self._estop = reason
            self._changes.append(changes.EstopSet(reason))

    def release(self) -> None:
        """Lifts the emergency stop. An errand stays paused."""
        if self._estop is not None:
            self._estop = None
            self._changes.append(changes.EstopSet(None))

    def forget(self, starter: bool = True) -> None:
        """Resets the associative memory, to the starter one or to nothing."""
        self._controller.anticipator.memory = Memory.starter() if starter else Memory()
        self._memory_revision = -1

    def learn(self, question: Situation, answer: Answer) -> None:
        self._controller.learn(question, answer)

    def apply(self, order: orders.Order) -> None:
        """Each order is the method of the same name, with its fields as the arguments."""
        getattr(self, str(order.__struct_config__.tag))(**structs.asdict(order))

    def prebuild(self) -> None:
        """Builds range tables now, which the first ticks would otherwise have to. No result depends on it."""
        self._map.atlas.prebuild(each.event for each in self._localizer.estimate.hypotheses)

    def take_changes(self) -> list[changes.Change]:
        """What must be stored, since the last call."""
        taken, self._changes = self._changes, []
        if self.memory.revision != self._memory_revision:
            self._memory_revision = self.memory.revision
            taken.append(changes.MemoryChanged())
        return taken

    @property
    def status(self) -> Status:
        mode, reason = self._mode_and_reason()
        if reason and self._intake.trouble:
            reason = f"{reason.rstrip('.')}. {self._intake.trouble}"
        estimate = Estimate() if self._intake.in_outage else self._localizer.estimate
        status = status_of(estimate, self._map.network, self._controller, self._mission.task)
        route = status.route if self._lesson is None else self._lesson.name
        event = status.event if self._lesson is None else None
        charge, warnings = self._mission.gauge.charge, self.warnings[:_WARNINGS_IN_STATUS]
        return structs.replace(
            status, mode=mode, reason=reason, route=route, event=event, charge=charge, warnings=warnings
        )

    @property
    def warnings(self) -> tuple[str, ...]:
        """A sentence for ranges that are not trusted, and for each place whose name is in doubt."""
        return tuple(filter(None, (self._intake.trouble, *self._map.warnings)))

    @property
    def insight(self) -> Insight:
        estimate, task = self._localizer.estimate, self._mission.task
        return insight_of(
            self._perception, self._local_map, estimate, self._map.network, self._controller, task
        )

    @property
    def question(self) -> Situation | None:
        return self._controller.question

    @property
    def pose(self) -> Pose:
        """In the local frame, which drifts."""
        return self._perception.pose

    @property
    def pose_on_route(self) -> Pose | None:
        """The likeliest, in the frame of `Route.outline`."""
        estimate = self._localizer.estimate
        return estimate.spot.pose() if estimate.best else None

    @property
    def memory(self) -> Memory:
        return self._controller.anticipator.memory

    @property
    def kept_place(self) -> bytes | None:
        """Where it last came to rest while sure of its place, for the next pilot to start from."""
        return self._kept.packed

    def snapshot(self, after: Snapshot | None = None) -> Snapshot:
        """One taken `after` another of the same routes shares them, and adds what was learned since."""
        learned = (route.with_learned(self._experience.of(route)) for route in self._map.stored)
        routes = after.routes if after else tuple(learned)
        state = freeze({**vars(self), "_changes": []}, self._shared(routes))
        return Snapshot(
            self.robot,
            routes,
            self.memory.to_bytes(),
            state,
            self._map.amendments,
            self._map.layout,
        )

    @classmethod
    def restore(cls, snapshot: Snapshot) -> "Pilot":
        pilot = cls(snapshot.robot, snapshot.routes, Memory(), amendments=snapshot.amendments)
        pilot._map = pilot._map.with_layout(snapshot.layout)
        vars(pilot).update(thaw(snapshot.state, pilot._shared(snapshot.routes)))
        return pilot

    def _shared(self, routes: Iterable[Route]) -> dict[str, object]:
        cognitive_map = self._map
        return {
            "robot": self.robot,
            "cognitive_map": cognitive_map,
            "atlas": cognitive_map.atlas,
            "network": cognitive_map.network,
            "layout": cognitive_map.layout,
            **{f"learned {index}": route.learned for index, route in enumerate(routes) if route.learned},
        }

    def _localize(self, observation: Observation) -> Estimate:
        if observation.after_gap:
            self._local_map.reset()
        if self._hinted:  # it was given after any carry that shows only now
            self._local_map.confirm_carry()
            observation, self._hinted = observation._replace(after_gap=False), False
        steering = self._mission.steering
        estimate = self._localizer.update(observation, steering, self._local_map.people_about)
        if steering and steering.afresh:
            self._perception.scans.forget()
        if self._kept.update(observation, estimate, self._map.atlas):
            self._note(changes.PlaceKept(self._kept.packed))
        return estimate

    def _learn_from_errand(self, observation: Observation, estimate: Estimate) -> None:
        task = self._mission.task
        on_errand, arrived = bool(task and task.goals), bool(task and task.reached_a_stop)
        if grown := self._learner.update(observation, estimate, self._map.atlas, on_errand, arrived):
            self._note_learned(grown)

    def _record(self, lesson: Lesson, observation: Observation, estimate: Estimate) -> None:
        if lesson.started and observation.moved_in_a_gap:
            self._end_lesson("the robot was moved during a gap in its readings")
            return
        ranges = observation.ranges.copy()
        ranges[self._local_map.moving_echoes[self._perception.members]] = NOT_HEARD
        lesson.record(observation._replace(ranges=ranges))
        if estimate.confidence < SURE or observation.after_gap:
            lesson.retract_notes()
        elif observation.scan and (fix := whereabouts.anchored_fix(estimate, self._map.atlas)):
            lesson.note(fix)
        self._save_piece(lesson)
        if lesson.millis > MAX_LESSON_HOURS * 3_600_000:
            self._end_lesson(f"a route may take at most {MAX_LESSON_HOURS} hours to teach")

    def _save_piece(self, lesson: Lesson) -> None:
        if (piece := lesson.take_piece()) is not None:
            self._note(changes.DraftGrew(lesson.name, piece))

    def _end_lesson(self, cut_short: str = "") -> None:
        self.close_lesson(cut_short)
        if (lesson := self.closed_lesson) is None:
            return
        self._lesson = self.closed_lesson = None
        self._hinted = False  # a last mark came before any carry that shows next
        if (addition := lesson.added_to(self._map)) is None:
            self._mission.notice = f"{lesson.name!r} was not kept, as the robot never moved"
            self._changes.append(changes.DraftDropped(lesson.name))
            return
        self._add(addition)
        route = addition.route
        if self._retaught is not None:
            before = self.amendments
            self._amend(structs.replace(before, patches=(*before.patches, (route.id, self._retaught))))
            self._undos.append(amending.Before((), before, route.name))
        if cut_short:
            self._mission.notice = f"{lesson.name!r} was kept as a draft: {cut_short}"
        else:
            index = list(self.routes).index(route.name)
            spot = route.end.then(lesson.spot.step_to(self._perception.spot))
            self._localizer.start_at(self._map.atlas.lasts.item(index), spot, moved=lesson.after_gap)

    def _start(self, order: orders.Go | orders.Errand | orders.Chase, goals: list[str]) -> None:
        self._check_ready()
        self._mission.start(order, goals, self._map, whereabouts.likely_events(self._localizer.estimate))
        self._localizer.set_off()
        self._learner.drop_errand()

    def _check_ready(self) -> None:
        if self._estop is not None:
            raise InputError(f"the emergency stop is on ({self._estop}); release it first")
        self._check_not_teaching()

    def _check_seeing(self) -> None:
        if self._intake.in_outage:
            raise InputError("no sonar is working, so the robot cannot tell whether it has been moved")

    def _mode_and_reason(self) -> tuple[Mode, str]:
        if self._estop is not None:
            return "estopped", self._estop
        mission, limit = self._mission, self._feedback.obstruction or self._feedback.limit
        charge, task = mission.gauge.charge, mission.task
        battery = f"the battery is {charge}" if charge in ("low", "empty") else ""
        if task is None:
            return "idle" if self._lesson is None else "teaching", battery or limit or mission.notice
        if task.mode == "paused":  # a person may be driving
            return task.mode, self._feedback.obstruction or task.reason
        return task.mode, task.reason or limit or mission.notice or battery
