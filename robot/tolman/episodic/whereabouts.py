"""What the belief means on the network: which place the robot is at, and which route it is on."""

from tolman.episodic.drive import Fix
from tolman.episodic.fixed import metres
from tolman.episodic.localizer import GOOD_FIT, PROOF, Localizer
from tolman.episodic.network import Network

SURE = 0.95
_ON_THE_LINE = metres(0.3)


def is_sure(localizer: Localizer) -> bool:
    leader = localizer.leader
    return leader is not None and leader.proven >= PROOF and localizer.confidence() > SURE


def sure_event(localizer: Localizer) -> int | None:
    """The event that the robot surely stands at."""
    leader = localizer.leader
    if leader is None or leader.fit < GOOD_FIT or leader.spread > _ON_THE_LINE:
        return None
    near = localizer.spot().distance(localizer.atlas.spot(leader.event)) < _ON_THE_LINE
    return leader.event if near and is_sure(localizer) else None


def sure_place(localizer: Localizer, network: Network) -> str | None:
    if (leader := localizer.leader) is None:
        return None
    route_of = network.atlas.route_of
    for event in (leader.event, leader.event - 1, leader.event + 1):
        if event in network.places_at and route_of[event] == route_of[leader.event]:
            return None if sure_event(localizer) is None else network.places_at[event][-1]
    return None


def anchored_fix(localizer: Localizer) -> Fix | None:
    """Where a route being taught meets another. A place known only by its looks will not do."""
    if localizer.leader is None or not localizer.leader.anchored or (event := sure_event(localizer)) is None:
        return None
    route, within = localizer.atlas.locate(event)
    if not localizer.atlas.drivable[route]:
        return None
    return Fix(localizer.atlas.routes[route].id, within, localizer.spot())


def follow_joins(localizer: Localizer, network: Network) -> None:
    """Keeps up with a person who drives the robot off one route and on to another."""
    if (leader := localizer.leader) is None:
        return
    spot, atlas = localizer.spot(), network.atlas
    gap = spot.distance(atlas.spot(leader.event))
    if gap < metres(0.4):
        return
    for event in range(leader.event - 5, leader.event + 6):
        for to, poses in network.joins.get(event, ()):
            if poses is not None and atlas.route_of[event] == atlas.route_of[leader.event]:
                there, route = poses[1].then(poses[0].step_to(spot)), atlas.route_of[to]
                nearby = range(max(to - 8, atlas.firsts[route]), min(to + 8, atlas.lasts[route]) + 1)
                if min(there.distance(atlas.spot(other)) for other in nearby) < gap // 2:
                    localizer.cross(to, *poses)
                    return
