"""The fewest UAVs whose loss splits a connected swarm.

NetworkX solves a flow over the whole graph for every UAV, which is far too slow for thousands. Here the links are first
thinned (Nagamochi and Ibaraki), and each UAV then only needs enough paths to those before it (Even), which lie nearby.
"""

import numpy as np

from meshflock.core.arrays import Bools, Floats, Ints
from meshflock.core.compiled import compiled
from meshflock.core.graph import in_range, squared_distance

MOST_LOSSES = 50


def weakest_cut(points: Floats, ranges_m: Floats) -> Ints | None:
    """The rows of a least set whose loss splits the rest. None if there is no such set of up to MOST_LOSSES."""
    most = min(MOST_LOSSES + 1, len(points) - 1)
    order, earlier = _thinned(points, ranges_m, most)
    later, slots = np.nonzero(earlier >= 0)
    ends = np.append(later, earlier[later, slots]), np.append(earlier[later, slots], later)
    neighbours = ends[1][ends[0].argsort(kind="stable")]
    bounds = np.append(0, np.bincount(ends[0], minlength=len(points)).cumsum())
    cut = None

    def tried(source: int, sinks: Bools) -> None:
        nonlocal cut, most
        if most > 1 and sinks[neighbours[bounds[source] : bounds[source + 1]]].sum() < most:
            found = _blocking(neighbours, bounds, source, sinks, most)
            cut, most = (found, len(found)) if len(found) else (cut, most)

    # A cut leaves either two of the first few on different sides, or some later UAV apart from all before it.
    reached = np.zeros(len(points), np.bool_)
    for step, row in enumerate(order.tolist()):
        if step >= most:
            tried(row, reached)
        else:
            beside = np.zeros(len(points), np.bool_)
            beside[neighbours[bounds[row] : bounds[row + 1]]] = True
            for other in order[:step][~beside[order[:step]]].tolist():
                tried(other, beside)
        reached[row] = True
    return cut


@compiled
def _thinned(points: Floats, ranges: Floats, most: int) -> tuple[Ints, Ints]:
    """An order that always takes the point with most links to those taken, and each one's first `most` such links."""
    count = len(points)
    order, heard = np.empty(count, np.int64), np.zeros(count, np.int64)
    earlier, newest = np.full((count, most), -1, np.int64), 0
    for step in range(count):
        order[step], heard[newest], best = newest, -1, newest
        for row in range(count):
            if heard[row] >= 0:
                if in_range(squared_distance(points, newest, row), min(ranges[newest], ranges[row])):
                    if heard[row] < most:
                        earlier[row, heard[row]] = newest
                    heard[row] += 1
                if heard[row] > heard[best]:
                    best = row
        newest = best
    return order, earlier


@compiled
def _blocking(neighbours: Ints, bounds: Ints, source: int, sinks: Bools, most: int) -> Ints:
    """Fewer than `most` points that part the source from the sinks, or none if `most` separate paths lead there."""
    count = len(sinks)
    before, queue = np.full(count, -1, np.int64), np.empty(2 * count, np.int64)
    for _ in range(most):
        # The search enters point k as state 2k, and leaves it as 2k + 1. It may run backwards along a path.
        came_from = np.full(2 * count, -1, np.int64)
        start, end, head, tail = 2 * source + 1, -1, 0, 1
        queue[0] = came_from[start] = came_from[start - 1] = start
        while head < tail and end < 0:
            state, row = queue[head], queue[head] // 2
            head += 1
            for k in range(bounds[row] - 1, bounds[row + 1] if state % 2 else bounds[row]):
                if state % 2 == 0:
                    following = state + 1 if before[row] < 0 else 2 * before[row] + 1
                else:
                    following = state - 1 if k < bounds[row] else 2 * neighbours[k]
                if came_from[following] < 0:
                    came_from[following], queue[tail] = state, following
                    tail += 1
                    if following % 2 == 0 and sinks[following // 2] and before[following // 2] < 0:
                        end = following
        if end < 0:
            return np.nonzero((came_from[::2] >= 0) & (came_from[1::2] < 0))[0]
        while end != start:
            if end % 2 == 0:
                before[end // 2] = -1 if came_from[end] == end + 1 else came_from[end] // 2
            end = came_from[end]
    return np.empty(0, np.int64)
