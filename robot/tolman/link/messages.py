"""What travels between robots, hosts and scripts. Every `t` and `expires` is on the robot's own clock."""

import math
from collections.abc import Iterable
from typing import Annotated, Literal

from msgspec import Meta, Struct

from tolman import orders
from tolman.anticipation.situation import Answer, Situation
from tolman.config.robot import Body, Sonar
from tolman.config.sensors import Sensor
from tolman.link.errands import Dequeue, Enqueue, Page, ReadHistory, Schedule, Unschedule
from tolman.link.failures import Cause
from tolman.link.floor import Preview, Way
from tolman.signals import Blob, Tracks, Twist
from tolman.status import Charge, Insight, Mode, Status

STATUS_PERIOD = 0.2
HOLD = 0.3  # how long one Drive message moves the robot
LONGEST_LIFE = 30.0  # of an order
LATE = -1.0  # the `expires` of a stop that was held up: it halts the robot, but ends no lesson
UNDER_WAY = ("going", "waiting", "exploring", "blocked", "lost")  # the modes of an errand that needs nobody
SEEKING = "The Create is steering itself to its dock."

Id = Annotated[str, Meta(max_length=64)]
Marked = tuple[str, float, float]  # a place, and its x and y in the local frame
Range = float | Literal["inf", "-inf", "nan"]  # JSON has no such numbers; `float()` reads either form


class Restore(Struct, frozen=True, tag_field="order", tag="restore", forbid_unknown_fields=True):
    """Brings back a route from the bin: the given `version` of that name, or else the newest."""

    route: str
    to: str | None = None
    replace: bool = False
    version: int | None = None


class SeekDock(Struct, frozen=True, tag_field="order", tag="seek_dock", forbid_unknown_fields=True):
    """Lets a Create 2 steer itself onto its dock. Any order that stops or moves the robot ends that."""


RemoteOrder = (
    orders.Teach | orders.Mark | orders.Locate | orders.Go | orders.Errand | orders.Chase | orders.Pause
    | orders.Resume | orders.Stop | orders.Estop | orders.Release | orders.Rename | orders.Delete
    | orders.Forget | Restore | orders.RenamePlace | orders.MovePlace | orders.RemovePlace | orders.Undo
    | Enqueue | Dequeue | Schedule | Unschedule | ReadHistory
    | SeekDock | orders.Reteach | orders.MapEdit | Preview | orders.Unlearn
)  # fmt: skip
STOPS = (orders.Stop, orders.Estop, orders.Pause)  # always accepted, however old


