"""How close straight legs come to each other and where they leave or enter a polygon.

Vectors are tuples, which compiled code keeps in registers.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from meshflock.core.arrays import Floats, Ints
from meshflock.core.compiled import compiled

Vector = tuple[float, float, float]
STILL: Vector = 0.0, 0.0, 0.0

# A limit met exactly is kept, however its coordinates were rounded to binary.
TOLERANCE_M = 1e-9


class Zones(NamedTuple):
    """Polygons as compiled code takes them: the fence, which has no corners if there is none, then those to avoid."""

    corners: Floats
    bounds: Ints
    """Polygon k has the corners from `bounds[k]` up to `bounds[k + 1]`."""
    boxes: Floats
    """West, south, east and north of each: only a leg that reaches into the box can trespass."""


def vector(point: ArrayLike) -> Vector:
    x, y, z = np.asarray(point, np.float64).tolist()
    return x, y, z


@compiled
def at(points: Floats, row: int) -> Vector:
    return points[row, 0], points[row, 1], points[row, 2]


@compiled
def minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@compiled
def along(origin: Vector, direction: Vector, amount: float) -> Vector:
    return origin[0] + amount * direction[0], origin[1] + amount * direction[1], origin[2] + amount * direction[2]


@compiled
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@compiled
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@compiled
def norm(a: Vector) -> float:
    return float(np.sqrt(dot(a, a)))


@compiled
def _fraction(part: float, whole: float) -> float:
    """part / whole held to [0, 1], and 0 when both are 0."""
    return 0.0 if part <= 0.0 else 1.0 if part >= whole else part / whole


@compiled
def closest_approach(offset: Vector, first: Vector, second: Vector) -> tuple[float, float, Vector]:
    """Where two legs are nearest: the fraction of each, and the vector there from the second to the first.

    `first` and `second` are the legs' displacements, and the first starts at `offset` from the second.
    """
    # Cross products, unlike the usual determinant, stay accurate for nearly parallel legs.
    normal = cross(first, second)
    s = _fraction(dot(cross(second, offset), normal), dot(normal, normal))
    t = _fraction(dot(along(offset, first, s), second), dot(second, second))
    s = _fraction(-dot(along(offset, second, -t), first), dot(first, first))
    return s, t, along(along(offset, first, s), second, -t)


@compiled
def _way_back(polygon: Floats, keep_inside: bool, x: float, y: float) -> Vector:
    """The shortest level step that takes a point to its proper side of the polygon: zero if it is there."""
    inside, least, step = False, np.inf, (0.0, 0.0, 0.0)
    for k in range(len(polygon)):
        ax, ay, bx, by = polygon[k - 1, 0] - x, polygon[k - 1, 1] - y, polygon[k, 0] - x, polygon[k, 1] - y
        if (ay > 0.0) != (by > 0.0) and ax - ay * (bx - ax) / (by - ay) > 0.0:
            inside = not inside
        corner, side = (ax, ay, 0.0), (bx - ax, by - ay, 0.0)
        nearest = along(corner, side, _fraction(-dot(corner, side), dot(side, side)))
        if dot(nearest, nearest) < least:
            least, step = dot(nearest, nearest), nearest
    return (0.0, 0.0, 0.0) if inside == keep_inside else step


@compiled
def excursion(polygon: Floats, start: Vector, leg: Vector, keep_inside: bool = True) -> tuple[float, Vector]:
    """A fraction of the leg at which it is on the polygon's wrong side, and the way back; -1 if it never is."""
    # The sides cut the leg into pieces that are wholly inside or wholly outside, so each piece's middle decides.
    begin = 0.0
    while begin < 1.0:
        end = 1.0
        for k in range(len(polygon)):
            ax, ay = polygon[k - 1, 0] - start[0], polygon[k - 1, 1] - start[1]
            ex, ey = polygon[k, 0] - polygon[k - 1, 0], polygon[k, 1] - polygon[k - 1, 1]
            turn = leg[0] * ey - leg[1] * ex
            if turn != 0.0 and abs((ax * leg[1] - ay * leg[0]) / turn - 0.5) <= 0.500001:
                cut = (ax * ey - ay * ex) / turn
                if begin < cut < end:
                    end = cut
        middle = 0.5 * (begin + end)
        step = _way_back(polygon, keep_inside, start[0] + middle * leg[0], start[1] + middle * leg[1])
        if norm(step) > TOLERANCE_M:
            return middle, step
        begin = end
    return -1.0, (0.0, 0.0, 0.0)


@compiled
def trespass(zones: Zones, start: Vector, leg: Vector) -> tuple[int, float, Vector]:
    """The first polygon whose wrong side the leg reaches, or -1, and its `excursion` there."""
    west, east = min(start[0], start[0] + leg[0]), max(start[0], start[0] + leg[0])
    south, north = min(start[1], start[1] + leg[1]), max(start[1], start[1] + leg[1])
    corners, bounds, boxes = zones
    for zone in range(len(boxes)):
        if east >= boxes[zone, 0] and north >= boxes[zone, 1] and west <= boxes[zone, 2] and south <= boxes[zone, 3]:
            fraction, step = excursion(corners[bounds[zone] : bounds[zone + 1]], start, leg, zone == 0)
            if fraction >= 0.0:
                return zone, fraction, step
    return -1, -1.0, (0.0, 0.0, 0.0)
