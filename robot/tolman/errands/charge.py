"""How full the battery is, from a voltage that sags whenever the motors start."""

import math

from tolman.config.hardware import Battery
from tolman.status import Charge

_SMOOTHING = 3.0  # seconds
_RECOVERY = 1.04  # a resting battery rises by a few percent without holding any more


class Gauge:
    def __init__(self, battery: Battery | None) -> None:
        self._battery = battery
        self.volts: float | None = None
        self.charge: Charge = "ok"

    def update(self, volts: float | None, seconds: float) -> None:
        if self._battery is None or volts is None or not math.isfinite(volts):
            return
        self.volts = (
            volts if self.volts is None else self.volts + (volts - self.volts) * min(seconds / _SMOOTHING, 1)
        )
        limits: dict[Charge, float] = {
            "empty": self._battery.empty,
            "low": self._battery.low,
            "warn": self._battery.warn,
        }
        reached = False
        for charge, limit in limits.items():
            reached |= charge == self.charge
            if self.volts < limit * (_RECOVERY if reached else 1):
                self.charge = charge
                return
        self.charge = "ok"
