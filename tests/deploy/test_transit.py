import numpy as np
import pytest
from scipy.spatial.distance import pdist
from shapely import LineString, Polygon

from meshflock.core.errors import InputError
from meshflock.deploy.transit import free_columns, plan
from meshflock.safety.checker import Rules

NONE = np.zeros((0, 3))
RULES = Rules(5.0, 10.0, 120.0)


def scattered(random, count, low, high):
    points = NONE
    while len(points) < count:
        trial = np.vstack((points, random.uniform(low, high)))
        points = trial if (pdist(trial) >= 5).all() else points
    return points


def fly(sources, waves, random):
    """Where all are at the end, and the least distance on the way, with each anywhere along its leg of a wave."""
    positions, least = sources.copy(), np.inf
    for wave in waves:
        ends = positions.copy()
        ends[list(wave)] = list(wave.values())
        for shares in random.choice(np.linspace(0, 1, 7), (60, len(sources), 1)):
            least = min(least, pdist(positions + shares * (ends - positions)).min())
        positions = ends
    return positions, least


@pytest.mark.parametrize("seed", range(12))
def test_any_layout_takes_off_and_lands_apart(seed):
    random = np.random.default_rng(seed)
    pads = scattered(random, 12, (0, 0, 0), (30, 30, 0))
    starts = scattered(random, 12, (0, 0, 3), (25, 25, (4, 15, 40)[seed % 3]))
    positions, least = fly(pads, plan(pads, starts, NONE, RULES, 0.0), random)
    assert (positions == starts).all()
    assert least > 4.94

    spread = free_columns(starts, NONE, RULES)
    positions, least = fly(starts, plan(starts, spread, NONE, RULES, 0.0), random)
    assert least > 4.94
    assert pdist(positions[:, :2]).min() > 4.94


def test_a_grid_beneath_its_starts_rises_at_once():
    pads = np.array([(5.0 * east, 5.0 * north, 0) for east in range(4) for north in range(4)])
    assert [len(wave) for wave in plan(pads, pads + np.array([0, 0, 10]), NONE, RULES, 0.0)] == [16]


def test_two_that_stand_beneath_each_others_low_starts_change_places_overhead():
    pads, starts = np.array([(0.0, 0, 0), (9, 0, 0)]), np.array([(9.0, 0, 2), (0, 0, 2)])
    positions, least = fly(pads, plan(pads, starts, NONE, RULES, 0.0), np.random.default_rng(0))
    assert (positions == starts).all()
    assert least >= 5
    assert plan(pads, starts, NONE, Rules(5.0, 1.0, 6.0), 0.0) is None


def test_simulated_vehicles_that_all_stand_on_one_spot_leave_it_in_turn():
    starts = np.array([(8.0 * row, 0, 10) for row in range(5)])
    waves = plan(np.zeros((5, 3)), starts, NONE, RULES, 0.0)
    assert len({min(number for number, wave in enumerate(waves) if row in wave) for row in range(5)}) == 5


def test_nobody_lands_on_a_lost_vehicle_or_leaves_the_fence():
    fence = ((-1, -1), (1, -1), (1, 30), (-1, 30))
    rules, stack = Rules(5.0, 10.0, 120.0, fence), np.array([(0.0, 0, 10), (0, 0, 20)])
    spread = free_columns(stack, np.zeros((1, 3)), rules)
    assert pdist(np.vstack((spread, np.zeros(3)))[:, :2]).min() >= 5
    assert Polygon(fence).contains(LineString(spread[:, :2]))
    with pytest.raises(InputError, match="Widen the fence"):
        free_columns(stack, NONE, Rules(5.0, 10.0, 120.0, ((-1, -1), (1, -1), (1, 1), (-1, 1))))


def test_no_way_crosses_a_no_fly_zone():
    rules = Rules(5.0, 10.0, 120.0, no_fly=(((4, -9), (6, -9), (6, 9), (4, 9)),))
    assert plan(np.zeros((1, 3)), np.array([(10.0, 0, 10)]), NONE, rules, 0.0) is None


@pytest.mark.parametrize("seed", range(12))
def test_nobody_arrives_close_beneath_one_that_has_yet_to_leave(seed):
    random = np.random.default_rng(seed)
    starts = np.array([(15.0 * row, 0, 0) for row in range(6)]) + random.uniform((-2, -2, 7), (2, 2, 11), (6, 3))
    homes = random.permutation(starts) * (1, 1, 0) + (0, 0, 5)
    positions, least = fly(starts, plan(starts, homes, NONE, RULES, 0.0), random)
    assert (positions == homes).all()
    assert least > 4.94
