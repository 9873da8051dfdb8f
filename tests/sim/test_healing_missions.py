from pathlib import Path

import numpy as np
import pytest

from meshflock.radio.frames import Kind
from meshflock.radio.traffic import Channel
from sim.flying import chain, files, fly, require_healed, require_safe, scenario, tracks

CRAZYSWARM = Path(__file__).parents[3] / "shared/samples/crazyswarm1_49.yaml"
GAP = [{"at_s": 3, "lost": [3, 4]}]


def test_a_split_chain_closes_its_gap_near_the_bound():
    result = fly(scenario(chain(8), damage=GAP))
    require_healed(result)
    (flight,) = result.summary.heal.flights
    assert flight.lost == [3, 4]
    assert flight.lower_bound_m == pytest.approx((270 - 114) / 2, abs=0.5)
    assert flight.longest_flight_m < 1.1 * flight.lower_bound_m


def test_nobody_moves_after_a_loss_that_splits_nothing():
    result = fly(scenario(chain(5), damage=[{"at_s": 1, "lost": [4]}]))
    require_healed(result)
    assert (tracks(result) == tracks(result)[0]).all()


def test_a_formation_that_starts_split_is_healed_first(tmp_path):
    require_healed(fly(scenario(chain(3, spacing=150), disseminate=files(tmp_path, 0))))


def test_one_uav_has_nothing_to_do(tmp_path):
    result = fly(scenario(chain(1), disseminate=files(tmp_path, 0)))
    require_healed(result)
    assert result.summary.duration_s < 2


def test_with_no_survivor_the_run_ends_and_no_order_is_sent():
    summary = fly(scenario(chain(3), damage=[{"at_s": 1, "lost": [0, 1, 2]}])).summary
    assert summary.reasons == ["no UAV of the swarm survived"]
    assert summary.believed_lost == [0, 1, 2]
    assert "order" not in summary.radio["ground"].kinds


def test_with_every_frame_lost_the_swarm_holds_and_the_run_ends():
    result = fly(scenario(chain(3), radio={"loss": 1}))
    assert "the station has the fate of 0, 1, 2 wrong" in result.summary.reasons
    assert result.summary.duration_s < 60


@pytest.mark.skipif(not CRAZYSWARM.exists(), reason="the shared samples are absent")
def test_a_tight_grid_on_the_ground_takes_off_and_heals(tmp_path):
    band = [4 + 7 * k for k in range(7)] + [5 + 7 * k for k in range(7)]
    sections = {"radio": {"range_m": 0.8}, "damage": [{"at_s": 6, "lost": band}], "disseminate": files(tmp_path, 1)}
    result = fly(scenario(CRAZYSWARM, {"speed_m_s": 0.5}, **sections))
    require_healed(result)
    assert tracks(result)[-1, :, 2].min() >= 1


def test_a_second_strike_stops_the_flight_and_is_healed_too():
    result = fly(scenario(chain(9), {"speed_m_s": 2}, damage=[*GAP, {"at_s": 10, "lost": [5]}], radio={"loss": 0.1}))
    require_healed(result)
    first, second = result.summary.heal.flights
    assert first.start_s < 10 < first.stopped_s < second.start_s


