"""Formations made from a few numbers. One seed gives the same formation on every machine."""

import numpy as np

from meshflock.core.arrays import Floats, Ints
from meshflock.core.compiled import compiled
from meshflock.core.draws import mix, stream
from meshflock.core.errors import InputError
from meshflock.core.graph import clusters, in_range, squared_distance
from meshflock.scenario.formation import DEFAULT_SEPARATION_M, Formation
from meshflock.scenario.limits import MAX_COORDINATE_M, MAX_UAVS

# The search gives up after so many distances, not seconds, so that success does not depend on the machine.
_DISTANCES_PER_UAV = 2_000_000
_MAX_DISTANCES = 1_000_000_000
_DISTANCES_PER_DRAW = 10


def scattered(
    count: int,
    side_m: float,
    height_m: tuple[float, float],
    range_m: float,
    seed: int,
    separation_m: float = DEFAULT_SEPARATION_M,
) -> Formation:
    """UAVs uniform over the square from (0, 0) to (side_m, side_m), on whole centimetres and connected at `range_m`.

    Those that fall outside the largest cluster are drawn again until they join it.
    """
    _require_within_limits(count, side_m, *height_m)
    if side_m < 0 or height_m[0] > height_m[1]:
        raise InputError("the side cannot be negative, and the heights must be [lowest, highest]. Correct them.")
    box_cm = np.rint(100.0 * np.array([[0, 0, height_m[0]], [side_m, side_m, height_m[1]]])).astype(np.int64)
    spacing_m = max(float(separation_m), 0.01)
    budget = min(count * _DISTANCES_PER_UAV, _MAX_DISTANCES)
    subject = f"{count:,} UAVs in a square of {side_m:.0f} m"

    points = np.empty((count, 3))
    if not _draw(points, 0, box_cm, spacing_m, np.inf, stream(seed, "scatter"), budget):
        raise InputError(f"{subject} do not fit {spacing_m:g} m apart. Lower the density or the separation.")

    labels = clusters(points, float(range_m))
    joined = labels == np.bincount(labels).argmax()
    joined_first = np.argsort(~joined, kind="stable")
    redrawn = points[joined_first]
    if not _draw(redrawn, int(joined.sum()), box_cm, spacing_m, float(range_m), stream(seed, "rejoin"), budget):
        raise InputError(
            f"{subject} cannot be connected at a range of {range_m:g} m while {spacing_m:g} m apart. "
            "Raise the density or the range, or lower the separation."
        )
    points[joined_first] = redrawn
    return _numbered(points)


def grid(columns: int, rows: int, spacing_m: float, height_m: float) -> Formation:
    """A level grid from (0, 0), numbered eastwards along each row and then northwards."""
    _require_within_limits(columns * rows if rows > 0 else 0, (max(columns, rows) - 1) * spacing_m, height_m)
    north, east = np.divmod(np.arange(columns * rows), columns)
    return _numbered(np.column_stack([east * spacing_m, north * spacing_m, np.full(len(east), float(height_m))]))


def _require_within_limits(count: int, *coordinates_m: float) -> None:
    if not 1 <= count <= MAX_UAVS:
        raise InputError(f"a formation cannot have {count:,} UAVs. Ask for 1 to {MAX_UAVS:,}.")
    if not all(abs(metres) <= MAX_COORDINATE_M for metres in coordinates_m):
        raise InputError(f"the formation would reach beyond {MAX_COORDINATE_M:,.0f} m. Put its UAVs closer together.")


def _numbered(points: Floats) -> Formation:
    return Formation(tuple(map(str, range(len(points)))), points, "the generated formation")


@compiled
def _draw(points: Floats, first: int, box_cm: Ints, spacing_m: float, range_m: float, key: int, budget: int) -> bool:
    """Draw each point from `first` on until it is clear of all earlier ones and in range of one. False if in vain."""
    row, draws = first, 0
    while row < len(points) and budget > 0:
        for axis in range(3):
            choices = box_cm[1, axis] - box_cm[0, axis] + 1
            points[row, axis] = (box_cm[0, axis] + mix(key, 3 * draws + axis) % choices) / 100.0
        nearest = np.inf
        for other in range(row):
            nearest = min(nearest, squared_distance(points, row, other))
        draws += 1
        budget -= row + _DISTANCES_PER_DRAW
        if nearest >= spacing_m * spacing_m and in_range(nearest, range_m):
            row += 1
    return row == len(points)
