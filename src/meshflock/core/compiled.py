"""The one way that hot loops are compiled."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def compiled(function: Function) -> Function:
    """Compile with Numba and cache on disk. No fast-math: derived plans must agree across CPUs."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