@pytest.mark.parametrize("seed", range(3))
def test_a_crater_is_known_exactly_with_three_frames_in_ten_lost(seed):
    crater = [row for row in range(49) if abs(row % 7 - 3) <= 1 and row // 7 > 0] + [3]
    grid = {"grid": [7, 7], "spacing_m": 100}
    result = fly(scenario(grid, seed=seed, radio={"loss": 0.3}, damage=[{"at_s": 2, "lost": crater}]))
    require_healed(result)
    assert result.summary.heal.taken_back == []


def test_mixed_speeds_and_ranges_and_a_pinned_uav():
    uavs = {2: {"pinned": True}, 5: {"speed_m_s": 12, "range_m": 100}, 6: {"speed_m_s": 8}, 7: {"range_m": 200}}
    result = fly(scenario(chain(8), {"uavs": uavs}, damage=GAP))
    require_healed(result)
    assert (tracks(result)[:, 2] == tracks(result)[0, 2]).all()
    assert np.linalg.norm(np.diff(tracks(result)[:, 5], axis=0), axis=1).max() == pytest.approx(12 / 2)


def test_healing_goes_round_a_no_fly_zone_inside_a_fence():
    safety = {
        "fence": [[-10, -60], [700, -60], [700, 60], [-10, 60]],
        "no_fly": [[[215, -5], [245, -5], [245, 40], [215, 40]]],
        "ceiling_m": 40,
    }
    require_healed(fly(scenario(chain(8), damage=GAP, safety=safety)))


def test_when_no_plan_exists_the_swarm_joins_what_it_can_and_says_why():
    walls = [[[west, -9000], [east, -9000], [east, 9000], [west, 9000]] for west, east in ((200, 262), (275, 355))]
    damage = [{"at_s": 1, "lost": [3, 4, 7]}]
    result = fly(scenario(chain(9), damage=damage, safety={"no_fly": walls}))
    require_safe(result)
    assert result.summary.heal.clusters == 2
    assert "no-fly" in result.summary.reasons[0]


def test_a_two_connected_swarm_survives_one_more_loss_without_flying():
    damage = [{"at_s": 90, "lost": [2]}]
    result = fly(scenario(chain(6), heal={"two_connected": True}, damage=damage))
    require_healed(result)
    assert result.summary.heal.flights[0].two_connected
    assert result.summary.heal.split_s == 0


def test_a_moving_swarm_heals_on_its_way(tmp_path):
    route = {"waypoints": [[315, 100, 40], [415, 100, 40]], "speed_m_s": 2}
    fence = [[-10, -10], [800, -10], [800, 130], [-10, 130]]
    sections = {"damage": GAP, "disseminate": files(tmp_path, 0, 7, at_s=4), "safety": {"fence": fence}}
    result = fly(scenario(chain(8), {"route": route}, **sections))
    require_healed(result)
    first, last = tracks(result)[[0, -1]]
    assert (last - first)[0, 1] == pytest.approx(100 - first[:, 1].mean(), abs=15)
    assert np.linalg.norm((last - first)[3]) == pytest.approx(3 * 2), "the destroyed stay where they were hit"
    assert result.summary.disseminate.finished_s < result.summary.duration_s - 30


@pytest.mark.parametrize("seed", range(3))
def test_three_metres_of_position_error_break_no_link_and_no_separation(seed):
    damage = [{"at_s": 25, "lost": list(range(0, 40, 2))}, {"at_s": 200, "lost": []}]
    result = fly(scenario({"count": 40}, {"position_error_m": 3, "separation_m": 20}, seed=seed, damage=damage))
    require_healed(result)
    late = [sample for sample in result.recording.samples if sample.t > 150]
    assert all(sample.cluster.max() == 0 for sample in late)
    assert 3 < np.linalg.norm(late[0].positions - late[-1].positions, axis=1).max() <= 6 + 1e-9


def test_a_cold_start_spreads_at_once_and_heals_after_the_survey(tmp_path):
    faults = [{"at_s": 0, "kind": "station_restart", "for_s": 8}]
    damage = [{"at_s": 1, "lost": [7]}, {"at_s": 30, "lost": [3, 4]}]
    result = fly(scenario(chain(8), {"start": "cold"}, faults=faults, damage=damage, disseminate=files(tmp_path, 0)))
    require_healed(result)
    assert result.summary.disseminate.finished_s < 8 < result.summary.heal.surveys_s[0] < 30


def test_healing_needs_no_frame_that_may_hold_a_coordinate():
    def carries(phase, channel, frame):
        return channel != Channel.GROUND or frame.kind in (Kind.STATUS, Kind.CALL, Kind.ORDER, Kind.WEIGHTS)

    require_healed(fly(scenario(chain(8), damage=GAP), carries=carries))
