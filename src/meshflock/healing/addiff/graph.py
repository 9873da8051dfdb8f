"""The node-supernode hybrid graph: all that the network knows of a problem.

Every UAV builds it for itself, so it uses only + - * / and sqrt, in a fixed order.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from meshflock.core.arrays import Floats, Ints, Singles
from meshflock.core.compiled import compiled
from meshflock.core.errors import InputError
from meshflock.core.graph import clusters, squared_distance
from meshflock.core.motion import lengths
from meshflock.healing.addiff.survivors import Survivors, tree_after

FEATURES = 13
MAX_PAIRS = 500_000  # of linked UAVs and of supernodes, which any 1,000 survivors stay within
SPARE_LINK_WEIGHT = 0.25  # against a link of the shortest tree, which the network must not break
MEMBER_WEIGHT = 0.5
USUAL_DEGREE = 4.0


class EdgeKind(IntEnum):
    PHYSICAL = 0
    """Two UAVs that have a link."""
    VIRTUAL = 1
    """Two UAVs of different clusters that could make one."""
    MEMBER = 2
    """A UAV and its cluster's supernode."""
    SUPERNODES = 3
    """Any two supernodes."""


class HybridGraph(NamedTuple):
    """The nodes are the survivors in order, then a supernode for each cluster."""

    features: Singles
    edges: Ints
    """Shape (2, edges): senders, then receivers. Each edge is there in both directions."""
    kinds: Ints
    transport: Singles
    """Each edge's entry in the advection operator. Those into one node add up to 1."""
    gaps: Singles
    """Shape (survivors, 1): the metres that one unit of output moves each survivor. Zero if it is pinned."""
    climbs: Singles
    """Shape (survivors, 2): the least and the greatest climb in metres."""


def hybrid_graph(survivors: Survivors) -> HybridGraph:
    """For survivors that are split."""
    goals, gap, count = survivors.goals, survivors.gap_m, len(survivors.goals)
    points = survivors.starts[:count]
    labels = clusters(points, goals)
    sizes = np.bincount(labels)
    if len(survivors.links) + len(sizes) * (len(sizes) - 1) // 2 > MAX_PAIRS:
        raise InputError(
            f"{len(survivors.links):,} links and {len(sizes):,} clusters make too large a graph for AdDiff-GT. "
            "Use the 'direct' planner."
        )
    tree = tree_after(survivors, np.zeros_like(points))
    bridges = tree[labels[tree[:, 0]] != labels[tree[:, 1]]]
    physical, stranger = survivors.links, _nearest_strangers(points, labels)

    def towards(pairs: Ints) -> tuple[Floats, Floats, Floats]:
        """Each pair's heading, its distance, and the distance at which it has a link."""
        offsets = points[pairs[:, 1]] - points[pairs[:, 0]]
        span = np.maximum(lengths(offsets), 1e-12)
        return offsets / span[:, None], span, goals[pairs].min(axis=1)

    def outwards(pairs: Ints, vectors: Floats) -> Floats:
        return _sums(pairs.T.ravel(), np.concatenate([vectors, -vectors]), count)

    centred = points - _sums(np.zeros(count, np.int64), points, 1) / count
    heading, span, goal = towards(bridges)
    pull = outwards(bridges, heading * np.sqrt((span - goal) / gap)[:, None])
    facing = np.column_stack([np.arange(count), stranger])
    heading, span, goal = towards(facing)
    proximity = heading * (goal * goal / (span * span))[:, None]
    within_reach = facing[span <= goal + gap]
    heading, span, goal = towards(physical)
    tautness = np.square(span / goal)
    degree = np.bincount(physical.ravel(), minlength=count)
    lopsided = lengths(outwards(physical, heading)) / np.maximum(degree, 1)
    rank = np.argsort(np.argsort(-sizes, kind="stable"))
    of_uavs = np.column_stack(
        [
            2.0 * centred / lengths(centred).max(),
            2.0 * pull,
            2.0 * proximity,
            2.0 * np.sqrt(sizes / count)[labels] - 1.0,
            2.0 * (rank / len(sizes))[labels] - 1.0,
            2.0 * degree / (degree + USUAL_DEGREE) - 1.0,
            2.0 * np.where(degree > 0, lopsided, 1.0) - 1.0,
        ]
    )
    of_clusters = _sums(labels, of_uavs, len(sizes)) / sizes[:, None]

    def keys(pairs: Ints) -> Ints:
        return np.asarray(pairs.min(axis=1) * count + pairs.max(axis=1))

    virtual = np.column_stack(np.divmod(np.union1d(keys(bridges), keys(within_reach)), count))
    supernodes = np.column_stack(np.triu_indices(len(sizes), 1))
    centroids = _sums(labels, points, len(sizes)) / sizes[:, None]
    apart = 1.0 + lengths(centroids[supernodes[:, 0]] - centroids[supernodes[:, 1]]) / goals.min()

    def needed(pairs: Ints) -> Floats:
        return np.where(np.isin(keys(pairs), keys(tree)), 1.0, SPARE_LINK_WEIGHT)

    # A taut link passes a pull on sooner than a slack one.
    by_kind = [
        (physical, needed(physical) * tautness),
        (virtual, needed(virtual)),
        (np.column_stack([np.arange(count), count + labels]), np.full(count, MEMBER_WEIGHT)),
        (count + supernodes, 1.0 / np.square(apart)),
    ]
    pairs, weights = (np.concatenate(column) for column in zip(*by_kind, strict=True))
    kinds = np.repeat(list(EdgeKind), [len(each) for each, _ in by_kind])
    edges, weights = np.concatenate([pairs, pairs[:, ::-1]]).T.copy(), np.tile(weights, 2)
    return HybridGraph(
        features=np.concatenate([of_uavs, of_clusters]).astype(np.float32),
        edges=edges,
        kinds=np.tile(kinds, 2),
        transport=(weights / np.bincount(edges[1], weights)[edges[1]]).astype(np.float32),
        gaps=(gap * survivors.speeds[:, None]).astype(np.float32),
        # One step inwards, since rounding to single precision may have gone outwards.
        climbs=np.nextafter(survivors.climbs.astype(np.float32), np.float32(0.0)),
    )


def _sums(groups: Ints, values: Floats, count: int) -> Floats:
    """Added one by one, since the order of NumPy's own sums may depend on the CPU."""
    return np.column_stack([np.bincount(groups, column, count) for column in values.T])


@compiled
def _nearest_strangers(points: Floats, labels: Ints) -> Ints:
    """For each point, the nearest one of another cluster."""
    nearest = np.zeros(len(points), np.int64)
    for i in range(len(points)):
        least = np.inf
        for j in range(len(points)):
            squared = squared_distance(points, i, j)
            if squared < least and labels[i] != labels[j]:
                least, nearest[i] = squared, j
    return nearest
