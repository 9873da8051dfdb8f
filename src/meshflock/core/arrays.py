"""The array types used throughout, and how such arrays grow."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Words = NDArray[np.uint64]

NO_ROWS: Ints = np.zeros(0, np.int64)

Element = TypeVar("Element", bound=np.generic)


def with_room(array: NDArray[Element], *shape: int, fill: int = 0) -> NDArray[Element]:
    """The array itself if its first axes are at least this long, or else a copy that has room to spare."""
    padding = [
        (0, max(wanted, 2 * has) - has if wanted > has else 0) for wanted, has in zip(shape, array.shape, strict=False)
    ]
    if not any(after for _, after in padding):
        return array
    return np.pad(array, padding + [(0, 0)] * (array.ndim - len(shape)), constant_values=fill)
