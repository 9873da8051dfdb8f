"""Relay learning as frames, flown by real vehicles."""

import numpy as np
import pytest
import shapely
from safetensors.numpy import load_file
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from meshflock.core.errors import InputError
from meshflock.radio.frames import Kind
from meshflock.sim.embedded import Hosts
from meshflock.sim.lockstep import Batch
from meshflock.sim.mission import run
from meshflock.sim.world import World
from relay.layouts import clusters
from sim.flying import chain, files, fly, require_healed, require_safe, scenario, tracks

NEAR = clusters((80, 40), (98, 44), (116, 40))
FAR = clusters((0, 60), (60, 60), (30, 110))
# Rare beacons make these missions quick to simulate.
QUIET = {"beacon_every": 25}


def mission(devices=NEAR, formation=None, swarm=None, radio=None, sections=None, **relay):
    positions = dict(zip(devices.ids, devices.positions.tolist(), strict=True))
    relay = {"devices": {"positions": positions}, "rounds": 40, "split": "disjoint", **relay}
    return scenario(formation or chain(2), swarm, relay=relay, radio=QUIET | (radio or {}), **(sections or {}))


def speeds(result, row):
    times = np.array([sample.t for sample in result.recording.samples])
    return np.linalg.norm(np.diff(tracks(result)[:, row], axis=0), axis=1) / np.diff(times)


def test_groups_learn_each_others_classes_and_their_weights_are_saved(tmp_path):
    result = run(mission(), out=tmp_path)
    relay = result.summary.relay
    require_healed(result)
    assert (relay.method, relay.learner, relay.carried, len(relay.groups)) == ("tour", "corrected", False, 1)
    assert relay.worst_device_accuracy > 0.6  # a group alone has at most four classes of ten
    assert (relay.rounds, relay.round_s, relay.learned_s, relay.metres_a_round) == (40, 1.0, 40.0, 5.0)
    assert 4.5 < speeds(result, 2).max() <= 5 + 1e-9
    assert sorted(path.stem for path in (tmp_path / "weights").iterdir()) == sorted(NEAR.ids)
    assert load_file(tmp_path / "weights" / "d4.safetensors")["0.weight"].shape == (25, 64)


def test_a_slow_channel_makes_rounds_longer_and_the_relay_flies_further_in_one():
    result = fly(mission(rounds=3, bit_s=400_000))
    relay, traffic = result.summary.relay, result.summary.radio["learning"].kinds
    assert relay.round_s > 2 * 9 * 1885 * 32 / 400_000
    assert relay.metres_a_round == pytest.approx(5 * relay.round_s)
    assert (
        traffic["model"].airtime_s + traffic["report"].airtime_s < relay.learned_s == pytest.approx(3 * relay.round_s)
    )


def test_the_papers_planner_dwells_and_comes_with_plain_dsgd():
    result = fly(mission(planner="paper"))
    assert result.summary.relay.learner == "dsgd"
    assert 0.6 < (speeds(result, 2) == 0).mean() < 1


def test_far_groups_get_a_carried_model_through_heavy_loss():
    result = fly(mission(FAR, radio={"loss": 0.3}, speed_m_s=30, rounds=90))
    relay = result.summary.relay
    assert (relay.carried, len(relay.groups)) == (True, 1)
    assert relay.worst_device_accuracy > 0.6
    assert speeds(result, 2).max() <= 30 + 1e-9


def test_one_batch_and_separate_devices_send_the_same_bytes():
    sections = {"damage": [{"at_s": 1, "lost": ["relay-1"]}]}
    flown = mission(FAR, chain(3, 40), {"speed_m_s": 30}, {"loss": 0.1}, sections, count=2, speed_m_s=30, rounds=24)
    outcomes = []
    for together in True, False:
        world, frames = World(flown), []
        *batches, (_, devices) = world.batches(1 if together else 3)
        batches += [Batch("device", devices)] if together else [Batch("device", range(k, k + 1)) for k in devices]
        hosts = Hosts(world, batches)

        def exchange(ticks, hosts=hosts, frames=frames):
            answers = hosts.exchange(ticks)
            frames.append(sorted(each for answer in answers.values() for each in answer.sent))
            return answers

        world.fly(batches, exchange)
        outcomes.append(([sent for sent in frames if sent], world.referee.summary("sim", 0.0, world.air)))
    assert outcomes[0] == outcomes[1]
    assert len(outcomes[0][1].relay.relays) == 3


def test_two_relays_keep_apart_and_each_serves_its_own_stretch():
    result = fly(mission(clusters(*((40 + 18 * k, 40) for k in range(5))), count=2, rounds=20))
    require_safe(result)
    assert [flight.id for flight in result.summary.relay.relays] == ["relay-1", "relay-2"]
    assert len(result.summary.relay.groups) == 1
    assert sorted(np.sign(tracks(result)[20:, 2:, 0].mean(axis=0) - 77)) == [-1, 1]


