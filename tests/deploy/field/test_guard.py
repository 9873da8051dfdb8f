import math
from types import SimpleNamespace

import numpy as np
import pytest

from deploy.field.meadow import Meadow, mission
from meshflock.deploy.field.frames import Activity
from meshflock.safety.checker import Rules, breaches
from meshflock.safety.failsafes import Problem

PAIR = np.array([(0.0, 0, 20), (30, 0, 20)])
STACK = np.array([(0.0, 0, 30), (0, 0, 20), (6, 0, 10), (30, 0, 20)])
ROUTE = {"route": {"waypoints": [[300, 0, 20]], "speed_m_s": 2}}
FENCE = {"fence": [[-20, -20], [50, -20], [50, 200], [-20, 200]], "no_fly": [[[-5, 50], [5, 50], [5, 60], [-5, 60]]]}


def bend(meadow, row, **changes):
    """From now the airframe reports these, whatever is true."""
    airframe = meadow.airframes[row]
    meadow.guards[row]._airframe = SimpleNamespace(state=lambda now: airframe.state(now)._replace(**changes))
    return lambda: setattr(meadow.guards[row], "_airframe", airframe)


def lose_station(meadow):
    meadow.cut_off = {0}
    return meadow.cut_off.clear


def lose_neighbours(meadow):
    beacon, meadow._beacon = meadow._beacon, lambda row, guard: b"" if row else beacon(row, guard)
    return lambda: setattr(meadow, "_beacon", beacon)


def drain(meadow):
    meadow.airframes[0].battery_percent = 24
    return lambda: setattr(meadow.airframes[0], "battery_percent", 26)


CAUSES = {
    "lost_station": (lose_station, "continue"),
    "lost_neighbours": (lose_neighbours, "continue"),
    "low_battery": (drain, "land"),
    "stale_position": (lambda meadow: bend(meadow, 0, fix_age_s=3.0), "hold"),
    "fence_breach": (lambda meadow: bend(meadow, 0, place=(0.0, 0.0, 122.0)), "hold"),
}


@pytest.mark.parametrize("action", [None, "hold", "land"])
@pytest.mark.parametrize("cause", CAUSES)
def test_each_failsafe_does_what_the_scenario_says(cause, action):
    strike, default = CAUSES[cause]
    meadow = Meadow(mission(PAIR, failsafes={cause: action} if action else {})).fly()
    meadow.setpoints[0, 1], guard = 150, meadow.guards[0]
    cure = strike(meadow)
    meadow.until(lambda: guard.problems)
    assert guard.problems == Problem[cause.upper()]
    struck = meadow.places[0]
    meadow.run(1)
    assert (math.dist(meadow.places[0], struck) > 4) == ((action or default) == "continue")
    cure()
    meadow.run(40)
    lands = (action or default) == "land"
    assert np.allclose(meadow.places[0], struck * (1, 1, 0) if lands else meadow.setpoints[0])
    assert (meadow.armed[0], guard.mesh_silent) == (not lands, lands)
    assert all(event.detail["text"].startswith("Vehicle u0 ") for event in guard.events)


def test_a_wrong_clock_is_a_preflight_problem():
    meadow = Meadow(mission(PAIR), PAIR * (1, 1, 0))
    hear = meadow.guards[0].hear
    meadow.guards[0].hear = lambda now, frame: hear(now - 0.6, frame)
    meadow.run(3)
    assert meadow.marshal.unfit(meadow.now) == ["Vehicle u0 has a clock that differs from the station's."]


@pytest.mark.parametrize("setpoint", [(-30, 0, 20), (0, 100, 20), (0, 0, 130), (math.nan, 0, 20)])
def test_a_setpoint_out_of_the_airspace_is_not_flown(setpoint):
    meadow = Meadow(mission(PAIR, safety=FENCE)).fly()
    meadow.setpoints[0] = setpoint
    meadow.run(3)
    assert meadow.at(PAIR)
    assert "refuses a setpoint" in meadow.marshal.vehicles[0].problems[0]
    meadow.say("land")
    meadow.until(lambda: not any(meadow.armed))


def test_a_program_that_restarts_in_the_air_holds_until_a_later_resume():
    meadow = Meadow(mission(PAIR)).fly()
    meadow.setpoints[0, 1] = 100
    meadow.say("resume")
    meadow.run(2)
    meadow.cut_off = {0}
    meadow.restart(0)
    assert meadow.guards[0].epoch == meadow.marshal.epoch
    for frame in meadow.bulletins:
        meadow.guards[0].hear(meadow.now, frame)
    meadow.run(1)
    held, meadow.cut_off = meadow.places, set()
    meadow.restart_station()
    meadow.run(10)
    assert meadow.at(held)
    assert meadow.marshal.vehicles[0].awaits_resume
    assert not meadow.guards[0].mesh_silent
    meadow.say("resume")
    meadow.until(lambda: meadow.at(meadow.setpoints))


def test_one_that_restarts_on_a_route_keeps_its_place_in_the_formation():
    meadow = Meadow(mission(STACK, ROUTE)).fly()
    meadow.restart(1)
    meadow.run(10)
    assert np.allclose(meadow.places - meadow.places[0], STACK - STACK[0])
    assert meadow.places[0, 0] > 15


