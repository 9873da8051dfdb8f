"""Seeded cases of a connected formation that a strike has split, for training and for benchmarks."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from meshflock.core.arrays import Bools, Floats
from meshflock.core.draws import mix, stream, uniforms
from meshflock.core.errors import InputError
from meshflock.core.graph import cluster_count
from meshflock.core.motion import lengths
from meshflock.scenario.formation import DEFAULT_SEPARATION_M
from meshflock.scenario.generate import scattered

Damage = Literal["scattered", "crater"]
Purpose = Literal["training", "tuning", "benchmark"]

_SIDES_M = {20: 320.0, 50: 500.0, 100: 750.0, 200: 1000.0, 400: 2000.0, 1000: 2250.0}
_STRIKES = 2000
_STRIKES_PER_FORMATION = 20


class Arena(NamedTuple):
    """A swarm before the strike: uniform in a box with a corner at the origin, and connected."""

    uavs: int
    side_m: float
    height_m: float = 100.0
    range_m: float = 120.0
    separation_m: float = DEFAULT_SEPARATION_M

    @classmethod
    def usual(cls, uavs: int) -> "Arena":
        """The benchmarks' box for this many UAVs; for other counts, 200 UAVs a square kilometre."""
        return cls(uavs, _SIDES_M.get(uavs, float(round(1000.0 * np.sqrt(uavs / 200)))))


class Case(NamedTuple):
    positions: Floats
    """Every UAV, lost or not, on whole centimetres."""
    lost: Bools


def split_case(arena: Arena, damage: Damage, losses: int, seed: int, purpose: Purpose) -> Case:
    """A formation that is split by the loss of this many UAVs. No two purposes share a formation, whatever the seeds.

    Scattered damage takes UAVs at random, and a crater those nearest to a random point of the ground. Strikes that
    leave the survivors connected are drawn again.
    """

    def drawn(key: int) -> Floats:
        heights = (0.0, arena.height_m)
        return scattered(arena.uavs, arena.side_m, heights, arena.range_m, key, arena.separation_m).positions

    return _split(drawn, arena, damage, losses, stream(seed, f"{purpose}/{damage}/{arena.uavs}/{losses}"))


def split_formation(positions: Floats, range_m: float, damage: Damage, losses: int, seed: int) -> Case:
    """As `split_case`, but for a given formation. Craters fall on the least square that holds it."""
    level = positions - positions.min(axis=0)
    arena = Arena(len(positions), float(level[:, :2].max()), range_m=range_m)
    return Case(positions, _split(lambda _: level, arena, damage, losses, stream(seed, f"{damage}/{losses}")).lost)


def _split(formation: Callable[[int], Floats], arena: Arena, damage: Damage, losses: int, key: int) -> Case:
    if not 1 <= losses <= arena.uavs - 2:
        raise InputError(f"{arena.uavs} UAVs cannot be split by losing {losses}. Lose at least one, and leave two.")
    for strike in range(_STRIKES):
        drawn = mix(key, strike)
        if strike % _STRIKES_PER_FORMATION == 0:
            positions = formation(drawn)
        if damage == "crater":
            safety = lengths((positions - arena.side_m * uniforms(drawn, 3)) * [1.0, 1.0, 0.0])
        else:
            safety = uniforms(drawn, arena.uavs)
        lost = np.zeros(arena.uavs, np.bool_)
        lost[np.argsort(safety, kind="stable")[:losses]] = True
        if cluster_count(positions[~lost], arena.range_m) > 1:
            return Case(positions, lost)
    raise InputError(
        f"{damage} damage that takes {losses} of {arena.uavs} UAVs split none of {_STRIKES:,} swarms. "
        "Lose more UAVs, or spread them over a larger square."
    )
