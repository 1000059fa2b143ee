"""Values to bytes and back: MessagePack, which keeps inf and nan, with numpy arrays inside."""

import re
from abc import ABC, ABCMeta, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any, Self, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from tolman.errors import InputError

T = TypeVar("T")


class Compact(ABC):
    """Takes less memory than the plain value that it is packed as."""

    @classmethod
    @abstractmethod
    def of_plain(cls, value: object) -> Self:
        """From what was unpacked, as yet unchecked."""

    @abstractmethod
    def plain(self) -> object: ...


def pack(value: object) -> bytes:
    return encoded(value, partial(msgspec.msgpack.encode, enc_hook=_to_plain))


def encoded(value: object, encode: Callable[[object], bytes]) -> bytes:
    """A command line can hold text and numbers that no message can."""
    try:
        return encode(value)
    except UnicodeEncodeError as error:
        raise InputError(f"{error.object[:80]!r} is not UTF-8; check the terminal's encoding") from None
    except OverflowError:
        raise InputError("a whole number may have at most 18 digits") from None


def unpack(data: bytes, kind: type[T]) -> T:
    """Arrays come back as read-only."""
    try:
        return msgspec.msgpack.decode(data, type=kind, dec_hook=_from_plain)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"not a valid {getattr(kind, '__name__', 'value')}: {error}") from None


def _to_plain(value: object) -> object:
    if isinstance(value, Compact):
        return value.plain()
    if isinstance(value, np.ndarray):
        return value.dtype.str, value.shape, value.tobytes()
    if isinstance(value, np.generic):
        return value.item()
    raise NotImplementedError(f"cannot pack {type(value).__name__}")


def _from_plain(kind: Any, value: object) -> object:
    return (
        kind.of_plain(value) if isinstance(kind, ABCMeta) and issubclass(kind, Compact) else to_numpy(value)
    )


def to_numpy(value: Any) -> NDArray[Any]:
    dtype, shape, data = value
    if not re.fullmatch(r"[<>|][biuf][1248]", dtype):  # numpy would parse some other text as Python
        raise ValueError(f"an array must hold numbers, not {dtype[:20]!r}")
    return np.frombuffer(data, dtype).reshape(shape)
