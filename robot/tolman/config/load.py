"""Reads `robot.toml`, and other files that people write, with errors that name the key or line."""

import difflib
import math
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from tolman.config.robot import Robot
from tolman.errors import InputError

T = TypeVar("T")

MAX_TOML_BYTES = 256 * 1024
PLAIN_WORDS = {
    "`float`": "a number", "`int`": "a whole number", "`str`": "text in quotes", "`bool`": "true or false",
    "`array`": "a list in [ ]", "`object`": "a table",
}  # fmt: skip


def load_robot(path: str | Path) -> Robot:
    robot = load_toml(path, Robot)
    for problem in _implausible(robot):
        raise InputError(f"{path}: {problem}")
    return robot


def load_toml(path: str | Path, kind: type[T]) -> T:
    text = read_text(path, MAX_TOML_BYTES)
    try:
        document = tomllib.loads(text)
        for key in _not_finite(document):
            raise InputError(f"{path}: `{key}` must be a finite number")
        return msgspec.convert(document, kind)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: {error}{_quote_line(text, str(error))}") from None
    except msgspec.ValidationError as error:
        raise InputError(f"{path}: {_explain(str(error), document, kind)}") from None
    except RecursionError:
        raise InputError(f"{path}: it is nested too deeply") from None


def read_bytes(path: str | Path, limit: int) -> bytes:
    try:
        with Path(path).open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(content) > limit:
        raise InputError(f"{path}: the file is over the limit of {limit / 2**20:g} MB")
    if not content.strip(b"\0"):
        raise InputError(f"{path}: the file is {'all zeros' if content else 'empty'}; restore it from a copy")
    return content


def read_text(path: str | Path, limit: int) -> str:
    try:
        return read_bytes(path, limit).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}: line {line} is not UTF-8 text; save the file as UTF-8") from None


def _implausible(robot: Robot) -> Iterator[str]:
    bearings = robot.sonar.bearings_deg
    if robot.body.min_speed >= robot.body.max_speed:
        yield "`body.min_speed` must be less than `body.max_speed`"
    if robot.body.min_speed > robot.body.max_turn * robot.half_track:
        least = robot.body.min_speed / robot.half_track
        yield f"`body.max_turn` must be at least {least:.2g} for the wheels to reach `body.min_speed`"
    if len(set(bearings)) > 1 and max(map(abs, bearings)) <= math.tau + 0.01:
        yield "`sonar.bearings_deg` looks like radians; give degrees"


def _not_finite(value: object, key: str = "") -> Iterator[str]:
    if isinstance(value, float) and not math.isfinite(value):
        yield key.lstrip(".")
    elif isinstance(value, dict):
        for name, inner in value.items():
            yield from _not_finite(inner, f"{key}.{name}")
    elif isinstance(value, list):
        for inner in value:
            yield from _not_finite(inner, key)


def _quote_line(text: str, error: str) -> str:
    found = re.search(r"at line (\d+)", error)
    line = text.split("\n")[int(found[1]) - 1] if found else text.rstrip().rpartition("\n")[2]
    return f": {line.strip()[:80]!r}"


def _explain(error: str, document: dict[str, Any], kind: type) -> str:
    """Puts msgspec's message in the terms of the file."""
    problem, _, place = error.partition(" - at `$.")
    key = place.rstrip("`")
    value, expected = _follow(key, document, inspect.type_info(kind))
    inside = f"{key}." if key else ""
    if found := re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.DOTALL):
        known = [field.encode_name for field in getattr(expected, "fields", ())]
        close = difflib.get_close_matches(found[1].lower(), known, 1)
        hint = f"did you mean `{close[0]}`?" if close else f"the keys there are {', '.join(known)}"
        return f"unknown key `{inside}{repr(found[1])[1:-1]}`; {hint}"
    if found := re.fullmatch(r"Object missing required field `(.*)`", problem):
        return f"`{inside}{found[1]}` is missing"
    if isinstance(expected, inspect.LiteralType):
        problem = f"expected {' or '.join(map(repr, expected.values))}"
    elif "matching regex" in problem and key == "name":
        problem = "use only letters, digits, - and _"
    elif problem.startswith("Expected"):
        problem = "e" + problem[1:].partition(", got")[0]
        for jargon, plain in PLAIN_WORDS.items():
            problem = problem.replace(" | null", "").replace(jargon, plain)
        if isinstance(value, float | int) and "<=" in problem:
            problem += " (units are metres, seconds and radians, or degrees where the key says so)"
    if isinstance(value, dict):
        return f"[{key}]: {problem}" if key else problem
    return f"`{key}` = {repr(value)[:60]}: {problem}"


def _follow(key: str, value: Any, expected: inspect.Type) -> tuple[Any, inspect.Type]:
    """The value at a path such as `sonar.bearings_deg[2]`, and the type that it should have."""
    for name, index in re.findall(r"(\w+)|\[(\d+|\.\.\.)\]", key):
        if index == "...":  # msgspec does not say which entry of a free-form table
            break
        value = value[name] if name else value[int(index)]
        fields = {field.encode_name: field.type for field in getattr(expected, "fields", ())}
        expected = fields.get(name, getattr(expected, "item_type", expected))
        if isinstance(expected, inspect.UnionType):
            expected = expected.types[0]
    return value, expected
