"""Reads `robot.toml`, and other files that people write, with errors that name the key or line."""

import contextlib
import json
import math
import os
import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from msgspec.structs import replace

from tolman.config.hardware import MAX_EDGE_RATE
from tolman.config.mistakes import convert
from tolman.config.robot import Robot
from tolman.config.sensors import Sonar, on_the_rim
from tolman.errors import InputError

T = TypeVar("T")

MAX_TOML_BYTES = 256 * 1024
PASTED_IN = {  # what the parser says of a table from the manual that is added to a file which has one
    "twice": "; move the keys below it into the table of that name that the file already has",
    "immutable namespace": "; the file already gives that in [ ] or { }, so add to it there in that form",
}


def load_robot(path: str | Path) -> Robot:
    text = read_text(path, MAX_TOML_BYTES)
    with blaming(path):
        return parse_robot(text)


def parse_robot(text: str) -> Robot:
    document = _parse_toml(text)
    robot = convert(document, Robot)
    if robot.mounts and "sonar" in document:
        ring = on_the_rim(convert(document["sonar"], Sonar))
        try:
            robot = replace(robot, mounts=(ring, *robot.mounts))
            robot.__post_init__()  # older releases of msgspec do not
        except ValueError as error:
            raise InputError(str(error)) from None
    for problem in _implausible(robot):
        raise InputError(problem)
    return robot


def load_toml(path: str | Path, kind: type[T]) -> T:
    text = read_text(path, MAX_TOML_BYTES)
    with blaming(path):
        return convert(_parse_toml(text), kind)


def load_json(path: str | Path, kind: type[T], limit: int) -> T:
    def table(pairs: list[tuple[str, object]]) -> dict[str, object]:
        refuse_repeats(key for key, _ in pairs)
        return dict(pairs)

    text = read_text(path, limit)
    with blaming(path):
        try:
            return convert(json.loads(text, object_pairs_hook=table), kind)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{error.msg} (at line {error.lineno}): {quote_line(text, error.lineno)}"
            ) from None


@contextlib.contextmanager
def blaming(path: str | Path) -> Iterator[None]:
    """Puts a file's name before whatever is found wrong with its content."""
    try:
        yield
    except ValueError as error:  # parsers raise it too, for a number of thousands of digits
        raise InputError(f"{path}: {error}") from None
    except RecursionError:
        raise InputError(f"{path}: it is nested too deeply") from None


def refuse_repeats(keys: Iterable[str]) -> None:
    """JSON's and YAML's parsers would keep the last in silence."""
    for key, count in Counter(keys).items():
        if count > 1:
            raise InputError(f"`{key}` is given twice")


def quote_line(text: str, number: int | None) -> str:
    """The last one, if there is no number. Invisible characters show as escapes."""
    return repr(text.rstrip().split("\n")[:number][-1].strip()[:80])


def read_bytes(path: str | Path, limit: int) -> bytes:
    try:
        with Path(path).open("rb") as file:
            size = os.fstat(file.fileno()).st_size  # 0 for a pipe or a device
            content = file.read(limit + 1) if size <= limit else b""
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if max(size, len(content)) > limit:
        most = f"{limit / 2**20:g} MB" if limit >= 2**20 else f"{limit / 2**10:g} KB"
        raise InputError(f"{path}: the file is over the limit of {most}")
    if not content.strip(b"\0"):
        raise InputError(f"{path}: the file is {'all zeros' if content else 'empty'}; restore it from a copy")
    return content


def read_text(path: str | Path, limit: int) -> str:
    try:
        return read_bytes(path, limit).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}: line {line} is not UTF-8 text; save the file as UTF-8") from None


def _parse_toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        found = re.search(r"at line (\d+)", str(error))
        remedy = next((remedy for words, remedy in PASTED_IN.items() if words in str(error)), "")
        raise InputError(f"{error}: {quote_line(text, int(found[1]) if found else None)}{remedy}") from None


def _implausible(robot: Robot) -> Iterator[str]:
    if robot.body.min_speed >= robot.body.max_speed:
        yield "`body.min_speed` must be less than `body.max_speed`"
    if robot.body.min_speed > robot.body.max_turn * robot.half_track:
        least = robot.body.min_speed / robot.half_track
        yield f"`body.max_turn` must be at least {least:.2g} for the wheels to reach `body.min_speed`"
    most = MAX_EDGE_RATE / max(robot.body.max_speed, robot.body.max_turn * robot.half_track)
    if robot.board.pins and robot.board.pins.encoders and (robot.wheels.edges_per_metre or 0) > most:
        yield (
            f"at this speed the Pico can count a `wheels.edges_per_metre` of {math.floor(most)} at most; "
            "fit coarser encoders, or lower `body.max_speed` and `body.max_turn`"
        )
    for mount in robot.all_mounts:
        bearings = mount.bearings_deg or ()
        if len(set(bearings)) > 1 and max(map(abs, bearings)) <= math.tau + 0.01:
            yield f"`{'sensors' if robot.mounts else 'sonar'}.bearings_deg` looks like radians; give degrees"
        if math.hypot(mount.x, mount.y) > robot.body.radius + 0.001:
            yield f"the sensor at x = {mount.x:g}, y = {mount.y:g} lies outside `body.radius`"
    if robot.camera.fov_deg <= math.tau:
        yield "`camera.fov_deg` looks like radians; give degrees"
