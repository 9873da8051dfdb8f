"""Where relays may fly: a height band of their own, inside the zones, and clear of every other vehicle."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from meshflock.agents.snapshot import Corridors, to_centimetres, to_metres
from meshflock.core.arrays import Floats
from meshflock.core.errors import InputError
from meshflock.core.motion import lengths
from meshflock.relay.site import Obstacles
from meshflock.safety.checker import Rules, breaches, clearance
from meshflock.scenario.airspace import relay_band
from meshflock.scenario.scenario import Scenario

if TYPE_CHECKING:
    from meshflock.relay.detours import Detours

_COMPASS = np.exp(2j * np.pi * np.arange(16) / 16)
_DIRECTIONS = np.array(
    [
        *((point.real, point.imag, 0) for point in _COMPASS),
        *((0.8 * point.real, 0.8 * point.imag, rise) for point in _COMPASS[::2] for rise in (0.6, -0.6)),
        (0, 0, 1),
        (0, 0, -1),
    ]
)
_MOST_OBSTACLES = 12
_SEPARATIONS_ASIDE = 0.5, 1.05, 1.5, 2.1, 3.0, 4.5, 6.0


def joined(corridors: Iterable[Corridors]) -> Corridors:
    return Corridors(*(np.concatenate(ends) for ends in zip(*corridors, strict=True)))


def first_place(places: Iterable[Floats], allowed: Callable[[Floats], bool]) -> Floats | None:
    """The first that is allowed once it is rounded as a waypoint frame rounds it."""
    return next(filter(allowed, (to_metres(to_centimetres(place))[0] for place in places)), None)


@dataclass(frozen=True, eq=False)
class RelayAirspace:
    rules: Rules
    swarm_travels: bool
    centre: Floats
    """Of the devices."""
    obstacles: Obstacles

    @classmethod
    def of(cls, scenario: Scenario, swarm_rules: Rules) -> "RelayAirspace":
        assert scenario.devices
        lowest, highest = relay_band(scenario.settings, scenario.devices, scenario.separation_m, scenario.floor_m)
        rules, drawn = replace(swarm_rules, floor_m=lowest, ceiling_m=highest), scenario.drawn_zones
        # Otherwise the swarm's zones serve, which leave room for the position error of a spare.
        travels = scenario.journey.moves
        rules = replace(rules, fence=drawn.fence, no_fly=drawn.no_fly) if travels else rules
        centre = np.append(scenario.devices.positions[:, :2].mean(axis=0), lowest)
        return cls(rules, travels, centre, Obstacles(radius_m=rules.separation_m))

    def beside(self, others: Corridors) -> "RelayAirspace":
        """With the nearest of those vehicles that are at the relays' height as obstacles to plan ways round."""
        starts, ends = others
        low = np.flatnonzero(np.abs((starts[:, 2] + ends[:, 2]) / 2 - self.height_m) < self.rules.separation_m)
        low = low[lengths(starts[low] - self.centre).argsort(kind="stable")[:_MOST_OBSTACLES]]
        obstacles = Obstacles(starts[low, :2], ends[low, :2], self.rules.separation_m)
        return (
            self if all(map(np.array_equal, obstacles[:2], self.obstacles[:2])) else replace(self, obstacles=obstacles)
        )

    @property
    def height_m(self) -> float:
        return self.rules.floor_m

    def starts(self, count: int, swarm: Corridors) -> Floats:
        """Above the devices' barycentre, or the nearest free places. Raises InputError if there are too few."""
        wanted, places = self.nearest_open(self.centre), np.zeros((0, 3))
        for _ in range(count):
            others = joined((swarm, Corridors(places, places)))
            place = first_place([wanted, *self.around(wanted, wanted)], partial(self._is_free, others=others))
            if place is None:
                raise InputError(
                    "a relay has no place to start near the devices that is inside the fence and clear of the swarm. "
                    "Widen the fence or change relay.altitude_m."
                )
            places = np.vstack((places, place))
        return places

    def around(self, place: Floats, goal: Floats) -> Floats:
        """Places to step aside to, the nearest to `goal` first."""
        steps = np.multiply.outer(_SEPARATIONS_ASIDE, _DIRECTIONS).reshape(-1, 3)
        places = place + max(self.rules.separation_m, 1.0) * steps
        places = places[places[:, 2] >= min(self.height_m, place[2])]
        return np.asarray(places[lengths(places - goal).argsort(kind="stable")])

    def is_clear(self, start: Floats, end: Floats, others: Corridors) -> bool:
        return clearance(start, end, *others) >= self.rules.separation_m

    def may_fly(self, start: Floats, end: Floats, others: Corridors) -> bool:
        """The safety checker's verdict on one leg. A vehicle that is already too close may not close further."""
        least_m = clearance(start, end, *others)
        apart = least_m >= self.rules.separation_m or least_m >= clearance(start, start, *others)
        return apart and not breaches(self.rules, start[None], end[None]).any()

    def nearest_open(self, place: Floats) -> Floats:
        """The nearest place at that height that the zones and the obstacles allow."""
        return np.append(self._detours.nearest(place[:2]), place[2]) if self._detours else place

    def heading(self, start: Floats, goal: Floats) -> Floats:
        """Where to fly straight to, on the way to an open place: down into the band first, then round the zones."""
        if start[2] > self.rules.ceiling_m:
            return np.append(start[:2], self.height_m)
        return np.append(self._detours.first_corner(start[:2], goal[:2]), goal[2]) if self._detours else goal

    def _is_free(self, place: Floats, others: Corridors) -> bool:
        is_open = place[2] <= self.rules.ceiling_m and (self.nearest_open(place) == place).all()
        return bool(is_open) and self.is_clear(place, place, others)

    @cached_property
    def _detours(self) -> "Detours | None":
        if not (self.rules.fence or self.rules.no_fly or len(self.obstacles.starts)):
            return None
        from meshflock.relay.detours import Detours  # Most scenarios have none, and start sooner without Shapely.

        return Detours(self.rules.fence, self.rules.no_fly, self.obstacles)
