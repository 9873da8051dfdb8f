import json

import numpy as np
import pytest
from typer.testing import CliRunner

from meshflock.cli.main import app
from meshflock.core import plugins
from meshflock.core.errors import BackendError, InputError
from meshflock.experiments import speed
from meshflock.experiments.timings import PARTS, coding, files, start
from meshflock.experiments.timings.feature import Feature, command
from meshflock.experiments.timings.setting import Setting
from meshflock.scenario.layout import read_layout


def features_of(parts, folder):
    return list(speed._features(parts, Setting(folder, False, 0), lambda *_: None))


def bench(monkeypatch, folder, *features):
    monkeypatch.setattr(start, "features", lambda _: features)
    monkeypatch.setattr(speed, "importing", lambda name: (name, lambda: 0.25))
    ended = CliRunner().invoke(app, ["bench", "--part", "start", "--out", str(folder)])
    return ended, {each["title"]: each["rows"] for each in json.loads((folder / "bench.json").read_text())["tables"]}


def taking(*seconds):
    return iter(seconds).__next__


def test_a_row_holds_medians_after_a_warm_up_and_their_ratios(monkeypatch, tmp_path):
    short = Feature("short", "bare", taking(99, 0.1, 0.1, 0.1), taking(99, 0.2, 0.7, 0.3), taking(5))
    long = Feature("long", "bare", taking(2), command=taking(8), simulated_s=lambda: 80, long=True)
    ended, tables = bench(monkeypatch, tmp_path, short, long)
    assert (ended.exit_code, list(tables)) == (0, ["Speed"])
    assert [list(row.values()) for row in tables["Speed"][1:]] == [
        ["short", 0.3, 5, "bare", 0.1, 3, 20, None],
        ["long", None, 8, "bare", 2, 4, None, 10],
    ]


@pytest.mark.parametrize(("repeats", "median_s"), [(None, 5), (1, 5), (5, 3)])
def test_slow_work_is_repeated_only_if_that_is_asked_for(repeats, median_s):
    assert speed._median_s(taking(5, 4, 3, 2, 1), 0, repeats) == median_s


def test_what_cannot_run_or_fails_is_listed_and_the_rest_is_timed(monkeypatch, tmp_path):
    def crash():
        raise BackendError("it broke")

    missing = Feature("missing", "bare", lambda: 1, command=command("check", tmp_path / "absent.csv"))
    sound = Feature("sound", "bare", lambda: 1, lambda: 2)
    ended, tables = bench(monkeypatch, tmp_path, missing, Feature("broken", "bare", lambda: 1, crash), sound)
    assert isinstance(ended.exception, BackendError)
    assert [row["feature"] for row in tables["Speed"][1:]] == ["sound"]
    assert "absent.csv" in tables["Not timed here"][0]["why"]
    assert tables["Failed"] == [{"feature": "broken", "why": "it broke"}]


def test_an_unknown_part_is_refused_before_anything_is_written(tmp_path):
    ended = CliRunner().invoke(app, ["bench", "--part", "heeling", "--out", str(tmp_path / "out")])
    assert isinstance(ended.exception, InputError)
    assert "Did you mean 'healing'" in str(ended.exception)
    assert not (tmp_path / "out").exists()


def test_every_installed_planner_and_policy_has_a_row(tmp_path):
    names = [feature.name.partition(",")[0] for feature in features_of(PARTS, tmp_path)]
    for verb, group in ("heal", "healing_planners"), ("disseminate", "policies"), ("relay", "relay_planners"):
        assert {f"{verb} {name}" for name in plugins.names(group)} <= set(names)


@pytest.mark.parametrize("part", ["files", "healing", "policies", "relay", "coding", "results", "link"])
def test_a_part_s_work_and_its_limit_run(part, tmp_path):
    feature = features_of([part], tmp_path)[-1]
    assert feature.python() > 0
    assert feature.bare() > 0


@pytest.mark.parametrize("form", files._FORMATS, ids=lambda form: form.name)
def test_each_format_is_timed_on_a_file_that_holds_the_swarm(form, tmp_path):
    positions = np.array([[0.0, 0.0, 30.0], [70.25, 5.0, 42.5], [150.0, 99.0, 10.0]])
    form.write(path := tmp_path / f"swarm.{form.suffix}", positions)
    read = read_layout(path)
    found = read.formation.positions if form.points == "UAVs" else read.route
    assert found - found[0] == pytest.approx(positions - positions[0], abs=0.05)
    assert form.parse(path)


def test_the_timed_decoding_recovers_what_was_encoded():
    plain = np.random.default_rng(0).integers(256, size=(2, 32, coding._PAYLOAD_BYTES), dtype=np.uint8)
    plain.flags.writeable = False
    assert np.array_equal(coding._decoded(coding._encoded(plain, 64)), plain)
