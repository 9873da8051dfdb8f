import contextlib
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from experiments.sweep.sweeping import line_of, written
from meshflock.core.bundled import CONFIG
from meshflock.core.errors import InputError
from meshflock.experiments.sweep.load import load_sweep

MISSION = "swarm: {formation: line.csv}\nradio: {loss: 0.3}\ndamage: [{at_s: 1, lost: [1]}]\n"


@pytest.fixture
def folder(tmp_path):
    written(tmp_path, line_of(4), "site/line.csv")
    written(tmp_path, MISSION, "site/mission.yaml")
    return tmp_path


def test_any_key_is_varied_and_a_path_is_relative_to_the_file_that_has_it(folder):
    written(folder, line_of(5), "longer.csv")
    text = """
        scenario: site/mission.yaml
        methods: {plain: {heal.method: direct}, sturdy: {heal.two_connected: true}}
        groups: {four: {seeds: 7 to 8}, five: {set: {swarm.formation: longer.csv, radio.loss: 0}}}
        vary:
          damage[0].lost: [[1], [1, 2]]
          damage[0].at_s: [2, 3.5]
        seeds: [4]
    """
    sweep = load_sweep(written(folder, text))
    cases = list(sweep.cases())
    assert len({case.id for case in cases}) == len(cases) == sweep.size == 2 * 4 * 3
    first, last = sweep.variants[0], sweep.variants[-1]
    assert (first.point, first.fixed["radio.loss"], first.seeds) == (("[1]", 2.0), 0.3, (7, 8))
    assert (last.fixed["swarm.formation"], last.seeds, last.settings.heal.two_connected) == ("longer.csv", (4,), True)
    assert (last.settings.damage[0].lost, last.settings.damage[0].at_s) == (("1", "2"), 3.5)
    assert set(sweep.inputs.contents) == {"site/line.csv", "longer.csv"}


@pytest.mark.parametrize(
    ("text", "label"),
    [("", "direct"), ("vary: {radio.loss: [0]}", "direct"), ("vary: {heal.method: [direct]}", "default")],
)
def test_a_sweep_with_no_methods_names_the_cases_own(folder, text, label):
    assert load_sweep(written(folder, f"scenario: site/mission.yaml\n{text}")).methods == [label]


def test_a_case_keeps_its_id_until_what_decides_it_changes(folder, tmp_path_factory):
    def ids(text, where=folder):
        return {case.id for case in load_sweep(written(where, f"scenario: site/mission.yaml\n{text}")).cases()}

    first = ids("vary: {radio.loss: [0.1]}\nseeds: 2")
    assert first < ids("# more\nvary: {radio.loss: [0.2, 0.10]}\nseeds: 3")
    moved = shutil.copytree(folder, tmp_path_factory.mktemp("moved") / "copy")
    assert first == ids("vary: {radio.loss: [0.1]}\nseeds: 2", moved)
    written(folder, line_of(4, 90), "site/line.csv")
    assert not first & ids("vary: {radio.loss: [0.1]}\nseeds: 2")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seeds: 3", "exactly one of"),
        ("heal:\nrelay:", "line 2, relay: .*exactly one of"),
        ("swarm: {formation: a.csv}", "this is a scenario"),
        ("heal:\nformat: 2", "line 2, format"),
        ("heal:\nmethod: [sidr]", "Did you mean 'methods'"),
        ("heal:\nmethods: [sdir]", "Did you mean 'sidr'"),
        ("heal:\nmethods: [cen, cen]", "listed twice"),
        ("heal:\nmethods: [cen]\nreference: sidr", "line 3, reference"),
        ("heal:\nmetrics: [step]", "Did you mean 'steps'"),
        ("heal:\nseeds: 0", "0 seeds"),
        ("heal:\nseeds: 99999999999", "Give from 1 to"),
        ("heal:\nseeds: 400000\nmethods: [cen, sidr]", "800,000 cases"),
        ("heal: {uavs: 5}", r"line 1, heal.uavs"),
        ("heal: {formation: site/line.csv, uavs: 20}", "no effect beside `formation`"),
        ("heal: {formation: site/line.csv, lost: [9]}", "heal.lost"),
        ("heal:\nvary: {uav: [20]}", "line 2, vary.uav: unknown key. Did you mean 'uavs'"),
        ("heal:\nvary: {uavs: 20}", "should be a list"),
        ("heal:\nvary: {range_m: [90, 90.0]}", "repeats an earlier point"),
        ("heal:\nvary: {method: [cen]}\nmethods: [sidr]", "Set each key in one place"),
        ("heal:\ninputs: [gone]", r"inputs\[0\].*cannot be read"),
        ("scenario: gone.yaml", "line 1, scenario: .*cannot be read"),
        ("scenario: site/mission.yaml\nmethods: [sidr]", "a sweep's `heal`"),
        ("scenario: site/mission.yaml\nvary: {seed: [1]}", "Use `seeds`"),
        ("scenario: site/mission.yaml\nvary: {radio: {loss: [0]}}", "whole key on one line"),
        ("scenario: site/mission.yaml\nvary: {radio.loss: [0, 2]}", "sweep.yaml, line 2, vary.radio.loss: .* '2'"),
        ("scenario: site/mission.yaml\nvary: {raido.loss: [0]}", "line 2, .*Did you mean 'radio'"),
        ("scenario: site/mission.yaml\nvary: {'damage[1].at_s': [0]}", r"item \[1\] that is not there"),
        ("scenario: site/mission.yaml\nvary: {time_limit_s: [0.5]}", "mission.yaml, line 3, .*time_limit_s = 0.5"),
    ],
)
def test_a_wrong_file_is_refused_with_its_place(folder, text, message):
    with pytest.raises(InputError, match=message):
        load_sweep(written(folder, text))


KEYS = "methods", "vary", "groups", "seeds", "set", "uavs", "lost", "lost[0]", "metrics", "reference", "a.b", "inputs"
TREES = st.recursive(
    st.sampled_from(["", "~", "20", "cen", "all of", "-1", "1e999"]),
    lambda inner: (
        st.lists(inner.filter(bool), max_size=2).map(lambda items: f"[{', '.join(items)}]")
        | st.dictionaries(st.sampled_from(KEYS), inner, max_size=2).map(
            lambda keyed: "{" + ", ".join(f"'{key}': {value}" for key, value in keyed.items()) + "}"
        )
    ),
    max_leaves=5,
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.dictionaries(st.sampled_from(["heal", *KEYS[:4]]), TREES, max_size=2))
def test_any_shape_of_file_is_read_or_refused(tmp_path_factory, sections):
    text = "".join(f"{key}: {value}\n" for key, value in ({"heal": "{uavs: 20}"} | sections).items())
    with contextlib.suppress(InputError):
        assert load_sweep(written(tmp_path_factory.getbasetemp(), text)).size > 0


def test_the_examples_load_and_the_papers_study_has_its_8000_swarms():
    sizes = {path.stem: load_sweep(path).size for path in (CONFIG / "sweeps").glob("*.yaml")}
    assert sizes["healing-paper"] == 5 * 8000
