import numpy as np
import pytest

from healing.planning_cases import grid
from meshflock.healing.metrics import dispersion, order_traffic

BOX = np.array([(0, 0, 0), (400, 400, 100)], float)


@pytest.mark.parametrize(
    ("places", "expected"),
    [(grid(4, 4, 110), 1), (grid(8, 8, 55), 1), (grid(4, 4, 10), 0), (grid(2, 2, 110).repeat(4, axis=0), 0.5)],
)
def test_dispersion_runs_from_one_cell_to_an_even_spread(places, expected):
    assert dispersion(places, BOX, 100) == pytest.approx(expected)


def test_a_uav_outside_the_box_counts_in_the_nearest_cell():
    assert dispersion(np.array([(-50, 0, 0), (900, 0, 0)], float), BOX, 100) == pytest.approx(1)


def test_an_order_costs_the_reports_the_lost_ids_and_the_weights():
    lost = np.array([False, False, True, True, True, False])
    assert order_traffic(grid(6, 1, 100), lost, 120.0, b"12345") == (1, 2 * (2 + 2 + 3) + 5)
