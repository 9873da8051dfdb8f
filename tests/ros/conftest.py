import sys
from pathlib import Path

import pytest


@pytest.fixture
def start(tmp_path):
    """Starts `meshflock run --backend ros`, or a script or `-mMODULE`, and ends it after the test."""
    from ros.missions import MESHFLOCK, Run

    runs = []

    def start(*arguments, script=None, prefix=(), folder=None, **variables):
        if script:
            command = [sys.executable, script if str(script).startswith("-m") else Path(__file__).parent / script]
        else:
            command = [MESHFLOCK, "run", "--backend", "ros", "--out", "out", "--keep-received"]
        runs.append(Run([*prefix, *command, *arguments], folder or tmp_path / f"run{len(runs)}", variables))
        return runs[-1]

    yield start
    for run in runs:
        run.kill()
