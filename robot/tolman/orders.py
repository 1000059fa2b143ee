"""Orders as plain values. `Pilot.apply` takes them between ticks; the link and the recorder carry them."""

import re
from typing import Annotated

from msgspec import Meta, Struct

from tolman.anticipation.situation import Answer, Situation

_Recordable = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]


def _snake_case(name: str) -> str:
    return re.sub(r"\B(?=[A-Z])", "_", name).lower()


class _Order(Struct, frozen=True, tag_field="order", tag=_snake_case, forbid_unknown_fields=True):
    pass


class Teach(_Order, frozen=True):
    route: str
    replace: bool = False


class Reteach(_Order, frozen=True):
    """Starts a lesson that takes the place of a route between where it leaves it and where it comes back."""

    route: str


class Mark(_Order, frozen=True):
    place: str


class RenamePlace(_Order, frozen=True):
    place: str
    to: str


class MovePlace(_Order, frozen=True):
    """To where the robot surely is."""

    place: str


class RemovePlace(_Order, frozen=True):
    place: str


class Undo(_Order, frozen=True):
    """Takes back the last edit of places or of the map."""


class ConfirmJoin(_Order, frozen=True):
    proposal: str


class RejectJoin(_Order, frozen=True):
    proposal: str


class RemoveJoin(_Order, frozen=True):
    route: str
    other: str


class AllowJoin(_Order, frozen=True):
    """Lets two routes be joined again, after a join between them was removed or rejected."""

    route: str
    other: str


class Close(_Order, frozen=True):
    """Each end is a place on the route, or metres along it."""

    route: str
    start: float | str
    end: float | str
    minutes: float | None = None  # None is for good


class Reopen(_Order, frozen=True):
    route: str | None = None
    start: float | str | None = None
    end: float | str | None = None


class AssumeWalls(_Order, frozen=True):
    """Whether walls that seem to meet nearly at right angles do so."""

    square: bool


class Remap(_Order, frozen=True):
    """Brings in a `Layout` that was worked out away from the control loop."""

    packed_layout: bytes


class Locate(_Order, frozen=True):
    place: str


class Go(_Order, frozen=True):
    goal: str  # a place, a blob label, or a point such as `hall@12.5`
    explore: bool = False


class Visit(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    goal: str
    wait: float = 0.0
    confirm: bool = False  # the runtime waits here for `resume`; for at most `wait`, if that is not 0


class Errand(_Order, frozen=True):
    visits: tuple[Visit, ...]
    laps: _Recordable | None = 1  # None patrols until stopped


class Chase(_Order, frozen=True):
    """Go to the outside tracker's mover that has this id."""

    track: str


class Pause(_Order, frozen=True):
    reason: str = "paused by order"


class Resume(_Order, frozen=True):
    pass


class Stop(_Order, frozen=True):
    """Ends the route being taught, keeping it, or cancels the errand."""


class CloseLesson(_Order, frozen=True):
    """The lesson records no more. Its route can then be made away from the control loop, before `Stop`."""


class Estop(_Order, frozen=True):
    reason: str = "emergency stop"


class Release(_Order, frozen=True):
    pass


class Rename(_Order, frozen=True):
    route: str
    to: str


class Delete(_Order, frozen=True):
    route: str


class Adopt(_Order, frozen=True):
    """Takes on a route made elsewhere: imported, or brought back after deletion."""

    packed_route: bytes
    replace: bool = False


class Forget(_Order, frozen=True):
    """Resets the associative memory."""

    starter: bool = True


class Unlearn(_Order, frozen=True):
    """Resets what errands have taught about a route, or with None about every route. No lesson is touched."""

    route: str | None


class Learn(_Order, frozen=True):
    question: Situation
    answer: Answer


MapEdit = ConfirmJoin | RejectJoin | RemoveJoin | AllowJoin | Close | Reopen | AssumeWalls
Order = (
    Teach | Mark | Locate | Go | Errand | Chase | Pause | Resume | Stop | Estop | Release
    | Rename | Delete | Adopt | Forget | Learn | RenamePlace | MovePlace | RemovePlace | Undo
    | Reteach | Remap | CloseLesson | MapEdit | Unlearn
)  # fmt: skip
