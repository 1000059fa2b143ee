"""The host's part of Tolman: planners, broker, dashboard and overhead tracker."""

from typing import TYPE_CHECKING

from tolman.lazy import lazy_names

if TYPE_CHECKING:
    from tolman_host.cir.planner import plan, warm_up

__all__ = ["plan", "warm_up"]
__getattr__ = lazy_names(__name__, {"cir.planner": __all__})
