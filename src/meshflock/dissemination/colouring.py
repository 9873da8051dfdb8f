"""A schedule with one turn for each UAV, shared by UAVs far enough apart that their near neighbours still decode."""

import numpy as np

from meshflock.core.arrays import Floats, Ints
from meshflock.core.compiled import compiled
from meshflock.core.graph import RANGE_TOLERANCE, links, spanning_tree
from meshflock.dissemination.schedule import Layout, Schedule
from meshflock.radio.sinr import headroom, strength

# A link near the range bears almost no interference, so protecting them all would give most UAVs a turn alone.
_NEAR_SHARE = 0.7


def _protected_links(layout: Layout) -> Ints:
    """Both directions of every near link, and of the spanning tree's, which keep each cluster in one piece."""
    reach = layout.range_m - layout.doubt_m
    tree, lengths = spanning_tree(layout.positions)
    pairs = np.concatenate(
        (links(layout.positions, _NEAR_SHARE * reach), tree[lengths <= reach * (1 + RANGE_TOLERANCE)])
    )
    return np.unique(np.concatenate((pairs, pairs[:, ::-1])), axis=0)


@compiled
def _colour(positions: Floats, range_m: float, doubt_m: float, order: Ints, bounds: Ints, protected: Ints) -> Ints:
    count = len(positions)
    colour, turn, left = np.full(count, -1, np.int64), 0, count
    listening, spare = np.empty(count, np.int64), np.empty(count)
    while left:
        noise, taken, listeners = np.zeros(count), np.zeros(count, np.bool_), 0
        for uav in order:
            if colour[uav] >= 0 or taken[uav]:
                continue
            mine, fits = protected[bounds[uav] : bounds[uav + 1]], True
            for other in mine:
                bearable = max(headroom(strength(positions, uav, other, range_m, doubt_m)), 0.0)
                fits = fits and not taken[other] and noise[other] <= bearable
            for k in range(listeners):
                fits = fits and strength(positions, uav, listening[k], range_m, -doubt_m) <= spare[k]
            if not fits:
                continue
            for k in range(listeners):
                spare[k] -= strength(positions, uav, listening[k], range_m, -doubt_m)
            for other in mine:
                taken[other], listening[listeners] = True, other
                spare[listeners] = headroom(strength(positions, uav, other, range_m, doubt_m)) - noise[other]
                listeners += 1
            for other in range(count):
                noise[other] += strength(positions, uav, other, range_m, -doubt_m)
            colour[uav], taken[uav] = turn, True
            left -= 1
        turn += 1
    return colour


def colouring(layout: Layout) -> Schedule:
    protected, count = _protected_links(layout), len(layout.rows)
    offsets = layout.positions[protected[:, 0]] - layout.positions[protected[:, 1]]
    longest = np.zeros(count)
    np.maximum.at(longest, protected[:, 0], offsets[:, 0] ** 2 + offsets[:, 1] ** 2 + offsets[:, 2] ** 2)
    hardest_first = (-longest).argsort(kind="stable")
    bounds = protected[:, 0].searchsorted(np.arange(count + 1))
    colour = _colour(layout.positions, layout.range_m, layout.doubt_m, hardest_first, bounds, protected[:, 1].copy())
    return Schedule.of(layout, [np.flatnonzero(colour == turn) for turn in range(colour.max(initial=-1) + 1)])
