from dataclasses import replace

import numpy as np
import pytest

from healing.planning_cases import problem_of
from meshflock.healing.addiff.loss import TERMS, Emphasis, loss, widest_excess_m
from meshflock.healing.addiff.survivors import survivors_of, tree_after, with_obstacles
from meshflock.scenario.damage import Arena, split_case

EMPHASIS = Emphasis(haste_m=8.0, cushion_m=3.0)
TWO = np.array([[0.0, 0, 10], [100, 2, 10], [200, 0, 10]])


def judged(problem, legs):
    survivors, legs = survivors_of(problem), np.array(legs, float)
    terms, gradient = loss(survivors, with_obstacles(survivors, legs), tree_after(survivors, legs), EMPHASIS)
    return dict(zip(TERMS, terms, strict=True)), gradient


@pytest.mark.parametrize("seed", range(4))
def test_the_gradient_is_that_of_the_five_terms(seed):
    rng = np.random.default_rng(seed)
    positions, lost = split_case(Arena.usual(100), "scattered", 55, seed, "tuning")
    problem = problem_of(positions, np.flatnonzero(lost), rng.uniform(100, 130, 100), separation=30.0)
    problem = replace(problem, speeds_m_s=rng.uniform(1, 3, 100))
    legs = rng.normal(0, 25, (45, 3))
    terms, gradient = judged(problem, legs)
    assert min(terms.values()) > 0
    for way in rng.normal(0, 1e-5, (5, 45, 3)):
        ahead, behind = (sum(judged(problem, legs + sign * way)[0].values()) for sign in (1, -1))
        assert (ahead - behind) / 2 == pytest.approx((gradient[:45] * way).sum(), rel=1e-5, abs=1e-10)


def test_an_open_link_pulls_its_ends_together_before_anything_moves():
    terms, gradient = judged(problem_of(TWO, [1]), np.zeros((2, 3)))
    assert terms["connectivity"] == pytest.approx((200 - 120 + 3) ** 2 / 2)
    assert gradient[:2, 0] == pytest.approx([-83, 83], abs=0.1)


def test_a_connected_plan_pays_only_for_its_flights():
    terms, _ = judged(problem_of(TWO, [1]), [[45, 0, 0], [-45, 0, 0]])
    assert [name for name, value in terms.items() if value] == ["manoeuvre"]


def test_a_leg_is_pushed_off_a_lost_uav_and_out_of_a_no_fly_zone():
    legs = [[150, 0, 0], [0, 0, 0]]
    assert judged(problem_of(TWO, [1], separation=5.0), legs)[1][0, 1] > 0
    zone = ((40, -30), (60, -30), (60, 1), (40, 1))
    assert judged(problem_of(TWO, [1], no_fly=(zone,)), legs)[1][0, 1] < 0


def test_only_a_link_with_a_moving_end_needs_the_spare():
    survivors = survivors_of(problem_of(np.array([[0.0, 0, 0], [120, 0, 0], [400, 0, 0]]), []))
    link, legs = np.array([[0, 1]]), np.zeros((3, 3))
    assert widest_excess_m(survivors, legs, link, 0.1) == 0
    legs[1, 0] = -0.04
    assert widest_excess_m(survivors, legs, link, 0.1) == pytest.approx(0.06)