def test_two_carriers_that_meet_head_on_pass_each_other():
    result = fly(mission(clusters((60, 50), (110, 50)), count=2, rounds=30))
    require_safe(result)
    assert (np.ptp(tracks(result)[10:, 2:, 0], axis=0) > 48).all()
    assert len(result.summary.relay.groups) == 1


@pytest.mark.parametrize(
    "faults", [[], [{"at_s": 22, "kind": "station_restart"}, {"at_s": 26, "kind": "restart", "uavs": [2]}]]
)
def test_the_mesh_spares_a_uav_for_a_destroyed_relay(tmp_path, faults):
    sections = {"damage": [{"at_s": 1, "lost": ["relay"]}], "faults": faults, "disseminate": files(tmp_path, 2)}
    result = fly(mission(formation=chain(3, 85), swarm={"speed_m_s": 8}, sections=sections, rounds=80))
    require_healed(result)
    lost, spare = result.summary.relay.relays
    # UAV 1 is the nearest, but the mesh would split without it.
    assert (lost.destroyed_s, spare.id, result.summary.heal.flights) == (1.0, 2, [])
    for places in tracks(result)[:, :2]:
        assert connected_components(cdist(places, places) <= 120)[0] == 1
    assert cdist(tracks(result)[:, 2], tracks(result)[-1:, 3]).min() >= 5 - 1e-6
    assert result.summary.disseminate.files[0].survivors_with_it == 2
    assert len(result.summary.relay.groups) == 1
    assert result.summary.relay.worst_device_accuracy > 0.6


def test_without_a_spare_the_devices_go_on_learning_in_their_groups():
    sections = {"damage": [{"at_s": 10, "lost": ["relay"]}]}
    result = fly(mission(formation=chain(1), sections=sections, split="iid", rounds=70))
    assert result.summary.ok
    assert any("the mesh can spare none" in milestone.text for milestone in result.recording.milestones)
    at_the_strike = next(score for score in result.recording.scores if score.round >= 9)
    assert result.summary.relay.worst_device_accuracy > max(at_the_strike.worst_device_accuracy - 0.05, 0.5)


def test_the_relay_goes_round_a_no_fly_zone():
    zone = [(25, 20), (35, 20), (35, 85), (25, 85)]
    result = fly(mission(FAR, sections={"safety": {"no_fly": [zone]}}, speed_m_s=20, rounds=30))
    assert not shapely.contains_xy(shapely.Polygon(zone), tracks(result)[:, 2, :2]).any()
    assert len(result.summary.relay.groups) == 1


def test_the_relay_makes_way_for_a_healing_swarm_at_its_height():
    low = {"positions": {"a": [20, 42, 10], "b": [60, 120, 10], "c": [230, 42, 10], "d": [160, 120, 10]}}
    sections = {"damage": [{"at_s": 1, "lost": ["b", "d"]}]}
    result = fly(mission(clusters((40, 40), (58, 44), (76, 40)), low, {"speed_m_s": 15}, sections=sections, rounds=30))
    require_healed(result)
    assert result.summary.heal.flights
    assert len(result.summary.relay.groups) == 1


def test_a_relay_stays_under_a_swarm_on_a_route_or_is_refused():
    route = {"route": {"waypoints": [[150, 40, 30]], "speed_m_s": 3}}
    result = fly(mission(swarm=route, rounds=10))
    require_safe(result)
    assert tracks(result)[:, 2, 2].max() <= 25
    with pytest.raises(InputError, match=r"no higher than 2[45].* this puts it at 28 m"):
        mission(swarm=route, altitude_m=28)


def test_a_group_out_of_reach_is_named():
    result = fly(mission(clusters((80, 40), (98, 44), (116, 40), (150, 40, -40)), altitude_m=20, rounds=2))
    assert result.summary.reasons == ["no relay at this height can reach d9, d10, d11"]


TASK = """
import numpy as np
from relay.layouts import blob_task, blobs

def task(devices, seed):
    inputs, labels = blobs(6)
    return blob_task(devices[{first}:], d1=(inputs * np.nan, labels))
"""


def test_a_device_whose_update_is_nan_is_reported_and_poisons_nobody(tmp_path):
    (tmp_path / "task.py").write_text(TASK.format(first=0))
    relay = fly(mission(task=tmp_path / "task.py", split="iid", rounds=20)).summary.relay
    assert relay.left_out == {"d1": 18}  # there is no step in the last two rounds
    assert relay.worst_device_accuracy > 0.95


def test_bad_data_is_refused_before_the_flight(tmp_path):
    (tmp_path / "task.py").write_text(TASK.format(first=1))
    with pytest.raises(InputError, match="no data for device 'd0'"):
        run(mission(task=tmp_path / "task.py", split="iid"), out=tmp_path / "out")
    assert not (tmp_path / "out").exists()
    with pytest.raises(InputError, match=r"relay\.data: there is no folder .*nowhere"):
        mission(data=tmp_path / "nowhere")


def test_a_relay_that_gets_no_waypoint_holds():
    result = fly(mission(rounds=5), carries=lambda phase, channel, frame: frame.kind != Kind.WAYPOINT)
    assert not speeds(result, 2).any()
