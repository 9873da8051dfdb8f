import numpy as np
import pytest
from scipy import stats

from meshflock.experiments.statistics import mean, pooled_mean, pooled_ratio, ratio, share, win_rates
from meshflock.experiments.study import Study, Table

NAN = float("nan")


def test_a_mean_leaves_failures_out_and_has_students_interval():
    estimate = mean([1, 2, NAN, 6])
    assert estimate == pytest.approx((3, *stats.ttest_1samp([1, 2, 6], 0).confidence_interval(), 3))


def test_a_ratio_keeps_the_pairs():
    ours = np.random.default_rng(0).uniform(1, 100, 30)
    assert ratio([*(2 * ours), 5], [*ours, NAN]) == pytest.approx((2, 2, 2, 30))


def test_a_failure_never_wins_and_a_tie_wins_for_both():
    assert win_rates([[1, 5, NAN, NAN], [1, 4, 9, NAN]]) == [0.25, 0.75]


def test_a_page_keeps_text_as_text_and_its_json_is_strict(tmp_path):
    Study("<b>", [Table("t", ["<script>", "steps"], [["<img>", mean([])]])]).write(tmp_path)
    assert not any(tag in (tmp_path / "bench.html").read_text() for tag in ("<b>", "<script>", "<img>"))
    assert "NaN" not in (tmp_path / "bench.json").read_text()


def test_points_that_share_seeds_are_not_taken_for_more_evidence():
    one = [1, 2, 6, 4]
    assert pooled_mean([one] * 5) == pytest.approx((*mean(one)[:3], 20))


def test_a_pooled_ratios_interval_holds_the_truth_19_times_in_20():
    draws, held = np.random.default_rng(0), 0
    for _ in range(1000):
        theirs = draws.normal(10, 1, 12) + draws.normal(0, 1, (3, 12))
        found = pooled_ratio(2 * theirs + draws.normal(0, 2, 12), theirs)
        held += found.low < 2 < found.high
    assert 930 < held < 970


@pytest.mark.parametrize("hits", [0, 3, 10])
def test_a_share_has_wilsons_interval(hits):
    bounds = stats.binomtest(hits, 10).proportion_ci(method="wilson")
    assert share([*(np.arange(10) < hits), NAN]) == pytest.approx((hits / 10, *bounds, 10))
