import contextlib

import numpy as np
import pytest

from deploy.field.meadow import DIGEST, Meadow, mission
from meshflock.core.errors import InputError
from meshflock.deploy.memory import Memory
from meshflock.radio.frames import LINK_RESERVE, Kind, wrap

STACK = np.array([(0.0, 0, 20), (0, 0, 30), (12, 0, 20), (12, 9, 25)])
PADS = np.array([(20.0, -10, 0), (10, -10, 0), (0, -10, 0), (-10, -10, 0)])
LINE = np.array([(0.0, 0, 0), (8, 0, 0), (16, 0, 0)])
ROUTE = {"route": {"waypoints": [[200, 0, 24]], "speed_m_s": 2}}
APART_M = 4.94


def landed(meadow):
    meadow.until(lambda: meadow.marshal.stage == "landed")
    assert not any(meadow.armed)
    assert meadow.least_m > APART_M


def refusal(meadow, verb="start"):
    with pytest.raises(InputError) as refused:
        meadow.say(verb)
    return str(refused.value)


def test_vehicles_take_off_from_anywhere_return_there_and_can_fly_again():
    meadow = Meadow(mission(STACK), PADS, loss=0.3)
    meadow.run(20)
    assert (meadow.marshal.stage, meadow.marshal.epoch, any(meadow.armed)) == ("preflight", None, False)
    first = meadow.fly().marshal.epoch
    assert meadow.at(STACK)
    assert {guard.epoch for guard in meadow.guards} == {first}
    assert "flying already" in refusal(meadow)
    meadow.say("return")
    landed(meadow)
    assert meadow.at(PADS)
    assert meadow.fly().marshal.epoch > first
    assert meadow.least_m > APART_M


def test_a_formation_on_the_ground_is_armed_and_left_to_its_agents_and_one_in_the_air_starts_at_once():
    meadow = Meadow(mission(LINE), LINE).fly()
    assert meadow.at(np.add(LINE, (0, 0, 10)))
    meadow = Meadow(mission(STACK))
    meadow.say("start")
    assert meadow.marshal.epoch == meadow.now + 1


def test_the_preflight_check_names_every_problem_and_arms_nothing():
    starts = [(10 * row, 0, 20) for row in range(7)]
    pads = np.array(starts) * (1.0, 1, 0)
    pads[3, 1], pads[4, 1], pads[5, 2] = 700, -50, 30
    meadow = Meadow(mission(starts, safety={"fence": [[-20, -20], [90, -20], [90, 900], [-20, 900]]}), pads)
    meadow.guards[0] = None
    meadow.restart_station()
    meadow.restart(1, DIGEST + b"!")
    meadow.airframes[2].battery_percent = 39
    meadow.run(3)
    meadow.guards[6] = None
    meadow.run(8)
    lines = refusal(meadow).splitlines()[1:]
    wanted = "never been heard", "another scenario", "battery", "700 m from", "fence", "10.0 m above", "silent for 8 s"
    assert [(line.split()[1], words in line) for line, words in zip(lines, wanted, strict=True)] == [
        (f"u{row}", True) for row in range(7)
    ]
    meadow.run(5)
    assert not any(meadow.armed)


def test_a_vehicle_that_is_destroyed_before_the_start_is_left_behind():
    meadow = Meadow(mission(STACK), PADS)
    meadow.guards[3] = None
    meadow.restart_station()
    meadow.run(2)
    meadow.say("destroy", 3)
    meadow.fly()
    assert meadow.armed == [True, True, True, False]
    meadow.say("land")
    landed(meadow)


def test_no_repeat_of_a_start_arms_a_vehicle_that_has_rebooted():
    meadow = Meadow(mission(LINE), LINE)
    meadow.say("start")
    meadow.restart(1)
    meadow.run(60)
    assert meadow.armed == [True, False, True]
    assert meadow.marshal.stage == "holding"
    meadow.restart(1)
    for frame in meadow.bulletins:
        meadow.guards[1].hear(meadow.now, frame)
    assert "only start arms" in refusal(meadow, "resume")
    meadow.run(5)
    assert not meadow.armed[1]
    assert all(meadow.fly().armed)


