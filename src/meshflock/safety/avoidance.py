"""Avoidance on board, from where neighbours last said that they were. It backs up the planned separation.

Planned legs keep the separation whatever the timing, so no neighbour is ever seen near the leg that a vehicle is on.
Only that is asked here, and nothing is extrapolated until it has happened: a sound plan is never disturbed.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from meshflock.safety.geometry import STILL, Vector, along, closest_approach, minus, norm

_DIRECTIONS = [
    (x / math.hypot(x, y, z), y / math.hypot(x, y, z), z / math.hypot(x, y, z))
    for x, y, z in itertools.product((-1, 0, 1), (-1, 0, 1), (0, 1))
    if x or y or z
]
# A flight that gets no more than this much nearer is passing by.
_CLOSING_M = 0.1
_FORESIGHT_S = 4.0


class Sighting(NamedTuple):
    place: Vector
    velocity: Vector
    doubt_m: float = 0.0
    """How far the neighbour may have gone between then and the start of our present leg."""

    @property
    def course(self) -> Vector:
        """Where it goes in the next few seconds, from its place."""
        return along(STILL, self.velocity, _FORESIGHT_S)


def _gap(start: Vector, leg: Vector, place: Vector, course: Vector = STILL) -> float:
    return norm(closest_approach(minus(start, place), leg, course)[2])


def is_blocked(here: Vector, goal: Vector, ahead_m: float, sightings: Iterable[Sighting], limit_m: float) -> bool:
    """Whether the next so many metres towards the goal close in on a neighbour to within the limit."""
    distance_m = math.dist(here, goal)
    if distance_m <= _CLOSING_M:
        return False
    leg = along(STILL, minus(goal, here), min(ahead_m / distance_m, 1.0))
    return any(
        _gap(here, leg, each.place) < min(limit_m - each.doubt_m, math.dist(here, each.place) - _CLOSING_M)
        for each in sightings
    )


def is_crowded(here: Vector, sightings: Iterable[Sighting], limit_m: float) -> bool:
    return any(math.dist(here, each.place) < limit_m - each.doubt_m for each in sightings)


def way_out(
    here: Vector, sightings: Sequence[Sighting], separation_m: float, allows: Callable[[Vector], bool]
) -> Vector | None:
    """The step, level or upwards, that ends furthest from where the neighbours are going and closes in on none."""

    def room_m(place: Vector) -> float:
        return min(_gap(place, STILL, each.place, each.course) for each in sightings)

    steps = sorted((along(here, direction, separation_m) for direction in _DIRECTIONS), key=room_m, reverse=True)
    safe = (step for step in steps if not is_blocked(here, step, separation_m, sightings, separation_m))
    return next(filter(allows, safe), None)
