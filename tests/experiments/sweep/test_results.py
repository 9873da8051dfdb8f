import numpy as np
import pytest
from scipy import stats

from experiments.sweep.sweeping import rows, written
from meshflock.experiments.sweep import journal
from meshflock.experiments.sweep.comparison import compare
from meshflock.experiments.sweep.journal import Record
from meshflock.experiments.sweep.load import load_sweep
from meshflock.experiments.sweep.report import write_report
from meshflock.experiments.sweep.run import run_sweep

parquet = pytest.importorskip("pyarrow.parquet")
NASTY = "=1+1<script>$x^{$"
TEXT = f"""
name: '{NASTY}'
heal: {{uavs: 20}}
methods: {{ours: {{method: direct}}, '{NASTY}': {{method: cen}}}}
vary: {{lost_percent: [40, 60]}}
seeds: 6
metrics: [steps]
"""
STEPS = {
    ("ours", 40): [10, 20, 30, 40, 50, 60],
    (NASTY, 40): [12, 20, 29, 47, "missed", "raised"],
    ("ours", 60): [1, 2, 3, 4, 5, "missed"],
    (NASTY, 60): [2, 4, 6, 8, 10, 12],
}


@pytest.fixture
def sweep(tmp_path):
    return load_sweep(written(tmp_path, TEXT))


@pytest.fixture
def records(sweep):
    steps = {case.id: STEPS[case.variant.method, case.variant.point[0]][case.seed] for case in sweep.cases()}
    return {
        case: Record(each, {"steps": 999.0}, NASTY, NASTY)._replace(**{"metrics": {}} if each == "raised" else {})
        if isinstance(each, str)
        else Record("ok", {"steps": float(each)})
        for case, each in steps.items()
    }


def test_differences_are_paired_and_misses_and_failures_are_counted_apart(sweep, records):
    found = {(each.method, *each.where): each for each in compare(sweep, records)}
    theirs = found[NASTY, 40]
    assert (theirs.cases, theirs.missed, theirs.failed, theirs.mean.value) == (6, 1, 1, 27)
    assert theirs.difference == pytest.approx(
        (2, *stats.ttest_rel([12, 20, 29, 47], [10, 20, 30, 40]).confidence_interval(), 4)
    )
    assert (theirs.wins, theirs.ties, theirs.losses, theirs.win_rate.value) == (1, 1, 3, 0.2)
    assert (found[NASTY, 60].wins, found[NASTY, 60].ratio) == (1, pytest.approx((2, 2, 2, 5)))
    assert found["ours", None].mean.value == np.mean([10, 20, 30, 40, 50, 60, 1, 2, 3, 4, 5])
    assert (found["ours", None].best_share, found["ours", None].difference) == (10 / 12, None)


def test_failures_are_grouped_by_cause_after_the_results(tmp_path, sweep, records):
    for number, case in enumerate(case for case in sweep.cases() if case.variant.method == NASTY):
        records[case.id] = Record("error", {}, f"index {number} is out of bounds")
    write_report(sweep, records, compare(sweep, records), tmp_path / "page.html", tmp_path / "figures")
    page = (tmp_path / "page.html").read_text()
    assert page.count("is out of bounds") == 1
    assert page.rindex("<img") < page.index("<summary>12 cases of")


def test_the_tables_are_tidy_text_stays_text_and_only_failures_are_retried(tmp_path, sweep, records):
    out = tmp_path / "out"
    out.mkdir()
    journal.adopt(out, sweep, update=False)
    with journal.appending(out) as append:
        for each in records.items():
            append(*each)
    assert run_sweep(sweep, out).ran == 0
    table = parquet.read_table(out / "cases.parquet")
    types = [str(table.schema.field(name).type) for name in ("lost_percent", "seed", "steps", "total_m", "machine")]
    assert (table.num_rows, types) == (24, ["double", "int64", "double", "double", "string"])
    assert set(table["method"].to_pylist()) == {"ours", NASTY}
    for name in "cases.csv", "comparisons.csv":
        assert {row["method"] for row in rows(out, name)} == {"ours", f"'{NASTY}"}
    assert "<script>" not in (out / "report.html").read_text()
    assert "&lt;script&gt;$x^{$" in (out / "figures" / "steps.svg").read_text()
    assert b"/Type3" not in (out / "figures" / "steps.pdf").read_bytes()
    (out / "figures" / "mine.svg").touch()
    retried = run_sweep(sweep, out, retry_failed=True)
    assert (retried.ran, retried.failed, (out / "figures" / "mine.svg").exists()) == (1, [], True)
