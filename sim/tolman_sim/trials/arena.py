"""The second paper's arena with nothing taught: the robot is sent after a ball seen from overhead."""

import math

from msgspec import Struct
from msgspec.structs import replace

from tolman import orders
from tolman.geometry import Pose
from tolman.pilot import Pilot
from tolman.status import Status
from tolman_host import plan
from tolman_host.overhead.tracker import OverheadTracker
from tolman_sim.crowds.scenes import ARENA_SIDE, arena
from tolman_sim.encounters.arena import ARENA_RIG, LEAD_IN, SETTING_OFF
from tolman_sim.overhead import OverheadCamera
from tolman_sim.simulation import Simulation
from tolman_sim.walkers import ScriptedMover
from tolman_sim.world import World

ROBOT, HARDWARE = ARENA_RIG
MARKER = ("red", "blue")
BALL, BALL_COLOUR, BALL_RADIUS = "ball", "green", 0.03
BEYOND = 0.13  # m; the robot stops short of a solid target, so the ball lies this far past the scene's goal
NEAR = 0.25  # m from the ball's centre, for an arrival to be true
ALLOWED = 8.0  # s
FRAME, FRAMES_PER_TICK = 1 / 30, 3


class Crossed(Struct, frozen=True):
    crossed: bool  # arrived in time, inside the fence throughout, and touched by nothing
    arrived: bool
    contacts: int  # whoever's fault
    own_contacts: int
    strayed: bool
    seconds: float | None
    reason: str


class ArenaScene:
    """The movers are timed to hit a robot ordered off at `LEAD_IN`. The fence is a line on the floor."""

    def __init__(self, seed: int) -> None:
        scene = arena(seed)
        start, goal = complex(scene.robot.x, scene.robot.y), complex(scene.target.x, scene.target.y)
        ahead = (goal - start) / abs(goal - start)
        self.simulation = Simulation(World(), seed)
        facing = math.atan2(ahead.imag, ahead.real)
        self.body = self.simulation.add_robot(ROBOT, Pose(start.real, start.imag, facing), HARDWARE)
        self.movers: list[ScriptedMover] = []
        for place, velocity, radius in zip(scene.places[0], scene.velocities[0], scene.radii, strict=True):
            self._roll(complex(place), complex(velocity), float(radius))
        self.ball = self._roll(goal + BEYOND * ahead, 0j, BALL_RADIUS, BALL_COLOUR)
        self.camera = OverheadCamera(self.simulation, (ARENA_SIDE, ARENA_SIDE), {ROBOT.name: MARKER}, seed)
        self.strayed = False

    def tracker(self) -> OverheadTracker:
        return OverheadTracker(*self.camera.calibrate({BALL: BALL_COLOUR}))

    def advance(self, seconds: float) -> None:
        self.simulation.advance(seconds)
        self.strayed |= not self.holds(self.body.x, self.body.y)

    @staticmethod
    def holds(x: float, y: float) -> bool:
        return 0 < x < ARENA_SIDE and 0 < y < ARENA_SIDE

    def judge(self, status: Status) -> Crossed:
        body, seconds = self.body, self.simulation.t - LEAD_IN
        contacts = sum(contact.t > LEAD_IN for contact in body.contacts + body.contacts_by_others)
        near = math.dist((body.x, body.y), (self.ball.x, self.ball.y)) <= NEAR
        arrived = status.mode == "arrived" and near and seconds <= ALLOWED
        crossed = arrived and not contacts and not self.strayed
        reason = f"{status.mode}: {status.reason}"
        return Crossed(
            crossed, arrived, contacts, len(body.contacts), self.strayed, seconds if crossed else None, reason
        )

    def _roll(
        self, place: complex, velocity: complex, radius: float, label: str | None = None
    ) -> ScriptedMover:
        first, last = place - velocity * (LEAD_IN + SETTING_OFF), place + (velocity or 1) * 2 * ALLOWED
        path = [(first.real, first.imag), (last.real, last.imag)]
        self.movers.append(self.simulation.add_mover(ScriptedMover(path, abs(velocity), radius, label)))
        return self.movers[-1]


def cross_arena(seed: int) -> Crossed:
    """Each picture reaches the robot one frame late, and each plan one tick late."""
    scene = ArenaScene(seed)
    tracker, pilot, simulation = scene.tracker(), Pilot(ROBOT), scene.simulation
    question, ordered = None, False
    while pilot.status.mode != "arrived" and simulation.t < LEAD_IN + ALLOWED:
        for _ in range(FRAMES_PER_TICK):
            view = tracker.see(simulation.t, scene.camera.picture())
            scene.advance(FRAME)
        if not ordered and simulation.t > LEAD_IN - FRAME:
            pilot.apply(orders.Chase(BALL))
            ordered = True
        tracks = view.tracks_for(ROBOT.name, FRAME) if ROBOT.name in view.poses else None
        scene.body.command(pilot.step(replace(scene.body.read(), tracks=tracks)))
        if question is not None:
            pilot.learn(question, plan(question))
        question = pilot.question
    return scene.judge(pilot.status)
