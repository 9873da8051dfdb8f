"""The link graph of a set of points: who is in range, clusters, cut points and the minimum spanning tree.

A range is one number, or one for each point. A link needs the distance within the ranges of both ends.
"""

import numpy as np

from meshflock.core.arrays import Floats, Ints
from meshflock.core.compiled import compiled

# A pair exactly at the range is a link, however its coordinates were rounded to binary.
RANGE_TOLERANCE = 1e-12


@compiled
def squared_distance(points: Floats, i: int, j: int) -> float:
    x, y, z = points[i, 0] - points[j, 0], points[i, 1] - points[j, 1], points[i, 2] - points[j, 2]
    return float(x * x + y * y + z * z)


@compiled
def in_range(squared: float, range_m: float) -> bool:
    return range_m >= 0.0 and squared <= range_m * range_m * (1.0 + RANGE_TOLERANCE)


@compiled
def links(points: Floats, range_m: float | Floats) -> Ints:
    """Every pair (i, j) with i < j that is in range, as an array of shape (links, 2)."""
    ranges, found = np.zeros(len(points)) + range_m, 0
    pairs = np.empty((0, 2), np.int64)
    for fill in (False, True):
        if fill:
            pairs = np.empty((found, 2), np.int64)
            found = 0
        for i in range(len(points)):
            for j in range(i + 1, len(points)):
                if in_range(squared_distance(points, i, j), min(ranges[i], ranges[j])):
                    if fill:
                        pairs[found, 0], pairs[found, 1] = i, j
                    found += 1
    return pairs


@compiled
def _strips(points: Floats, least_m: float) -> Ints:
    """Each point's strip of at least this width, counted eastwards from 1 to at most one more than the points."""
    west, east, strip = np.inf, -np.inf, np.ones(len(points), np.int64)
    for x in points[:, 0]:
        west, east = min(west, x), max(east, x)
    width = max(1.001 * least_m, (east - west) / len(points))
    for i, x in enumerate(points[:, 0]):
        if 0 <= (x - west) / width < len(points) + 1:
            strip[i] += int((x - west) / width)
    return strip


@compiled
def clusters(points: Floats, range_m: float | Floats) -> Ints:
    """Each point's cluster, by breadth-first search. Clusters count from 0 in order of their first point."""
    size, ranges, longest = len(points), np.zeros(len(points)) + range_m, 0.0
    for each in ranges:
        longest = max(longest, each)
    # Each strip chains its points that are yet to be reached. A chain starts at `following[size + strip]`.
    strip, following = _strips(points, longest), np.full(2 * size + 3, -1, np.int64)
    for i in range(size):
        following[i], following[size + strip[i]] = following[size + strip[i]], i
    label, queue = np.full(size, -1, np.int64), np.empty(size, np.int64)
    count = head = tail = 0
    for root in range(size):
        if label[root] >= 0:
            continue
        label[root], queue[tail] = count, root
        tail += 1
        while head < tail:
            i = queue[head]
            for start in range(size + strip[i] - 1, size + strip[i] + 2):
                before, j = start, following[start]
                while j >= 0:
                    if label[j] < 0 and in_range(squared_distance(points, i, j), min(ranges[i], ranges[j])):
                        label[j], queue[tail] = count, j
                        tail += 1
                    if label[j] < 0:
                        before = j
                    else:
                        following[before] = following[j]
                    j = following[j]
            head += 1
        count += 1
    return label


def cluster_count(points: Floats, range_m: float | Floats) -> int:
    return int(clusters(points, range_m).max(initial=-1)) + 1


@compiled
def is_two_connected(points: Floats, range_m: float | Floats) -> bool:
    """Whether the points are connected, and stay so without any one of them. This is Tarjan's depth-first search."""
    count = len(points)
    if count < 2:
        return True
    ranges = np.zeros(count) + range_m
    # When each point was reached (0: not yet), and the earliest point that its subtree links to.
    reached, earliest = np.zeros(count, np.int64), np.zeros(count, np.int64)
    parent, untried = np.zeros(count, np.int64), np.zeros(count, np.int64)
    i, reached[0], earliest[0], seen = 0, 1, 1, 1
    while True:
        for j in range(untried[i], count):
            if in_range(squared_distance(points, i, j), min(ranges[i], ranges[j])):
                if not reached[j]:
                    seen += 1
                    untried[i], parent[j], reached[j], earliest[j] = j + 1, i, seen, seen
                    i = j
                    break
                earliest[i] = min(earliest[i], reached[j])
        else:
            if parent[i] == 0:
                return seen == count
            if earliest[i] >= reached[parent[i]]:
                return False
            earliest[parent[i]] = min(earliest[parent[i]], earliest[i])
            i = parent[i]


@compiled
def _prim(points: Floats, ranges: Floats, speeds: Floats) -> tuple[Ints, Floats]:
    """By squared distance if there are no `speeds`, and otherwise as `closing_tree`."""
    size = max(len(points) - 1, 0)
    edges, costs = np.empty((size, 2), np.int64), np.empty(size)
    outside, parent, least = np.arange(1, size + 1), np.zeros(size, np.int64), np.full(size, np.inf)
    newest = 0
    for edge in range(size):
        last, best, lowest = size - edge - 1, 0, np.inf
        for k in range(last + 1):
            other = outside[k]
            cost = squared_distance(points, newest, other)
            if len(speeds):
                range_m = min(ranges[newest], ranges[other])
                gap = np.sqrt(cost) - range_m
                cost = (min(gap, -1e-300) if in_range(cost, range_m) else gap) / (speeds[newest] + speeds[other])
            if cost < least[k]:
                least[k], parent[k] = cost, newest
            if least[k] < lowest:
                best, lowest = k, least[k]
        newest = outside[best]
        edges[edge, 0], edges[edge, 1], costs[edge] = parent[best], newest, least[best]
        outside[best], parent[best], least[best] = outside[last], parent[last], least[last]
    return edges, costs


def spanning_tree(points: Floats) -> tuple[Ints, Floats]:
    """Prim's minimum spanning tree: edges as (parent, child), parents before their children, and their lengths."""
    edges, squared = _prim(points, np.zeros(0), np.zeros(0))
    return edges, np.sqrt(squared)


def connected_distance(points: Floats) -> float:
    """The smallest range that connects the points."""
    return float(spanning_tree(points)[1].max(initial=0.0))


def closing_tree(points: Floats, ranges: Floats, speeds: Floats) -> tuple[Ints, Floats]:
    """As `spanning_tree`, but by the time in which both ends can close each link: negative for one that exists."""
    return _prim(points, ranges, speeds)
