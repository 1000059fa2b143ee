"""One answer to "where am I?". Each has its own cloud, as a single one would lose look-alikes by chance."""

from msgspec import Struct, structs

from tolman.arrays import Ints
from tolman.fixed_point import Spot, signed
from tolman.localization.particles import moments, weights_of
from tolman.mapping.atlas import Atlas


class Hypothesis(Struct, frozen=True, eq=False):
    cloud: Ints  # never written once it is here
    route: int
    event: int
    spot: Spot
    spread: int
    weight: int  # of being here
    copy: int  # of being on untaught floor that has sounded the same so far
    rates: tuple[int, int]  # of short and of long echoes
    fit: int  # the share of recent echoes that its tables explained
    anchored: bool = False  # followed without a break from a place that was given
    proven: bool = False  # it was given, or has been sure, and has not been all but ruled out since
    credit: int = 0  # against the copy, from changes that were foretold, still to be paid out by distance
    tested: tuple[int, int] | None = None  # the first and last events that the copy has had to match
    markers: frozenset[str] = frozenset()  # and the colours

    @property
    def total(self) -> int:
        return self.weight + self.copy

    @property
    def size(self) -> int:
        return int(self.cloud.shape[1])

    def is_near(self, route: int, spot: Spot, distance: int, angle: int) -> bool:
        return (
            self.route == route
            and self.spot.distance(spot) < distance
            and abs(signed(self.spot.heading - spot.heading)) < angle
        )

    def with_cloud(self, cloud: Ints, atlas: Atlas) -> "Hypothesis":
        route, event, spot, spread = summary(cloud, atlas)
        tested = self.tested if route == self.route else None
        return structs.replace(
            self, cloud=cloud, route=route, event=event, spot=spot, spread=spread, tested=tested
        )

    def with_more_copy(self, weight: int) -> "Hypothesis":
        """A copy that is largely new has yet to match anything."""
        more = structs.replace(self, copy=self.copy + weight)
        return structs.replace(more, tested=None) if 4 * weight > self.copy else more

    def scaled(self, numerator: int, denominator: int) -> "Hypothesis":
        weight, copy = self.weight * numerator // denominator, self.copy * numerator // denominator
        return structs.replace(self, weight=weight, copy=copy)


def summary(cloud: Ints, atlas: Atlas) -> tuple[int, int, Spot, int]:
    """A cloud's route, event, mean pose and spread."""
    event, spot, spread = moments(cloud, weights_of(cloud))
    return atlas.route_of.item(event), event, spot, spread
