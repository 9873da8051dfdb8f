"""Files in whole missions."""

import random
import tracemalloc

import pytest

from meshflock.agents.briefing import Briefing
from meshflock.agents.parcel import Parcel
from meshflock.radio.frames import OVERHEAD, Kind
from meshflock.sim import mission as missions
from meshflock.sim.storage import Storage
from sim.flying import chain, files, fly, scenario

GRID = {"grid": [3, 2], "spacing_m": 90}


def packets_into(log):
    """A listener for `fly` that notes the phase and sender of each packet."""

    def carries(phase, channel, frame):
        if frame.kind == Kind.PACKET:
            log.append((phase, frame.sender))
        return True

    return carries


def test_files_arrive_byte_for_byte_through_loss_a_partition_and_a_restart(tmp_path):
    contents = {"empty": b"", "one": b"x", "large": random.Random(1).randbytes(600_000), "late": bytes(50_000)}
    entries = []
    for holder, (name, content) in enumerate(contents.items()):
        (tmp_path / name).write_bytes(content)
        entries.append({"path": tmp_path / name, "holder": holder + holder // 2, "at_s": 4 * (name == "late")})
    mission = scenario(
        chain(5),
        {"speed_m_s": 15},
        radio={"loss": 0.3},
        damage=[{"at_s": 1, "lost": [2]}],
        faults=[{"at_s": 2, "kind": "restart", "uavs": [3]}],
        disseminate={"files": entries},
    )
    summary = missions.run(mission, out=tmp_path / "out", keep_received=True).summary
    assert summary.ok, summary.reasons
    assert summary.heal.flights
    assert summary.disseminate.hash_failures == 0
    for uav in "0134":
        assert {path.name: path.read_bytes() for path in (tmp_path / "out/received" / uav).iterdir()} == contents


@pytest.mark.parametrize("method", ["gnn", "gnn-paper", "flooding", "round-robin", "mst", "turns"])
def test_each_method_delivers_and_batches_agree(tmp_path, method):
    mission = scenario(GRID, radio={"loss": 0.1}, disseminate=files(tmp_path, 0, 1, 5, size=9000) | {"method": method})
    logs = [], []
    together, apart = (fly(mission, batches, packets_into(log)) for batches, log in zip((1, 6), logs, strict=True))
    assert together.summary.ok, together.summary.reasons
    assert together.summary.disseminate.methods == [method]
    assert sorted(logs[0]) == sorted(logs[1])
    assert together.summary == apart.summary


def test_a_cold_mission_starts_on_the_network_and_takes_up_the_schedule(tmp_path):
    spread = fly(scenario(GRID, {"start": "cold"}, disseminate=files(tmp_path, 0, size=900_000))).summary.disseminate
    assert spread.methods == ["gnn", "schedule"]
    assert spread.method == "schedule"
    assert spread.finished_s


@pytest.mark.parametrize("method", ["schedule", "gnn"])
def test_the_air_goes_quiet_once_all_is_delivered(tmp_path, method):
    section = files(tmp_path, 0, 5, size=30_000) | {"method": method}
    section["files"][1]["at_s"] = 12
    log = []
    summary = fly(scenario(GRID, radio={"loss": 0.3}, disseminate=section), carries=packets_into(log)).summary
    assert summary.ok
    delivered = summary.disseminate.files[0].delivered_s * 100
    assert delivered < 800
    assert not [phase for phase, _ in log if delivered + 200 < phase < 1200]


def test_a_source_that_restarts_still_has_its_file(tmp_path):
    faults = [{"at_s": 0.2, "kind": "restart", "uavs": [0]}]
    summary = fly(scenario(chain(3), faults=faults, disseminate=files(tmp_path, 0, size=200_000))).summary
    assert summary.ok, summary.reasons
    assert summary.disseminate.finished_s > 1


def test_a_file_that_goes_down_with_its_source_is_named(tmp_path):
    damage = [{"at_s": 0.3, "lost": [0]}]
    summary = fly(scenario(GRID, damage=damage, disseminate=files(tmp_path, 0, size=400_000))).summary
    assert not summary.ok
    assert summary.disseminate.lost_files == ["from-0.bin"]
    assert summary.duration_s < 30


def test_mixed_ranges_and_position_error_break_no_promised_link(tmp_path):
    swarm = {"position_error_m": 2, "uavs": {"1": {"range_m": 250}, "4": {"range_m": 100}}}
    summary = fly(scenario(GRID, swarm, disseminate=files(tmp_path, 1, 4))).summary
    assert summary.ok, summary.reasons


def test_memory_does_not_follow_the_size_of_the_file(tmp_path):
    def peak(size):
        radio = {"loss": 0.3, "frame_bytes": 4000, "frames_per_phase": 32}
        mission = scenario(chain(3), radio=radio, disseminate=files(tmp_path, 0, size=size))
        tracemalloc.start()
        assert fly(mission).summary.ok
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(1000)  # Loads the compiled code.
    assert peak(30_000_000) < peak(10_000_000) + 5_000_000


def test_frames_keep_to_their_size_in_a_large_swarm_with_many_files(tmp_path):
    sizes = []

    def carries(phase, channel, frame):
        if frame.kind in (Kind.BEACON, Kind.PACKET):
            sizes.append((frame.kind, len(frame.body) + OVERHEAD))
        return True

    section = files(tmp_path, *range(0, 1000, 10), size=10) | {"method": "flooding"}
    formation = {"grid": [40, 25], "spacing_m": 40}
    fly(scenario(formation, radio={"frame_bytes": 512}, time_limit_s=2, disseminate=section), carries=carries)
    assert max(size for kind, size in sizes if kind == Kind.PACKET) == 512
    assert 200 < max(size for kind, size in sizes if kind == Kind.BEACON) <= 512


@pytest.mark.parametrize("name", ["../escaped", "/escaped", "a/../../escaped", "..", "", "a\0b", "/" * 300])
def test_a_received_name_stays_in_the_inbox(tmp_path, name):
    mission = scenario(chain(2))
    storage = Storage(mission, Briefing.of(mission), range(2), tmp_path / "inbox")
    announced = []
    storage.on_delivered = lambda *file: announced.append(file)
    storage.keep([Parcel(1, name, 4, iter([b"da", b"ta"]))], [True, True])
    (kept,) = (path for path in tmp_path.rglob("*") if path.is_file())
    assert (kept.parent, kept.read_bytes()) == (tmp_path / "inbox" / "1", b"data")
    assert announced == [(1, name, b"data")]
