"""Pictures from a webcam or a video file."""

import contextlib
import math
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from tolman.errors import InputError, JobError

Picture: TypeAlias = NDArray[np.uint8]  # rows of blue, green, red, as OpenCV has them; or a mask of 0 and 1

MAX_WIDTH = 640  # a larger picture is shrunk to this
USUAL_RATE = 30.0

# FFmpeg reads this once, when it is first used. Silence it: the messages below say what is wrong.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")


class Frame(NamedTuple):
    t: float  # time.monotonic() when it was read, or would have been with a file played at its own pace
    picture: Picture


@contextlib.contextmanager
def open_frames(source: str) -> Iterator[Iterator[Frame]]:
    """`source` is a camera's number or device, or a video file. A file is read without pauses."""
    is_number = source.isdecimal() and len(source) < 3
    if not is_number and not Path(source).exists():
        raise InputError(f"{source} is neither a camera's number, such as 0, nor a file that exists")
    is_file = not is_number and Path(source).is_file()
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    capture = cv2.VideoCapture(int(source) if is_number else str(Path(source).resolve()))
    try:
        if not capture.isOpened():
            if is_file:
                raise InputError(f"{source} is not a video that can be read")
            raise JobError(f"cannot open camera {source}: is it plugged in, and not in use?")
        yield _recorded(capture) if is_file else _live(capture, source)
    finally:
        capture.release()


def _recorded(capture: cv2.VideoCapture) -> Iterator[Frame]:
    start, t = time.monotonic(), -math.inf
    while (picture := _read(capture)) is not None:
        stamp = start + capture.get(cv2.CAP_PROP_POS_MSEC) / 1000  # phones record at an uneven rate
        t = stamp if stamp > t else t + 1 / USUAL_RATE
        yield Frame(t, picture)


def _live(capture: cv2.VideoCapture, source: str) -> Iterator[Frame]:
    capture.set(cv2.CAP_PROP_BUFFERSIZE, 1)  # a queued picture would be older than its stamp says
    while (picture := _read(capture)) is not None:
        yield Frame(time.monotonic(), picture)
    raise JobError(f"camera {source} has stopped giving pictures")


def _read(capture: cv2.VideoCapture) -> Picture | None:
    got, picture = capture.read()
    if not got:
        return None
    rows, columns = picture.shape[:2]
    if columns > MAX_WIDTH:
        picture = cv2.resize(picture, (MAX_WIDTH, rows * MAX_WIDTH // columns), interpolation=cv2.INTER_AREA)
    return np.asarray(picture, np.uint8)
