"""Judges straight legs against the hard rules. It never changes a plan."""

from dataclasses import dataclass
from enum import IntFlag

import numpy as np

from meshflock.core.arrays import Bools, Floats, Ints
from meshflock.core.compiled import compiled
from meshflock.safety.geometry import TOLERANCE_M, Zones, at, closest_approach, excursion, minus, norm

Polygon = tuple[tuple[float, float], ...]
"""The (east, north) corners of a simple polygon, in order."""


class Breach(IntFlag):
    """The hard rules that a leg can break."""

    SEPARATION = 1
    FENCE = 2
    HEIGHT = 4
    NOT_FINITE = 8
    NO_FLY = 16


@dataclass(frozen=True)
class Rules:
    """The limits of every flight. Polygons reach to every height, and a UAV may fly on their edges."""

    separation_m: float
    floor_m: float
    ceiling_m: float
    fence: Polygon | None = None
    no_fly: tuple[Polygon, ...] = ()

    @property
    def zones(self) -> Zones:
        polygons = (self.fence or (), *self.no_fly)
        corners = np.array([corner for polygon in polygons for corner in polygon], np.float64).reshape(-1, 2)
        everywhere = [-np.inf, -np.inf, np.inf, np.inf]
        boxes = [everywhere, *([*np.min(zone, axis=0), *np.max(zone, axis=0)] for zone in self.no_fly)]
        return Zones(corners, np.cumsum([0, *map(len, polygons)], dtype=np.int64), np.array(boxes, np.float64))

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
    for zone, polygon in enumerate((rules.fence, *rules.no_fly)):
        if polygon:
            found[_straying(np.array(polygon, np.float64), zone == 0, starts, legs)] |= (
                Breach.NO_FLY if zone else Breach.FENCE
            )
    found[~legs.any(axis=1)] = 0
    found[~finite] = Breach.NOT_FINITE
    return found


def clearance(start: Floats, end: Floats, starts: Floats, targets: Floats) -> float:
    """The least distance from one leg to any of a set of legs, or infinity if there are none."""
    leg, starts, targets = (np.ascontiguousarray(each, np.float64) for each in ([start, end], starts, targets))
    return float(leg_gaps(leg, starts, targets).min(initial=np.inf))


@compiled
def leg_gaps(leg: Floats, starts: Floats, ends: Floats) -> Floats:
    """From the leg between two points to each of the others."""
    gaps, start = np.empty(len(starts)), at(leg, 0)
    for row in range(len(starts)):
        other = at(starts, row)
        gaps[row] = norm(
            closest_approach(minus(start, other), minus(at(leg, 1), start), minus(at(ends, row), other))[2]
        )
    return gaps


@compiled
def _straying(polygon: Floats, keep_inside: bool, starts: Floats, legs: Floats) -> Bools:
    straying = np.zeros(len(starts), np.bool_)
    for row in range(len(starts)):
        if at(legs, row) != (0.0, 0.0, 0.0):
            straying[row] = excursion(polygon, at(starts, row), at(legs, row), keep_inside)[0] >= 0.0
    return straying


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
