"""Judges straight legs against the hard rules. It never changes a plan."""

from dataclasses import dataclass
from enum import IntFlag

import numpy as np

from meshflock.core.arrays import Floats, Ints
from meshflock.core.compiled import compiled
from meshflock.core.motion import lengths
from meshflock.safety.geometry import TOLERANCE_M, at, closest_approach, excursion, minus, norm


class Breach(IntFlag):
    """The hard rules that a leg can break."""

    SEPARATION = 1
    FENCE = 2
    HEIGHT = 4
    NOT_FINITE = 8


@dataclass(frozen=True)
class Rules:
    """The limits of every flight. The fence is a simple polygon of (east, north) corners; its edge is inside."""

    separation_m: float
    floor_m: float
    ceiling_m: float
    fence: tuple[tuple[float, float], ...] | None = None

    @property
    def corners(self) -> Floats:
        """The fence as an array, with no rows if there is none."""
        return np.array(self.fence or (), np.float64).reshape(-1, 2)

    def height_band(self, starts: Floats) -> tuple[Floats, Floats]:
        """The lowest and highest target for each start. A UAV outside the band may not go further out."""
        return np.minimum(starts[:, 2], self.floor_m), np.maximum(starts[:, 2], self.ceiling_m)


def breaches(rules: Rules, starts: Floats, targets: Floats) -> Ints:
    """For each row, the `Breach` bits of its straight leg from start to target.

    Rows that do not move are obstacles and are never flagged. Separation is judged between whole legs, so a plan
    that passes is safe at any speeds and whoever starts late, stops early or never starts.
    """
    starts, targets = np.ascontiguousarray(starts, np.float64), np.asarray(targets, np.float64)
    finite = np.asarray(np.isfinite(targets).all(axis=1))
    legs = np.ascontiguousarray(np.where(finite[:, None], targets - starts, 0.0))
    lowest, highest = rules.height_band(starts)

    found = np.zeros(len(starts), np.int64)
    found[close_pairs(starts, legs, float(rules.separation_m))] = Breach.SEPARATION
    found[(targets[:, 2] < lowest - TOLERANCE_M) | (targets[:, 2] > highest + TOLERANCE_M)] |= Breach.HEIGHT
    if rules.fence:
        corners = rules.corners
        for row in np.flatnonzero(legs.any(axis=1)):
            if excursion(corners, tuple(starts[row]), tuple(legs[row]))[0] >= 0.0:
                found[row] |= Breach.FENCE
    found[~legs.any(axis=1)] = 0
    found[~finite] = Breach.NOT_FINITE
    return found


def clearance(start: Floats, end: Floats, starts: Floats, targets: Floats) -> float:
    """The least distance from one leg to any of a set of legs, or infinity if there are none."""
    offsets = np.subtract(start, starts, dtype=np.float64, order="C")
    legs = np.subtract(targets, starts, dtype=np.float64, order="C")
    return float(lengths(_gaps(offsets, np.subtract([end], start, dtype=np.float64), legs)).min(initial=np.inf))


@compiled
def _gaps(offsets: Floats, leg: Floats, others: Floats) -> Floats:
    gaps = np.empty_like(others)
    for row in range(len(others)):
        gaps[row, 0], gaps[row, 1], gaps[row, 2] = closest_approach(at(offsets, row), at(leg, 0), at(others, row))[2]
    return gaps


@compiled
def close_pairs(starts: Floats, legs: Floats, separation_m: float) -> Ints:
    """The pairs of rows whose legs come closer than both the separation and the pair's starting distance."""
    count = len(starts) if separation_m > 0.0 else 0
    flight = np.empty(count)
    for i in range(count):
        flight[i] = norm(at(legs, i))
    found = []
    for i in range(count):
        if flight[i] == 0.0:
            continue
        start = at(starts, i)
        for j in range(count):
            x, y, z = offset = minus(start, at(starts, j))
            reach = separation_m + flight[i] + flight[j]
            if x * x + y * y + z * z < reach * reach and (j > i or flight[j] == 0.0):
                gap = norm(closest_approach(offset, at(legs, i), at(legs, j))[2])
                # Negated, so that a leg long enough to overflow into NaN is flagged.
                if not gap >= min(separation_m, norm(offset)) - TOLERANCE_M:
                    found.append((min(i, j), max(i, j)))
    pairs = np.empty((len(found), 2), np.int64)
    for k in range(len(found)):
        pairs[k, 0], pairs[k, 1] = found[k]
    return pairs
