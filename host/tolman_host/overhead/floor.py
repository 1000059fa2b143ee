"""Between pixels and metres, and what has changed since the floor was empty."""

import math

import cv2
import numpy as np

from tolman.arrays import Floats
from tolman.errors import InputError
from tolman_host.overhead.calibration import Calibration
from tolman_host.overhead.frames import Picture

CHANGE = 28  # of 255, in any channel
SHADOW_DARKEST = 0.5  # of the floor's brightness
SHADOW_TINT = 0.12
ADAPT_EVERY, ADAPT_RATE = 10, 0.03  # frames; daylight drifts
COARSE = 4  # pixels to one, for comparing whole pictures
MAX_SHIFT = 4.0  # pixels
BETTER_FIT = 0.8
SPECK = np.ones((3, 3), np.uint8)


class Floor:
    def __init__(self, calibration: Calibration, background: Picture) -> None:
        self._to_metres = calibration.homography()
        self._to_pixels = np.linalg.inv(self._to_metres)
        self._camera_height = calibration.camera_height
        self._background = background
        self._mean = background.astype(np.float32)
        self._frames = 0
        self._pattern = _pattern(background)
        self._taper = cv2.createHanningWindow(self._pattern.shape[::-1], cv2.CV_32F)
        rows, columns = background.shape[:2]
        self._below_camera = self.metres(np.array([[columns / 2, rows / 2]]))[0]
        pixels = cv2.contourArea(np.array(calibration.corners, np.float32))
        self.pixel = float(np.sqrt(calibration.size[0] * calibration.size[1] / pixels))  # metres
        self._arena = np.zeros((rows, columns), np.uint8)
        cv2.fillConvexPoly(self._arena, np.rint(calibration.corners).astype(np.int32), 1)
        self._arena_pixels = cv2.countNonZero(self._arena)

    def metres(self, pixels: Floats, height: float = 0.0) -> Floats:
        """Something raised seems further from the point below the camera than it is."""
        seeming = _transform(pixels, self._to_metres)
        if not height:
            return seeming
        return np.asarray(seeming - (seeming - self._below_camera) * (height / self._camera_height), float)

    def pixels(self, metres: Floats, height: float = 0.0) -> Floats:
        seeming = metres + (metres - self._below_camera) * (height / (self._camera_height - height))
        return _transform(seeming, self._to_pixels)

    def balanced(self, picture: Picture) -> Picture:
        """Undoes the camera's changes of exposure and white balance, going by the bulk of the floor."""
        if picture.shape != self._background.shape:
            (rows, columns, _), (was_rows, was_columns, _) = picture.shape, self._background.shape
            raise InputError(
                f"the pictures are {columns} x {rows}, but the calibration's was {was_columns} x {was_rows}"
            )
        ratios = (self._background[::16, ::16] + 1.0) / (picture[::16, ::16] + 1.0)
        gains = np.median(ratios.reshape(-1, 3), axis=0).clip(0.4, 2.5)
        return np.asarray(cv2.transform(picture, np.diag(gains)), np.uint8)

    def changed(self, picture: Picture) -> Picture:
        """A mask of all that is not empty floor. Shadows count: a grey obstacle looks just like one."""
        blue, green, red = cv2.split(cv2.absdiff(picture, self._background))
        differs = cv2.threshold(cv2.max(cv2.max(blue, green), red), CHANGE, 1, cv2.THRESH_BINARY)[1]
        mask = without_specks(np.asarray(differs, np.uint8))
        self._frames += 1
        if self._frames % ADAPT_EVERY == 0:
            cv2.accumulateWeighted(picture, self._mean, ADAPT_RATE, 1 - cv2.dilate(mask, SPECK, iterations=3))
            self._background = np.asarray(cv2.convertScaleAbs(self._mean), np.uint8)
        return mask

    def has_shifted(self, picture: Picture) -> bool:
        """Whether the camera has been knocked. A floor without any pattern cannot tell."""
        then, now = self._pattern, _pattern(picture)
        (across, down), _ = cv2.phaseCorrelate(
            (then - then.mean()) * self._taper, (now - now.mean()) * self._taper
        )
        if COARSE * math.hypot(across, down) <= MAX_SHIFT:
            return False
        # On a plain floor the peak may be noise: the shift must also explain most of the picture better.
        moved = cv2.warpAffine(then, np.array([[1, 0, across], [0, 1, down]]), then.shape[::-1])
        return bool(np.median(abs(now - moved)) < BETTER_FIT * np.median(abs(now - then)))

    def share_of_arena(self, mask: Picture) -> float:
        return cv2.countNonZero(mask & self._arena) / self._arena_pixels

    def erase_shadow(self, mask: Picture, picture: Picture, outline: Floats) -> None:
        """Takes out of the mask whatever, within an outline of pixels, is just the floor made darker."""
        within = np.zeros_like(mask)
        cv2.fillConvexPoly(within, np.rint(outline).astype(np.int32), 1)
        pixels = np.flatnonzero((within & mask).view(bool))
        ratios = (picture.reshape(-1, 3)[pixels] + 1.0) / (self._background.reshape(-1, 3)[pixels] + 1.0)
        darkest, lightest = ratios.min(axis=1), ratios.max(axis=1)
        mask.ravel()[
            pixels[(darkest > SHADOW_DARKEST) & (lightest < 1) & (lightest - darkest < SHADOW_TINT)]
        ] = 0


def without_specks(mask: Picture) -> Picture:
    return np.asarray(cv2.morphologyEx(mask, cv2.MORPH_OPEN, SPECK), np.uint8)


def _pattern(picture: Picture) -> Floats:
    grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
    small = cv2.resize(grey, None, fx=1 / COARSE, fy=1 / COARSE, interpolation=cv2.INTER_AREA)
    return np.asarray(small, np.float32)


def _transform(points: Floats, matrix: Floats) -> Floats:
    return np.asarray(cv2.perspectiveTransform(points.reshape(1, -1, 2).astype(float), matrix)[0], float)
