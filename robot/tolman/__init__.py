"""Tolman: drive a route once and the robot repeats it, slipping between things that move."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tolman.anticipation.anticipator import Anticipator
    from tolman.anticipation.memory import Memory
    from tolman.anticipation.situation import Answer, Situation
    from tolman.config.load import load_robot
    from tolman.config.robot import Robot
    from tolman.episodic.route import Route
    from tolman.pilot import Pilot
    from tolman.signals import Blob, Mover, Reading, Tracks, Twist

__all__ = [
    "Answer", "Anticipator", "Blob", "Memory", "Mover", "Pilot", "Reading", "Robot", "Route", "Situation",
    "Tracks", "Twist", "load_robot",
]  # fmt: skip

# Loaded on first use, so that `tolman estop` does not wait for the whole core.
_HOMES = {
    "anticipation.anticipator": ("Anticipator",),
    "anticipation.memory": ("Memory",),
    "anticipation.situation": ("Answer", "Situation"),
    "config.load": ("load_robot",),
    "config.robot": ("Robot",),
    "episodic.route": ("Route",),
    "pilot": ("Pilot",),
    "signals": ("Blob", "Mover", "Reading", "Tracks", "Twist"),
}


def __getattr__(name: str) -> object:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"tolman.{home}"), name)
    raise AttributeError(f"module 'tolman' has no attribute {name!r}")
