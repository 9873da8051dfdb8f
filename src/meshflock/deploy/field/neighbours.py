"""Where a vehicle last heard that the others are, relative to the route."""

import math
from typing import NamedTuple

from meshflock.safety.avoidance import Sighting
from meshflock.safety.geometry import STILL, Vector, along, minus, vector
from meshflock.scenario.scenario import Scenario

FRESH_S = 5.0
"""Avoidance forgets a sighting after this, so a neighbour that has gone out of hearing blocks nobody for good."""
_LATENCY_S = 0.5
_BASELINE_S = 0.2


class _Seen(NamedTuple):
    place: Vector
    at: float
    before: Vector
    before_at: float

    @property
    def velocity(self) -> Vector:
        took_s = self.at - self.before_at
        return along(STILL, minus(self.place, self.before), 1 / took_s) if _BASELINE_S <= took_s <= FRESH_S else STILL


class Neighbours:
    def __init__(self, scenario: Scenario, row: int) -> None:
        self._row, self._speed_m_s = row, float(scenario.fleet.speeds_m_s.max())
        self._seen: dict[int, _Seen] = {}
        if scenario.settings.swarm.start != "cold":
            for other, place in enumerate(scenario.airborne):
                self.tell_of(-math.inf, other, vector(place))

    def see(self, now: float, row: int, place: Vector) -> None:
        """In the neighbour's own word."""
        if last := self._seen.get(row):
            self._seen[row] = _Seen(place, now, *(last[:2] if now - last.at >= _BASELINE_S else last[2:]))
        elif row != self._row:
            self._seen[row] = _Seen(place, now, place, now)

    def tell_of(self, now: float, row: int, place: Vector) -> None:
        """In anybody else's, which is too old to avoid by, and good enough to choose where to land."""
        if row != self._row and (row not in self._seen or now - self._seen[row].at > FRESH_S):
            self._seen[row] = _Seen(place, -math.inf, place, -math.inf)

    def near(self, now: float, here: Vector, within_m: float, leg_began: float) -> list[Sighting]:
        """Those lately seen. One that was seen before our leg began may have been on a leg of the plan before."""
        return [
            Sighting(seen.place, seen.velocity, self._speed_m_s * max(leg_began + _LATENCY_S - seen.at, 0.0))
            for seen in self._seen.values()
            if now - seen.at <= FRESH_S and math.dist(here, seen.place) <= within_m
        ]

    def everyone(self, now: float) -> list[Sighting]:
        """However long ago, since one that has fallen silent may well still be there."""
        return [
            Sighting(seen.place, seen.velocity if now - seen.at <= FRESH_S else STILL) for seen in self._seen.values()
        ]
