import csv
import json
import random
from collections import Counter

import pytest

from meshflock.core.errors import InputError
from meshflock.deploy.programs.deployment import deploy
from meshflock.deploy.programs.record import write_record
from meshflock.deploy.rehearsal.virtual import VirtualField, Weather
from meshflock.sim.block_store import DiskStore
from sim.flying import chain, scenario


def until(field, condition):
    while not condition(status := field.ask()):
        assert field.t < 200
        field.run(0.25)
    return status


def test_two_files_of_one_name_are_counted_and_recorded_apart_and_a_second_flight_has_its_own_log(tmp_path):
    mission = scenario(chain(3), {"speed_m_s": 15}, radio={"phase_s": 0.05})
    *uavs, station = bundles = deploy(mission, tmp_path / "bundles", autopilot=False).bundles
    field = VirtualField(bundles, Weather(loss=0.1), 0, mission.formation.positions * (1, 1, 0))
    for row in 0, 2:
        (uavs[row] / "outbox" / "IMG.JPG").write_bytes(bytes([row]) * 30_000)
    for _ in range(2):
        until(field, lambda status: not status["unfit"])
        field.ask("start")
        until(field, lambda status: status["settled"] and status["files"] == 2)
        assert [len(list((uav / "inbox").iterdir())) for uav in uavs] == [2, 2, 2]
        field.ask("land")
        until(field, lambda status: status["stage"] == "landed")
        field.run(1)
    _, log = sorted(station.glob("logs/*"))
    summary = write_record(mission, log, tmp_path / "out")
    assert (summary.ok, summary.landed) == (True, True)
    assert [(file.name, file.survivors_with_it) for file in summary.disseminate.files] == [
        ("IMG.JPG", 3),
        ("IMG.JPG (2)", 3),
    ]
    heights = [float(row["z"]) for row in csv.DictReader((tmp_path / "out" / "tracks.csv").open()) if row["id"] == "0"]
    assert (heights[0], heights[-1]) == (30, 0)


def test_a_uav_that_comes_back_is_no_loss_in_the_record_and_one_that_does_not_is(tmp_path):
    mission = scenario(chain(3, spacing=50), radio={"phase_s": 0.05})
    bundles = deploy(mission, tmp_path / "bundles", autopilot=False).bundles
    field = VirtualField(bundles, Weather(), 0)
    until(field, lambda status: not status["unfit"])
    field.ask("start")
    until(field, lambda status: status["settled"])
    field.kill(0), field.kill(2)
    until(field, lambda status: status["machines"][0]["lost"] and status["machines"][2]["lost"])
    field.run(1)
    field.start(2)
    until(field, lambda status: not status["machines"][2]["lost"])
    heal = write_record(mission, next(bundles[3].glob("logs/*")), tmp_path / "out").heal
    assert (heal.destroyed, heal.taken_back) == ([0], [2])


def test_a_file_that_is_no_log_of_this_format_is_refused(tmp_path):
    for text, cause in ('{"meshflock_log": 2}\n', "format 1"), ("hello\n", "holds no flight"):
        (tmp_path / "log").write_text(text)
        with pytest.raises(InputError, match=cause):
            write_record(scenario(chain(2)), tmp_path / "log", tmp_path / "out")


def test_a_large_file_goes_through_no_step_of_a_uav_in_one_piece(tmp_path, monkeypatch):
    mission = scenario(chain(2), radio={"phase_s": 0.05, "frames_per_phase": 64})
    holder, other, _ = bundles = deploy(mission, tmp_path / "bundles", autopilot=False).bundles
    (holder / "outbox" / "video").write_bytes(video := random.Random(0).randbytes(12_000_000))
    field, moved = VirtualField(bundles, Weather(), 0), Counter()

    def counted(method):
        def call(store, argument):
            result = method(store, argument)
            moved[store, field.t] += len(argument if isinstance(argument, bytes) else result)
            return result

        return call

    for name in "put", "get":
        monkeypatch.setattr(DiskStore, name, counted(getattr(DiskStore, name)))
    until(field, lambda status: not status["unfit"])
    field.ask("start")
    until(field, lambda status: status["settled"] and status["files"])
    assert (other / "inbox" / "video").read_bytes() == video
    assert max(moved.values()) < len(video) / 2


def test_the_results_wait_for_the_devices_models(tmp_path):
    devices = {"positions": {"a": [0, 40, 0], "b": [15, 40, 0]}}
    mission = scenario(chain(2), {"speed_m_s": 20}, radio={"phase_s": 0.05}, relay={"devices": devices, "rounds": 3})
    bundles = deploy(mission, tmp_path / "bundles", autopilot=False).bundles
    field = VirtualField(bundles, Weather(), 0)
    until(field, lambda status: not status["unfit"])
    field.ask("start")
    until(field, lambda _: any(bundles[-1].glob("results/*/weights/b.safetensors")))
    field.ask("land")
    until(field, lambda _: any(bundles[3].glob("results/*/summary.json")))
    [written] = bundles[3].glob("results/*/summary.json")
    assert json.loads(written.read_text())["relay"]["rounds"] == 3
