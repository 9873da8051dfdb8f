import hashlib
from dataclasses import replace

import numpy as np
import pytest
import shapely

from healing.planning_cases import assert_heals, distances, grid, problem_of, scattered
from meshflock.healing.direct import plan
from meshflock.scenario.damage import Arena, split_case


def flights(problem):
    targets = plan(problem)
    assert_heals(problem, targets)
    return np.linalg.norm(targets - problem.positions, axis=1)


def test_scattered_damage_heals_close_to_the_lower_bound_and_most_uavs_stay():
    rng = np.random.default_rng(1)
    formations = [scattered(rng, 200, 1000) for _ in range(4)]
    problems = [problem_of(p, rng.permutation(200)[:lost]) for p in formations for lost in (50, 100, 150) * 3]
    flown = np.array([flights(problem) for problem in problems])
    bounds = np.array([problem.lower_bound_s for problem in problems])
    assert (flown.max(axis=1) >= bounds - 1e-9).all()
    assert flown.max(axis=1).mean() <= 1.06 * bounds.mean()
    assert (flown > 0).sum(axis=1).mean() < 25


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("separation", [5.0, 40.0])
def test_every_rule_holds_together_on_whole_centimetres(seed, separation):
    rng = np.random.default_rng(seed)
    points = scattered(rng, 100, 700, separation)
    crater = np.argsort(distances(points, np.array([[350, 350, 50]]))[:, 0])
    lost = (crater if seed % 2 else rng.permutation(100))[:65]
    problem = problem_of(
        points, lost, 120, 6, separation, pinned=rng.permutation(100)[:5], step=0.01, floor_m=0.0, ceiling_m=100.0
    )
    assert flights(problem).any()


@pytest.mark.parametrize("heading", [(1, 0, 0), (0.6, 0.8, 0), (2 / 7, 3 / 7, 6 / 7)])
def test_a_single_gap_is_closed_from_both_ends_and_only_the_needed_uavs_follow(heading):
    line = np.outer([-200, -100, 0, 200, 300, 400], heading) + 17.3
    flown = flights(problem_of(line, []))
    assert flown.max() == pytest.approx(40, abs=1e-9)
    assert flown == pytest.approx([0, 20, 40, 40, 20, 0], abs=0.01)


def test_a_swarm_that_keeps_the_margin_exactly_does_not_move():
    assert not flights(problem_of(grid(5, 5, 114), [12], 120, 6, 5)).any()


@pytest.mark.parametrize("ceiling", [1.0, 50.0])
@pytest.mark.parametrize(("points", "lost"), [(grid(11, 1, 100), [4, 5, 6]), (grid(8, 6, 100), range(12, 30))])
def test_lines_and_flat_grids_sidestep_the_lost(points, lost, ceiling):
    assert flights(problem_of(points, lost, 120, 6, 5, ceiling_m=ceiling)).max() < 1.1 * 143


