"""Finds patches of known colours in a picture, in numpy alone.

One table look-up names every pixel's colour, however many colours there are. The rest works on runs of
equal pixels along the rows, which are far fewer.
"""

from collections.abc import Sequence

import numpy as np

from tolman.arrays import Floats, Ints
from tolman.config.hardware import Colour
from tolman.drivers.lens import Patch
from tolman.errors import InputError

HUE_TOLERANCE_DEG = 15
MIN_BRIGHTNESS = 40  # of 255; below it, noise decides the hue
MIN_PIXELS = 16
MAX_PATCHES = 18


def hue_and_saturation(rgb: Floats) -> tuple[Floats, Floats]:
    """Hue in degrees. Neither changes with the brightness."""
    red, green, blue = rgb[..., 0], rgb[..., 1], rgb[..., 2]
    hue = np.degrees(np.arctan2(np.sqrt(3) * (green - blue), 2 * red - green - blue)) % 360
    return hue, np.ptp(rgb, axis=-1) / np.maximum(rgb.max(axis=-1), 1)


class PatchFinder:
    def __init__(self, colours: Sequence[Colour]) -> None:
        self._colours = colours
        # Five bits each of red, green and blue, where `_name_pixels` leaves them.
        keys = np.arange(1 << 16)
        rgb = np.stack([keys & 0xF8, keys >> 8 & 0xF8, (keys & 7) << 5 | (keys >> 8 & 3) << 3], axis=-1) + 4.0
        hue, saturation = hue_and_saturation(rgb)
        closest = np.where(rgb.max(axis=-1) >= MIN_BRIGHTNESS, float(HUE_TOLERANCE_DEG), 0.0)
        self._table = np.zeros(len(keys), np.uint8)
        for number, colour in enumerate(colours, 1):
            if colour.hue_deg is None:
                raise InputError(f"the colour {colour.label!r} needs a `hue_deg` for the Pi camera")
            apart = np.abs((hue - colour.hue_deg + 180) % 360 - 180)
            better = (apart < closest) & (saturation >= colour.min_saturation)
            self._table[better], closest[better] = number, apart[better]

    def find(self, picture: Ints) -> list[tuple[Colour, Patch]]:
        """Takes rows of red, green, blue and a spare byte. The largest patches come first."""
        rows, columns = picture.shape[:2]
        stride = columns + 1  # a blank column ends each row's last run
        names = np.zeros(1 + rows * stride, np.uint8)
        names[1:].reshape(rows, stride)[:, :columns] = self._name_pixels(picture)
        changes = np.flatnonzero(names[1:] != names[:-1])
        coloured = np.flatnonzero(names[changes + 1])
        starts, ends = changes[coloured], changes[coloured + 1]
        colours = names[starts + 1]
        owners = _join_runs(starts, ends, colours, stride)
        areas = np.bincount(owners, ends - starts)
        large = np.flatnonzero(areas >= MIN_PIXELS)
        patches = []
        for owner in large[np.argsort(-areas[large])[:MAX_PATCHES]]:
            runs = np.flatnonzero(owners == owner)
            left, right = int((starts[runs] % stride).min()), int((ends[runs] % stride).max())
            top, bottom = int(starts[runs[0]]) // stride, int(starts[runs[-1]]) // stride + 1
            patch = Patch.of_pixels(left, top, right, bottom, columns, rows)
            patches.append((self._colours[colours[owner] - 1], patch))
        return patches

    def _name_pixels(self, picture: Ints) -> Ints:
        pixels = np.ascontiguousarray(picture).view("<u4")[..., 0]
        keys = pixels.astype(np.uint16) & 0xF8F8
        blue = (pixels >> 19).astype(np.uint16)
        keys |= blue >> 2 & 7
        keys |= (blue & 3) << 8
        return self._table.take(keys)


def _join_runs(starts: Ints, ends: Ints, colours: Ints, stride: int) -> Ints:
    """For each run, the first run of its patch. Runs of one colour join where they touch."""
    first = np.searchsorted(ends, starts - stride, side="right")
    counts = np.searchsorted(starts, ends - stride) - first
    below = np.repeat(np.arange(len(starts)), counts)
    above = np.arange(len(below)) + np.repeat(first - np.cumsum(counts) + counts, counts)
    alike = colours[above] == colours[below]
    above, below = above[alike], below[alike]
    owners = np.arange(len(starts))
    while (apart := owners[above] != owners[below]).any():
        pairs = owners[above[apart]], owners[below[apart]]
        owners[np.maximum(*pairs)] = np.minimum(*pairs)
        while ((shorter := owners[owners]) != owners).any():
            owners = shorter
    return owners
