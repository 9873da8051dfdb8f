"""Turns the polygons and circles of users' files into one fence and a list of no-fly zones."""

import math
from collections.abc import Sequence

import numpy as np
import shapely

from meshflock.core.arrays import Floats
from meshflock.core.errors import InputError
from meshflock.scenario.contents import Area, Contents, Place
from meshflock.scenario.limits import MAX_COORDINATE_M, MAX_CORNERS, MAX_ZONES
from meshflock.scenario.placing import Placer
from meshflock.scenario.scenario import Zones
from meshflock.scenario.zones import corners_of

_CIRCLE_CORNERS = 64


def zones_in(file: Contents, placer: Placer, as_fence: bool, near: Floats) -> Zones:
    """A polygon that the file does not mark is a fence if `as_fence`. Of separate fences, the one `near` is kept."""
    if len(file.areas) + sum(len(area.holes) for area in file.areas) > MAX_ZONES + 1:
        raise InputError(f"{file.source} has more than a fence and {MAX_ZONES} zones. Keep those near the mission.")
    fences, no_fly = [], []
    for area in file.areas:
        keep_inside = as_fence if area.keep_inside is None else area.keep_inside
        polygon = _polygon(area, placer, keep_inside)
        if keep_inside:
            fences.append((area, polygon))
        else:
            no_fly.append(corners_of(polygon.exterior))
            if area.holes:
                placer.warnings.append(f"{area.where}: the swarm stays out of this no-fly zone's holes too.")
    if not (fences and as_fence):
        return Zones(None, tuple(no_fly))
    fence = _one_fence(fences, file, placer, near)
    return Zones(corners_of(fence.exterior), (*map(corners_of, fence.interiors), *no_fly))


def _polygon(area: Area, placer: Placer, keep_inside: bool) -> shapely.Polygon:
    if area.radius_m:
        if not 0 < area.radius_m <= MAX_COORDINATE_M:
            raise InputError(f"{area.where}: a circle cannot have a radius of {area.radius_m:g} m. Correct it.")
        # The polygon errs on the safe side: within a fence, and around a zone.
        radius_m = area.radius_m / (1.0 if keep_inside else math.cos(math.pi / _CIRCLE_CORNERS))
        turns = np.linspace(0, 2 * math.pi, _CIRCLE_CORNERS, endpoint=False)
        rim = radius_m * np.column_stack([np.cos(turns), np.sin(turns)])
        return shapely.Polygon((placer.level(area.corners) + rim).round(4))
    outline, *holes = (_ring(corners, area, placer) for corners in (area.corners, *area.holes))
    if not (polygon := shapely.Polygon(outline, holes)).is_valid:
        raise InputError(f"{area.where}: the polygon encloses nothing or crosses itself. Draw it again.")
    return polygon


def _ring(corners: Sequence[Place], area: Area, placer: Placer) -> Floats:
    if not 3 <= (count := len({corner[1:3] for corner in corners})) <= MAX_CORNERS:
        raise InputError(f"{area.where}: the polygon has {count:,} corners. Give it 3 to {MAX_CORNERS:,}.")
    return placer.level(corners)


def _one_fence(
    fences: list[tuple[Area, shapely.Polygon]], file: Contents, placer: Placer, near: Floats
) -> shapely.Polygon:
    (_, first), *others = fences
    whole: shapely.Geometry = first
    for area, polygon in others:
        overlaps = shapely.area(shapely.intersection(whole, polygon)) > 0.01 * min(shapely.area(whole), polygon.area)
        if file.inside_every_fence and overlaps:
            whole = shapely.intersection(whole, polygon)
            placer.warnings.append(f"{area.where}: the swarm keeps to the ground that every fence includes.")
            continue
        if overlaps and area.keep_inside is None:
            cure = "Give each the property `role`, as `fence` or `no_fly`."
            placer.doubt(area.where, f"this polygon overlaps another, and either may be a no-fly zone. {cure}")
        whole = shapely.union(whole, polygon)
    pieces = [piece for piece in shapely.get_parts(whole) if isinstance(piece, shapely.Polygon)]
    if len(pieces) > 1:
        placer.warnings.append(
            f"{file.source}: the fence has {len(pieces)} separate parts. The swarm keeps to the one where it starts."
        )
    return min(pieces, key=shapely.Point(near).distance)
