"""Checks what a user asks of one healing, and makes a problem of it."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from meshflock.core.arrays import Bools, Floats
from meshflock.core.errors import InputError
from meshflock.healing.problem import Problem
from meshflock.safety.checker import Polygon, Rules
from meshflock.safety.geometry import TOLERANCE_M, trespass
from meshflock.scenario.formation import Formation
from meshflock.scenario.limits import MAX_COORDINATE_M

Ids = Sequence[str | int]
ById = Mapping[str, float] | Mapping[int, float]
Corners = Sequence[Sequence[float]]

_LEAST_POSITIVE = 1e-6


def amount(name: str, value: float, *, zero_allowed: bool = False) -> float:
    least = 0.0 if zero_allowed else _LEAST_POSITIVE
    if not least <= value <= MAX_COORDINATE_M:
        raise InputError(f"the {name} cannot be {value:g}. Give a number from {least:g} to {MAX_COORDINATE_M:,.0f}.")
    return float(value)


def marked(formation: Formation, ids: Ids, role: str) -> Bools:
    if repeated := [name for name, count in Counter(map(str, ids)).items() if count > 1]:
        raise InputError(f"id {repeated[0]!r} is listed as {role} more than once. List each id once.")
    mask = np.zeros(len(formation), np.bool_)
    mask[formation.rows(ids)] = True
    return mask


def by_row(formation: Formation, name: str, usual: float, own: ById | None) -> Floats:
    values = np.full(len(formation), amount(name, usual))
    if own:
        values[formation.rows(list(own))] = [amount(f"{name} of {str(uav)!r}", value) for uav, value in own.items()]
    return values


def rules_for(
    formation: Formation,
    separation_m: float | None,
    floor_m: float | None,
    ceiling_m: float | None,
    fence: Corners | None,
    no_fly: Sequence[Corners],
) -> Rules:
    if len(unplaced := np.flatnonzero(~np.isfinite(formation.positions).all(axis=1))):
        name = formation.ids[unplaced[0]]
        raise InputError(f"the position of {name!r} in {formation.source} is not finite. Give it in metres.")
    if separation_m is not None:
        amount("separation", separation_m, zero_allowed=True)
    for name, height in ("floor", floor_m), ("ceiling", ceiling_m):
        if height is not None and not math.isfinite(height):
            raise InputError(f"the {name} cannot be {height:g}. Give a height in metres.")
    return Rules(
        formation.separation(separation_m),
        float(formation.positions[:, 2].min(initial=math.inf)) if floor_m is None else floor_m,
        math.inf if ceiling_m is None else ceiling_m,
        None if fence is None else _polygon("the fence", fence),
        tuple(_polygon(f"no-fly zone {number}", zone) for number, zone in enumerate(no_fly, 1)),
    )


def require_legal_starts(formation: Formation, problem: Problem) -> None:
    """A UAV that may move has to start where it may fly."""
    rules, zones = problem.rules, problem.rules.zones
    for row in np.flatnonzero(problem.free):
        start, place = tuple(formation.positions[row]), None
        if start[2] < rules.floor_m - TOLERANCE_M:
            place = f"below the floor of {rules.floor_m:g} m. Lower the floor"
        elif start[2] > rules.ceiling_m + TOLERANCE_M:
            place = f"above the ceiling of {rules.ceiling_m:g} m. Raise the ceiling"
        elif len(zones.corners) and (zone := trespass(zones, start, (0.0, 0.0, 0.0))[0]) >= 0:
            place = f"inside no-fly zone {zone}. Shrink the zone" if zone else "outside the fence. Widen the fence"
        if place:
            where = ", ".join(f"{value:g}" for value in start)
            raise InputError(f"UAV {formation.ids[row]!r} starts at ({where}), {place}, or pin the UAV.")


def _polygon(name: str, corners: Corners) -> Polygon:
    import shapely  # Most requests have no polygon, and start sooner without it.

    if not all(len(corner) == 2 and all(abs(value) <= MAX_COORDINATE_M for value in corner) for corner in corners):
        raise InputError(f"a corner of {name} is not a place. Give east and north, within {MAX_COORDINATE_M:,.0f} m.")
    polygon = tuple((float(east), float(north)) for east, north in corners)
    if len(set(polygon)) < 3 or not shapely.Polygon(polygon).is_valid:
        raise InputError(f"{name} encloses nothing or crosses itself. List three or more corners in order around it.")
    return polygon
