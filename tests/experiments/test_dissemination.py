import numpy as np
import pytest

from dissemination.physics import formation
from meshflock.core.errors import InputError
from meshflock.core.progress import silent
from meshflock.dissemination.api import disseminate
from meshflock.dissemination.schedule import Schedule, Turn
from meshflock.experiments.dissemination.plots import compare
from meshflock.experiments.dissemination.study import study
from meshflock.experiments.dissemination.trials import BASELINES, BOUND, ORACLE, Setting, Trials


@pytest.mark.parametrize("payload", ["bundle", "coded"])
def test_no_method_beats_the_bound_and_a_batch_counts_as_the_command_does(payload):
    trials, setting = Trials(3, 0, silent), Setting(10, 3, payload)
    for method in *BASELINES, "gnn", "schedule", ORACLE:
        assert (trials.slots(method, setting) >= trials.slots(BOUND, setting)).all()
    alone = [
        disseminate(formation(case.positions), case.holders.tolist(), 250, payload="bundle", method="round-robin").slots
        for case in trials.cases(setting, "benchmark", 3)
    ]
    assert trials.slots("round-robin", Setting(10, 3)).tolist() == alone


def test_a_run_that_never_ends_is_a_failure_and_not_a_figure():
    trials = Trials(2, 0, silent)
    trials.policies["mute"] = Schedule([Turn(np.array([], np.int64))])
    ((_, mean, failed),) = compare(trials, "", ["mute"], {"": Setting(3, 1)}).rows
    assert (mean.cases, failed) == (0, 2)


def test_the_papers_sweeps_are_drawn():
    result = study(["moving"], [6], 1, [], 1, None, 0, silent)
    assert [figure.layout.title.text.split(".")[0] for figure in result.figures] == [
        f"Figure {number}" for number in ("7a", "7b", "8", "9a", "9b")
    ]
    assert all(row[-1] == 0 for table in result.tables[:4] for row in table.rows)


def test_bad_options_are_refused(tmp_path):
    (tmp_path / "junk.onnx").write_text("junk")
    for parts, sizes, model, message in [
        (["movin"], [10], None, "'moving'"),
        (["moving"], [500], None, "2 to 100"),
        (["moving"], [10], tmp_path / "junk.onnx", "junk.onnx"),
    ]:
        with pytest.raises(InputError, match=message):
            study(parts, sizes, 1, [], 1, model, 0, silent)
