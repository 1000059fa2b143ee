"""Where tracks begin and end: a door, a corner, the edge of a camera's view.

Whoever steps out there comes with no warning, and no prediction covers them. So time spent near such a place
counts extra. That is a preference, kept apart from risk: it never makes a path unsafe.
"""

from collections import deque

import numpy as np

from tolman.anticipation.paths import positions
from tolman.anticipation.scene import Points, Scene
from tolman.anticipation.situation import Situation
from tolman.arrays import Floats

REACH = 3.3  # body lengths
LIFETIME = 40.0  # beats
MOST_PLACES = 48
MOST_EXTRA = 2.0  # beats for each beat, however many tracks began there, lest it outweigh the movers in sight

_MOMENTS = (np.arange(12)[:, None] + 0.5) / 12  # shares of a path's time


class Entrances:
    def __init__(self) -> None:
        self._tracks: dict[int | str, complex] | None = None
        self._places: deque[tuple[float, complex]] = deque(maxlen=MOST_PLACES)  # each with its time

    def watch(self, situation: Situation, beat: float) -> None:
        """Notes which ids have come and gone. Those in the first situation were there already."""
        tracks = {mover.id: complex(mover.x, mover.y) for mover in situation.movers if mover.id is not None}
        if self._tracks is not None and tracks.keys() != self._tracks.keys():
            for these, others in ((self._tracks, tracks), (tracks, self._tracks)):
                self._places += [(situation.t, place) for name, place in these.items() if name not in others]
        self._tracks = tracks
        while self._places and situation.t - self._places[0][0] > LIFETIME * beat:
            self._places.popleft()

    def exposure(self, scene: Scene, times: Floats, points: Points) -> Floats:
        """The extra beats that each path costs."""
        if not self._places:
            return np.zeros(times.shape[1])
        reach = REACH * scene.length
        places = (np.array([place for _, place in self._places]) - scene.origin) / reach
        spots = positions(times, points, _MOMENTS * times[-1]).ravel() / reach
        # 1 - |spot - place|², multiplied out so that one product gives every pair.
        by_place = np.array([2 * places.real, 2 * places.imag, 1 - abs(places) ** 2, -np.ones(len(places))])
        by_spot = np.array([spots.real, spots.imag, np.ones(len(spots)), abs(spots) ** 2], np.float32)
        nearness = np.maximum(by_place.T.astype(np.float32) @ by_spot, 0)
        extra = np.minimum((nearness * nearness).sum(axis=0), MOST_EXTRA)
        return np.asarray(extra.reshape(len(_MOMENTS), -1).mean(axis=0) * times[-1] / scene.beat)
