"""What a planner is told, and what follows from the layout alone: groups, and the places from which to join them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from meshflock.core.arrays import Bools, Floats, Ints
from meshflock.radio.learning_links import LearningLinks, air_chance
from meshflock.relay.routes import lap_m, shortest_loop

PAPER_DWELL = 20
SHORT_DWELL = 2
"""The rounds that our tour stays at a stop, unless it is refined."""
_USUALLY = 0.5
_SELDOM = 0.05


def groups(linked: Bools) -> list[Ints]:
    """The sets of devices that these links join."""
    count, label = connected_components(linked, directed=False)
    return [np.flatnonzero(label == group) for group in range(count)]


def named(sets: Iterable[Ints], ids: Sequence[str]) -> list[list[str]]:
    """The devices in each set that has any. Rows past the devices' are relays."""
    return [[ids[row] for row in rows if row < len(ids)] for rows in sets if rows[0] < len(ids)]


def ground_groups(links: LearningLinks) -> list[Ints]:
    """Devices that ground links usually join."""
    return groups(links.ground_chance >= _USUALLY)


class Obstacles(NamedTuple):
    """Straight lines at the relay's height, seen from above, and how far to keep from them and other relays."""

    starts: Floats = np.zeros((0, 2))
    ends: Floats = np.zeros((0, 2))
    radius_m: float = 0.0

    def offsets(self, places: Floats) -> Floats:
        """To each place from the nearest point of each line."""
        lines, offsets = self.ends - self.starts, places[:, None, :2] - self.starts
        along = (offsets * lines).sum(axis=2) / np.maximum((lines**2).sum(axis=1), 1e-12)
        return np.asarray(offsets - along.clip(0, 1)[..., None] * lines)


@dataclass(frozen=True, eq=False)
class Site:
    links: LearningLinks
    height_m: float
    metres_a_round: float
    seed: int = 0
    obstacles: Obstacles = field(default_factory=Obstacles)
    """A planner may ignore them; the station then steers round them."""

    def above(self, places: Floats) -> Floats:
        """The relay's positions over these places, which lie on the last axis."""
        return np.concatenate((places[..., :2], np.full((*places.shape[:-1], 1), self.height_m)), axis=-1)

    def air_chance(self, places: Floats) -> Floats:
        return air_chance(self.links.devices, self.above(places))

    def unrelayed(self, relays: Floats) -> Floats:
        """The chance for each pair that none of the relays at these places links it."""
        chance = self.air_chance(relays)
        return np.asarray((1 - chance[:, :, None] * chance[:, None]).prod(axis=0))

    @cached_property
    def groups(self) -> list[Ints]:
        return ground_groups(self.links)

    @cached_property
    def reachable(self) -> list[Ints]:
        return [members for members in self.groups if self._from_overhead[members].max() >= _SELDOM]

    @property
    def unreachable(self) -> list[Ints]:
        """Groups that lie too far below or above the relay's height to hear it, and so must learn alone."""
        cut_off = [members for members in self.groups if self._from_overhead[members].max() < _SELDOM]
        return cut_off if len(self.groups) > 1 else []

    @cached_property
    def spannable(self) -> bool:
        """Whether repeating frames can join all the groups in reach. If not, a model has to be carried."""
        return len(self._bridges) >= len(self.reachable) - 1

    @cached_property
    def stops(self) -> Floats:
        """Places that together join every group in reach, in the order of a short loop."""
        if len(self.reachable) > 1:
            return shortest_loop(self._bridges if self.spannable else self._visits())
        # A single group may be long and thin, and then gains most from short cuts along it.
        (members,) = self.reachable or [np.arange(len(self.links.devices))]
        positions, distances = self.links.devices[members], self.links.distances[np.ix_(members, members)]
        ends = positions[list(np.unravel_index(distances.argmax(), distances.shape))]
        return self.above((ends + positions.mean(axis=0)) / 2)

    def lap_rounds(self, stops: Floats, dwell: int) -> float:
        """About how long a lap takes a relay that stays so long at each stop."""
        return lap_m(stops) / self.metres_a_round + dwell * len(stops)

    @cached_property
    def _from_overhead(self) -> Floats:
        return self.air_chance(self.links.devices).diagonal()

    @cached_property
    def _bridges(self) -> Floats:
        """For each edge of a spanning forest of the groups, the midpoint of the pair that is best relayed across it."""
        devices, label = self.links.devices, np.full(len(self.links.devices), -1)
        for group, members in enumerate(self.reachable):
            label[members] = group
        pairs = np.argwhere((label[:, None] > label) & (label >= 0))
        middles = self.above(devices[pairs].mean(axis=1))
        chance = air_chance(devices[pairs], middles).prod(axis=1)
        ranked = np.flatnonzero(chance >= _USUALLY)
        ranked = ranked[(-chance[ranked]).argsort(kind="stable")]
        ends, best = np.unique(label[pairs[ranked]], axis=0, return_index=True)
        rank = np.zeros((len(self.groups),) * 2)
        rank[ends[:, 0], ends[:, 1]] = best + 1
        return np.asarray(middles[ranked[minimum_spanning_tree(rank).data.astype(int) - 1]])

    def _visits(self) -> Floats:
        """Over each group, where most of it hears. A group that is well heard from an earlier stop gets none."""
        stops, heard = [], np.zeros(len(self.links.devices))
        for members in self.reachable:
            if heard[members].mean() < _USUALLY:
                positions = self.links.devices[members]
                places = self.above(np.vstack((positions.mean(axis=0), positions)))
                stops.append(places[air_chance(positions, places).sum(axis=1).argmax()])
                heard = np.maximum(heard, self.air_chance(stops[-1]))
        return np.array(stops)


Planner = Callable[[Site, Floats, int], Floats]
"""Given where each relay starts and the number of rounds, returns their positions, indexed by round and relay.
Planners are found by name in the entry point group `meshflock.relay_planners`."""
