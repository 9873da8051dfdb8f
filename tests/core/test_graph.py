import networkx as nx
import numpy as np
import pytest

from meshflock.core.graph import (
    closing_tree,
    cluster_count,
    clusters,
    connected_distance,
    is_two_connected,
    links,
    spanning_tree,
)


def cases(count):
    """Points, their range or ranges, and the link graph as NetworkX holds it."""
    rng = np.random.default_rng(0)
    for case in range(count):
        points = rng.uniform(0, 100, (rng.integers(1, 16), 3))
        range_m = rng.uniform(40, 110, len(points)) if case % 2 else rng.uniform(20, 90)
        ranges = np.broadcast_to(range_m, len(points))
        linked = np.linalg.norm(points[:, None] - points, axis=2) <= np.minimum.outer(ranges, ranges)
        yield points, range_m, nx.from_numpy_array(linked & ~np.eye(len(points), dtype=bool))


def test_links_and_clusters_match_networkx():
    for points, range_m, graph in cases(200):
        assert links(points, range_m).tolist() == sorted(map(sorted, graph.edges))
        labels = clusters(points, range_m)
        found = [set(np.flatnonzero(labels == label)) for label in range(cluster_count(points, range_m))]
        assert found == sorted(nx.connected_components(graph), key=min)


def test_two_connectedness_matches_networkx():
    verdicts = []
    for points, range_m, graph in cases(400):
        verdicts.append(nx.is_connected(graph) and not list(nx.articulation_points(graph)))
        assert is_two_connected(points, range_m) == verdicts[-1]
    assert 50 < sum(verdicts) < 350


def test_the_spanning_tree_is_as_short_as_networkx_finds_and_lists_parents_first():
    for points, _, _ in cases(50):
        edges, lengths = spanning_tree(points)
        best = nx.minimum_spanning_tree(nx.from_numpy_array(np.linalg.norm(points[:, None] - points, axis=2)))
        assert lengths.sum() == pytest.approx(best.size("weight"))
        assert lengths == pytest.approx(np.linalg.norm(points[edges[:, 0]] - points[edges[:, 1]], axis=1))
        assert all(parent in (0, *edges[:k, 1]) for k, parent in enumerate(edges[:, 0]))


def test_the_connected_distance_is_the_least_range_that_connects():
    for points, _, _ in cases(50):
        distance = connected_distance(points)
        assert cluster_count(points, distance) == 1
        assert cluster_count(points, distance - 1e-6) > 1 or len(points) == 1


def test_the_closing_tree_is_as_quick_as_networkx_finds():
    rng = np.random.default_rng(1)
    for points, _, _ in cases(50):
        ranges, speeds = rng.uniform(10, 60, len(points)), rng.uniform(1, 5, len(points))
        gaps = np.linalg.norm(points[:, None] - points, axis=2) - np.minimum.outer(ranges, ranges)
        best = nx.minimum_spanning_tree(nx.from_numpy_array(gaps / np.add.outer(speeds, speeds)))
        assert closing_tree(points, ranges, speeds)[1].sum() == pytest.approx(best.size("weight"))


def test_a_pair_exactly_at_the_range_is_linked_however_it_was_rounded():
    points = np.array([[0.1, 0, 0], [0.4, 0, 0]])
    assert points[1, 0] - points[0, 0] > 0.3
    assert (cluster_count(points, 0.3), cluster_count(points, 0.2999999)) == (1, 2)


def test_no_points_make_no_clusters():
    assert cluster_count(np.zeros((0, 3)), 1.0) == 0


@pytest.mark.parametrize("stray_m", [0, 1e6, np.inf, np.nan])
def test_a_wide_swarms_clusters_are_those_of_its_links(stray_m):
    points = 60.0 * np.random.default_rng(2).integers(40, size=(400, 3)) * (1, 1, 0)
    points[7, 0] += stray_m
    graph = nx.empty_graph(400)
    graph.add_edges_from(links(points, 120.0).tolist())
    labels = clusters(points, 120.0)
    found = [set(np.flatnonzero(labels == label)) for label in range(labels.max() + 1)]
    assert found == sorted(nx.connected_components(graph), key=min)
