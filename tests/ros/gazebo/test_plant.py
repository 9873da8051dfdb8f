import numpy as np
import pytest

from needs import need_module

need_module("gz")

from meshflock.radio.mesh_channel import MeshChannel
from meshflock.radio.traffic import Channel, Outcome, Transmission
from meshflock_ros.gazebo.airframe import settling_s, tracking_error_m
from ros.gazebo.flights import flying, follow, scenario_of


def rows(*numbers):
    return np.array(numbers)


def distances(first, second):
    return np.linalg.norm(first - second, axis=-1)


def test_vehicles_lag_and_overshoot_within_the_stated_error_and_settle():
    starts = np.array([[300.0 * k, 0, 300] for k in range(8)])
    speeds = {str(k + 1): {"speed_m_s": speed} for k, speed in enumerate([1, 2, 5, 5, 10, 10, 15, 15])}
    scenario = scenario_of(starts, {"uavs": speeds}, radio={"range_m": 400})
    random = np.random.default_rng(3)
    reach = scenario.fleet.speeds_m_s[:, None]
    legs = {t: starts + (-1) ** t * reach * random.uniform(0, 3, starts.shape) for t in range(6)}
    legs[6], legs[16] = starts, starts + reach * [7, 0, 0]
    with flying(scenario) as plant:
        times, flown, wanted = follow(plant, scenario, legs, 32)
        assert plant.mishaps() == []
    errors = distances(flown, wanted)
    assert (flown[0] == starts).all()
    assert tracking_error_m(scenario) / 10 < errors.max() < tracking_error_m(scenario)
    assert flown[times > 16, 0, 0].max() > legs[16][0, 0] + 0.01
    fastest = distances(flown[1:], flown[:-1]).max(axis=0) / times[1]
    assert (fastest > scenario.fleet.speeds_m_s).all()
    assert (fastest < scenario.fleet.speeds_m_s + 0.5).all()
    for row in range(len(starts)):
        arrival_s = times[distances(wanted[:, row], legs[16][row]) > 1e-9][-1]
        assert errors[times >= arrival_s + settling_s(scenario), row].max() < tracking_error_m(scenario) / 10


def test_49_vehicles_half_a_metre_apart_take_off_and_fly():
    starts = np.array([[k % 7 / 2, k // 7 / 2, 0] for k in range(49)])
    scenario = scenario_of(starts)
    legs = {0: scenario.airborne, 2: scenario.airborne * [1.5, 1.5, 1] + [2, 0, 0]}
    with flying(scenario) as plant:
        _, flown, wanted = follow(plant, scenario, legs, 6)
    assert distances(flown, wanted).max() < tracking_error_m(scenario) <= 0.05
    assert flown[-1] == pytest.approx(legs[2], abs=0.005)


def test_the_swarm_follows_its_route_from_the_ground():
    route = {"waypoints": [[25, 0, 10], [25, 20, 15]], "speed_m_s": 4}
    scenario = scenario_of([[0, 0, 0], [10, 0, 0]], {"route": route, "speed_m_s": 8})
    with flying(scenario) as plant:
        _, flown, wanted = follow(plant, scenario, {0: scenario.airborne}, scenario.journey.ends_s + 3)
    assert distances(flown, wanted).max() < tracking_error_m(scenario)
    assert flown[-1].mean(axis=0) == pytest.approx([25, 20, 15], abs=0.02)


def test_a_wreck_falls_past_the_vehicle_below_and_a_landing_comes_straight_down():
    scenario = scenario_of([[0, 0, 15], [0, 0, 10], [20, 0, 10]])
    with flying(scenario, "landslide") as plant:
        plant.destroy(rows(0))
        plant.land(rows(2))
        plant.command(rows(0, 2), np.array([[50.0, 0, 50], [70, 0, 50]]))
        plant.advance(1.0)
        assert plant.positions[:, 2] == pytest.approx([15 - 9.8 / 2, 10, 8.7], abs=0.35)
        plant.advance(12.0)
        assert plant.positions[0, 2] < 0.3
        assert plant.positions[1:] == pytest.approx(np.array([[0, 0, 10], [20, 0, 0]]), abs=0.02)
        assert plant.mishaps() == []


def test_the_plug_in_decides_fates_from_gazebos_poses():
    starts = np.array([[0.0, 0, 20], [45, 0, 20], [90, 0, 20], [90, 30, 20]])
    scenario = scenario_of(starts, {"uavs": {"4": {"range_m": 35}}}, radio={"range_m": 50})
    model = MeshChannel(4, scenario.fleet.ranges_m, 4, 1400)

    def fates(plant, *senders):
        sent = [Transmission(Channel.MESH, sender, bytes(1000)) for sender in senders]
        passage, expected = (
            channel.carry(1, sent, rows(*senders), positions)
            for channel, positions in ((plant.mesh, 0 * starts), (model, plant.positions))
        )
        np.testing.assert_equal(tuple(passage), tuple(expected))
        return passage.fates

    with flying(scenario, "relay") as plant:
        assert fates(plant, 0)[0, 1:3].tolist() == [Outcome.DECODED, Outcome.OUT_OF_RANGE]
        assert fates(plant, 0, 0, 2, 3)[:2, 1].tolist() == [Outcome.INTERFERENCE] * 2
        plant.command(rows(0), np.array([[-20.0, 0, 20]]))
        heard, east = [], []
        for phase in range(150, 250):
            plant.advance(phase / 100)
            heard.append(fates(plant, 0)[0, 1] == Outcome.DECODED)
            east.append(plant.positions[0, 0])
    assert heard == [x >= -5 for x in east]
    assert set(heard) == {True, False}
    assert (np.diff(east) < 0).all()  # Also between two steps of the physics.
