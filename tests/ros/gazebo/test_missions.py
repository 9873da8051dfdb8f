import csv
import json
import math
import os
import signal

from needs import need_module

need_module("gz")
need_module("rclpy")

from ros.missions import IDS, running, write_endless_scenario, write_scenario


def summary_of(flight):
    return json.loads((flight.out / "summary.json").read_text())


def gazebo_of(flight):
    (server,) = (child for child in flight.process.children() if "gz sim" in " ".join(child.cmdline()))
    return server


def test_a_swarm_spreads_files_and_heals_in_gazebo(tmp_path, start):
    flight = start(write_scenario(tmp_path), "--backend", "gazebo")
    assert flight.wait() == 0, flight.stdout + flight.stderr

    summary = summary_of(flight)
    assert (summary["backend"], summary["heal"]["clusters"]) == ("gazebo", 1)
    assert summary["heal"]["closest_approach_m"] >= 5
    receptions = summary["radio"]["mesh"]["receptions"]
    assert min(receptions[fate] for fate in ("decoded", "out_of_range", "interference", "destroyed")) > 0
    assert (flight.out / "received/6/north.bin").read_bytes() == (tmp_path / "north.bin").read_bytes()
    tracks = {name: [] for name in IDS}
    for row in csv.DictReader((flight.out / "tracks.csv").read_text(encoding="utf-8").splitlines()):
        tracks[row["id"]].append([float(row[axis]) for axis in "xyz"])
    assert math.dist(tracks["a_b"][-1], tracks["5"][-1]) < 100 < math.dist(tracks["a_b"][0], tracks["5"][0])


def test_a_gazebo_that_dies_is_named_and_the_results_are_kept(tmp_path, start):
    flight = start(write_endless_scenario(tmp_path), "--backend", "gazebo")
    nodes = flight.until_flying()
    flight.until((flight.out / "received/a-b/north.bin").exists)
    gazebo_of(flight).kill()

    assert flight.wait() == 1
    assert "the back end failed: Gazebo was killed by signal 9" in str(summary_of(flight)["reasons"])
    assert summary_of(flight)["radio"]["mesh"]["frames_sent"] > 0
    assert not any(map(running, nodes))


def test_ctrl_c_leaves_no_gazebo(tmp_path, start):
    flight = start(write_endless_scenario(tmp_path), "--backend", "gazebo")
    flight.until((flight.out / "received/a-b/north.bin").exists)
    server = gazebo_of(flight)
    os.killpg(flight.process.pid, signal.SIGINT)

    flight.wait()
    assert "the run was interrupted" in str(summary_of(flight)["reasons"])
    assert not running(server)
    assert "Traceback" not in flight.stderr
