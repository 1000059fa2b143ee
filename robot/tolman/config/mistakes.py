"""Checks a parsed TOML, JSON or YAML document against its type, and words each mistake plainly."""

import difflib
import math
import re
from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from tolman.errors import InputError

T = TypeVar("T")

PLAIN_WORDS = {
    " | null": "", "`float`": "a number", "`int`": "a whole number", "`str`": "text",
    "`bool`": "true or false", "`array`": "a list in [ ]", "`object`": "a table",
}  # fmt: skip
UNITS = "units are metres, seconds and radians, or degrees where the key says so"


def convert(document: object, kind: type[T], *, strict: bool = True) -> T:
    """Without `strict`, text may stand for a number."""
    for key in _not_finite(document):
        raise InputError(f"`{key}` must be a finite number")
    try:
        return msgspec.convert(document, kind, strict=strict)
    except msgspec.ValidationError as error:
        raise InputError(_explain(str(error), document, inspect.type_info(kind))) from None


def _not_finite(value: object, key: str = "") -> Iterator[str]:
    if isinstance(value, float) and not math.isfinite(value):
        yield key.lstrip(".")
    elif isinstance(value, dict):
        for name, inner in value.items():
            yield from _not_finite(inner, f"{key}.{name}")
    elif isinstance(value, list):
        for inner in value:
            yield from _not_finite(inner, key)


def _explain(error: str, document: object, whole: inspect.Type) -> str:
    problem, _, place = error.partition(" - at `")
    key = place.partition("$")[2].strip(".`")
    value, expected = _follow(key, document, whole)
    inside = f"{key}." if key else ""
    if found := re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.DOTALL):
        return f"unknown key `{inside}{repr(found[1])[1:-1]}`; {_hint(found[1], expected, whole)}"
    if found := re.fullmatch(r"Object missing required field `(.*)`", problem):
        return f"`{inside}{found[1]}` is missing"
    if isinstance(expected, inspect.LiteralType):
        problem = f"expected {' or '.join(map(repr, expected.values))}"
    elif "matching regex" in problem:
        problem = "use only the letters A to Z, digits, - and _"
    elif problem.startswith("Expected"):
        problem = "e" + problem[1:].partition(", got")[0]
        for jargon, plain in PLAIN_WORDS.items():
            problem = problem.replace(jargon, plain)
        if isinstance(value, float | int) and "<=" in problem:
            problem += f" ({UNITS})"
    if not key:
        return problem
    return f"[{key}]: {problem}" if isinstance(value, dict) else f"`{key}` = {repr(value)[:60]}: {problem}"


def _hint(unknown: str, table: inspect.Type, whole: inspect.Type) -> str:
    known = list(_fields(table))
    if unknown.lower() not in known:
        if unknown in _fields(whole):
            return "it belongs at the top of the file, outside any table"
        if len(homes := [name for name, inner in _fields(whole).items() if unknown in _fields(inner)]) == 1:
            return f"it belongs in `{homes[0]}`"
    close = difflib.get_close_matches(unknown.lower(), known, 1)
    return f"did you mean `{close[0]}`?" if close else f"the keys there are {', '.join(known) or 'none'}"


def _follow(key: str, value: Any, expected: inspect.Type) -> tuple[Any, inspect.Type]:
    """The value at a path such as `sonar.bearings_deg[2]`, and the type that it should have."""
    for name, index in re.findall(r"(\w+)|\[(\d+|\.\.\.)\]", key):
        if index == "...":  # msgspec does not say which entry of a free-form table
            break
        value = value[name] if name else value[int(index)]
        expected = _fields(expected).get(name, getattr(expected, "item_type", expected))
    return value, expected


def _fields(table: inspect.Type) -> dict[str, inspect.Type]:
    """Of a choice of types, such as an optional table, the first stands for all."""
    return {
        field.encode_name: field.type.types[0] if isinstance(field.type, inspect.UnionType) else field.type
        for field in getattr(table, "fields", ())
    }
