"""A schedule with one turn for each UAV, shared by UAVs far enough apart that their near neighbours still decode."""

import numpy as np

from meshflock.core.arrays import Bools, Floats, Ints
from meshflock.core.compiled import compiled
from meshflock.core.graph import RANGE_TOLERANCE, links
from meshflock.core.motion import lengths
from meshflock.dissemination.schedule import Layout, Schedule
from meshflock.radio.sinr import headroom, strength

# A link near the range bears almost no interference, so protecting them all would give most UAVs a turn alone.
_NEAR_SHARE = 0.7
# In a large swarm many far senders fit into the room that one nearer would take. So it also tries letting each take
# only a share of the interference that a listener can still bear.
_LARGE, _SHARES = 200, (1.0, 0.5, 0.35, 0.25)


@compiled
def _joining(pairs: Ints, count: int) -> Bools:
    """Which of the pairs, taken in order, join two clusters."""
    cluster, joins = np.arange(count), np.zeros(len(pairs), np.bool_)
    for index, (one, other) in enumerate(pairs):
        kept, merged = cluster[one], cluster[other]
        if kept != merged:
            joins[index] = True
            for uav in range(count):
                if cluster[uav] == merged:
                    cluster[uav] = kept
    return joins


def _protected_links(layout: Layout) -> tuple[Ints, Floats]:
    """Both directions of every near link, and of those that keep each cluster in one piece with the least strain.

    Also returns each one's strain: the share of the shorter of its two ranges that it may need.
    """
    pairs = links(layout.positions, layout.ranges_m.max(initial=0.0))
    metres = lengths(layout.positions[pairs[:, 0]] - layout.positions[pairs[:, 1]]) + layout.doubt_m
    strain = metres / layout.ranges_m[pairs].min(axis=1)
    usable = strain.argsort(kind="stable")[: np.count_nonzero(strain * strain <= 1 + RANGE_TOLERANCE)]
    kept = usable[(strain[usable] <= _NEAR_SHARE) | _joining(pairs[usable], len(layout.rows))]
    both = np.concatenate((pairs[kept], pairs[kept, ::-1]))
    order = np.lexsort(both.T[::-1])
    return both[order], np.tile(strain[kept], 2)[order]


@compiled
def _colour(
    positions: Floats, ranges_m: Floats, doubt_m: float, order: Ints, bounds: Ints, protected: Ints, share: float
) -> Ints:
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
                bearable = max(headroom(strength(positions, uav, other, ranges_m, doubt_m)), 0.0)
                fits = fits and not taken[other] and noise[other] <= bearable
            for k in range(listeners):
                fits = fits and strength(positions, uav, listening[k], ranges_m, -doubt_m) <= share * spare[k]
                if not fits:
                    break
            if not fits:
                continue
            for k in range(listeners):
                spare[k] -= strength(positions, uav, listening[k], ranges_m, -doubt_m)
            for other in mine:
                taken[other], listening[listeners] = True, other
                spare[listeners] = headroom(strength(positions, uav, other, ranges_m, doubt_m)) - noise[other]
                listeners += 1
            for other in range(count):
                noise[other] += strength(positions, uav, other, ranges_m, -doubt_m)
            colour[uav], taken[uav] = turn, True
            left -= 1
        turn += 1
    return colour


def colouring(layout: Layout) -> Schedule:
    (protected, strain), count = _protected_links(layout), len(layout.rows)
    worst = np.zeros(count)
    np.maximum.at(worst, protected[:, 0], strain)
    hardest_first = (-worst).argsort(kind="stable")
    bounds = protected[:, 0].searchsorted(np.arange(count + 1))
    terms = layout.positions, layout.ranges_m, layout.doubt_m, hardest_first, bounds, protected[:, 1].copy()
    tries = (_colour(*terms, share) for share in (_SHARES if count > _LARGE else _SHARES[:1]))
    colour = min(tries, key=lambda each: each.max(initial=-1))
    return Schedule.of(layout, [np.flatnonzero(colour == turn) for turn in range(colour.max(initial=-1) + 1)])
