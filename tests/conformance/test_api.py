import re
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from meshflock.conformance.api import ConformanceError, check
from meshflock.core import plugins
from meshflock.core.bundled import MODELS
from meshflock.core.errors import InputError

GROUPS = {
    "policy": "policies",
    "healing-planner": "healing_planners",
    "relay-planner": "relay_planners",
    "channel-model": "channel_models",
}
FAULTY, NETWORKS = Path(__file__).with_name("faulty.py"), Path(__file__).with_name("faulty_networks.py")
NEEDS_TORCH = pytest.mark.skipif(not find_spec("torch"), reason="PyTorch is not installed")
FAULTS = {
    "policy": {
        "policy_for_all": r"shape \(9,\), not \(6,\)",
        "policy_of_booleans": "neither SILENT, ANYONE nor",
        "policy_of_strangers": "neither SILENT, ANYONE nor",
        "policy_of_nans": "not finite",
        "policy_at_random": "not deterministic",
        "policy_by_place": "depends on the batch",
        "policy_peeks": "depends on the batch",
        "policy_scribbles": "changed its input `tables.rows`",
        "policy_moves_the_layout": "changed its input `known.layout.positions`",
        "policy_never_sends": "has not spread",
        "schedule_of_strangers": "no UAV's row",
        "schedule_of_senders": "names no listener",
        "ReturnsNothing": "True or False, not None",
        "NeedsNeighbours": r"ZeroDivisionError.*outsider.py, line \d+",
        "SharesState": "depends on the batch",
        "missing": "has no attribute 'missing'",
    },
    "healing-planner": {
        "healer_of_survivors": r"shape \(2, 3\), not \(3, 3\)",
        "healer_in_place": "changed its input `problem.positions`",
        "healer_of_nans": "not finite",
        "healer_at_random": "not deterministic",
        "healer_seeded_at_import": "answers otherwise",
        "healer_of_pins": "moved a lost or pinned UAV",
        "healer_remembers": "what `adapt` left behind",
        "healer_adapts_an_array": "not bytes",
    },
    "relay-planner": {
        "relay_of_one": r"shape \(45, 1, 3\), not \(45, 2, 3\)",
        "relay_jumps": "further in a round",
        "relay_dives": "height_m",
        "relay_in_place": "changed its input `starts`",
        "relay_at_random": "not deterministic",
        "relay_of_nans": "not finite",
    },
    "channel-model": {
        "channel_of_one_number": r"shape \(\), not \(56,\)",
        "channel_of_logarithms": "not finite",
        "channel_of_complex_gains": "no array of numbers",
        "channel_counts": "not deterministic",
        "channel_seeds_each_call": "depends on the batch",
        "channel_in_place": "changed its input `links.starts`",
    },
}
NETWORK_FAULTS = {
    "Column": r"shape \(30, 1\), not one of shape \(30,\)",
    "MeanOfNothing": "not finite",
    "Noisy": "not deterministic",
    "AcrossTheBatch": "depends on the batch",
    "InPlace": "changed its input `tables.own`",
    "Detached": "gives no gradient",
    "Branches": "cannot be exported",
    "LooseTensor": "differs from its export",
}


def caught(kind, name, fault):
    with pytest.raises(ConformanceError, match=f"'{name}' of the package outsider 0.3 .*{fault}"):
        check(kind, name)


@pytest.mark.parametrize(("kind", "entry"), [(kind, entry) for kind, faults in FAULTS.items() for entry in faults])
def test_each_usual_fault_is_caught_and_named(install, kind, entry):
    install(GROUPS[kind], FAULTY, mine=entry)
    caught(kind, "mine", FAULTS[kind][entry])


@NEEDS_TORCH
@pytest.mark.parametrize("entry", NETWORK_FAULTS)
def test_each_usual_fault_of_a_network_is_caught_and_named(install, entry):
    install("policies", NETWORKS, **{entry: entry})
    caught("policy", entry, NETWORK_FAULTS[entry])


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        pytest.param(kind, name, marks=[NEEDS_TORCH] if name.startswith("addiff") else [])
        for kind, group in GROUPS.items()
        for name in plugins.names(group)
        if not plugins.is_added(group, name)
    ],
)
def test_our_own_plug_ins_conform(kind, name):
    assert len(check(kind, name, other_process=False)) >= 2


def test_the_batch_policy_in_the_manual_conforms(install):
    manual = (Path(__file__).parents[2] / "docs" / "extending.md").read_text()
    (source,) = (block for block in re.findall(r"(?s)```python\n(.*?)```", manual) if "def every_third" in block)
    install("policies", source, mine="every_third")
    assert check("policy", "mine", other_process=False)


def test_the_users_own_files_shadow_no_module_in_the_other_process(tmp_path, monkeypatch):
    (tmp_path / "numpy.py").write_text("raise ImportError('this is not NumPy')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [path for path in sys.path if path])
    assert check("channel-model", "free-space")


def test_a_wrong_request_is_no_verdict_on_the_plug_in():
    for kind, name, options, cure in (
        ("polcy", "gnn", {}, "Did you mean 'policy'"),
        ("policy", "gn", {}, "Did you mean 'gnn'"),
        ("relay-planner", "tour", {"weights": "file"}, "takes no weights"),
        ("policy", "turns", {"weights": MODELS / "gnn" / "gnn.onnx"}, "for the method 'gnn'"),
    ):
        with pytest.raises(InputError, match=cure) as raised:
            check(kind, name, **options)
        assert raised.type is InputError
