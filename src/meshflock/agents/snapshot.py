"""The one formation that all agents share. Only the station's orders change it."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from meshflock.core.arrays import Bools, Floats

RESOLUTION_M = 0.01


def to_centimetres(positions: Floats) -> bytes:
    return np.rint(positions * 100).astype("<i4").tobytes()


def to_metres(centimetres: bytes) -> Floats:
    return np.asarray(np.frombuffer(centimetres, "<i4").reshape(-1, 3) / 100)


def to_bits(mask: Bools) -> bytes:
    return np.packbits(mask).tobytes()


def to_mask(bits: bytes, count: int) -> Bools:
    return np.unpackbits(np.frombuffer(bits, np.uint8), count=count).astype(np.bool_)


@dataclass(frozen=True)
class Snapshot:
    """Commanded positions, by row. A lost UAV keeps its last place, where it is an obstacle."""

    epoch: int
    centimetres: bytes
    lost_bits: bytes

    @cached_property
    def positions(self) -> Floats:
        return to_metres(self.centimetres)

    @cached_property
    def lost(self) -> Bools:
        return to_mask(self.lost_bits, len(self.positions))

    @cached_property
    def digest(self) -> int:
        content = self.epoch.to_bytes(4, "little") + self.centimetres + self.lost_bits
        return int.from_bytes(hashlib.sha256(content).digest()[:4], "little")
