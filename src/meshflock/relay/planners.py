"""Waypoint planners for the relay. They are found by name in the entry point group `meshflock.relay_planners`."""

from typing import Protocol

import numpy as np

from meshflock.core.arrays import Floats
from meshflock.radio.learning_links import AIR_REACH_M, LearningLinks
from meshflock.relay.dsgd import groups

ACTIVITY_MEMORY = 0.98  # gamma in eq. 17, which the paper leaves open
_MOST_CHANCES = 2_000_000  # places times devices; a larger site gets a coarser grid


class Planner(Protocol):
    dwell: int
    """Rounds to stay at a waypoint."""

    def __init__(self, links: LearningLinks, height_m: float) -> None: ...

    def waypoints(self, flown: Floats) -> Floats:
        """Places to go next, best first, given the relay's position in each round since the last call."""


def _places(devices: Floats, height_m: float) -> Floats:
    """A grid, at 1 m if the site allows, over the devices' bounding box where some device is in reach."""
    corner, far = devices[:, :2].min(axis=0), devices[:, :2].max(axis=0)
    spacing = 1.0
    while True:
        steps = np.arange(-(AIR_REACH_M // spacing), AIR_REACH_M // spacing + 1)
        around = (steps[:, None] + 1j * steps).ravel()
        nearest = np.rint((devices[:, :2] - corner) / spacing) @ (1, 1j)
        cells = np.unique(nearest[:, None] + around) * spacing
        places = np.column_stack((cells.real, cells.imag)) + corner
        places = np.unique(np.clip(places, corner, far), axis=0)
        if len(places) * len(devices) <= _MOST_CHANCES:
            return np.column_stack((places, np.full(len(places), height_m)))
        spacing *= 1.5


class PaperPlanner:
    """Eq. 18, solved on a grid: go where pairs that have seldom been linked are most likely to be relayed."""

    dwell = 20

    def __init__(self, links: LearningLinks, height_m: float) -> None:
        self._links = links
        self._places = _places(links.devices, height_m)
        self._chances = links.air_chance(self._places)
        self._activity = np.zeros_like(links.ground_chance)

    def waypoints(self, flown: Floats) -> Floats:
        for chance in self._links.air_chance(flown):
            linked = 1 - (1 - np.outer(chance, chance)) * (1 - self._links.ground_chance)
            self._activity += (1 - ACTIVITY_MEMORY) * (linked - self._activity)
        worth = self._pair_worth()
        np.fill_diagonal(worth, 0.0)
        relayed = ((self._chances @ worth) * self._chances).sum(axis=1)
        return np.asarray(self._places[(-relayed).argsort(kind="stable")])

    def _pair_worth(self) -> Floats:
        return 1 - self._activity


class FairPlanner(PaperPlanner):
    """Eq. 18 can leave a group of devices out for good. This counts only pairs from different groups, favours the
    groups that have been served least, and moves on sooner.
    """

    dwell = 2
    _SERVICE_FLOOR = 0.001

    def __init__(self, links: LearningLinks, height_m: float) -> None:
        super().__init__(links, height_m)
        self._groups = groups(links.ground_chance >= 0.5)
        self._across = np.ones_like(self._activity)
        for members in self._groups:
            self._across[np.ix_(members, members)] = 0

    def _pair_worth(self) -> Floats:
        if len(self._groups) == 1:
            return super()._pair_worth()
        service = (self._activity * self._across).sum(axis=1)
        for members in self._groups:
            service[members] = service[members].mean()
        need = 1 / (service + self._SERVICE_FLOOR)
        return np.asarray(super()._pair_worth() * self._across * (need[:, None] + need))
