import json

import pytest

from meshflock.results import folder
from meshflock.results.folder import write_results
from results.made_up import made_up

FILES = ["report.html", "run.mcap", "summary.json", "tracks.csv"]


def names(path):
    return sorted(entry.name for entry in path.iterdir())


def test_a_run_leaves_its_four_files(tmp_path):
    write_results(tmp_path, *made_up())
    assert names(tmp_path) == FILES


def test_the_summary_is_strict_json(tmp_path):
    recording, summary = made_up()
    summary.heal.closest_approach_m = float("inf")
    summary.scenario = {"name": "Überflug", "limit": float("nan")}
    write_results(tmp_path, recording, summary)
    written = json.loads((tmp_path / "summary.json").read_bytes(), parse_constant=pytest.fail)
    assert written["heal"]["closest_approach_m"] is None
    assert written["scenario"] == {"name": "Überflug", "limit": None}


def test_an_interrupted_write_leaves_the_summary_and_no_half_file(tmp_path, monkeypatch):
    def interrupted(file, recording):
        file.write(b"t,id")
        raise KeyboardInterrupt

    monkeypatch.setattr(folder, "write_tracks", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_results(tmp_path, *made_up())
    assert names(tmp_path) == ["summary.json"]
