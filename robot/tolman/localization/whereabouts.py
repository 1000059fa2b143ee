"""What an estimate means on the map: the event and place that the robot is at."""

from collections import Counter

from tolman.fixed_point import METRE, metres
from tolman.localization.estimate import SURE, UNLIKELY, Estimate
from tolman.localization.parameters import WHOLE
from tolman.mapping.atlas import Atlas
from tolman.mapping.drive import Fix
from tolman.mapping.network import Network

_SURE_ENOUGH_TO_JOIN = 0.995  # a wrong join misleads every later errand
_ON_THE_LINE = metres(0.3)
_PLACES_OFFERED = 3


def sure_event(estimate: Estimate, atlas: Atlas) -> int | None:
    """The event that the robot surely stands at."""
    if (best := estimate.best) is None or estimate.confidence < SURE:
        return None
    return best.event if estimate.spot.distance(atlas.spot(best.event)) < _ON_THE_LINE else None


def sure_place(estimate: Estimate, network: Network) -> str | None:
    if (event := sure_event(estimate, network.atlas)) is None:
        return None
    near = (each for each in (event, event - 1, event + 1) if each in network.atlas.events_with(event))
    return next((network.places_at[each][-1] for each in near if each in network.places_at), None)


def likely_events(estimate: Estimate) -> list[int]:
    """One for each hypothesis that is worth a thought, the likeliest first. Empty if it may be anywhere."""
    likely = [each.event for each in estimate.hypotheses if each.weight > WHOLE // 100]
    return likely if estimate.on_a_route > 1 - UNLIKELY else []


def likeliest_places(estimate: Estimate, network: Network) -> tuple[str, ...]:
    """Named places that its hypotheses are nearest to along their routes, for a person to choose from."""
    weights: Counter[str] = Counter()
    for each in estimate.hypotheses:
        named = network.places_at.keys() & network.junctions.get(each.route, ())
        if named:
            gap, event = min((network.apart(each.event, event), event) for event in named)
            weights[network.places_at[event][-1]] += each.total * METRE // (METRE + gap)
    return tuple(place for place, _ in weights.most_common(_PLACES_OFFERED))


def anchored_fix(estimate: Estimate, atlas: Atlas) -> Fix | None:
    """Where a route being taught meets another. A place known only by its looks will not do."""
    event = sure_event(estimate, atlas)
    if event is None or not estimate.hypotheses[0].anchored or estimate.confidence < _SURE_ENOUGH_TO_JOIN:
        return None
    route, within = atlas.locate(event)
    return Fix(atlas.routes[route].id, within, estimate.spot) if atlas.drivable[route] else None
