"""Chooses the links that a trial plan must close: a shortest tree, braced if it must survive one more loss."""

import numpy as np

from meshflock.core.arrays import Bools, Floats, Ints
from meshflock.core.compiled import compiled
from meshflock.core.graph import RANGE_TOLERANCE, links, squared_distance
from meshflock.healing.scene import Scene

# Doubles that are not negative sort as their bits do. With a row in the lowest bits, one integer minimum finds both
# the least weight and its owner, and a loop of those runs on the CPU's vector units.
_ROW_BITS = (1 << 16) - 1
_NO_LINK = 0x7FF << 52


@compiled
def _weight(ending: float, starting: float, goal_m: float, flights_m: float, handicap: float) -> float:
    """What a link costs, from the squared distances of its ends now and at their starts. Infinite if out of reach."""
    closed = ending <= goal_m * goal_m * (1.0 + RANGE_TOLERANCE)
    possible = starting <= (goal_m + flights_m) * (goal_m + flights_m) * (1.0 + RANGE_TOLERANCE)
    factor = 1.0 + handicap if possible else np.inf
    return ending / (goal_m * goal_m) * (1.0 if closed else factor)


@compiled
def link_tree(scene: Scene, legs: Floats, limit_m: float, handicaps: Floats) -> Ints:
    """The shortest forest at the targets, among links within a group that flights up to the limit could make.

    This is Prim's algorithm, with a link that is still open counted as longer by its ends' handicaps. Edges are
    (parent, child), parents first.
    """
    count = len(scene.groups)
    # Those still outside the forest stay packed at the front of each array.
    rows, nearest = np.arange(count), np.full(count, _NO_LINK)
    x, y, z = np.empty(count), np.empty(count), np.empty(count)
    x0, y0, z0 = np.empty(count), np.empty(count), np.empty(count)
    goal, flight, handicap, group = np.empty(count), np.empty(count), np.empty(count), np.empty(count)
    for k in range(count):
        x0[k], y0[k], z0[k] = scene.starts[k, 0], scene.starts[k, 1], scene.starts[k, 2]
        x[k], y[k], z[k] = x0[k] + legs[k, 0], y0[k] + legs[k, 1], z0[k] + legs[k, 2]
        goal[k], flight[k], handicap[k], group[k] = (
            scene.goals[k],
            limit_m * scene.paces[k],
            handicaps[k],
            scene.groups[k],
        )
    tree, edges, best = np.empty((count, 2), np.int64), 0, 0
    for last in range(count - 1, -1, -1):
        newest = rows[best]
        if nearest[best] < _NO_LINK:
            tree[edges, 0], tree[edges, 1] = nearest[best] & _ROW_BITS, newest
            edges += 1
        ax, ay, az, ax0, ay0, az0 = x[best], y[best], z[best], x0[best], y0[best], z0[best]
        own_goal, own_flight, own_handicap, own_group = goal[best], flight[best], handicap[best], group[best]
        rows[best], nearest[best] = rows[last], nearest[last]
        for column in x, y, z, x0, y0, z0, goal, flight, handicap, group:
            column[best] = column[last]
        least = _NO_LINK | _ROW_BITS
        for k in range(last):
            dx, dy, dz, dx0, dy0, dz0 = x[k] - ax, y[k] - ay, z[k] - az, x0[k] - ax0, y0[k] - ay0, z0[k] - az0
            ending, starting = dx * dx + dy * dy + dz * dz, dx0 * dx0 + dy0 * dy0 + dz0 * dz0
            weight = _weight(
                ending, starting, min(goal[k], own_goal), flight[k] + own_flight, handicap[k] + own_handicap
            )
            bits = np.float64(weight if group[k] == own_group else np.inf).view(np.int64)
            nearest[k] = min(nearest[k], bits & ~_ROW_BITS | newest)
            least = min(least, nearest[k] & ~_ROW_BITS | k)
        best = least & _ROW_BITS
    return tree[:edges]


def braced(scene: Scene, legs: Floats, limit_m: float, handicaps: Floats, tree: Ints) -> Ints | None:
    """A spanning tree with the shortest further links that leave it no cut point, if the limit allows any."""
    count = len(scene.groups)
    pairs = links(scene.starts[:count], scene.goals[:count] + 2.0 * limit_m)
    weights = _weights(scene, scene.starts + legs, limit_m, handicaps, pairs)
    pairs = pairs[np.argsort(weights, kind="stable")[: np.isfinite(weights).sum()]]
    braces, blocks = _braces(tree, pairs)
    return np.concatenate([tree, pairs[braces]]) if blocks <= 1 else None


@compiled
def _weights(scene: Scene, targets: Floats, limit_m: float, handicaps: Floats, pairs: Ints) -> Floats:
    weights = np.empty(len(pairs))
    for k in range(len(pairs)):
        i, j = pairs[k, 0], pairs[k, 1]
        ending, starting = squared_distance(targets, i, j), squared_distance(scene.starts, i, j)
        goal, flights = min(scene.goals[i], scene.goals[j]), limit_m * (scene.paces[i] + scene.paces[j])
        weights[k] = _weight(ending, starting, goal, flights, handicaps[i] + handicaps[j])
    return weights


@compiled
def _braces(tree: Ints, pairs: Ints) -> tuple[Bools, int]:
    """Which pairs, taken in order, merge blocks of the tree, and how many blocks are left.

    A block is a set of links that share cycles. A tree's link goes by its child, and a brace merges those on its path.
    """
    parent, depth = np.zeros(len(tree) + 1, np.int64), np.zeros(len(tree) + 1, np.int64)
    for edge in range(len(tree)):
        parent[tree[edge, 1]], depth[tree[edge, 1]] = tree[edge, 0], depth[tree[edge, 0]] + 1
    block, blocks, taken = np.arange(len(parent)), len(tree), np.zeros(len(pairs), np.bool_)
    for k in range(len(pairs)):
        i, j, merged = pairs[k, 0], pairs[k, 1], -1
        while i != j and blocks > 1:
            if depth[i] < depth[j]:
                i, j = j, i
            own = i
            while block[own] != own:
                block[own] = block[block[own]]
                own = block[own]
            if merged < 0:
                merged = own
            elif own != merged:
                block[own], blocks, taken[k] = merged, blocks - 1, True
            i = parent[i]
    return taken, blocks
