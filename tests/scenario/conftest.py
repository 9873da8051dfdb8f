from pathlib import Path

import pytest

SAMPLES = Path(__file__).parents[3] / "shared" / "samples"


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write


@pytest.fixture
def sample():
    def sample(name):
        if not (SAMPLES / name).exists():
            pytest.skip(f"the sample {name} is absent")
        return SAMPLES / name

    return sample
