import networkx as nx
import numpy as np
import pytest
from scipy.sparse.csgraph import minimum_spanning_tree

from healing.planning_cases import distances, grid, parts, problem_of
from meshflock.core.errors import InputError
from meshflock.healing.addiff.graph import EdgeKind, hybrid_graph
from meshflock.healing.addiff.survivors import survivors_of
from meshflock.scenario.damage import Arena, split_case


def split_swarm(seed, scale=1.0, shift=0.0):
    positions, lost = split_case(Arena.usual(100), "scattered", 55, seed, "tuning")
    return problem_of(positions * scale + shift, np.flatnonzero(lost), 120.0 * scale)


def pairs_of(graph, kind):
    return {tuple(pair) for pair in graph.edges[:, graph.kinds == kind].T.tolist()}


@pytest.mark.parametrize("seed", range(5))
def test_the_four_kinds_of_edge_join_what_they_should(seed):
    problem = split_swarm(seed)
    points = problem.positions[~problem.lost]
    clusters, count = sorted(parts(points, 120), key=min), len(points)
    supernode = {row: count + number for number, cluster in enumerate(clusters) for row in cluster}
    graph = hybrid_graph(survivors_of(problem))

    assert graph.features.shape == (count + len(clusters), 13)
    linked = {(i, j) for i, j in np.argwhere(distances(points, points) <= 120).tolist() if i != j}
    assert pairs_of(graph, EdgeKind.PHYSICAL) == linked
    virtual = pairs_of(graph, EdgeKind.VIRTUAL)
    assert all(supernode[i] != supernode[j] for i, j in virtual)
    assert nx.is_connected(nx.Graph([*linked, *virtual]))
    assert pairs_of(graph, EdgeKind.MEMBER) == {*supernode.items(), *((to, row) for row, to in supernode.items())}
    hubs = set(supernode.values())
    assert pairs_of(graph, EdgeKind.SUPERNODES) == {(a, b) for a in hubs for b in hubs if a != b}
    assert np.bincount(graph.edges[1], graph.transport) == pytest.approx(1.0)
    assert graph.gaps == pytest.approx(minimum_spanning_tree(distances(points, points)).max() - 120)


def test_the_features_depend_on_neither_the_origin_nor_the_scale():
    large, small = (hybrid_graph(survivors_of(split_swarm(0, *change))) for change in ((1.0, 0.0), (0.005, 3000.0)))
    assert np.array_equal(large.edges, small.edges)
    assert np.allclose(large.features, small.features, atol=1e-5)
    assert np.allclose(large.gaps * 0.005, small.gaps)


def test_survivors_in_one_place_have_finite_features():
    points = np.array([[0.0, 0, 0], [0, 0, 0], [300, 0, 0], [300, 0, 0]])
    graph = hybrid_graph(survivors_of(problem_of(points, [])))
    assert np.isfinite(graph.features).all()
    assert np.isfinite(graph.transport).all()


def test_a_graph_past_the_limit_is_refused():
    with pytest.raises(InputError, match=r"1,024 clusters.*'direct'"):
        hybrid_graph(survivors_of(problem_of(grid(32, 32, 200.0), [])))
