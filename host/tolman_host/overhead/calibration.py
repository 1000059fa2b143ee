"""What the tracker is told once: where the arena is, what it looks like empty, and who is who."""

from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import Annotated, Literal

import cv2
import msgspec
import numpy as np
from msgspec import Meta

from tolman.arrays import Floats
from tolman.config.load import load_toml, read_bytes
from tolman.config.table import Table
from tolman.errors import InputError
from tolman.store.files import write_atomically
from tolman_host.overhead.colours import MIN_HUE_GAP, Colour, hue_gap
from tolman_host.overhead.frames import MAX_WIDTH, Picture

MAX_BACKGROUND_BYTES = 16 * 2**20
MAX_MARKED = 32

Name = Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*\Z", max_length=40)]
Side = Annotated[float, Meta(ge=0.2, le=50)]
Pixel = tuple[float, float]


class MarkedRobot(Table, frozen=True):
    name: Name
    front: Colour
    back: Colour
    radius: Annotated[float, Meta(ge=0.02, le=1)]
    height: Annotated[float, Meta(ge=0, le=3)] = 0.0  # of its marker


class Target(Table, frozen=True):
    name: Name
    colour: Colour


class Calibration(Table, frozen=True, kw_only=True):
    format: Literal[1] = 1
    size: tuple[Side, Side]  # the arena's width and depth
    corners: tuple[
        Pixel, Pixel, Pixel, Pixel
    ]  # anticlockwise in the picture, from the origin along the width
    camera_height: Annotated[float, Meta(ge=0.3, le=30)] = 2.5
    latency: Annotated[float, Meta(ge=0, le=0.5)] = 0.08  # from the exposure until the picture is read
    robots: Annotated[tuple[MarkedRobot, ...], Meta(max_length=MAX_MARKED)] = ()
    targets: Annotated[tuple[Target, ...], Meta(max_length=MAX_MARKED)] = ()

    @property
    def colours(self) -> list[Colour]:
        worn = [colour for robot in self.robots for colour in (robot.front, robot.back)]
        return list(dict.fromkeys([*worn, *(target.colour for target in self.targets)]))

    @property
    def outline(self) -> Floats:
        width, depth = self.size
        return np.array([(0, 0), (width, 0), (width, depth), (0, depth)], float)

    def homography(self) -> Floats:
        """From pixels to metres on the floor."""
        matrix = cv2.getPerspectiveTransform(
            np.array(self.corners, np.float32), self.outline.astype(np.float32)
        )
        return np.asarray(matrix, float)

    def problems(self) -> Iterator[str]:
        sides = np.roll(self.corners, -1, axis=0) - self.corners
        turned = np.roll(sides, -1, axis=0)
        if not (sides[:, 0] * turned[:, 1] - sides[:, 1] * turned[:, 0] < 0).all():  # a picture's y runs down
            yield "`corners` must go anticlockwise round the arena, as the picture shows it"
        lengths = np.hypot(*sides.T)
        seen, stated = lengths[::2].sum() / lengths[1::2].sum(), self.size[0] / self.size[1]
        if not 1 / 1.3 < seen / stated < 1.3:
            yield f"the arena looks {seen:.2g} times as wide as it is deep, but `size` makes it {stated:.2g}"
        names = [each.name for each in self.robots] + [each.name for each in self.targets]
        if len(set(names)) < len(names) or any(name.isdigit() for name in names):
            yield "each robot and target needs a name of its own, and not a bare number"
        markers = [frozenset((robot.front, robot.back)) for robot in self.robots]
        if any(len(marker) < 2 for marker in markers) or len(set(markers)) < len(markers):
            yield "each robot needs two different colours, and no two robots the same pair"
        if len({target.colour for target in self.targets}) < len(self.targets):
            yield "each target needs a colour of its own"
        if any(robot.height > self.camera_height / 2 for robot in self.robots):
            yield "`camera_height` must be at least twice each robot's `height`"
        for one, other in combinations(self.colours, 2):
            if hue_gap(one, other) < MIN_HUE_GAP:
                yield f"the colours {one} and {other} are too alike to tell apart"


def load_calibration(path: Path) -> tuple[Calibration, Picture]:
    """With the picture of the empty arena, which lies beside it."""
    calibration, beside = load_toml(path, Calibration), background_path(path)
    for problem in calibration.problems():
        raise InputError(f"{path}: {problem}")
    background = cv2.imdecode(
        np.frombuffer(read_bytes(beside, MAX_BACKGROUND_BYTES), np.uint8), cv2.IMREAD_COLOR
    )
    if background is None or background.shape[1] > MAX_WIDTH:
        raise InputError(f"{beside} is not the picture that `tolman overhead calibrate` took")
    return calibration, np.asarray(background, np.uint8)


def save_calibration(path: Path, calibration: Calibration, background: Picture) -> None:
    write_atomically(background_path(path), cv2.imencode(".png", background)[1].tobytes())
    fields = msgspec.to_builtins(calibration)
    tables = [(key, table) for key in ("robots", "targets") for table in fields.pop(key)]
    lines = [f"# Metres, seconds, and pixels of {background_path(path).name!r}.", *_assignments(fields)]
    for key, table in tables:
        lines += ["", f"[[{key}]]", *_assignments(table)]
    write_atomically(path, "\n".join([*lines, ""]).encode())


def background_path(path: Path) -> Path:
    return path.with_name(f"{path.stem}-empty.png")


def _assignments(table: dict[str, object]) -> list[str]:
    return [f"{key} = {msgspec.json.encode(value).decode()}" for key, value in table.items()]
