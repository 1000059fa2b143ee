"""How many people pass the robot, and how many of them do not give way, learned from recent sightings."""

import math

MEMORY = 60.0  # seconds over which sightings fade by a factor of e, so that each count is a rate a minute
PASSING, BRUSHING = 4.0, 0.5  # seconds for which a passer is heard near by, and for which one touches
NEARBY, TOUCHING = 1.5, 0.07  # metres from the rim
HEEDLESS_SHARE = 0.1  # of passers, until some are felt to be
ABOUT_FROM = 0.35  # passers a minute
MOST_PASSERS, MOST_HEEDLESS = 2.5, 1.0  # a minute; more would change nothing but how long it takes to forget


class Crowd:
    def __init__(self) -> None:
        self._passers = self._brushers = 0.0

    def update(self, seconds: float, nearest: float, *, walking: bool) -> None:
        """`nearest` is the range of what surely moves, or inf. It may be too slow to be `walking`."""
        fading = math.exp(-seconds / MEMORY)
        passed, brushed = (seconds * (walking and nearest < within) for within in (NEARBY, TOUCHING))
        self._passers = min(self._passers * fading + passed / PASSING, MOST_PASSERS)
        self._brushers = min(self._brushers * fading + brushed / BRUSHING, MOST_HEEDLESS)

    @property
    def presence(self) -> float:
        """The chance that somebody passes within a minute."""
        return 1 - math.exp(-self._passers)

    @property
    def people_about(self) -> bool:
        return self._passers > ABOUT_FROM

    @property
    def heedless(self) -> float:
        """People a minute who would walk into the robot."""
        return min(HEEDLESS_SHARE * self._passers + self._brushers, MOST_HEEDLESS)
