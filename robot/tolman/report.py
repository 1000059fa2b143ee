"""Reads a pilot's parts out as the values that people and programs watch."""

import math

import numpy as np
from msgspec import structs

from tolman.arrays import Floats
from tolman.control.controller import Controller
from tolman.fixed_point import ONE
from tolman.geometry import Pose
from tolman.localization.estimate import SURE, Estimate
from tolman.localization.parameters import WHOLE
from tolman.localization.particles import EVENT, weights_of
from tolman.localization.whereabouts import likeliest_places, sure_place
from tolman.mapping.atlas import Atlas
from tolman.mapping.network import Network
from tolman.mission.task import Task
from tolman.perception.local_map import LocalMap
from tolman.perception.observation import Perception
from tolman.signals import Mover
from tolman.status import Insight, Point, Status

_POSTERIOR_EVENTS = 48
_WORTH_NAMING = 0.1


def status_of(estimate: Estimate, network: Network, controller: Controller, task: Task | None) -> Status:
    route = event = None
    if (best := estimate.best) is not None and estimate.confidence >= _WORTH_NAMING:
        route, event = network.atlas.routes[best.route].name, network.atlas.locate(best.event)[1]
    itinerary = task.itinerary if task else None
    lost = task is not None and task.mode in ("lost", "paused") and estimate.confidence < SURE
    return Status(
        route=route,
        event=event,
        confidence=math.floor(estimate.confidence * 1000) / 1000,
        place=sure_place(estimate, network),
        goal=task.goal if task else None,
        later_goals=itinerary.later_goals if itinerary else (),
        endless=itinerary is not None and itinerary.errand.laps is None,
        remaining=task.journey.remaining if task and task.journey else None,
        dodging=controller.dodging,
        dodge=controller.dodge,
        memory_plans=controller.anticipator.memory_plans,
        host_plans=controller.anticipator.host_plans,
        located=route is not None and estimate.hypotheses[0].proven,
        docking=task.docking if task else None,
        likely_places=likeliest_places(estimate, network) if lost else (),
    )


def insight_of(
    perception: Perception,
    local_map: LocalMap,
    estimate: Estimate,
    network: Network,
    controller: Controller,
    task: Task | None,
) -> Insight:
    pose, atlas, on_floor = perception.pose, network.atlas, None
    if (best := estimate.best) is not None and estimate.confidence >= _WORTH_NAMING:
        on_floor = network.layout.pose_of(
            atlas.routes[best.route], atlas.locate(best.event)[1], estimate.spot
        )
    way = task.journey.way if task and task.journey else None
    path = np.zeros((0, 3)) if controller.path is None else controller.path
    return Insight(
        pose=(pose.x, pose.y, pose.heading),
        pose_on_route=None if estimate.best is None else (*estimate.spot.pose(),),
        pose_on_floor=on_floor and (*on_floor,),
        posterior=_posterior(estimate, atlas),
        prediction_error=perception.predictor.error / ONE,
        surprises=perception.predictor.surprises,
        way=() if way is None else _seen_from(pose, way.points),
        path=tuple(
            (t, x, y) for t, (x, y) in zip(path[:, 0].tolist(), _seen_from(pose, path[:, 1:]), strict=True)
        ),
        movers=tuple(_mover_seen_from(pose, mover) for mover in local_map.movers),
        obstacles=_seen_from(pose, local_map.obstacles),
    )


def _posterior(estimate: Estimate, atlas: Atlas) -> tuple[tuple[str, int, float], ...]:
    masses: dict[int, float] = {}
    for hypothesis in estimate.hypotheses:
        events, weights = hypothesis.cloud[EVENT], weights_of(hypothesis.cloud)
        first = int(events.min())
        by_event = np.bincount(events - first, weights) * (hypothesis.weight / WHOLE / weights.sum())
        for event, mass in enumerate(by_event.tolist(), first):
            masses[event] = masses.get(event, 0) + mass
    heaviest = sorted(masses, key=masses.__getitem__, reverse=True)[:_POSTERIOR_EVENTS]
    located = ((*atlas.locate(event), masses[event]) for event in heaviest if masses[event] > 1e-4)
    return tuple((atlas.routes[index].name, event, round(mass, 4)) for index, event, mass in located)


def _seen_from(pose: Pose, points: Floats) -> tuple[Point, ...]:
    return tuple((x, y) for x, y in pose.inward(points).round(3).tolist())


def _mover_seen_from(pose: Pose, mover: Mover) -> Mover:
    x, y, _ = pose.step_to(Pose(mover.x, mover.y))
    vx, vy, _ = Pose(heading=pose.heading).step_to(Pose(mover.vx, mover.vy))
    return structs.replace(mover, x=x, y=y, vx=vx, vy=vy, ax=0.0, ay=0.0)
