"""What is too long for an order, weights or a snapshot, goes out as coded pieces. Any new piece helps every hearer."""

import math
import struct

import numpy as np

from meshflock.core.arrays import Bytes
from meshflock.core.draws import mix
from meshflock.core.errors import InputError
from meshflock.dissemination.coding import extend_basis, recode, solve
from meshflock.radio.frames import OVERHEAD, MalformedFrameError
from meshflock.radio.timing import GROUND_SLOT_BYTES

PIECE_SLOTS = 7
_HEAD = struct.Struct("<II")  # the order's number, and the key of the piece's coefficients
_PAYLOAD_BYTES = PIECE_SLOTS * GROUND_SLOT_BYTES - OVERHEAD - _HEAD.size
MOST_BYTES = 200_000


def pieces_needed(size: int) -> int:
    if size > MOST_BYTES:
        raise InputError(f"an order cannot carry {size:,} bytes of weights; the limit is {MOST_BYTES:,}. Send fewer.")
    return math.ceil(size / _PAYLOAD_BYTES)


def encode_piece(number: int, attachment: bytes, key: int) -> bytes:
    count, key = pieces_needed(len(attachment)), key % 2**32
    packets = np.frombuffer(attachment.ljust(count * _PAYLOAD_BYTES, b"\0"), np.uint8).reshape(count, -1)
    return _HEAD.pack(number, key) + _combination(packets, key)[count:].tobytes()


def order_number(piece: bytes) -> int:
    if len(piece) != _HEAD.size + _PAYLOAD_BYTES:
        raise MalformedFrameError("not a piece of an attachment")
    return int(_HEAD.unpack_from(piece)[0])


def coded_row(piece: bytes, size: int) -> Bytes:
    """The piece's coefficients, which its key stands for, and then its payload."""
    nothing = np.frombuffer(b"", np.uint8).reshape(pieces_needed(size), 0)
    return np.append(_combination(nothing, _HEAD.unpack_from(piece)[1]), np.frombuffer(piece[_HEAD.size :], np.uint8))


def _combination(packets: Bytes, key: int) -> Bytes:
    row = np.empty(sum(packets.shape), np.uint8)
    recode(packets, mix(0, key), row)
    return row


class Gathering:
    """One UAV's pieces of one attachment."""

    def __init__(self, size: int) -> None:
        self._size, self._count = size, pieces_needed(size)
        self._basis = np.zeros((self._count, self._count), np.uint8)
        self._rows: list[Bytes] = []

    def add(self, row: Bytes) -> bytes | None:
        """The attachment, if this row completes it."""
        if extend_basis(self._basis, row[: self._count], self._count):
            self._rows.append(row)
        if len(self._rows) < self._count:
            return None
        return solve(np.array(self._rows), self._count).tobytes()[: self._size]
