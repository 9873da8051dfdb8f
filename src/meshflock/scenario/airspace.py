"""Resolves where the swarm may fly, and checks that it starts there."""

from collections.abc import Sequence

import numpy as np

from meshflock.scenario.formation import Formation
from meshflock.scenario.keys import SettingError
from meshflock.scenario.settings import Safety

ON_GROUND_M = 0.3
USUAL_CEILING_M = 120.0
_ROUNDING_M = 1e-9


def _ground_clearance(separation_m: float) -> float:
    return min(max(2 * separation_m, 1.0), 10.0)


def takeoff(formation: Formation, separation_m: float, asked_m: float | None) -> float:
    if asked_m is not None:
        return asked_m
    on_ground = np.abs(formation.positions[:, 2]).max() <= ON_GROUND_M
    return round(_ground_clearance(separation_m), 2) if on_ground else 0.0


def height_band(safety: Safety, formation: Formation, separation_m: float, takeoff_m: float) -> tuple[float, float]:
    """The floor and the ceiling."""
    heights = formation.positions[:, 2] + takeoff_m
    lowest, highest = float(heights.min()), float(heights.max())
    floor = min(lowest, _ground_clearance(separation_m)) if safety.floor_m is None else safety.floor_m
    ceiling = max(USUAL_CEILING_M, highest + 4 * separation_m) if safety.ceiling_m is None else safety.ceiling_m

    def outside(key: str, row: np.intp, problem: str) -> SettingError:
        start = f"UAV {formation.ids[row]!r} {'takes off to' if takeoff_m else 'starts at'} {heights[row]:g} m"
        return SettingError(("safety", key), f"{start}, {problem} or change {'takeoff_m' if takeoff_m else 'its z'}.")

    if lowest < floor - _ROUNDING_M:
        raise outside("floor_m", heights.argmin(), f"below the floor of {floor:g} m. Lower the floor")
    if highest > ceiling + _ROUNDING_M:
        raise outside("ceiling_m", heights.argmax(), f"above the ceiling of {ceiling:g} m. Raise the ceiling")
    return floor, ceiling


def require_inside_fence(corners: Sequence[tuple[float, float]], formation: Formation) -> None:
    import shapely  # Most scenarios have no fence, and start sooner without it.

    keys = ("safety", "fence")
    if len(set(corners)) < 3 or not (fence := shapely.Polygon(corners)).is_valid:
        raise SettingError(
            keys, "the fence encloses nothing or crosses itself. List three or more corners in order around the area."
        )
    inside = shapely.dwithin(fence, shapely.points(formation.positions[:, :2]), _ROUNDING_M)
    if not inside.all():
        row = inside.argmin()
        x, y, _ = formation.positions[row]
        raise SettingError(
            keys, f"UAV {formation.ids[row]!r} starts outside the fence, at ({x:g}, {y:g}). Move it or widen the fence."
        )
