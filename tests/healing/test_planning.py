from dataclasses import replace

import numpy as np
import pytest

from healing.planning_cases import assert_heals, assert_safe, grid, parts, problem_of
from meshflock.core import plugins
from meshflock.core.errors import InputError
from meshflock.healing import direct
from meshflock.healing.planning import checked_plan, climb_clear, plan_healing

SPLIT_LINE = problem_of(grid(7, 1, 100), [3], 120, 6, 5, step=0.01)


@pytest.fixture
def plan_with(monkeypatch):
    def run(planner, problem=SPLIT_LINE):
        monkeypatch.setattr(plugins, "load", lambda group, name: planner)
        return plan_healing(problem, "mine")

    return run


def test_a_good_plan_is_measured_and_left_alone():
    plan = plan_healing(SPLIT_LINE, "direct")
    flights = np.linalg.norm(plan.targets - SPLIT_LINE.positions, axis=1)
    assert_heals(SPLIT_LINE, plan.targets)
    assert (plan.connected, plan.margin_kept, plan.repaired, plan.reason) == (True, True, False, None)
    assert (plan.longest_m, plan.total_m, plan.lower_bound_s) == pytest.approx((flights.max(), flights.sum(), 43))


@pytest.mark.parametrize(("row", "target"), [(0, (np.nan, 0, 1)), (0, (0, 0, -9)), (3, (300, 50, 1))])
def test_one_needless_bad_leg_is_held_and_the_rest_kept(plan_with, row, target):
    points = grid(7, 1, 100)
    good = points + np.outer([0, 10, 10, 0, -10, -10, 0], [0, 1, 0])
    proposed = good.copy()
    proposed[row] = target
    plan = plan_with(lambda _: proposed, problem_of(points, [3], 210, 6, 5))
    assert plan.repaired
    assert np.array_equal(plan.targets, good)


def test_a_plan_that_cannot_be_mended_is_replaced(plan_with):
    plan = plan_with(lambda problem: np.tile(problem.positions[3], (7, 1)))
    assert (plan.repaired, plan.margin_kept, plan.method) == (True, True, "mine")
    assert_heals(SPLIT_LINE, plan.targets)


def test_a_plug_in_is_rounded_and_cannot_move_the_starts(plan_with):
    def in_place(problem):
        problem.positions[:] = direct.plan(replace(problem, margin_m=7.0, resolution_m=0.0))
        return problem.positions

    plan = plan_with(in_place)
    assert not plan.repaired
    assert np.array_equal(SPLIT_LINE.positions, grid(7, 1, 100))
    assert_heals(SPLIT_LINE, plan.targets)


def test_a_safe_plan_that_misses_is_reported_and_not_replaced(plan_with):
    plan = plan_with(lambda problem: problem.positions)
    assert (plan.connected, plan.repaired, plan.longest_m) == (False, False, 0)
    assert "Try the 'direct' planner" in plan.reason


def test_a_plug_in_that_leaves_out_the_lost_rows_is_told_so(plan_with):
    with pytest.raises(InputError, match=r"'mine'.*\(6, 3\).*\(7, 3\)"):
        plan_with(lambda problem: problem.positions[~problem.lost])


def test_the_margin_is_given_up_before_the_connection():
    problem = problem_of(np.array([(0, 0, 0), (236, 0, 0), (118, 90, 0)], float), [], 120, 6, 5, pinned=[0, 1])
    plan = plan_healing(problem, "direct")
    assert (plan.connected, plan.margin_kept) == (True, False)
    assert len(parts(plan.targets, 120)) == 1
    assert "without the margin of 6 m: pinned" in plan.reason


CORRIDOR = ((0, -1), (400, -1), (400, 1), (0, 1))
RING = np.array([(50 * np.cos(angle), 50 * np.sin(angle), 1) for angle in np.arange(12) * np.pi / 6])
WIDE_NOTCH = ((-1, -1), (10, -1), (10, 900), (390, 900), (390, -1), (401, -1), (401, 910), (-1, 910))


@pytest.mark.parametrize(
    ("problem", "named"),
    [
        (problem_of(grid(2, 1, 200), [], pinned=[0, 1]), "pinned UAVs (2)"),
        (problem_of(grid(2, 1, 400), [], fence=WIDE_NOTCH), "Widen the fence"),
        (problem_of(grid(2, 1, 200), [], separation=130), "separation of 130 m keeps UAVs from closing to 120 m"),
        (problem_of(grid(3, 3, 0.5), [3, 4, 5], 0.6, 0.03, 0.5), "lost UAVs are obstacles"),
        (problem_of(grid(5, 1, 100), [1, 2, 3], 120, 0, 5, ceiling_m=2, fence=CORRIDOR), "Widen the fence"),
        (problem_of(grid(2, 1, 200), [], separation=130, pinned=[0, 1]), "no one constraint"),
        (
            problem_of(
                np.vstack([grid(2, 1, 300), RING, RING + np.array([300, 0, 0])]), range(2, 26), 120, 0, 20, ceiling_m=2
            ),
            "ceiling",
        ),
    ],
)
def test_when_nothing_connects_the_swarm_holds_and_the_reason_names_the_constraint(problem, named):
    plan = plan_healing(problem, "direct")
    assert not plan.connected
    assert np.array_equal(plan.targets, problem.positions)
    assert named in plan.reason


WALL = ((200, -5000), (600, -5000), (600, 5000), (200, 5000))


