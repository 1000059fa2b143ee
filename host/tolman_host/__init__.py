"""The host's part of Tolman: planners, broker, dashboard and overhead tracker."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tolman_host.cir.planner import plan, warm_up

__all__ = ["plan", "warm_up"]


def __getattr__(name: str) -> object:
    """The planners are loaded on first use, since numba is slow to import."""
    if name in __all__:
        return getattr(import_module("tolman_host.cir.planner"), name)
    raise AttributeError(f"module 'tolman_host' has no attribute {name!r}")