def test_the_destroyed_fall_silent_hold_through_restarts_and_land_with_the_rest():
    meadow = Meadow(mission(STACK), loss=0.3).fly()
    meadow.say("destroy", 1)
    meadow.until(lambda: not meadow.marshal.unanswered)
    meadow.setpoints[1, 1] = 50
    meadow.restart(1)
    assert meadow.guards[1].mesh_silent
    meadow.run(3)
    meadow.say("resume")
    meadow.run(5)
    assert meadow.at(STACK)
    meadow.say("land")
    meadow.until(lambda: meadow.marshal.stage == "landed")
    assert [guard.mesh_silent for guard in meadow.guards] == [False, True, False, False]
    assert meadow.least_m >= 5
    meadow.setpoints = STACK
    assert not any(guard.mesh_silent for guard in meadow.fly().guards)


@pytest.mark.parametrize("swarm", [None, ROUTE])
@pytest.mark.parametrize("station", [True, False])
def test_a_failsafe_landing_does_not_come_down_on_a_neighbour(swarm, station):
    meadow = Meadow(mission(STACK, swarm), loss=0.2).fly()
    meadow.marshal = meadow.marshal if station else None
    drain(meadow)
    meadow.until(lambda: not meadow.armed[0], patience_s=30)
    east_m = meadow.places[1, 0]
    meadow.run(6)
    assert (meadow.places[1, 0] > east_m + 2) == bool(swarm), "a route goes on"
    assert meadow.least_m > 4.94


def test_a_failsafe_landing_leaves_room_for_the_tracking_error():
    meadow = Meadow(mission([(0, 0, 30), (6, 0, 15)], {"tracking_error_m": 2})).fly()
    drain(meadow)
    meadow.until(lambda: not meadow.armed[0], patience_s=30)
    assert meadow.least_m > 6.9


def test_the_station_tells_a_landing_vehicle_of_one_that_it_cannot_hear():
    meadow = Meadow(mission(PAIR)).fly()
    meadow._beacon = lambda *_: b""
    meadow.setpoints[1] = 0, 0, 10
    meadow.until(lambda: meadow.at(meadow.setpoints))
    drain(meadow)
    meadow.until(lambda: not meadow.armed[0], patience_s=30)
    assert meadow.least_m > 4.94


@pytest.mark.parametrize("seed", range(6))
def test_several_land_by_themselves_out_of_a_dense_block(seed):
    generator = np.random.default_rng(seed)
    starts = np.array([(x, y, z) for x in (0, 7) for y in (0, 7) for z in (14, 21)]) + generator.uniform(
        -0.5, 0.5, (8, 3)
    )
    meadow, rows = (
        Meadow(mission(starts, ROUTE if seed % 2 else None), loss=0.2, seed=seed).fly(),
        generator.permutation(8)[: 3 + seed],
    )
    for row in rows:
        meadow.airframes[row].battery_percent = 10
        meadow.run(generator.uniform(0, 2))
    meadow.until(lambda: not any(meadow.armed[row] for row in rows), patience_s=60)
    assert meadow.least_m > 4.9


@pytest.mark.parametrize(
    "targets", [[(60, 0, 20), (30, 0, 20)], [(30, 0, 20), (0, 0, 20)], [(60, 3, 20), (-30, 0, 20)]]
)
def test_a_plan_that_would_collide_is_stopped_and_goes_on_once_it_is_clear(targets):
    meadow = Meadow(mission(PAIR), loss=0.2).fly()
    meadow.setpoints[:] = targets
    meadow.run(20)
    assert meadow.least_m > 4.5
    assert meadow.marshal.vehicles[0].problems == ["is giving way to a neighbour"]
    meadow.setpoints[1] = 40, 40, 20
    meadow.until(lambda: meadow.at(meadow.setpoints), patience_s=30)


def test_a_vehicle_gets_out_of_the_way_of_one_that_does_not_stop():
    meadow = Meadow(mission(PAIR)).fly()
    meadow.guards[1]._decide = lambda now, _: meadow.airframes[1].fly_to(now, (meadow.places[1, 0] - 0.2, 0.0, 20.0))
    meadow.run(40)
    assert meadow.places[1, 0] < -10
    assert meadow.least_m > 2.5
    assert math.dist(meadow.places[0], PAIR[0]) < 1e-6


@pytest.mark.parametrize("seed", range(6))
def test_avoidance_never_acts_in_sound_plans_however_tight(seed):
    generator, rules = np.random.default_rng(seed), Rules(5.0, 10.0, 120.0)
    starts = np.array([(5.0 * (row % 3), 5.0 * (row // 3), 20) for row in range(6)])
    meadow = Meadow(mission(starts, ROUTE if seed % 2 else None), loss=0.4, seed=seed).fly()
    for _ in range(8):
        places, targets = meadow.setpoints, meadow.setpoints.copy()
        for row in generator.integers(6, size=60):
            before, targets[row] = targets[row].copy(), generator.uniform((-3, -3, 18), (13, 8, 22))
            targets[row] = before if breaches(rules, places, targets).any() else targets[row]
        meadow.setpoints = targets
        meadow.until(lambda: np.allclose([guard.position for guard in meadow.guards], meadow.setpoints), 20)
    assert not any("giving way" in event.detail["text"] for guard in meadow.guards for event in guard.events)
    assert {guard.activity for guard in meadow.guards} == {Activity.FLYING}
