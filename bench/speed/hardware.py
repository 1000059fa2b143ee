"""Finding colour patches, beside OpenCV on the same pictures; and the cost of the board's frames."""

import time
from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from tolman.arrays import Ints
from tolman.config.hardware import Colour
from tolman.drivers.colour_patches import HUE_TOLERANCE_DEG, MIN_BRIGHTNESS, MIN_PIXELS, PatchFinder
from tolman.drivers.pi_camera import FRAME_RATE
from tolman.firmware import frames

HUES = (30, 120, 240, 300, 70, 180, 340)


def milliseconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(60):
        began = time.thread_time()
        work()
        times.append(time.thread_time() - began)
    return float(np.median(times)) * 1000


def picture(columns: int, rows: int, markers: int) -> Ints:
    """Grainy grey with a round marker of each hue; with no markers, confetti of every colour."""
    random = np.random.default_rng(0)
    if not markers:
        return random.integers(0, 256, (rows, columns, 4), np.uint8)
    hsv = np.full((rows, columns, 3), (0, 0, 120), np.uint8)
    for number, hue in enumerate(HUES[:markers], 1):
        cv2.circle(hsv, (columns * number // (markers + 1), rows // 2), rows // 12, (hue // 2, 200, 200), -1)
    rgb = cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB) + random.normal(0, 6, hsv.shape)
    return cv2.cvtColor(rgb.clip(0, 255).astype(np.uint8), cv2.COLOR_RGB2RGBA)


def with_opencv(rgba: Ints, colours: list[Colour]) -> int:
    hsv, found = cv2.cvtColor(rgba, cv2.COLOR_RGB2HSV), 0
    for colour in colours:
        low = ((colour.hue_deg - HUE_TOLERANCE_DEG) / 2, colour.min_saturation * 255, MIN_BRIGHTNESS)
        mask = cv2.inRange(hsv, low, ((colour.hue_deg + HUE_TOLERANCE_DEG) / 2, 255, 255))
        found += np.count_nonzero(
            cv2.connectedComponentsWithStats(mask, connectivity=4)[2][1:, 4] >= MIN_PIXELS
        )
    return found


def main() -> None:
    cv2.setNumThreads(1)
    for columns, rows, count, markers in [
        (320, 240, 1, 1),
        (320, 240, 3, 3),
        (320, 240, 7, 7),
        (1024, 768, 3, 3),
        (320, 240, 3, 0),
    ]:
        colours = [Colour(str(hue), 0.1, hue_deg=hue) for hue in HUES[:count]]
        finder, rgba = PatchFinder(colours), picture(columns, rows, markers)
        assert len(finder.find(rgba)) == with_opencv(rgba, colours) == markers
        ours, theirs = (
            milliseconds(partial(finder.find, rgba)),
            milliseconds(partial(with_opencv, rgba, colours)),
        )
        print(
            f"{columns}x{rows}, {count} colours, {markers or 'no'} markers: {ours:.2f} ms, "
            f"{ours * FRAME_RATE / 10:.1f}% of a core at {FRAME_RATE} frames/s, {theirs / ours:.1f}x OpenCV"
        )
    second = (
        frames.encode(frames.STATUS, 123456, 0, 7400, 1, 0, 2) * 50
        + frames.encode(frames.ECHO, 123456, 3, 1250) * 40
    )
    print(f"decoding a second of frames: {milliseconds(partial(frames.Decoder().feed, second)):.2f} ms")
