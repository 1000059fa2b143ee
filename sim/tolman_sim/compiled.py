from collections.abc import Callable
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def compiled(function: Function) -> Function:
    """Compiles with numba, once for each install, and keeps the signature for the type checker."""
    return cast(Function, numba.njit(cache=True, error_model="numpy")(function))
