import os
import subprocess
import sys
from pathlib import Path

import pytest

from ros.needs import need_module, private_network


def test_pytorch_differentiates():
    need_module("torch")
    import torch

    point = torch.tensor([1.0, -2.0], requires_grad=True)
    (point @ point).backward()
    assert point.grad.numpy().tolist() == [2.0, -4.0]


def test_gazebo_drops_a_box(tmp_path):
    need_module("gz")
    # Gazebo's discovery listens on every interface whatever GZ_IP says.
    fall = subprocess.run(
        [*private_network(), sys.executable, Path(__file__).with_name("falling_box.py")],
        env=os.environ | {"GZ_IP": "127.0.0.1", "HOME": str(tmp_path)},
        stdout=subprocess.PIPE,
        timeout=120,
        check=True,
    )
    assert float(fall.stdout.split()[-1]) == pytest.approx(100 - 10 * 2**2 / 2, abs=0.2)