@pytest.mark.parametrize(
    ("limits", "named"), [({"no_fly": (WALL,)}, "no-fly zones"), ({"pinned": [1, 2]}, "pinned UAVs (2)")]
)
def test_what_can_be_joined_is_joined_with_the_margin(limits, named):
    problem = problem_of(np.outer([0, 150, 700, 900], [1.0, 0, 0]), [], 120, 6, 5, step=0.01, **limits)
    plan = plan_healing(problem, "direct")
    assert_safe(problem, plan.targets)
    assert (plan.clusters, parts(plan.targets, 114)) == (2, [{0, 1}, {2, 3}])
    assert plan.longest_m == pytest.approx(86 if "pinned" in limits else 43, rel=0.01)
    assert "stay split in 2 clusters" in plan.reason
    assert named in plan.reason


def test_a_free_uav_joins_two_pinned_ones_though_a_third_is_out_of_reach():
    points = np.array([(0, 0, 0), (200, 0, 0), (100, 300, 0), (2000, 0, 0)], float)
    plan = plan_healing(problem_of(points, [], 120, 6, 5, pinned=[0, 1, 3]), "direct")
    assert parts(plan.targets, 114) == [{0, 1, 2}, {3}]


def test_the_second_path_is_given_up_before_the_margin():
    problem = replace(problem_of(grid(3, 1, 100), [], 120, 6, 5, pinned=[0, 2]), two_connected=True)
    plan = plan_healing(problem, "direct")
    assert (plan.margin_kept, plan.two_connected, plan.longest_m) == (True, False, 0)
    assert "one more loss could split them: pinned" in plan.reason


def test_a_learned_planner_adapts_once_and_its_safe_plan_never_reaches_the_direct_planner(plan_with, monkeypatch):
    class Idle:
        require_adaptation = adapt = infer = asked = 0

        def __call__(self, problem):
            self.asked += 1
            return problem.positions

    monkeypatch.setattr(direct, "Search", None)
    plan = plan_with(planner := Idle())
    assert (planner.asked, plan.connected, plan.repaired) == (1, False, False)


def test_proposals_that_round_alike_give_the_same_plan():
    proposed = direct.plan(SPLIT_LINE)
    noise = np.random.default_rng(0).uniform(-1e-3, 1e-3, proposed.shape)
    first, second = (checked_plan(SPLIT_LINE, each, "mine") for each in (proposed, proposed + noise))
    assert np.array_equal(first.targets, second.targets)
    assert (second.repaired, second.reason) == (False, None)


def tight_grid(lost, range_m=0.6, **more):
    return problem_of(grid(7, 7, 0.5), lost, range_m, 0.05 * range_m, 0.5, step=0.01, **more)


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("range_m", [0.6, 0.8])
def test_a_tight_grid_heals_after_climbing_clear(range_m, seed):
    rng = np.random.default_rng(seed)
    lost = rng.random((7, 7)) < (0.0, 0.3)[seed % 2]
    lost[rng.choice(range(1, 6), 1 + seed % 5, replace=False)] = True
    problem = tight_grid(np.flatnonzero(lost), range_m, ceiling_m=3.0)
    climb = climb_clear(problem)
    assert_safe(problem, climb.targets)
    assert np.array_equal(climb.targets[:, :2], problem.positions[:, :2])
    after = replace(problem, positions=climb.targets)
    assert_heals(after, plan_healing(after, "direct").targets)


@pytest.mark.parametrize("layers", [2, 3])
def test_a_tight_stack_climbs_clear_one_layer_at_a_time(layers):
    points = np.vstack([grid(5, 3, 0.5) + np.array([0, 0, 0.5 * layer]) for layer in range(layers)])
    problem = problem_of(points, np.flatnonzero(points[:, 0] == 1), 0.6, 0.03, 0.5, step=0.01)
    for _ in range(layers):
        climb = climb_clear(problem)
        assert_safe(problem, climb.targets)
        problem = replace(problem, positions=climb.targets)
    assert_heals(problem, plan_healing(problem, "direct").targets)


def test_a_climb_stops_at_the_ceiling_and_leaves_pinned_uavs():
    problem = tight_grid(range(21, 28), ceiling_m=1.555, pinned=[0])
    climb = climb_clear(problem)
    assert_safe(problem, climb.targets)
    assert climb.longest_m == pytest.approx(0.55)


def test_no_climb_is_offered_that_would_not_help():
    assert climb_clear(tight_grid(range(21, 28), ceiling_m=1.0)) is None
    assert climb_clear(tight_grid(range(21, 28), range_m=0.4)) is None


@pytest.mark.parametrize("seed", range(60))
def test_any_small_problem_gets_a_safe_plan_that_says_what_it_achieves(seed):
    """Lattice points make exact ties, shared lines and pairs at the separation common."""
    rng = np.random.default_rng(seed)
    points = np.unique(rng.integers(0, (9, 4, 2), (rng.integers(1, 12), 3)), axis=0) * 40.0
    count, zone = len(points), ((130, -50), (150, -50), (150, 70), (130, 70))
    limits = {"ceiling_m": rng.choice([40, np.inf]), "no_fly": (zone,) * rng.integers(2), "step": rng.choice([0, 0.01])}
    lost, pinned = (np.flatnonzero(rng.random(count) < 0.25) for _ in range(2))
    problem = problem_of(points, lost, 100, rng.choice([0, 5]), rng.choice([0, 5, 40]), pinned=pinned, **limits)
    ranges, speeds = rng.choice([80.0, 120.0], count), rng.choice([1.0, 4.0], count)
    problem = replace(problem, range_m=ranges, speeds_m_s=speeds, two_connected=seed % 3 == 0)

    plan, alive = plan_healing(problem, "direct"), ~problem.lost
    assert_safe(problem, plan.targets)
    assert not plan.repaired
    assert plan.clusters == len(parts(plan.targets[alive], ranges[alive])) <= len(parts(points[alive], ranges[alive]))
    if plan.reason is None and alive.sum() > 1:
        assert_heals(problem, plan.targets)
        assert plan.duration_s >= plan.lower_bound_s - 1e-6
