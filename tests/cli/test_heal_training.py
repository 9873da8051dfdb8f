import json

import pytest

from commands import invoke
from meshflock.core.errors import InputError

meta = pytest.importorskip("meshflock.training.healing.meta")


def run(*words):
    return json.loads(invoke(*words, "--json").stdout)


def test_training_resumes_in_its_folder_and_refuses_other_settings(tmp_path, monkeypatch):
    monkeypatch.setattr(meta, "BANDS", (12,))
    monkeypatch.setattr(meta, "exported_network", bytes)
    assert run("train", "healing", "--episodes", 2, "--out", tmp_path) == {"library": str(tmp_path)}
    library = (tmp_path / "starts.safetensors").read_bytes()
    run("train", "healing", "--episodes", 2, "--out", tmp_path)
    with pytest.raises(InputError, match="episodes 2, not 3"):
        run("train", "healing", "--episodes", 3, "--out", tmp_path)
    assert (tmp_path / "starts.safetensors").read_bytes() == library


def test_the_meta_start_needs_fewer_steps_than_a_random_one(tmp_path):
    times, missions = run("bench", "adaptation", "--uavs", 100, "--cases", 4, "--out", tmp_path)["tables"]
    (row,) = [row for row in times["rows"] if (row["adapting"], row["quality"]) == ("every weight", "within 10%")]
    assert row["cases"] == 8
    assert 2 * row["meta steps"] < row["random steps"]
    assert missions["rows"][0]["repaired"] == 0
    assert "random start, every weight" in (tmp_path / "bench.html").read_text()
