"""What the mission asks for in one tick, and what it hears back."""

import math
from typing import TypeAlias

from msgspec import Struct

from tolman.arrays import Floats
from tolman.geometry import Pose
from tolman.signals import Twist


class Way(Struct, frozen=True, eq=False):
    """The taught line from just behind the robot to about 3 m ahead, in the local frame."""

    points: Floats  # rows of x, y, about 0.15 m apart
    headings: Floats  # as taught; a holonomic body holds them
    ends: bool  # the last point is the goal
    proven: bool = True  # it is laid out from a proven place, and not from a guess
    astern: bool = False  # it is driven in reverse
    width: float = math.inf  # metres; of the narrowest gap that the lesson heard, here or just ahead


class Stand(Struct, frozen=True):
    """Keep still."""


class Turn(Struct, frozen=True):
    """Turn on the spot."""

    rate: float  # rad/s


class Follow(Struct, frozen=True):
    way: Way


class Align(Struct, frozen=True):
    """Creep along a pose's own axis until the robot stands on it."""

    pose: Pose  # the robot's, in that pose's frame


class Explore(Struct, frozen=True):
    """Search for a coloured object, on any floor."""

    label: str


class Pursue(Struct, frozen=True):
    """Intercept something that an outside tracker follows."""

    track: int | str


class ByHand(Struct, frozen=True):
    """A person's command."""

    twist: Twist
    override: bool = False  # creep even where no sonar can vouch


Action: TypeAlias = Stand | Turn | Follow | Align | Explore | Pursue | ByHand


class Feedback(Struct, frozen=True):
    obstruction: str | None = None  # a sentence on why the action is prevented
    reached: bool = False  # the way's end, the pose, the object or the track
    limit: str = ""  # the reason of the speed limit that binds, however slightly
    room_to_pass: bool = True  # for another such robot, beside this one
