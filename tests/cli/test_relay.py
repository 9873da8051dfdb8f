import json

import numpy as np
import pytest

from commands import invoke
from meshflock.core.errors import InputError
from relay.layouts import PAPER_LIKE, clusters, write_devices, write_idx


def test_the_json_has_the_track_and_both_accuracies_and_repeats_with_the_seed(tmp_path):
    devices = write_devices(tmp_path / "d.csv", PAPER_LIKE.devices)
    words = (
        "relay",
        devices,
        "--wall",
        "30,0,30,15",
        "--rounds",
        30,
        "--speed",
        2,
        "--data",
        write_idx(tmp_path),
        "--json",
    )
    first, again, other = (json.loads(invoke(*words, "--seed", seed).stdout) for seed in (1, 1, 2))
    assert first == again != other
    assert np.linalg.norm(np.diff(first["track"], axis=0), axis=1).max() == pytest.approx(2)
    assert (len(first["track"]), first["groups"]) == (30, [list(range(23))])
    assert 0.3 < first["worst_device_accuracy"] <= first["accuracy"]


def test_a_group_out_of_reach_is_a_missed_goal(tmp_path):
    devices = write_devices(tmp_path / "d.csv", clusters((0, 0), (18, 0), (36, 0), (60, 0, -40)))
    result = invoke("relay", devices, "--altitude", 20, "--rounds", 2)
    assert (result.exit_code, "worst device" in result.stdout) == (1, True)
    assert "can reach d9, d10, d11" in result.stderr


def test_the_benchmark_writes_every_table_and_figure(tmp_path):
    near, far = clusters((0, 0), (18, 0)), clusters((0, 0), (100, 0))
    files = "--devices", write_devices(tmp_path / "near.csv", near), "--field", write_devices(tmp_path / "far.csv", far)
    sizes = "--seeds", 1, "--layouts", 1, "--rounds", 40, "--crowd", 9
    result = invoke(
        "bench", "relay", "--data", write_idx(tmp_path), *files, *sizes, "--out", tmp_path / "out", "--json"
    )
    paper, mixing, _, _, disjoint, field, speed = (table["rows"] for table in json.loads(result.stdout)["tables"])
    errors = {row["method"]: row["consensus error"]["value"] for row in paper}
    assert errors["fully connected"] < errors["eq. 18"] < errors["no UAV"]
    assert mixing[1]["mean rate"]["value"] > mixing[0]["mean rate"]["value"]
    assert disjoint[0]["times fewer"]["value"] == 1 < disjoint[5]["times fewer"]["value"]
    assert field[2]["disjoint: worst device, %"]["value"] > field[0]["disjoint: worst device, %"]["value"]
    assert [row["devices"] for row in speed] == [23, 9]
    assert (tmp_path / "out" / "bench.html").read_text().count('class="plotly-graph-div"') == 5


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        (("--part", "mixng"), "Did you mean 'mixing'"),
        (("--data", "absent"), "no data folder absent"),
        (("--wall", "1,2,3,4"), "--devices"),
    ],
)
def test_the_benchmark_refuses_bad_input(tmp_path, options, problem):
    with pytest.raises(InputError, match=problem):
        invoke("bench", "relay", *options, "--out", tmp_path)
