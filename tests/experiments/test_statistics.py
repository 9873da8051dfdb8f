import numpy as np
import pytest
from scipy import stats

from meshflock.experiments.statistics import mean, ratio, win_rates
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
