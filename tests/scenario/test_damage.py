import numpy as np
import pytest
import shapely

from meshflock.core.errors import InputError
from meshflock.core.graph import cluster_count
from meshflock.scenario.damage import Arena, split_case

ARENA = Arena.usual(200)


@pytest.mark.parametrize("damage", ["scattered", "crater"])
@pytest.mark.parametrize(("uavs", "losses"), [(20, 5), (200, 50), (200, 198), (400, 100)])
def test_a_connected_formation_is_split_by_exactly_the_losses(damage, uavs, losses):
    positions, lost = split_case(Arena.usual(uavs), damage, losses, 0, "benchmark")
    assert (len(positions), lost.sum(), cluster_count(positions, 120.0)) == (uavs, losses, 1)
    assert cluster_count(positions[~lost], 120.0) > 1


@pytest.mark.parametrize(("damage", "spared"), [("scattered", True), ("crater", False)])
def test_only_a_crater_spares_nobody_among_the_lost(damage, spared):
    positions, lost = split_case(ARENA, damage, 80, 1, "benchmark")
    hull = shapely.MultiPoint(positions[lost, :2]).convex_hull
    assert shapely.contains_xy(hull, positions[~lost, :2]).any() == spared


def test_a_case_repeats_and_differs_by_seed_and_by_purpose():
    asked = [(3, "training"), (3, "training"), (4, "training"), (3, "benchmark")]
    first, *others = (split_case(ARENA, "scattered", 100, *each).positions for each in asked)
    assert [np.array_equal(first, other) for other in others] == [True, False, False]


@pytest.mark.parametrize(("arena", "losses", "message"), [(ARENA, 199, "leave two"), (Arena(9, 30), 1, "split none")])
def test_damage_that_cannot_split_is_refused(arena, losses, message):
    with pytest.raises(InputError, match=message):
        split_case(arena, "scattered", losses, 0, "benchmark")
