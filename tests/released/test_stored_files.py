"""What version 0.1.0 stored still opens whole. Its own code wrote the files in `0.1.0`, so never make them anew.

Two were edited: the summary's paths start with `/FOLDER`, and of AdDiff-GT's checkpoint only the header is kept.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

from meshflock.core.tensors import read_tensors
from meshflock.dissemination.api import disseminate
from meshflock.relay.weights import FORMAT as DEVICE_WEIGHTS
from meshflock.results.summary import Summary
from meshflock.scenario.load import as_json, load_scenario, resolve
from meshflock.scenario.readers import read_formation
from meshflock.scenario.settings import Settings
from needs import need_module

STORED = Path(__file__).parent / "0.1.0"
SUMMARY = (STORED / "summary.json").read_text().replace("/FOLDER", str(STORED))


def within(now, then):
    """`now`, without the keys that have been added since."""
    if isinstance(then, dict):
        return {key: within(now[key], value) for key, value in then.items()}
    if isinstance(then, list):
        return [within(*pair) for pair in zip(now, then, strict=True)]
    return now


def assert_holds(network, arrays, prefix=""):
    stored = {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
    np.testing.assert_equal({name: each.numpy() for name, each in network.state_dict().items()}, stored)


@pytest.mark.parametrize(
    "read",
    [
        lambda: load_scenario(STORED / "mission.yaml"),
        lambda: resolve(Settings.model_validate(json.loads(SUMMARY)["scenario"]), Path("/")),
    ],
    ids=["as written", "from the summary"],
)
def test_a_scenario_means_what_it_meant(read):
    then = json.loads(SUMMARY)["scenario"]
    assert within(as_json(read()), then) == then


def test_a_summary_keeps_every_value():
    then = json.loads(SUMMARY)
    assert within(Summary.model_validate_json(SUMMARY).model_dump(mode="json"), then) == then


def test_a_devices_weights_open():
    arrays, facts = read_tensors(STORED / "device.safetensors", DEVICE_WEIGHTS)
    assert (facts, sum(each.size for each in arrays.values())) == ({"device": "a"}, 65 * 25 + 26 * 10)


def test_an_exported_policy_flies():
    formation = read_formation(STORED / "formation.csv")
    assert disseminate(formation, ["007"], 130, method="gnn", weights=STORED / "policy.onnx").ok


def test_a_policy_and_its_checkpoint_resume(tmp_path, monkeypatch):
    need_module("torch")
    from meshflock.training.dissemination import export, run
    from meshflock.training.dissemination.settings import Settings

    assert_holds(export.read_policy(STORED / "policy.safetensors"), load_file(STORED / "policy.safetensors"))
    checkpoint, written = shutil.copy(STORED / "policy-checkpoint.safetensors", tmp_path / run.CHECKPOINT), []
    monkeypatch.setattr(run, "write_policy", lambda actor, _: written.append(actor))  # Exporting takes seconds.
    run.train(Settings(imitation_rounds=1, ppo_rounds=1, episodes=1, field=1, width=4, varied=False), tmp_path)
    (actor,) = written
    assert_holds(actor, load_file(checkpoint), "actor/")


def test_a_checkpoint_of_addiff_gt_resumes(tmp_path, monkeypatch):
    need_module("torch")
    from meshflock.training.healing import meta

    header = (STORED / "addiff-gt-checkpoint.header").read_bytes()
    size = max(each["data_offsets"][1] for name, each in json.loads(header[8:]).items() if name != "__metadata__")
    (tmp_path / meta.CHECKPOINT).write_bytes(header + np.arange(size // 4, dtype="<f4").tobytes())
    written = []
    monkeypatch.setattr(meta, "exported_network", bytes)
    monkeypatch.setattr(meta, "write_library", lambda out, network, bands, starts, untrained: written.append(starts))
    meta.train(tmp_path, episodes=1)
    np.testing.assert_equal(written, [load_file(tmp_path / meta.CHECKPOINT)["library/starts"][1:]])
