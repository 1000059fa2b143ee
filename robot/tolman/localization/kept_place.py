"""The place for a restart. It is stored when the robot comes to rest, and erased as it leaves."""

from msgspec import Struct

from tolman.codec import pack, unpack
from tolman.errors import InputError
from tolman.fixed_point import ORIGIN, Spot, metres
from tolman.localization.estimate import SURE, UNLIKELY, Estimate
from tolman.mapping.atlas import Atlas
from tolman.perception.observation import Observation
from tolman.perception.scan_buffer import effort_of

_AT_REST = 1000  # milliseconds
_WORTH_A_WRITE, _LEFT = metres(0.03), metres(0.3)


class _Place(Struct, frozen=True):
    route_id: str
    event: int
    spot: Spot

    def agrees_with(self, other: "_Place | None") -> bool:
        """A carry changes the place although the wheels never turn."""
        if other is None or other.route_id != self.route_id:
            return False
        return effort_of(other.spot.step_to(self.spot)) < _LEFT


def restored(packed: bytes, atlas: Atlas) -> tuple[int, Spot] | None:
    """An event and a pose, unless the route has gone or the bytes are damaged."""
    try:
        place = unpack(packed, _Place)
    except InputError:
        return None
    route = atlas.index_of.get(place.route_id)
    if route is None or not 0 <= place.event < atlas.routes[route].event_count:
        return None
    return atlas.firsts.item(route) + place.event, place.spot


class KeptPlace:
    def __init__(self, packed: bytes | None) -> None:
        self.packed = packed
        self._kept_at = self._resting_at = ORIGIN  # in the local frame
        self._written: _Place | None = None
        self._millis = 0

    def update(self, observation: Observation, estimate: Estimate, atlas: Atlas) -> bool:
        """Says whether `packed` has changed."""
        before, now = self.packed, observation.spot
        self._millis += observation.millis
        if effort_of(self._resting_at.step_to(now)) > _WORTH_A_WRITE:
            self._resting_at, self._millis = now, 0
        sure_and_still = estimate.confidence >= SURE and self._millis >= _AT_REST
        if before is None and not sure_and_still:
            return False
        moved = effort_of(self._kept_at.step_to(now))
        if sure_and_still:
            best = estimate.hypotheses[0]
            place = _Place(atlas.routes[best.route].id, atlas.locate(best.event)[1], estimate.spot)
            if before is None or moved > _WORTH_A_WRITE or not place.agrees_with(self._written):
                self.packed, self._kept_at, self._written = pack(place), now, place
        elif moved > _LEFT or estimate.confidence < UNLIKELY:
            self.packed = None
        return self.packed != before
