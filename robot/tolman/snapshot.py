"""A pilot's whole state as a value."""

import io
import pickle
from collections.abc import Mapping
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.lib.format import descr_to_dtype, dtype_to_descr

from tolman.config.robot import Robot
from tolman.errors import InputError
from tolman.mapping.amendments import Amendments
from tolman.mapping.layout import Layout
from tolman.mapping.route import Route

_CORE = (
    "tolman.anticipation.", "tolman.config.", "tolman.control.", "tolman.fixed_point.",
    "tolman.localization.", "tolman.mapping.", "tolman.mission.", "tolman.perception.",
    "tolman.changes.", "tolman.geometry.", "tolman.orders.", "tolman.safety.",
    "tolman.signals.", "tolman.status.",
)  # fmt: skip
_PLAIN = {
    ("collections", "deque"),
    *(("builtins", name) for name in ("set", "frozenset", "complex", "range")),
}


class Snapshot(Struct, frozen=True, eq=False):
    """The robot, routes and memory open in every later release; `state` only in one with the same core."""

    robot: Robot
    routes: tuple[Route, ...]
    memory: bytes
    state: bytes
    amendments: Amendments = Amendments()
    layout: Layout = Layout()


def freeze(state: object, shared: Mapping[str, object]) -> bytes:
    """`shared` objects are large and never change, so only their names are written."""
    names = {id(thing): name for name, thing in shared.items()}

    class Freezer(pickle.Pickler):
        def reducer_override(self, thing: Any) -> Any:
            if id(thing) in names:
                return _shared, (names[id(thing)],)
            if isinstance(thing, np.ndarray):
                return _array, (dtype_to_descr(thing.dtype), thing.shape, thing.tobytes())
            if isinstance(thing, np.generic):
                return _scalar, (thing.dtype.str, thing.item())
            if isinstance(thing, np.random.PCG64):
                return _bits, (thing.state,)
            if isinstance(thing, Struct):
                return type(thing), tuple(getattr(thing, field) for field in thing.__struct_fields__)
            return NotImplemented

    file = io.BytesIO()
    Freezer(file, protocol=5).dump(state)
    return file.getvalue()


def thaw(state: bytes, shared: Mapping[str, object]) -> Any:
    makers = {"_shared": shared.__getitem__, "_array": _array, "_scalar": _scalar, "_bits": _bits}

    class Thawer(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            """Recordings get passed around, so one may build the core's classes and call nothing else."""
            if module == __name__ and name in makers:
                return makers[name]
            if (module, name) in _PLAIN:
                return super().find_class(module, name)
            if f"{module}.".startswith(_CORE) and "." not in name:
                found = super().find_class(module, name)
                if isinstance(found, type) and found.__module__ == module:
                    return found
            raise pickle.UnpicklingError(f"{module}.{name} is no part of a pilot")

    try:
        return Thawer(io.BytesIO(state)).load()
    except Exception as error:  # damaged pickles raise nearly anything
        raise InputError(f"this snapshot is damaged or from another release: {error}") from None


def _shared(name: str) -> object:
    raise NotImplementedError("a name that `thaw` binds")


def _array(dtype: Any, shape: tuple[int, ...], data: bytes) -> object:
    return np.frombuffer(data, descr_to_dtype(dtype)).reshape(shape).copy()


def _scalar(dtype: str, value: float) -> object:
    return np.dtype(dtype).type(value)


def _bits(state: Any) -> object:
    bits = np.random.PCG64()
    bits.state = state
    return bits