def test_a_start_that_arrives_late_or_outlives_the_station_arms_nothing():
    meadow = Meadow(mission(LINE), LINE)
    meadow.cut_off = {0, 1, 2}
    meadow.say("start")
    meadow.run(1)
    meadow.marshal = None
    meadow.run(40)
    meadow.guards[0].hear(meadow.now, meadow.bulletins[-1])
    meadow.run(1)
    meadow.cut_off = set()
    meadow.restart_station()
    meadow.run(20)
    assert not any(meadow.armed)
    assert meadow.marshal.stage == "preflight"


def test_a_hold_brakes_on_the_leg_and_shows_who_has_not_answered():
    meadow = Meadow(mission(STACK)).fly()
    meadow.setpoints += (0, 100, 0)
    meadow.run(2)
    meadow.cut_off = {3}
    meadow.say("hold")
    meadow.run(2)
    assert (meadow.marshal.unanswered, meadow.marshal.holding) == (["u3"], True)
    meadow.cut_off = set()
    meadow.run(2)
    held = meadow.places
    meadow.run(5)
    assert meadow.at(held)
    assert not meadow.marshal.unanswered
    assert np.allclose(held[:3], np.add(STACK[:3], (0, 10.5, 0)), atol=0.6)
    meadow.say("resume")
    meadow.until(lambda: meadow.at(meadow.setpoints))


def test_a_hold_stops_the_route_and_one_that_hears_late_goes_back_to_its_place():
    meadow = Meadow(mission(STACK, ROUTE)).fly()
    meadow.run(10)
    meadow.cut_off = {3}
    meadow.say("hold")
    meadow.run(4)
    meadow.cut_off = set()
    meadow.run(5)
    held = meadow.places
    assert np.allclose(held - held[0], STACK - STACK[0])
    meadow.run(5)
    assert meadow.at(held)
    meadow.say("resume")
    meadow.until(lambda: np.allclose(meadow.places.mean(axis=0), (200, 0, 24)))
    assert np.linalg.norm(np.diff(meadow.track, axis=0), axis=2).max() < 0.5 + 1e-4
    meadow.say("land")
    landed(meadow)


def test_a_hold_stops_a_descent_but_not_a_touch_down():
    meadow = Meadow(mission([(0, 0, 12), (10, 0, 40)])).fly()
    meadow.say("land")
    meadow.until(lambda: meadow.places[0, 2] < 1.9)
    meadow.say("hold")
    meadow.run(20)
    assert meadow.armed == [False, True]
    assert meadow.places[1, 2] > 28
    meadow.say("resume")
    landed(meadow)


def test_a_landing_goes_round_one_that_does_not_answer_and_fetches_it_when_it_does():
    meadow = Meadow(mission(STACK)).fly()
    meadow.cut_off = {0}
    meadow.say("land")
    meadow.until(lambda: meadow.armed == [True, False, False, False])
    assert (meadow.marshal.stage, meadow.marshal.unanswered) == ("landing", ["u0"])
    meadow.cut_off = set()
    landed(meadow)


def test_an_operator_who_repeats_the_order_does_not_put_the_landing_off():
    meadow = Meadow(mission(STACK)).fly()
    meadow.guards[0] = None
    for _ in range(40):
        meadow.say("land")
        meadow.run(1)
    assert meadow.armed == [True, False, False, False]


def test_one_that_is_abandoned_is_not_waited_for():
    meadow = Meadow(mission(STACK)).fly()
    meadow.marshal.abandon(meadow.now, 0)
    meadow.cut_off = {0}
    meadow.say("land")
    meadow.until(lambda: meadow.marshal.stage == "landed")
    assert meadow.armed == [True, False, False, False]
    assert meadow.least_m > APART_M


