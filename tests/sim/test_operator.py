import numpy as np
import pytest
from scipy.spatial.distance import pdist

from meshflock.agents.station.operator import Command, Wishes
from meshflock.core.errors import InputError
from meshflock.sim.embedded import Hosts
from meshflock.sim.mission import Result
from meshflock.sim.world import World
from sim.flying import chain, require_healed, scenario, tracks

GAP = [{"at_s": 2, "lost": [3, 4]}]
HOLD, RESUME, LAND = Command("hold"), Command("resume"), Command("land")


def commanded(mission, commands):
    """Flies with each command given at its time. Returns the result, and the refusals by time."""
    world, refusals = World(mission), {}
    hosts = Hosts(world, world.batches())
    station = next(host for batch, host in hosts.items() if batch.role == "station")

    def operate():
        if command := commands.get(t := world.recording.samples[-1].t):
            try:
                station.command(command)
            except InputError as refusal:
                refusals[t] = str(refusal)

    world.watchers.append(operate)
    world.fly(list(hosts), hosts.exchange)
    return Result(world.referee.summary("sim", 0.0, world.air), world.recording), refusals


def between(result, start_s, end_s):
    return np.array([sample.positions for sample in result.recording.samples if start_s <= sample.t <= end_s])


def require_landed(result):
    assert result.summary.landed
    for sample in result.recording.samples:
        assert pdist(sample.positions[sample.alive]).min() >= result.recording.scenario.separation_m - 1e-6
    assert sample.positions[sample.alive, 2] == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("held_s", [1, 8], ids=["before the strike", "in flight"])
def test_a_held_swarm_stays_still_through_a_restart_of_the_station_and_heals_on_resuming(held_s):
    mission = scenario(chain(8), damage=GAP, faults=[{"at_s": 15, "kind": "station_restart"}], radio={"loss": 0.1})
    result, refusals = commanded(mission, {held_s: HOLD, 15.5: RESUME, 30: RESUME})
    require_healed(result)
    assert np.ptp(between(result, held_s + 1.5, 30), axis=0).max() == 0
    assert list(refusals) == [15.5]


def test_the_swarm_keeps_in_touch_with_a_uav_that_the_operator_sends_away():
    result, refusals = commanded(scenario(chain(4), stay_s=2), {1: Command("go_to", 3, (330.0, 80.0, 50.0))})
    require_healed(result)
    assert not refusals
    assert tracks(result)[-1, 3] == pytest.approx((330, 80, 50))
    assert [flight.method for flight in result.summary.heal.flights] == ["operator", "direct"]


@pytest.mark.parametrize(
    ("place", "cause"),
    [((91, 7, 31), "separation"), ((0, 0, 500), "height"), ((0, -99, 30), "fence"), ((np.nan, 0, 30), "three numbers")],
)
def test_an_unsafe_move_is_refused_with_its_cause(place, cause):
    mission = scenario(chain(3), stay_s=5, safety={"fence": [[-9, -9], [300, -9], [300, 50], [-9, 50]]})
    result, refusals = commanded(mission, {1: Command("go_to", 0, place)})
    assert cause in refusals[1]
    assert np.ptp(tracks(result), axis=0).max() == 0


def test_a_stack_steps_aside_before_it_lands():
    stack = {"positions": {row: [row % 2, 0, 20 + 6 * row] for row in range(5)}}
    faults = [{"at_s": 0, "kind": "no_ground_link", "uavs": [2]}]
    result, refusals = commanded(scenario(stack, stay_s=900, faults=faults, radio={"loss": 0.2}), {5: LAND, 6: RESUME})
    require_landed(result)
    assert result.summary.ok
    assert result.summary.duration_s < 60
    assert "landing" in refusals[6]


def test_a_landing_stops_a_healing_and_brings_the_relay_down_too():
    devices = {"positions": {"a": [80, 7, 0], "b": [100, 7, 0]}}
    result, _ = commanded(scenario(chain(8), damage=GAP, relay={"devices": devices}), {8: LAND})
    require_landed(result)
    assert result.summary.heal.flights[0].stopped_s < 9
    assert not result.summary.ok


def test_a_swarm_on_a_route_cannot_hold_but_lands():
    mission = scenario(chain(3), {"route": {"waypoints": [[900, 0, 60]]}})
    result, refusals = commanded(mission, {4: HOLD, 5: LAND})
    require_landed(result)
    assert "route" in refusals[4]


def test_a_hold_stops_the_flight_even_if_the_station_restarts_before_it_has_said_so():
    restart = {"at_s": 8.05, "kind": "station_restart"}
    mission = scenario(chain(8), damage=GAP, faults=[restart], stay_s=30)
    wishes = Wishes(8, [])
    wishes.mode = "hold"
    assert Wishes(8, [record.data for record in wishes.new_records()]).stop
    result, _ = commanded(mission, {8: HOLD, 30: RESUME})
    assert np.ptp(between(result, 11, 30), axis=0).max() == 0
