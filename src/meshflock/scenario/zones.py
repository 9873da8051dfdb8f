"""Resolves the fence and the no-fly zones into where a UAV may be told to go, and checks that all start there."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import shapely
from shapely.affinity import translate
from shapely.geometry.base import BaseGeometry

from meshflock.core.arrays import Bools, Floats
from meshflock.scenario.formation import Formation
from meshflock.scenario.keys import Keys, SettingError
from meshflock.scenario.limits import MAX_SWEPT_CORNERS
from meshflock.scenario.scenario import Polygon, Zones

_ROUNDING_M = 1e-9


def resolve_zones(drawn: Zones, formation: Formation, offsets: Floats, error_m: float) -> Zones:
    """A place that keeps to the result keeps to the user's zones at any of these offsets, and this far from there."""
    corner_count, legs = sum(map(len, [drawn.fence or (), *drawn.no_fly])), len(offsets) - 1
    if corner_count * legs > MAX_SWEPT_CORNERS:
        raise SettingError(
            ("swarm", "route"),
            f"{legs:,} waypoints times {corner_count:,} corners of zones is over the limit of {MAX_SWEPT_CORNERS:,}. "
            "Simplify the route or the zones.",
        )
    places, moved = shapely.points(formation.positions[:, :2]), offsets[:, :2].any()

    def refuse(keys: Keys, row: np.intp, area: BaseGeometry, where: str, cure: str) -> SettingError:
        x, y, _ = formation.positions[row]
        path = offsets[:, :2] + (x, y)
        crosses = [area.boundary.intersects(shapely.LineString(leg)) for leg in pairwise(path)]
        cause = " somewhere on the route" * bool(moved)
        cause += f", crossing its edge before waypoint {crosses.index(True) + 1}" if any(crosses) else ""
        cause += f", allowing for {error_m:g} m of error" * bool(error_m)
        verb = "is" if moved else "starts"
        return SettingError(
            keys, f"UAV {formation.ids[row]!r} {verb} {where}, at ({x:g}, {y:g}){cause}. Move it or {cure}."
        )

    fence = None
    if drawn.fence is not None:
        area = whole = _grown(_polygon(drawn.fence, ("safety", "fence"), "fence"), -error_m)
        area = area.difference(shapely.union_all(list(_sweeps(area, offsets)))) if moved else area
        area = min(shapely.get_parts(area), key=shapely.Point(formation.positions[0, :2]).distance, default=area)
        if not (inside := shapely.dwithin(area, places, _ROUNDING_M)).all():
            raise refuse(("safety", "fence"), inside.argmin(), whole, "outside the fence", "widen the fence")
        fence = corners_of(shapely.Polygon(shapely.get_exterior_ring(area)))
    no_fly: list[Polygon] = []
    for index, corners in enumerate(drawn.no_fly):
        keys = ("safety", "no_fly", index)
        zone = _grown(_polygon(corners, keys, "zone"), error_m)
        # One zone for each stretch: a route that rounds a zone sweeps it into a ring, whose middle is free.
        for area in shapely.get_parts(list(_sweeps(zone, offsets, filled=True)) if moved else [zone]):
            area = shapely.Polygon(shapely.get_exterior_ring(area))
            if (inside := shapely.contains(_grown(area, -_ROUNDING_M), places)).any():
                raise refuse(keys, inside.argmax(), zone, "inside a no-fly zone", "shrink the zone")
            no_fly.append(corners_of(area))
    return Zones(fence, tuple(no_fly))


def trespassers(zones: Zones, positions: Floats) -> tuple[Bools, Bools]:
    """Who is outside the fence, and who is inside a no-fly zone."""
    places = shapely.points(positions[:, :2])
    outside, barred = np.zeros((2, len(positions)), np.bool_)
    if zones.fence:
        outside |= ~shapely.dwithin(shapely.Polygon(zones.fence), places, _ROUNDING_M)
    for zone in zones.no_fly:
        barred |= shapely.contains(_grown(shapely.Polygon(zone), -_ROUNDING_M), places)
    return outside, barred


def _polygon(corners: Sequence[tuple[float, float]], keys: Keys, noun: str) -> shapely.Polygon:
    if len(set(corners)) < 3 or not (polygon := shapely.Polygon(corners)).is_valid:
        raise SettingError(
            keys, f"the {noun} encloses nothing or crosses itself. List three or more corners in order around the area."
        )
    return polygon


def _grown(area: BaseGeometry, by_m: float) -> BaseGeometry:
    return area.buffer(by_m, join_style="mitre") if by_m else area


def _sweeps(area: BaseGeometry, offsets: Floats, filled: bool = False) -> Iterator[BaseGeometry]:
    """For each stretch of the route, the ground that the area's edge passes over as the swarm sees it.

    `filled` adds the area itself, which joins the strips of opposite edges into one polygon.
    """
    rings = [shapely.get_coordinates(ring) for ring in shapely.get_rings(shapely.get_parts(area))]
    edges = [edge for ring in rings for edge in pairwise(ring)]
    for start, end in pairwise(offsets[:, :2]):
        if edges and (start != end).any():
            hulls = shapely.convex_hull(shapely.multipoints(np.hstack((edges - start, edges - end))))
            whole = [translate(area, *-start), translate(area, *-end)] if filled else []
            yield shapely.union_all([*np.asarray(hulls)[shapely.area(hulls) > 0], *whole])


def corners_of(area: BaseGeometry) -> Polygon:
    return tuple((x, y) for x, y in shapely.get_coordinates(area)[:-1].tolist())