def test_instructions_and_answers_go_through_deputies():
    meadow = Meadow(mission(STACK), loss=0.2).fly()
    meadow.cut_off, meadow.deputies = {0, 1}, {0: 1, 1: 2}
    meadow.run(15)
    assert not meadow.guards[0].problems
    meadow.say("land")
    landed(meadow)


@pytest.mark.parametrize("verb", ["start", "hold", "return", "land"])
@pytest.mark.parametrize("after_s", [0, 3, 9])
def test_a_station_that_restarts_carries_on(verb, after_s):
    meadow = Meadow(mission(STACK), PADS)
    if verb != "start":
        meadow.fly()
    meadow.say(verb)
    meadow.run(after_s)
    meadow.restart_station()
    meadow.run(1)
    meadow.until(lambda: meadow.marshal.stage == {"start": "flying", "hold": "holding"}.get(verb, "landed"))
    assert meadow.at(STACK) if verb in ("start", "hold") else not any(meadow.armed)
    assert meadow.least_m > APART_M


def test_a_station_that_has_lost_its_memory_holds_the_swarm_and_can_land_it():
    meadow = Meadow(mission(STACK, ROUTE)).fly()
    meadow.station_memory = Memory()
    meadow.restart_station()
    meadow.run(5)
    held = meadow.places
    meadow.run(5)
    assert meadow.at(held)
    meadow.say("land")
    landed(meadow)


def test_a_vehicle_that_lies_about_what_it_has_heard_holds_the_swarm_once_at_most():
    meadow, stages = Meadow(mission(STACK)).fly(), []
    last = meadow.marshal.vehicles[0].telemetry
    for serial, heard in enumerate([2**32 - 1, 1000, 2000], last.serial + 1):
        meadow.marshal.hear(meadow.now, wrap(Kind.TELEMETRY, 0, last._replace(serial=serial, heard=heard).encode()))
        stages.append(meadow.marshal.stage)
        meadow.say("resume")
    assert stages == ["flying", "holding", "flying"]


@pytest.mark.parametrize("seed", range(6))
def test_any_commands_loss_and_restarts_keep_the_separation_and_end_on_the_ground(seed):
    generator = np.random.default_rng(seed)
    cells = generator.permutation(18)[:5]
    starts = np.column_stack((cells % 3, cells // 3 % 3, 2 + cells // 9)) * 7.0
    pads = np.array([(6.0 * cell - 12, -8, 0) for cell in generator.permutation(8)[:5]])
    meadow = Meadow(mission(starts, ROUTE if seed % 3 == 0 else None), pads, loss=0.3, seed=seed)
    for _ in range(25):
        act, row = generator.choice([*["start"] * 3, "hold", "resume", "return", "land", "boot", "station"]), seed % 5
        may_arm = act == "start" or meadow.marshal.stage == "launching"
        armed = np.array(meadow.armed)
        if act in ("boot", "station"):
            meadow.restart(generator.integers(5)) if act == "boot" else meadow.restart_station()
        else:
            with contextlib.suppress(InputError):
                meadow.say(act, row)
        meadow.run(generator.uniform(1, 8))
        assert may_arm or not (meadow.armed & ~armed).any()
    meadow.say("land")
    landed(meadow)


def test_a_hundred_vehicles_take_a_third_of_the_ground_channel_at_most():
    meadow = Meadow(mission([(20 * (row % 10), 20 * (row // 10), 30) for row in range(100)]))
    meadow.say("start")
    meadow.guards[0].hear = lambda *_: None
    meadow._beacon = lambda *_: b""
    meadow.ground_bytes = 0
    meadow.run(3)
    assert meadow.marshal.unanswered == ["u0"]
    meadow.say("hold")
    meadow.run(1.5)
    assert meadow.marshal.unanswered == ["u0"]
    meadow.run(5.5)
    assert 8 * meadow.ground_bytes * (1 + LINK_RESERVE / 57) / 10 < 250_000 / 3
