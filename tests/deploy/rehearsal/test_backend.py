import json

import psutil
import pytest

from meshflock.core.errors import InputError
from meshflock.sim import mission
from sim.flying import chain, files, require_healed, scenario


def test_the_deployed_programs_rehearse_a_whole_mission_and_leave_nothing_running(tmp_path):
    flown = scenario(
        chain(5),
        {"speed_m_s": 15},
        radio={"loss": 0.1, "phase_s": 0.005},
        disseminate=files(tmp_path, 0, 4, size=30_000, at_s=3),
        damage=[{"at_s": 2, "lost": [2]}],
        faults=[{"at_s": 1, "kind": "restart", "uavs": [4]}, {"at_s": 3, "kind": "station_restart"}],
        relay={"devices": {"positions": {"a": [0, 40, 0], "b": [15, 40, 0]}}, "rounds": 5},
        time_limit_s=150,
    )
    before, processes = set(psutil.Process().children(recursive=True)), []

    def count(_):
        processes.append(len(set(psutil.Process().children(recursive=True)) - before))

    result = mission.run(flown, backend="udp", out=tmp_path / "out", keep_received=True, progress=count)
    require_healed(result)
    assert max(processes) > len(flown.vehicle_ids) + len(flown.devices) + 1
    assert set(psutil.Process().children(recursive=True)) <= before
    for row in "0134":
        for name in "from-0.bin", "from-4.bin":
            assert (tmp_path / "out" / "received" / row / name).read_bytes() == (tmp_path / name).read_bytes()
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    assert (summary["backend"], summary["relay"]["rounds"]) == ("udp", 5)
    mesh = summary["radio"]["mesh"]["receptions"]
    assert mesh["out_of_range"]
    assert mesh["random_loss"] / (mesh["random_loss"] + mesh["decoded"]) == pytest.approx(0.1, abs=0.06)


def test_a_swarm_that_does_not_fit_in_memory_is_refused_before_anything_starts(tmp_path):
    with pytest.raises(InputError, match="GB of memory"):
        mission.run(scenario({"grid": [100, 100], "spacing_m": 80}), backend="udp", out=tmp_path / "out")
    assert not (tmp_path / "out").exists()
