"""The one formation that all agents share. Only the station's orders change it."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from meshflock.core.arrays import Bools, Floats

RESOLUTION_M = 0.01
_NOWHERE_M = -2e7


def to_centimetres(positions: Floats) -> bytes:
    return np.rint(positions * 100).astype("<i4").tobytes()


def to_metres(centimetres: bytes) -> Floats:
    return np.asarray(np.frombuffer(centimetres, "<i4").reshape(-1, 3) / 100)


def to_bits(mask: Bools) -> bytes:
    return np.packbits(mask).tobytes()


def to_mask(bits: bytes, count: int) -> Bools:
    return np.unpackbits(np.frombuffer(bits, np.uint8), count=count).astype(np.bool_)


class Corridors(NamedTuple):
    """The straight lines on which the swarm's UAVs may be."""

    starts: Floats
    targets: Floats


@dataclass(frozen=True)
class Snapshot:
    """Commanded positions, by row and relative to the route. A lost UAV keeps its last place, as an obstacle."""

    epoch: int
    centimetres: bytes
    lost_bits: bytes
    last_legs: bytes
    """Where each UAV's last flight began, then where each was planned to end."""

    @classmethod
    def after_takeoff(cls, places: Floats, takeoff_m: float) -> "Snapshot":
        legs = to_centimetres(np.vstack((places - np.array([0, 0, takeoff_m]), places)))
        return cls(0, to_centimetres(places), to_bits(np.zeros(len(places), np.bool_)), legs)

    @classmethod
    def blank(cls, uavs: int) -> "Snapshot":
        """For a cold start: nobody's place is known."""
        return cls.after_takeoff(np.full((uavs, 3), _NOWHERE_M), 0.0)

    @cached_property
    def positions(self) -> Floats:
        return to_metres(self.centimetres)

    @cached_property
    def lost(self) -> Bools:
        return to_mask(self.lost_bits, len(self.positions))

    @cached_property
    def placed(self) -> Bools:
        return np.asarray(self.positions[:, 2] != _NOWHERE_M)

    @property
    def complete(self) -> bool:
        """Whether every survivor's place is known."""
        return bool((self.placed | self.lost).all())

    @cached_property
    def digest(self) -> int:
        content = self.epoch.to_bytes(4, "little") + self.centimetres + self.lost_bits
        return int.from_bytes(hashlib.sha256(content).digest()[:4], "little")

    def corridors(self, unsure: Bools) -> Corridors:
        """A UAV that has not confirmed its place may be anywhere on its last leg."""
        return Corridors(*np.where(unsure[:, None], to_metres(self.last_legs).reshape(2, -1, 3), self.positions))

    def after_flying(self, targets: Floats) -> "Snapshot":
        moves = (to_metres(to_centimetres(targets)) != self.positions).any(axis=1, keepdims=True)
        legs = np.where(moves, [self.positions, targets], to_metres(self.last_legs).reshape(2, -1, 3))
        return replace(self, centimetres=to_centimetres(targets), last_legs=to_centimetres(legs))

    def after_placing(self, places: Floats) -> "Snapshot":
        """With these places for the UAVs that had none."""
        positions = np.where(self.placed[:, None], self.positions, places)
        legs = np.where(self.placed[:, None], to_metres(self.last_legs).reshape(2, -1, 3), places)
        return replace(self, centimetres=to_centimetres(positions), last_legs=to_centimetres(legs))
