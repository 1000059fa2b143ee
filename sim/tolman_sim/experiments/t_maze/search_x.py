"""The paper's Search X (section 2.4): Traject-Route-To X where it has an answer, and otherwise Explore."""

import cmath
from collections.abc import Sequence

import numpy as np

from tolman.anticipation.memory import Memory
from tolman.arrays import Floats
from tolman.config.robot import Robot
from tolman.control.controller import Controller
from tolman.geometry import Pose
from tolman.mission.action import ByHand, Explore
from tolman.perception.local_map import LocalMap
from tolman.safety.governor import Governor
from tolman.signals import STILL, Reading, Twist
from tolman_sim.experiments.t_maze.bayes import PrintedFilter
from tolman_sim.experiments.t_maze.episodes import Moment, Perceiver
from tolman_sim.experiments.t_maze.td_predictor import CAMERA_SEGMENTS
from tolman_sim.teachers import TURN_GAIN, turn_towards
from tolman_sim.trials.drive import TICK

AVOID_WITHIN = 0.35  # m from the rim


class SearchX:
    """With no episodes, it is Explore alone. Explore and the governor are the product's."""

    def __init__(
        self, robot: Robot, label: str, episodes: Sequence[Sequence[Moment]], *, object_centric: bool = False
    ) -> None:
        self._robot, self._label, self._object_centric = robot, label, object_centric
        self._beams = np.exp(1j * np.array(robot.sonar.bearings))
        self._map, self._perceiver = LocalMap(robot), Perceiver(robot)
        self._controller, self._governor = Controller(robot, Memory(), self._map), Governor(robot, self._map)
        self._events = [event for episode in episodes for event in episode]
        self._filter = PrintedFilter(self._events, object_centric=object_centric) if episodes else None
        self._leads_to_goal = [leads for episode in episodes for leads in self._before_the_goal(episode)]
        self._pose, self._sent, self._direction = Pose(), STILL, 0.0
        self._recent: list[Moment] = []
        self._at: int | None = None
        self._on_route = False
        self.posteriors: list[tuple[float, Floats]] = []  # the time and outcome of each update

    def _before_the_goal(self, episode: Sequence[Moment]) -> list[bool]:
        """The goal is the event that saw the object nearest."""
        nearest = np.array([event.sensed[-CAMERA_SEGMENTS:].min() for event in episode])
        goal = int(nearest.argmin()) if nearest.min() < self._robot.sonar.max_range else 0
        return [number < goal for number in range(len(episode))]

    def step(self, reading: Reading) -> Twist:
        body = self._robot.body
        self._pose = self._pose.moved(self._sent, TICK)
        moment = self._perceiver.perceive(reading, body.max_speed, self._direction)
        self._localize(reading.t, moment)
        was_on_route, self._on_route = self._on_route, self._at is not None and self._leads_to_goal[self._at]
        if was_on_route and not self._on_route:
            self._map.reset()  # Explore takes over from the present heading, not from its own last course
        self._map.update(reading, self._pose, [True] * len(self._beams), None)
        if self._at is not None and self._on_route:
            speed, direction = self._events[self._at + 1].command(object_centric=self._object_centric)
            wish = cmath.rect(1, direction + moment.axis if self._object_centric else direction)
            self._direction = cmath.phase(wish + self._avoid(moment))
            wanted = self._controller.step(ByHand(turn_towards(self._direction, speed, body.max_turn)))
        else:
            wanted = self._controller.step(Explore(self._label))
            self._direction = wanted.twist.wz / TURN_GAIN
        self._sent = self._governor.limit(wanted).twist
        return self._sent

    def _localize(self, now: float, moment: Moment) -> None:
        """The filter steps from event to event, so it runs at each peak of the error."""
        self._recent = [*self._recent[-2:], moment]
        if self._filter and len(self._recent) == 3:
            before, middle, after = self._recent
            if before.error < middle.error > after.error:
                self._at = self._filter.update(middle)
                self.posteriors.append((now, self._filter.posterior))

    def _avoid(self, moment: Moment) -> complex:
        closeness = np.maximum(1 - moment.sensed[: len(self._beams)] / AVOID_WITHIN, 0)
        return -complex(closeness @ self._beams)
