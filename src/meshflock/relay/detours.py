"""Shortest ways inside a fence and round no-fly zones and obstacles, seen from above."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import shapely
from scipy.sparse.csgraph import shortest_path

from meshflock.core.arrays import Floats
from meshflock.relay.site import Obstacles
from meshflock.scenario.limits import MAX_COORDINATE_M

Polygon = Sequence[tuple[float, float]]
_EDGE_M = 0.05
"""How far ways keep from every edge, so that rounding a waypoint to centimetres does not cross one."""


class Detours:
    def __init__(self, fence: Polygon | None, no_fly: Sequence[Polygon], obstacles: Obstacles) -> None:
        far = 4 * MAX_COORDINATE_M
        inside = shapely.Polygon(fence) if fence else shapely.box(-far, -far, far, far)
        lines = shapely.linestrings(np.stack(obstacles[:2], axis=1))
        around = shapely.buffer(lines, obstacles.radius_m / np.cos(np.pi / 12), quad_segs=3)
        self._area = inside.difference(shapely.union_all([*map(shapely.Polygon, no_fly), *around]))
        self._inner = self._area.buffer(-_EDGE_M, join_style="mitre")
        shapely.prepare([self._area, self._inner])

    def nearest(self, place: Floats) -> Floats:
        if self._inner.is_empty or shapely.intersects_xy(self._inner, *place):
            return place
        return np.asarray(shapely.get_coordinates(shapely.shortest_line(self._inner, shapely.Point(place)))[0])

    def first_corner(self, start: Floats, goal: Floats) -> Floats:
        """The end of the shortest way's first straight: `goal` if nothing is between them, or no way leads there."""
        if np.isfinite(self._straight(start, goal[None])[0]):
            return goal
        first = self._straight(start, self._corners)
        total = np.where(first > _EDGE_M, first, np.inf) + (self._between + self._straight(goal, self._corners)).min(
            axis=1, initial=np.inf
        )
        return self._corners[total.argmin()] if np.isfinite(total).any() else goal

    def _straight(self, start: Floats, ends: Floats) -> Floats:
        """The length of each straight, or infinity if it is barred."""
        lines = shapely.linestrings(np.stack(np.broadcast_arrays(start, ends), axis=1))
        length = np.linalg.norm(ends - start, axis=1)
        return np.where(shapely.covers(self._area, lines) | (length == 0), length, np.inf)

    @cached_property
    def _corners(self) -> Floats:
        """A shortest way never turns at a corner of the convex hull."""
        corners = shapely.get_coordinates(self._inner)
        inward = shapely.contains_xy(self._inner.convex_hull, corners[:, 0], corners[:, 1])
        return np.asarray(np.unique(corners[inward], axis=0))

    @cached_property
    def _between(self) -> Floats:
        straights = np.reshape(
            [self._straight(corner, self._corners) for corner in self._corners], (len(self._corners),) * 2
        )
        return np.asarray(shortest_path(straights))
