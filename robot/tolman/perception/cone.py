"""What one sonar remembers: how far off the fixed things in its cone are, and its last echo."""

import math
from dataclasses import dataclass

NOISE_SHARE, NOISE = 0.1, 0.03  # of the range, and metres: what two echoes of one thing often differ by
SLANT = 0.12  # m/s at which a wall met aslant may come nearer, beyond the robot's own approach
SONAR_WATCH = 2.5  # metres within which echoes are classified
LOST_AT_MOST = 2  # echoes in a row, or one more after something that moves


def shortfall(echo: float, than: float) -> float:
    """By how many times the noise an echo is shorter than a range."""
    return (than - echo) / (NOISE + NOISE_SHARE * than) if than < math.inf else 1 / NOISE_SHARE


@dataclass(slots=True)
class Cone:
    """`approach` is the most that the robot's own travel can have shortened the echo since the last one."""

    aim: complex  # in the robot's frame
    half_angle: float
    background: float = 0.0  # the range of what is fixed
    surface: float = math.inf  # the last such range that was watched: a wall met aslant comes and goes
    silences: int = 0  # in a row
    pinged: float = -math.inf
    interval: float = 0.0  # the usual seconds between its pings

    # Of its last answer.
    answered: float = -math.inf
    position: complex = 0j  # of the robot
    echo: float = math.inf
    closing: float = 0.0  # up to 1, if it was plainly nearer than the one before
    moving: float = 0.0  # the probability that it came from something that moves

    steady_at: float = math.inf  # the range at which something nearer than the background has stayed
    steady_since: float = 0.0

    def answers(self, t: float, echo: float) -> bool:
        """Echoes go missing, so it takes several silences to say "nothing"."""
        if self.pinged > -math.inf:
            self.interval += 0.3 * ((t - self.pinged if t - self.pinged < 1.0 else 1.0) - self.interval)
        self.pinged = t
        self.silences = self.silences + 1 if echo == math.inf else 0
        return not 0 < self.silences <= LOST_AT_MOST + (self.moving > 0.5)

    def approach(self, position: complex, facing: complex) -> float:
        step = (position - self.position) / (facing * self.aim)
        nearer = step.real + abs(step.imag) * self.half_angle
        return nearer if nearer > 0.0 else 0.0

    def settle(self, echo: float) -> None:
        self.background, self.steady_at = echo, math.inf
        if echo < SONAR_WATCH:
            self.surface = echo

    def follow_background(self, t: float, echo: float, approach: float) -> None:
        """Only slowly inwards, or a slow walker would pass for it."""
        if echo < self.background:
            echo = max(echo, self.background - approach - SLANT * (t - self.answered))
        elif echo < 1.2 * self.background + NOISE:
            echo = (echo + self.background) / 2
        self.settle(echo)
        self.closing = 0.0

    def follow_nearer(self, t: float, echo: float, approach: float) -> float:
        """The seconds for which something nearer than the background has stayed put."""
        nearest = self.steady_at - approach
        if shortfall(echo, nearest) > 1.3 or shortfall(self.steady_at, echo) > 1.3:
            self.steady_at, self.steady_since = echo, t
        else:
            self.steady_at = max(nearest, min(echo, self.steady_at))
        return t - self.steady_since