class Request(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """An order, with proof that it is fresh. Only a stop may leave the proof out."""

    do: RemoteOrder
    id: Id = ""
    boot: Id = ""
    expires: float = 0.0


class Result(Struct, frozen=True):
    id: str
    ok: bool
    t: float
    reason: str = ""
    applied: bool = True  # with `ok` false: the robot did it, but could not store it
    taught: str | None = None  # the route that this order ended; its advice follows in `Network`
    cause: Cause | None = None  # whenever `ok` is false
    page: Page | None = None  # the answer to `ReadHistory`
    way: Way | None = None  # the answer to `Preview`


class Drive(Struct, frozen=True, forbid_unknown_fields=True):
    """Send it ten times a second for as long as the person holds on. All zeros lets go."""

    driver: Annotated[str, Meta(min_length=1, max_length=64)]
    boot: Id
    expires: float
    vx: float = 0.0
    vy: float = 0.0
    wz: float = 0.0
    override: bool = False  # creep even though a sonar has failed


class Sighting(Struct, frozen=True, forbid_unknown_fields=True):
    """What an outside tracker saw. The robot adds the time since `t` to the tracks' own age."""

    boot: Id
    t: float  # when it was sent
    tracks: Tracks


class Heartbeat(Struct, frozen=True):
    boot: str
    t: float
    version: str


class Listing(Struct, frozen=True):
    """A robot's line in the host's roster."""

    pending: tuple[str, ...] = ()  # the kinds of stop that it has yet to confirm


class Report(Status, frozen=True, kw_only=True):
    """The pilot's status, and what the runtime knows besides."""

    boot: str
    t: float
    errand: str | None = None  # the id of the order that began the latest errand
    awaiting: bool = False  # it is `waiting` at a stop until somebody presses on with `resume`
    lesson: str | None = None  # the route being taught, even while an emergency stop hides that
    marked: tuple[Marked, ...] = ()  # the latest places named in that lesson
    driver: str | None = None
    battery: float | None = None
    charging: bool | None = None  # None for a base that cannot tell
    seeking_dock: bool = False
    memories: int = 0
    faults: tuple[str, ...] = ()  # a sentence for each device or disk that is not working

    @property
    def sentence(self) -> str:
        return f"{self.mode}: {self.reason}" if self.reason else self.mode


class Summary(Struct, frozen=True):
    """The status, without what changes at every tick and would fill Home Assistant's database."""

    mode: Mode
    reason: str
    place: str | None
    goal: str | None
    charge: Charge
    battery: float | None


class Stamp(Struct, frozen=True):
    """Proof of freshness, ready to be copied into an order."""

    boot: str
    expires: float


class Timing(Struct, frozen=True):
    """The control loop, over its last few seconds."""

    rate: float = 0.0
    median_ms: float = 0.0  # work in one tick
    worst_ms: float = 0.0
    late: int = 0  # ticks that began over half a period late, since boot
    link_ms: float | None = None  # to the broker and back


class Live(Struct, frozen=True):
    t: float
    sonar: tuple[Range, ...]
    blobs: tuple[Blob, ...]
    sent: Twist
    insight: Insight
    timing: Timing = Timing()
    battery: float | None = None
    bumper: bool = False
    cliff: bool = False


class Stretch(Struct, frozen=True):
    """Advice about part of a route."""

    first_event: int
    last_event: int
    text: str
    kind: Literal["taught", "changed", "hard"] = "taught"  # found in the lesson, or else on errands since


class Outline(Struct, frozen=True):
    """A route, drawn in its own drifting frame."""

    name: str
    events: int
    length: float
    drivable: bool
    draft: bool
    places: dict[str, int]  # name to event
    points: tuple[tuple[int, float, float], ...]  # event, x, y; thinned, but never at an end or a place
    joins: dict[str, tuple[float, float, float]]  # another route, and this one's frame within that one's
    advice: tuple[Stretch, ...] | None = None  # None while there is nothing to say yet


class Binned(Struct, frozen=True):
    """One version of a deleted or replaced route. A later one has a higher number."""

    name: str
    version: int
    events: int = 0
    length: float = 0.0
    places: tuple[str, ...] = ()
    drivable: bool = False
    draft: bool = False
    damaged: bool = False


class Network(Struct, frozen=True):
    boot: str
    t: float
    body: Body
    sonar: Sonar
    camera_fov_deg: float
    routes: tuple[Outline, ...] = ()
    places: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()  # of the coloured objects seen while teaching
    bin: tuple[str, ...] = ()  # routes that `Restore` can bring back, newest first
    versions: tuple[Binned, ...] = ()  # every version of those, newest first
    sensors: tuple[Sensor, ...] = ()  # one for each range


class Question(Struct, frozen=True):
    """A worker replies under the topic's robot name, so a robot cannot have answers sent to another."""

    id: int
    boot: Id
    t: float
    situation: Situation


class Reply(Struct, frozen=True):
    id: int
    boot: Id
    answer: Answer | None
    error: str = ""  # why there is no answer


def spell_ranges(ranges: Iterable[float]) -> tuple[Range, ...]:
    return tuple(spell(round(metres, 3)) for metres in ranges)


def spell(number: float) -> Range:
    if math.isfinite(number):
        return number
    if math.isnan(number):
        return "nan"
    return "inf" if number > 0 else "-inf"
