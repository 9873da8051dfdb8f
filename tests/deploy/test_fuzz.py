import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("atheris")

FUZZER = Path(__file__).parents[2] / "tools" / "fuzz_frames.py"


def test_no_input_from_the_air_crashes_a_program(tmp_path):
    ended = subprocess.run([sys.executable, FUZZER, tmp_path, "-runs=20000", "-seed=1"], capture_output=True, text=True)
    assert ended.returncode == 0, (ended.stdout + ended.stderr)[-5000:]
    assert "Done 20000 runs" in ended.stderr
