"""The commands as users run them: in a process of their own, from another folder."""

import csv
import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import yaml

from meshflock.core.bundled import DEMO

MESHFLOCK = Path(sys.executable).with_name("meshflock")
FORMATION = "id,x,y,z\n1,0,0,30\nnorth é,90,5,30\n007,180,0,32\n4,270,5,30\n"
MISSION = {
    "swarm": {"formation": "formation.csv"},
    "radio": {"loss": 0.05},
    "disseminate": {"files": [{"path": "tile.bin", "holder": 1}, {"path": "empty", "holder": 4}]},
    "damage": [{"at_s": 2, "lost": ["007"]}],
}


@pytest.fixture
def meshflock(tmp_path):
    (tmp_path / "formation.csv").write_text(FORMATION, "utf-8")
    (tmp_path / "tile.bin").write_bytes(np.random.default_rng(0).bytes(70_000))
    (tmp_path / "empty").touch()

    def command(*arguments, **sections):
        (tmp_path / "mission.yaml").write_text(yaml.safe_dump(MISSION | sections))
        return subprocess.run([MESHFLOCK, *map(str, arguments)], cwd=tmp_path, capture_output=True, encoding="utf-8")

    return command


def summary_in(folder):
    return json.loads((folder / "summary.json").read_bytes())


def test_the_demo_spreads_its_tiles_heals_twice_and_learns(meshflock, tmp_path):
    ended = meshflock("demo", "--out", "out")
    assert ended.returncode == 0, ended.stderr
    assert str(tmp_path / "out/report.html") in ended.stdout
    summary = summary_in(tmp_path / "out")
    flights = summary["heal"]["flights"]
    assert len(flights) == 2
    assert summary["disseminate"]["finished_s"] > flights[-1]["start_s"]
    assert len(summary["disseminate"]["files"]) == len(list(DEMO.parent.glob("tiles/*.jpg"))) == 40
    assert summary["relay"]["worst_device_accuracy"] > 0.85


def test_a_run_prints_its_summary_and_keeps_what_each_uav_decoded(meshflock, tmp_path):
    ended = meshflock("run", "mission.yaml", "--out", "out", "--keep-received", "--json", "--seed", 5)
    assert ended.returncode == 0, ended.stderr
    summary = json.loads(ended.stdout)
    assert summary == summary_in(tmp_path / "out")
    assert [summary[key] for key in ("format", "ok", "backend", "seed", "believed_lost")] == [
        1,
        True,
        "sim",
        5,
        ["007"],
    ]
    for uav in "1", "north é", "4":
        for name in "tile.bin", "empty":
            assert (tmp_path / "out/received" / uav / name).read_bytes() == (tmp_path / name).read_bytes()
    with (tmp_path / "out/tracks.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert [row["id"] for row in rows if float(row["t"]) == summary["duration_s"]] == ["1", "north é", "4"]

    again = meshflock("run", "mission.yaml", "--out", "out")
    assert (again.returncode, again.stdout) == (2, "")
    assert "--overwrite" in again.stderr
    assert summary_in(tmp_path / "out") == summary


def test_a_file_that_only_the_destroyed_held_is_named(meshflock, tmp_path):
    ended = meshflock("run", "mission.yaml", "--out", "out", damage=[{"at_s": 0, "lost": [1]}])
    assert ended.returncode == 1
    assert "tile.bin" in ended.stderr
    assert summary_in(tmp_path / "out")["disseminate"]["lost_files"] == ["tile.bin"]


@pytest.mark.parametrize(
    ("arguments", "sections", "message"),
    [
        (["run", "gone.yaml"], {}, "gone.yaml"),
        (["run", "mission.yaml"], {"radio": {"range_m": -1}}, "mission.yaml, line"),
        (["run", "mission.yaml", "--backend", "smi"], {}, "Did you mean 'sim'"),
        (["heal", "formation.csv", "--lost", "7", "--range", 120], {}, "no id '7' in formation.csv"),
        (["bench", "--small", "inference"], {}, "Put them after it"),
    ],
)
def test_bad_input_ends_with_status_2_before_anything_is_written(meshflock, tmp_path, arguments, sections, message):
    ended = meshflock(*arguments, **sections)
    assert (ended.returncode, ended.stdout) == (2, "")
    assert message in ended.stderr
    assert "Traceback" not in ended.stderr
    assert not (tmp_path / "runs").exists()


def test_check_prints_positions_in_file_order(meshflock):
    checked = json.loads(meshflock("check", "mission.yaml", "--json").stdout)
    assert list(checked["positions"].items())[1:3] == [("north é", [90, 5, 30]), ("007", [180, 0, 32])]
    assert checked["fence"] is None


def test_ctrl_c_leaves_readable_results(meshflock, tmp_path):
    meshflock("check", "mission.yaml", damage=[{"at_s": 500_000, "lost": [1]}])
    command = [MESHFLOCK, "run", "mission.yaml", "--out", "out", "--keep-received"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as flight:
        while flight.poll() is None and not (tmp_path / "out/received/4/tile.bin").exists():
            time.sleep(0.02)
        flight.send_signal(signal.SIGINT)
        _, errors = flight.communicate()
    assert flight.returncode == 1
    assert "Traceback" not in errors
    assert summary_in(tmp_path / "out")["reasons"][0] == "the run was interrupted"
    assert all((tmp_path / "out" / name).stat().st_size for name in ("tracks.csv", "run.mcap", "report.html"))


def test_the_inference_benchmark_counts_its_missions(meshflock, tmp_path):
    ended = meshflock("bench", "inference", "--missions", 4, "--uavs", 30, "--json", "--out", "out")
    rows = json.loads(ended.stdout)["tables"][0]["rows"]
    assert [(row["damage"], row["exact at the end"]) for row in rows] == [("scattered", 2), ("crater", 2)]
    assert "Damage inference" in (tmp_path / "out/bench.html").read_text()
