import networkx as nx
import numpy as np
import pytest

from meshflock.core.errors import InputError
from meshflock.scenario.generate import grid, scattered


@pytest.mark.parametrize(("count", "side_m", "separation_m"), [(1, 100, 5), (200, 1000, 5), (400, 4000, 40)])
def test_scattered_uavs_are_connected_apart_and_in_their_box(count, side_m, separation_m):
    formation = scattered(count, side_m, (30, 60), 120, seed=3, separation_m=separation_m)
    points = formation.positions
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    assert formation.ids == tuple(str(k) for k in range(count))
    assert nx.is_connected(nx.from_numpy_array(distances <= 120))
    assert (distances[np.triu_indices(count, 1)] >= separation_m).all()
    assert ((points >= (0, 0, 30)) & (points <= (side_m, side_m, 60))).all()
    assert np.array_equal(points, np.rint(points * 100) / 100)


def test_a_dense_formation_fills_its_square_evenly():
    points = scattered(1600, 2000, (30, 60), 120, seed=1).positions
    counts, _, _ = np.histogram2d(points[:, 0], points[:, 1], bins=4, range=[[0, 2000]] * 2)
    assert abs(counts - 100).max() < 35


def test_a_seed_always_gives_the_same_formation():
    expected = [[164.28, 939.34, 35.98], [189.08, 988.49, 32.24]]
    assert scattered(2, 1000, (30, 60), 120, seed=7).positions.tolist() == expected
    assert scattered(2, 1000, (30, 60), 120, seed=8).positions.tolist() != expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((20, 5, (30, 30), 120), "do not fit 5 m apart"),
        ((5, 1000, (30, 60), 4), "cannot be connected at a range of 4 m"),
        ((10_001, 1000, (30, 60), 120), "1 to 10,000"),
        ((5, 2e6, (30, 60), 120), "beyond 1,000,000 m"),
        ((5, 100, (60, 30), 120), "lowest, highest"),
    ],
)
def test_an_impossible_formation_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        scattered(*arguments, seed=0)


def test_a_grid_is_numbered_eastwards_then_northwards():
    assert grid(3, 2, 10, 30).positions.tolist() == [[x, y, 30] for y in (0, 10) for x in (0, 10, 20)]
