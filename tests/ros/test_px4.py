"""Whole missions on the stand-in autopilot, or on real PX4 if MESHFLOCK_TEST_PX4 names one."""

import json

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from needs import need_module, private_network

need_module("rclpy")
need_module("pymavlink")

from deploy.airfield import REAL_PX4, sitl_in
from ros.missions import IDS, running, write_scenario


def chain(folder, ids, strike, first_instance):
    swarm = {"formation": {"positions": {name: [20 * k, 0, 6] for k, name in enumerate(ids)}}}
    files = [{"path": "north.bin", "holder": ids[0]}, {"path": "south.bin", "holder": ids[-1]}]
    return write_scenario(
        folder,
        swarm=swarm,
        radio={"range_m": 30},
        disseminate={"files": files},
        damage=[strike],
        px4={"first_instance": first_instance},
    )


def check_healed(run, survivors):
    summary = json.loads((run.out / "summary.json").read_text())
    assert summary["ok"]
    assert len(list(run.out.glob("received/*/*"))) >= 2 * survivors
    rows = np.loadtxt(run.out / "tracks.csv", delimiter=",", skiprows=1, usecols=(0, 2, 3, 4), encoding="utf-8")
    instants = [rows[rows[:, 0] == t, 1:] for t in np.unique(rows[:, 0])]
    assert min(pdist(positions).min() for positions in instants) > 5
    assert len(instants[-1]) == survivors
    assert np.diff(np.sort(instants[-1][:, 0])).max() < 30
    return summary


def test_six_heal_after_an_autopilot_is_killed_in_flight(start, tmp_path):
    # The strike takes nobody, and only keeps the mission going until the autopilot has been killed.
    scenario = chain(tmp_path, IDS, {"at_s": 8, "lost": []}, first_instance=200)
    run = start(scenario, "--backend", "px4", "--px4", sitl_in(tmp_path), prefix=private_network())
    run.until_flying()
    processes = run.process.children(recursive=True)
    next(each for each in processes if "-i 202 " in " ".join(each.cmdline())).kill()
    assert run.wait() == 0, run.stderr
    assert check_healed(run, survivors=5)["believed_lost"] == ["a_b"]
    assert "a_b is out of the mission: lost its autopilot" in run.stderr
    assert not any(map(running, processes))


@pytest.mark.skipif(not REAL_PX4, reason="only real PX4 flies in Gazebo, and MESHFLOCK_TEST_PX4 names it")
def test_x500s_heal_in_gazebo(start, tmp_path):
    scenario = chain(tmp_path, IDS[:3], {"at_s": 2, "lost": [IDS[1]]}, first_instance=210)
    run = start(scenario, "--backend", "px4", "--px4", sitl_in(tmp_path), "--world", "field", prefix=private_network())
    assert run.wait() == 0, run.stderr
    assert check_healed(run, survivors=2)["believed_lost"] == [IDS[1]]
