import math

import numpy as np
import pytest

from meshflock.safety.checker import Breach, Rules, breaches, clearance

OPEN_SKY = Rules(5.0, -math.inf, math.inf)
# A square with a notch cut into it from the north, between x = 40 and x = 60, down to y = 30.
NOTCHED = ((0, 0), (100, 0), (100, 100), (60, 100), (60, 30), (40, 30), (40, 100), (0, 100))


def judge(rules, *legs):
    starts, targets = np.array(legs, float).transpose(1, 0, 2)
    return breaches(rules, starts, targets).tolist()


def test_crossing_legs_are_flagged_even_if_the_uavs_would_cross_at_different_times():
    assert judge(OPEN_SKY, [(0, 0, 0), (200, 0, 0)], [(190, -10, 0), (190, 10, 0)]) == [Breach.SEPARATION] * 2
    assert judge(OPEN_SKY, [(0, 0, 0), (200, 0, 0)], [(190, -10, 5), (190, 10, 5)]) == [0, 0]


def test_following_into_a_place_that_another_uav_should_have_left_is_flagged():
    assert judge(OPEN_SKY, [(0, 0, 0), (20, 0, 0)], [(20, 0, 0), (40, 0, 0)]) == [Breach.SEPARATION] * 2


def test_a_uav_that_holds_is_an_obstacle_and_is_never_flagged():
    rules = Rules(5.0, 0.0, 10.0, NOTCHED)
    outside_every_limit = [(10, -1, -1), (10, -1, -1)]
    assert judge(rules, outside_every_limit, [(1, 1, 0), (30, 1, 0)]) == [0, Breach.SEPARATION]


@pytest.mark.parametrize(("target", "flagged"), [((-3, 0, 0), False), ((0, 9, 0), False), ((0.01, 9, 0), True)])
def test_a_pair_that_starts_too_close_may_not_close_further(target, flagged):
    assert judge(OPEN_SKY, [(0, 0, 0), target], [(2, 0, 0), (2, 0, 0)]) == [Breach.SEPARATION * flagged, 0]


@pytest.mark.parametrize(
    ("start", "target", "flagged"),
    [
        ((10, 10), (90, 10), False),
        ((10, 50), (90, 50), True),  # both ends are inside
        ((10, 30), (90, 30), False),  # along the bottom of the notch
        ((30, 40), (50, 20), False),  # through one corner
        ((20, 30), (80, 30.01), True),
        ((40, 100), (60, 100), True),  # from corner to corner, across the mouth
        ((0, 0), (100, 0), False),
        ((90, 90), (100.001, 90), True),
        ((-1, 50), (10, 50), True),
    ],
)
@pytest.mark.parametrize("fence", [NOTCHED, NOTCHED[::-1], (*NOTCHED, NOTCHED[0])])
def test_the_whole_leg_keeps_to_the_fence(fence, start, target, flagged):
    assert judge(Rules(0.0, 0.0, 9.0, fence), [(*start, 1), (*target, 1)]) == [Breach.FENCE * flagged]


@pytest.mark.parametrize(
    ("start", "target", "flagged"),
    [(15, 20, False), (15, 20.01, True), (15, 9.99, True), (0, 5, False), (5, 4, True), (25, 24, False), (0, 21, True)],
)
def test_a_leg_may_not_leave_the_height_band_or_go_further_out(start, target, flagged):
    assert judge(Rules(0.0, 10.0, 20.0), [(0, 0, start), (1, 0, target)]) == [Breach.HEIGHT * flagged]


@pytest.mark.parametrize("value", [math.nan, math.inf])
def test_a_uav_with_no_finite_target_is_flagged_and_counts_as_holding(value):
    found = judge(OPEN_SKY, [(0, 0, 0), (value, 0, 0)], [(-20, 1, 0), (-1, 1, 0)])
    assert found == [Breach.NOT_FINITE, Breach.SEPARATION]


@pytest.mark.parametrize(
    ("start", "target", "flagged"),
    [
        ((50, 120), (50, 30), False),  # down the notch
        ((50, 120), (50, 29.99), True),
        ((-10, 10), (110, 10), True),  # both ends are outside
        ((0, -10), (0, 110), False),  # along a side
        ((10, 10), (-10, 10), True),
        ((190, 5), (220, 5), True),  # the second zone
    ],
)
def test_no_part_of_a_leg_enters_a_no_fly_zone(start, target, flagged):
    rules = Rules(0.0, 0.0, 9.0, no_fly=(NOTCHED, ((200, 0), (210, 0), (210, 10))))
    assert judge(rules, [(*start, 1), (*target, 1)]) == [Breach.NO_FLY * flagged]


def test_one_leg_can_break_several_rules():
    found = judge(Rules(5.0, 0.0, 2.0, NOTCHED), [(10, 50, 0), (90, 50, 3)], [(80, 50, 0), (80, 50, 0)])
    assert found == [Breach.SEPARATION | Breach.FENCE | Breach.HEIGHT, 0]


def test_clearance_matches_sampled_legs():
    rng = np.random.default_rng(0)
    shares = np.linspace(0, 1, 201)[:, None]
    for case in range(300):
        # Small whole numbers make parallel, collinear and empty legs common.
        a, b, c, d = rng.integers(0, 3, (4, 3)).astype(float) if case % 2 else rng.uniform(0, 2, (4, 3))
        sampled = np.linalg.norm((a + shares * (b - a))[:, None] - (c + shares * (d - c)), axis=2).min()
        assert sampled - 0.018 <= clearance(a, b, c[None], d[None]) <= sampled + 1e-12


def test_clearance_sees_long_legs_cross_at_a_tiny_angle():
    start, end = np.array([0, -1e-5, 0]), np.array([1000, 1e-5, 0])
    starts, targets = np.array([[0, 9, 0], [0, 1e-5, 0]]), np.array([[5, 9, 0], [1000, -1e-5, 0]])
    assert clearance(start, end, starts, targets) < 1e-12
    assert clearance(start, end, starts[:0], targets[:0]) == math.inf
