import subprocess
import sys

import numpy as np
import pytest

from meshflock.core.errors import InputError
from meshflock.relay.network import DenseTask
from meshflock.relay.tasks import find_task
from relay.layouts import blob_task, blobs, clusters, write_devices

INPUTS, LABELS = blobs(6)


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        ((INPUTS[:0], LABELS[:0]), "device 'b' has no data"),
        ((INPUTS, LABELS[:5]), "device 'b' has 6 inputs but 5 targets"),
        ((INPUTS[:, :3], LABELS), r"inputs of device 'b' have the shape \(3,\), and the test set's \(4,\)"),
        ((INPUTS, LABELS + 0.5), "targets of device 'b' must be class numbers"),
        ((INPUTS, -LABELS), "targets of device 'b' must be class numbers"),
        ((["x"], ["y"]), r"data of device 'b' is not \(inputs, targets\)"),
        (None, r"data of device 'b' is not \(inputs, targets\)"),
    ],
)
def test_bad_data_is_refused_by_the_devices_name(data, problem):
    with pytest.raises(InputError, match=problem):
        blob_task("ab", b=data)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (None, "there is no task file"),
        ("x = 1", r"must define `task\(devices, seed\)`"),
        ("def task(devices, seed):\n    return {}['north']", r"task\.py, line 2: KeyError: 'north'"),
        ("def task(:", "SyntaxError"),
        ("from relay.layouts import blob_task\ntask = lambda ids, seed: blob_task(ids[:2])", "no data for device 'd2'"),
    ],
)
def test_a_task_file_that_cannot_be_used_is_refused(tmp_path, text, problem):
    if text:
        (tmp_path / "task.py").write_text(text)
    with pytest.raises(InputError, match=problem):
        find_task(clusters((0, 0)), tmp_path / "task.py", None, "iid", 0)


def test_the_built_in_gradient_and_score_are_pytorchs():
    torch = pytest.importorskip("torch")
    task = DenseTask({"a": blobs(7, 1)}, blobs(200))
    model = task.first + np.random.default_rng(0).normal(0, 0.3, len(task.first)).astype(np.float32)
    module = torch.nn.Sequential(torch.nn.Linear(4, 25), torch.nn.ReLU(), torch.nn.Linear(25, 3))
    module.load_state_dict({name: torch.tensor(values) for name, values in task.weights(model).items()})
    inputs, labels = map(torch.tensor, task.data["a"])
    torch.nn.functional.cross_entropy(module(inputs), labels).backward()
    for name, gradient in task.weights(task.gradient("a", model, 0)).items():
        assert gradient == pytest.approx(module.get_parameter(name).grad.numpy(), abs=1e-5)
    right = module(torch.tensor(task.test.inputs)).argmax(dim=1).numpy() == task.test.targets
    assert task.scores(np.tile(model, (40, 1))).tolist() == [right.mean()] * 40


def test_the_built_in_model_needs_no_pytorch(tmp_path):
    words = ["relay", str(write_devices(tmp_path / "d.csv", clusters((0, 0), (18, 0)))), "--rounds", "3"]
    program = f"import sys; sys.modules['torch'] = None; from meshflock.cli.main import app; app({words})"
    assert "worst device" in subprocess.check_output([sys.executable, "-c", program], text=True)
