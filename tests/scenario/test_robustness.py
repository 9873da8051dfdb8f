import networkx as nx
import numpy as np
import pytest

from meshflock.core.graph import cluster_count, links
from meshflock.scenario.generate import grid
from meshflock.scenario.robustness import weakest_cut


def test_the_cut_splits_the_swarm_and_is_as_small_as_networkx_finds():
    random, sizes = np.random.default_rng(0), set()
    for _ in range(150):
        count = random.integers(1, 26)
        points = random.uniform(0, 100, (count, 3)) * (1, 0.4, 0.2)
        points[::2, 0] += random.uniform(0, 60)
        ranges = random.uniform(30, 110) * random.uniform(0.8, 1, count)
        if cluster_count(points, ranges) == 1:
            graph, cut = nx.Graph(links(points, ranges).tolist()), weakest_cut(points, ranges)
            if graph.number_of_edges() == count * (count - 1) // 2:
                assert cut is None
                continue
            sizes.add(len(cut))
            assert len(cut) == nx.node_connectivity(graph)
            assert cluster_count(np.delete(points, cut, axis=0), np.delete(ranges, cut)) > 1
    assert sizes >= set(range(1, 9))


@pytest.mark.parametrize(("range_m", "losses"), [(10, 2), (15, 3), (20, 5), (90, None)])
def test_a_large_grid_is_weakest_at_a_corner(range_m, losses):
    cut = weakest_cut(grid(30, 30, 10, 0).positions, np.full(900, float(range_m)))
    assert (None if cut is None else len(cut)) == losses