@pytest.mark.parametrize(("count", "separation"), [(60, 5), (300, 0)])
def test_a_long_chain_that_lacks_the_margin_contracts(count, separation):
    least = ((count - 1) * 118 - (count - 2) * 114) / 2
    assert flights(problem_of(grid(count, 1, 118), [count // 2], 120, 6, separation)).max() < 1.05 * least


def test_a_grid_that_lacks_the_margin_everywhere_beats_shrinking_as_a_whole():
    assert flights(problem_of(grid(10, 10, 118), [], 120, 6, 5, step=0.01)).max() < 4.5 * 4 * np.sqrt(2)


def test_a_pinned_uav_is_met_all_the_way():
    assert flights(problem_of(grid(2, 1, 200), [], pinned=[0])) == pytest.approx([0, 80], abs=0.01)


def test_a_free_uav_bridges_two_pinned_ones_though_they_are_nearer_to_each_other():
    points = np.array([(0, 0, 0), (130, 0, 0), (65, 200, 0)], float)
    assert flights(problem_of(points, [], pinned=[0, 1]))[2] == pytest.approx(200 - np.sqrt(120**2 - 65**2), rel=0.01)


def test_a_sidestep_keeps_inside_a_narrow_fence():
    fence = ((-1, 0), (1001, 0), (1001, 12), (-1, 12))
    problem = problem_of(grid(11, 1, 100), [4, 5, 6], 120, 6, 5, ceiling_m=1.0, fence=fence, step=0.01)
    targets = plan(problem)
    assert_heals(problem, targets)
    assert -1e-9 <= targets[:, 1].min() <= targets[:, 1].max() <= 12 + 1e-9


def test_uavs_fly_down_the_arms_of_a_v_shaped_fence_instead_of_across_it():
    fence = ((0, -30), (230, 200), (170, 200), (0, 30), (-170, 200), (-230, 200))
    problem = problem_of(np.array([(-150, 150, 0), (150, 150, 0)], float), [], fence=fence)
    targets = plan(problem)
    assert_heals(problem, targets)
    assert (np.abs(targets[:, 1] - np.abs(targets[:, 0])) <= 30 + 1e-8).all()


def struck(seed, separation, uavs=200, **limits):
    arena = Arena.usual(uavs)._replace(separation_m=separation)
    points, lost = split_case(arena, ("scattered", "crater")[seed % 2], uavs * (1 + seed % 3) // 4, seed, "tuning")
    return problem_of(points, np.flatnonzero(lost), 120, 6, separation, **limits)


def test_a_separation_of_40_m_among_200_uavs_binds_and_is_kept():
    bound = 0
    for seed in range(12):
        problem = struck(seed, 40)
        assert flights(problem).any()
        careless = plan(replace(problem, rules=replace(problem.rules, separation_m=0.0)))
        try:
            assert_heals(problem, careless)
        except AssertionError:
            bound += 1
    assert bound >= 3


@pytest.mark.parametrize("seed", range(9))
def test_a_mixed_fleet_heals_between_no_fly_zones(seed):
    rng, problem = np.random.default_rng(seed), struck(seed, 20, uavs=100, step=0.01, ceiling_m=100.0)
    boxes = [shapely.box(x, y, x + 70, y + 70) for x, y in rng.uniform(0, 680, (30, 2))]
    empty = [box for box in boxes if not shapely.intersects_xy(box, problem.positions[~problem.lost, :2]).any()]
    zones = tuple(tuple(box.exterior.coords) for box in empty[:8])
    rules = replace(problem.rules, fence=((0, 0), (750, 0), (750, 750), (0, 750)), no_fly=zones)
    speeds = rng.choice([0.5, 2.0, 8.0], 100)
    problem = replace(problem, rules=rules, speeds_m_s=speeds, range_m=rng.choice([100.0, 150.0], 100))
    assert 1 - 1e-9 <= (flights(problem) / speeds).max() / problem.lower_bound_s < 3


@pytest.mark.parametrize("seed", range(9))
def test_a_plan_can_survive_one_more_loss(seed):
    assert flights(replace(struck(seed, (5, 40)[seed % 2], uavs=50, step=0.01), two_connected=True)).any()


def test_a_connected_line_folds_into_a_triangle_to_survive_one_more_loss():
    flown = flights(replace(problem_of(grid(3, 1, 100), []), two_connected=True))
    assert flown == pytest.approx([40, 0, 40], rel=0.01)


def test_two_uavs_swerve_to_the_same_side_of_a_no_fly_zone():
    zone = ((100, -80), (300, -80), (300, 80), (100, 80))
    flown = flights(problem_of(grid(2, 1, 400), [], no_fly=(zone,)))
    assert flown.max() == pytest.approx(140 * np.hypot(1, 0.8), rel=0.02)


def test_a_gap_with_time_to_spare_is_closed_by_the_uav_that_drags_nobody_along():
    """The gap of 200 m sets the time. Closing the one of 140 m from the chain's side would move the whole chain."""
    points = np.outer([-200, 0, 50, 170, 290, 410, 550], [1.0, 0, 0])
    assert flights(problem_of(points, [])) == pytest.approx([40, 40, 0, 0, 0, 0, 20], abs=0.5)


def test_every_machine_derives_the_same_plan():
    """UAVs compare digests of the plan, so a change to this one makes old and new software disagree."""
    rows = np.arange(80)
    points = np.column_stack([rows % 9 * 95 + rows * 37 % 23, rows // 9 * 95 + rows * 53 % 19, rows * 29 % 31]) * 1.0
    problem = problem_of(points, rows[rows * rows % 7 > 1], 120, 6, 40, step=0.01)
    centimetres = np.rint(plan(problem) * 100).astype("<i8")
    assert hashlib.sha256(centimetres.tobytes()).hexdigest()[:16] == "1cce7c3c7b3c85cd"
