"""Which sonars fire next: those that face the way the robot is going get more of the turns. No I/O."""

import math

DOUBLES_AT = 150  # mm/s along a sonar's beam, from which its wait counts double
LONGEST_WAIT_MS = 600  # the Pi takes a sonar for failed after a second


class Attention:
    def __init__(self, groups: list[list[int]], bearings_deg: list[float], turn_ms: float) -> None:
        beams = [(math.cos(math.radians(one)), math.sin(math.radians(one))) for one in bearings_deg]
        self._beams = [[beams[sonar] for sonar in group] for group in groups]
        self._waits = list(range(len(groups), 0, -1))  # turns
        self._patience = int(LONGEST_WAIT_MS / turn_ms)

    def choose(self, vx: float, vy: float) -> int:
        """The group whose wait is longest, once weighted by the speed that way in mm/s."""
        waits = self._waits
        chosen = waits.index(max(waits))
        if not self._is_pressed():
            most = 0.0
            for group, beams in enumerate(self._beams):
                closing = max(vx * x + vy * y for x, y in beams)
                urgency = waits[group] * (1 + min(max(closing, 0) / DOUBLES_AT, 1))
                if urgency > most:
                    chosen, most = group, urgency
        self._waits = [1 if group == chosen else wait + 1 for group, wait in enumerate(waits)]
        return chosen

    def _is_pressed(self) -> bool:
        """Whether some group would be late, unless the longest waits were served from now on."""
        return any(
            wait + ahead >= self._patience for ahead, wait in enumerate(sorted(self._waits, reverse=True))
        )
