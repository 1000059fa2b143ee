"""Finds the patches of each marker colour."""

from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple

import cv2
import numpy as np
from msgspec import Meta

from tolman.drivers.colour_patches import hue_and_saturation
from tolman_host.overhead.frames import Picture

Colour = (
    Literal["red", "orange", "yellow", "green", "cyan", "blue", "magenta"]
    | Annotated[int, Meta(ge=0, lt=360)]
)

HUES = {"red": 0, "orange": 28, "yellow": 56, "green": 130, "cyan": 185, "blue": 225, "magenta": 305}
HUE_TOLERANCE = 25  # degrees; where two colours in use are nearer than twice this, the nearer wins
MIN_HUE_GAP = 20
MIN_SATURATION = 0.4
MIN_BRIGHTNESS = 50
MIN_AREA = 6.0  # pixels


class Spot(NamedTuple):
    column: float
    row: float
    area: float


def hue(colour: Colour) -> int:
    return HUES[colour] if isinstance(colour, str) else colour


def hue_gap(one: Colour, other: Colour) -> int:
    return abs((hue(one) - hue(other) + 180) % 360 - 180)


def find_spots(picture: Picture, where: Picture, colours: Sequence[Colour]) -> dict[Colour, list[Spot]]:
    """Looks only where the mask is set. The largest spots come first."""
    if not colours:
        return {}
    pixels = np.flatnonzero(where.view(bool))
    rgb = picture.reshape(-1, 3)[pixels, ::-1].astype(np.float32)
    hues, saturation = hue_and_saturation(rgb)
    gaps = np.abs((hues - np.array([[hue(colour)] for colour in colours], np.float32) + 180) % 360 - 180)
    vivid = (saturation >= MIN_SATURATION) & (rgb.max(axis=1) >= MIN_BRIGHTNESS)
    nearest = np.where(vivid & (gaps.min(axis=0) <= HUE_TOLERANCE), gaps.argmin(axis=0), -1)
    spots = {}
    for index, colour in enumerate(colours):
        mask = np.zeros(where.shape, np.uint8)
        mask.ravel()[pixels[nearest == index]] = 1
        spots[colour] = _spots(mask)
    return spots


def _spots(mask: Picture) -> list[Spot]:
    moments = map(cv2.moments, cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0])
    spots = [
        Spot(m["m10"] / m["m00"], m["m01"] / m["m00"], m["m00"]) for m in moments if m["m00"] >= MIN_AREA
    ]
    return sorted(spots, key=lambda spot: -spot.area)
