"""The calibration itself: a second of pictures of the empty arena, with a coloured disc on each corner."""

import itertools
import math
from collections.abc import Iterable

import numpy as np

from tolman.errors import InputError
from tolman_host.overhead.calibration import Pixel
from tolman_host.overhead.colours import Colour, Spot, find_spots
from tolman_host.overhead.frames import Frame, Picture

FRAMES, KEPT = 30, 9  # the first pictures of a webcam come before its exposure has settled


def empty_arena(frames: Iterable[Frame]) -> Picture:
    """The median of several pictures, which has less noise than any of them."""
    pictures = [frame.picture for frame in itertools.islice(frames, FRAMES)][-KEPT:]
    if not pictures:
        raise InputError("the video has no pictures")
    return np.asarray(np.median(pictures, axis=0), np.uint8)


def find_corners(picture: Picture, colour: Colour) -> list[Pixel]:
    """Anticlockwise in the picture, from the lower left."""
    spots = find_spots(picture, np.ones(picture.shape[:2], np.uint8), [colour])[colour]
    spots = [spot for spot in spots if spot.area > spots[0].area / 5]
    if len(spots) != 4:
        raise InputError(
            f"found {len(spots)} {colour} discs, not one on each of the four corners; "
            "try another --corner-colour, or give --corners"
        )
    column, row, _ = np.mean(spots, axis=0)

    def bearing(spot: Spot) -> float:
        return math.atan2(row - spot.row, spot.column - column)

    return [(round(spot.column, 1), round(spot.row, 1)) for spot in sorted(spots, key=bearing)]
