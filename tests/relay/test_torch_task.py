import json
import runpy
from pathlib import Path

import numpy as np
import pytest

from commands import invoke
from meshflock.core.errors import InputError
from meshflock.relay.api import relay
from meshflock.scenario.load import load_scenario
from meshflock.sim.mission import run
from relay.layouts import blob_data, blob_task, blobs, clusters

torch = pytest.importorskip("torch")

from safetensors.torch import load_file  # noqa: E402
from torch import nn  # noqa: E402

from meshflock.relay.torch_task import TorchTask  # noqa: E402

EXAMPLE = Path(__file__).parents[2] / "examples" / "own_model"
DEVICES = clusters((0, 0), (18, 0))


def test_a_module_learns_just_as_the_built_in_network_does():
    dense, module = blob_task(DEVICES.ids), nn.Sequential(nn.Linear(4, 25), nn.ReLU(), nn.Linear(25, 3))
    module.load_state_dict({name: torch.tensor(values) for name, values in dense.weights(dense.first).items()})
    ours, theirs = (relay(DEVICES, task=task, rounds=15) for task in (dense, TorchTask(module, dense.data, dense.test)))
    for name, values in ours.weights["d4"].items():
        assert theirs.weights["d4"][name] == pytest.approx(values, abs=1e-4)
    assert theirs.accuracy == pytest.approx(ours.accuracy)


def test_batch_norm_dropout_and_frozen_layers_work_and_repeat():
    torch.manual_seed(0)
    module = nn.Sequential(nn.Linear(4, 8).requires_grad_(False), nn.BatchNorm1d(8), nn.Dropout(0.2), nn.Linear(8, 3))
    task = TorchTask(module, blob_data(DEVICES.ids), blobs(90), batch_size=6)
    first, second = (relay(DEVICES, task=task, rounds=40) for _ in range(2))
    weights = first.weights["d0"]
    assert first.worst_device_accuracy > 0.9
    assert all((second.weights["d0"][name] == values).all() for name, values in weights.items())
    assert (weights["0.weight"] == module[0].weight.numpy()).all()
    inner = module[0](torch.tensor(task.test.inputs)).numpy()
    assert weights["1.running_mean"] == pytest.approx(inner.mean(axis=0), abs=0.2)
    assert not module[1].running_mean.any()


def test_a_regression_with_its_own_loss_and_score():
    def line(count, seed):
        inputs = np.random.default_rng(seed).normal(size=(count, 2))
        return inputs, inputs @ [[2.0], [-1.0]]

    data, loss = {name: line(5, row) for row, name in enumerate(DEVICES.ids)}, nn.functional.mse_loss
    task = TorchTask(nn.Linear(2, 1), data, line(1500, 99), loss=loss, score=lambda *pair: -loss(*pair))
    result = relay(DEVICES, task=task, rounds=60)
    assert result.weights["d5"]["weight"][0] == pytest.approx([2, -1], abs=0.02)
    assert -1e-3 < result.worst_device_accuracy < 0


def test_data_that_the_module_cannot_take_is_refused_by_name():
    inputs, labels = blobs(6)
    with pytest.raises(InputError, match="cannot take the data of device 'b'"):
        TorchTask(nn.Linear(4, 3), {"a": (inputs, labels), "b": (inputs, labels + 5)}, blobs(9))
    with pytest.raises(InputError, match="cannot take the data of device 'a'"):
        TorchTask(nn.Linear(5, 3), {"a": (inputs, labels)}, blobs(9))


def test_the_example_learns_and_its_saved_weights_load_into_its_module(tmp_path):
    words = ["relay", EXAMPLE / "devices.csv", "--task", EXAMPLE / "task.py", "--rounds", "100", "--out", tmp_path]
    result = json.loads(invoke(*words, "--json").stdout)
    assert result["worst_device_accuracy"] > 0.9
    example = runpy.run_path(str(EXAMPLE / "task.py"))
    module, (inputs, kinds) = example["network"](), example["recordings"](torch.arange(90) % 3)
    module.load_state_dict(load_file(tmp_path / "weights" / "fan-2.safetensors"))
    assert (module(inputs).argmax(dim=1) == kinds).double().mean() > 0.85


def test_the_example_flies_as_a_mission():
    result = run(load_scenario(EXAMPLE / "mission.yaml"))
    assert result.summary.ok
    assert result.summary.relay.worst_device_accuracy > 0.9
    assert result.recording.weights["pump-1"]["0.weight"].shape == (8, 1, 7)
