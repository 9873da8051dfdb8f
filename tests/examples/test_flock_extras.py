"""The example package, installed as a user would and taken through its README. One test, so that it trains once."""

import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from meshflock.deploy.programs.manifest import SCENARIO
from needs import need_module

for module in "torch", "pip", "gz", "rclpy":
    need_module(module)

EXAMPLE = Path(__file__).parents[2] / "examples" / "flock_extras"
BRIEFLY = "--imitation-rounds 1 --ppo-rounds 1 --episodes 2 --paper"


def test_a_new_network_goes_from_training_to_a_bundle(tmp_path):
    project, site, board = shutil.copytree(EXAMPLE, tmp_path / "project"), tmp_path / "site", tmp_path / "board"
    board.mkdir()
    (board / "torch.py").write_text("raise ImportError('there is no PyTorch on board')")

    def python(command, *paths):
        variables = {"PYTHONPATH": os.pathsep.join(map(str, (*paths, site, os.environ.get("PYTHONPATH", site))))}
        arguments = [sys.executable, "-m", *command.split()]
        done = subprocess.run(arguments, cwd=project, env=os.environ | variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def flown(backend):
        python(f"meshflock run mission.yaml --backend {backend} --out {backend}", board)
        summary = json.loads((project / backend / "summary.json").read_text())
        assert summary["disseminate"]["methods"] == ["pooled"]
        assert {flight["method"] for flight in summary["heal"]["flights"]} == {"huddle"}
        assert summary["relay"]["method"] == "shuttle"

    python("pip install --isolated --no-index --no-deps --no-build-isolation --no-cache-dir --target ../site .")
    assert "4 passed" in python("pytest tests --deselect tests/test_conformance.py::test_it_conforms[policy-pooled]")
    # Training checks the network first.
    python(f"meshflock train dissemination --network pooled --out runs/pooled {BRIEFLY}")
    exported = (project / "runs/pooled/policy.onnx").read_bytes()
    assert str(tmp_path).encode() not in exported
    table = python("meshflock bench dissemination --parts hovering --size 4 --runs 2 --model runs/pooled/policy.onnx")
    assert all(f" {name} " in table for name in ("pooled", "polite", "hazy"))
    python("meshflock sweep sweep.yaml --workers 1 --out swept", board)
    cases = list(csv.DictReader((project / "swept" / "cases.csv").read_text("utf-8-sig").splitlines()))
    assert {case["status"] for case in cases if case["radio_model"] == "free-space"} == {"ok"}
    assert ("pooled", "hazy", "ok") in {(case["method"], case["radio_model"], case["status"]) for case in cases}
    flown("gazebo")
    flown("udp")
    python("meshflock deploy mission.yaml --out bundles --no-autopilot", board)
    shutil.rmtree(project / "runs")
    on_board = project / "bundles" / "uav-0" / SCENARIO
    assert (on_board.parent / json.loads(on_board.read_text())["disseminate"]["weights"]).read_bytes() == exported
    python(f"meshflock check {on_board.relative_to(project)}", board)
