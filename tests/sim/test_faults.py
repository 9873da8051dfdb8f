import numpy as np
import pytest

from meshflock.radio.frames import Kind
from meshflock.radio.traffic import Channel
from sim.flying import chain, files, fly, require_healed, require_safe, scenario, tracks

GAP = [{"at_s": 6, "lost": [3, 4]}]
LOSSES = pytest.mark.parametrize("loss", [0, 0.3])


def fault(kind, at_s, *uavs, **more):
    return {"kind": kind, "at_s": at_s, "uavs": uavs, **more}


def moved(result, row):
    return np.linalg.norm(tracks(result)[-1, row] - tracks(result)[0, row])


@LOSSES
def test_a_uav_that_was_only_silent_is_taken_back(tmp_path, loss):
    sections = {"radio": {"loss": loss}, "disseminate": files(tmp_path, 0, at_s=5)}
    result = fly(scenario(chain(5), faults=[fault("silence", 2, 2, for_s=40)], **sections))
    require_healed(result)
    assert result.summary.heal.taken_back == [2]
    assert result.summary.heal.flights[0].lost == [2]
    assert result.summary.radio["ground"].receptions["outage"] > 0


@pytest.mark.parametrize("at_s", [7.4, 7.7, 8.0, 8.3, 9.0, 12.0])
def test_nobody_flies_into_a_uav_that_fell_silent_around_its_start(at_s):
    line = {"positions": {str(k): [90.0 * k, 0, 30] for k in range(8)}}
    result = fly(scenario(line, {"separation_m": 20}, damage=GAP, faults=[fault("silence", at_s, 2, for_s=60)]))
    require_healed(result)


@LOSSES
@pytest.mark.parametrize("cut_off", [(5,), (0, 1)])
def test_neighbours_vouch_for_uavs_with_no_ground_link_and_pass_them_orders(loss, cut_off):
    damage = [{"at_s": 8, "lost": [3, 4]}]
    result = fly(scenario(chain(8), radio={"loss": loss}, damage=damage, faults=[fault("no_ground_link", 0, *cut_off)]))
    require_healed(result)
    assert result.summary.heal.taken_back == []
    assert result.summary.heal.flights[-1].pinned == []
    assert moved(result, cut_off[-1]) > 10


def test_orders_are_passed_on_where_a_phase_holds_one_frame():
    radio = {"frames_per_phase": 1, "frame_bytes": 512}
    result = fly(scenario(chain(8), radio=radio, damage=GAP, faults=[fault("no_ground_link", 0, 5)]))
    require_healed(result)
    assert moved(result, 5) > 10


def test_a_uav_that_loses_its_deputy_finds_another():
    damage = [{"at_s": 8, "lost": [1]}]
    result = fly(scenario(chain(5), damage=damage, faults=[fault("no_ground_link", 0, 2)]))
    require_healed(result)
    assert result.summary.heal.taken_back == []


def test_a_uav_with_no_link_at_all_is_held_lost_and_the_run_says_so():
    result = fly(scenario(chain(4), damage=[{"at_s": 5, "lost": [2]}], faults=[fault("no_ground_link", 0, 3)]))
    require_safe(result)
    assert result.summary.believed_lost == [2, 3]
    assert "the station has the fate of 3 wrong" in result.summary.reasons
    assert result.summary.duration_s < 60


@pytest.mark.parametrize("at_s", [6.5, 7.3, 7.6, 7.9, 8.2, 12, 40])
@pytest.mark.parametrize("who", [("station_restart",), ("restart", 5)], ids=["station", "uav"])
def test_a_restart_at_any_point_of_a_healing_loses_nothing(who, at_s):
    damage = [*GAP, {"at_s": 50, "lost": [6]}]
    result = fly(scenario(chain(8), damage=damage, faults=[fault(who[0], at_s, *who[1:], for_s=0.5)]))
    require_healed(result)


def test_a_station_that_has_forgotten_a_verdict_is_not_said_to_hear_the_dead():
    milestones = fly(scenario(chain(8), damage=GAP)).recording.milestones
    verdict_s = next(each.t for each in milestones if each.kind == "verdict")
    result = fly(scenario(chain(8), damage=GAP, faults=[fault("station_restart", verdict_s + 0.05, for_s=0.5)]))
    require_healed(result)
    verdicts = [each.text for each in result.recording.milestones if each.kind == "verdict"]
    assert verdicts == ["The roll call confirms 2 UAVs lost: 3, 4."] * 2


def test_without_a_station_the_swarm_holds():
    result = fly(scenario(chain(8), damage=GAP, faults=[fault("station_restart", 1, for_s=30)]))
    require_healed(result)
    assert result.summary.heal.flights[0].start_s > 31


def test_a_uav_that_misses_the_start_on_the_ground_link_hears_it_from_the_mesh():
    def carries(phase, channel, frame):
        started = frame.kind == Kind.ORDER and frame.body[4:8] != bytes(4)
        repeats.append(started)
        return not started or sum(repeats) == 1

    repeats = []
    require_healed(fly(scenario(chain(8, 60), radio={"loss": 0.3}, seed=1, damage=GAP), carries=carries))


def test_the_ground_link_carries_no_mesh_traffic(tmp_path):
    kinds = set()

    def carries(phase, channel, frame):
        kinds.add((channel, frame.kind))
        return True

    fly(scenario(chain(8), damage=GAP, disseminate=files(tmp_path, 0)), carries=carries)
    assert {kind for channel, kind in kinds if channel == Channel.GROUND} == {Kind.STATUS, Kind.CALL, Kind.ORDER}
