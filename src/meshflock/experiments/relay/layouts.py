"""Layouts of ground devices for the relay benchmarks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from meshflock.core.arrays import Floats
from meshflock.radio.learning_links import LearningLinks
from meshflock.relay.site import ground_groups
from meshflock.scenario.formation import Formation

CLUSTER_RADIUS_M = 4.0
_WALL = 30.0, 0.0, 30.0, 15.0
_WIDEST_GAP_M = 20.0


class Layout(NamedTuple):
    devices: Formation
    walls: Sequence[Sequence[float]] = ()


def _clustered(centres: Floats, sizes: list[int], radius_m: float, draws: np.random.Generator) -> Layout:
    clusters = np.repeat(np.arange(len(centres)), sizes)
    offsets = radius_m * np.sqrt(draws.random(len(clusters))) * np.exp(2j * np.pi * draws.random(len(clusters)))
    places = centres[clusters] + np.column_stack((offsets.real, offsets.imag))
    return Layout(Formation(tuple(map(str, range(len(places)))), np.column_stack((places, np.zeros(len(places))))))


def like_the_paper(seed: int) -> Layout:
    """23 devices on 60 by 30 m: two upper clusters, each within 20 m of a lower one that a wall cuts in two."""
    draws = np.random.default_rng(seed)
    while True:
        centres = draws.uniform([(5, 19), (43, 19), (25, 4)], [(17, 26), (55, 26), (35, 10)])
        layout = _clustered(centres, [7, 7, 9], CLUSTER_RADIUS_M, draws)._replace(walls=(_WALL,))
        links = LearningLinks(layout.devices.positions, layout.walls)
        gaps = links.distances[:7, 14:].min(), links.distances[7:14, 14:].min()
        if len(ground_groups(links)) == 4 and max(gaps) <= _WIDEST_GAP_M:
            return layout


def villages(seed: int) -> Layout:
    """Four villages of six devices, near the corners of a square of 350 m."""
    draws = np.random.default_rng(seed)
    corners = 350.0 * np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    return _clustered(corners + draws.uniform(-25, 25, corners.shape), [6] * 4, CLUSTER_RADIUS_M + 1, draws)


def town(devices: int, seed: int) -> Layout:
    """Clusters of about eight, as in the paper, on a grid of 22 m."""
    sizes = [len(part) for part in np.array_split(np.arange(devices), -(-devices // 8))]
    side = int(np.ceil(np.sqrt(len(sizes))))
    centres = 22.0 * np.column_stack(np.divmod(np.arange(len(sizes)), side))
    return _clustered(centres, sizes, CLUSTER_RADIUS_M, np.random.default_rng(seed))
