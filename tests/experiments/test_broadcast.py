import json
from collections import defaultdict

import numpy as np

from commands import invoke


def replayed(load):
    """The receptions that the exported frames alone give, by the textbook formula."""
    positions, by_phase, total = np.array(load["positions"]), defaultdict(list), 0
    power = (load["range_m"] / (np.linalg.norm(positions[:, None] - positions, axis=2) + np.eye(len(positions)))) ** 2
    for phase, sender, _ in load["frames"]:
        by_phase[phase].append(sender)
    for senders in by_phase.values():
        on_air = sorted(set(senders))
        sinr = power[senders] / (power[on_air].sum(axis=0) - power[senders] + 10**-0.1)
        total += np.delete(sinr >= 10**0.1, on_air, axis=1).sum()
    return total


def test_the_exported_workloads_are_the_ones_that_were_timed(tmp_path):
    options = ["--size", "20", "--seconds", "2", "--repeats", "1", "--workloads", "--json", "--out", str(tmp_path)]
    rows = json.loads(invoke("bench", "broadcast", *options).stdout)["tables"][0]["rows"]
    loads = json.loads((tmp_path / "workloads.json").read_text())["workloads"]
    assert [load["name"] for load in loads] == [row["workload"] for row in rows] == ["turns", "random", "all to all"]
    assert [sender for _, sender, _ in loads[0]["frames"]] == list(range(20)) * 10
    for load, row in zip(loads, rows, strict=True):
        assert len(load["frames"]) == row["frames"]
        assert replayed(load) == load["receptions"] == row["receptions"] > 0
