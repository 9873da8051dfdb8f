"""Writes ROS 2's wire format for the messages that hold a whole swarm. An object for each point would take too long."""

import struct
from typing import Any

from numpy.typing import NDArray

_LITTLE_ENDIAN = b"\0\1\0\0"


class Cdr:
    """A message, field by field. Each value is aligned to its own size."""

    def __init__(self) -> None:
        self._data = bytearray()

    def numbers(self, code: str, *values: float) -> None:
        """`code` is their type, as `struct` names it."""
        self.aligned(struct.calcsize(code), struct.pack(f"<{len(values)}{code}", *values))

    def text(self, text: str) -> None:
        encoded = text.encode() + b"\0"
        self.aligned(4, len(encoded).to_bytes(4, "little") + encoded)

    def header(self, frame: str, seconds: int = 0, nanoseconds: int = 0) -> None:
        self.numbers("i", seconds, nanoseconds)
        self.text(frame)

    def sequence(self, rows: NDArray[Any]) -> None:
        """Of messages that each hold one row of numbers."""
        self.numbers("I", len(rows))
        if len(rows):
            self.aligned(rows.itemsize, rows.astype(rows.dtype.newbyteorder("<"), copy=False).tobytes())

    def aligned(self, size: int, data: bytes) -> None:
        self._data += bytes(-len(self._data) % size) + data

    @property
    def fields(self) -> bytes:
        return bytes(self._data)

    @property
    def message(self) -> bytes:
        return _LITTLE_ENDIAN + self._data
