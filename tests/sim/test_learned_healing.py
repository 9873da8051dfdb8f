"""AdDiff-GT in missions: the station adapts it, its weights cross the ground link, and each UAV infers the plan."""

import struct

import numpy as np
import pytest

pytest.importorskip("torch")

from meshflock.agents.messages import Order, Status, decode_rows, encode_rows
from meshflock.agents.orders.attachments import Gathering, coded_row, order_number
from meshflock.agents.orders.legs import derive_leg
from meshflock.agents.swarm import standing
from meshflock.healing.addiff.planner import AdDiffGT
from meshflock.radio.frames import Kind
from meshflock.radio.traffic import Channel
from sim.flying import fly, require_healed, scenario, tracks

UAVS = 24
BAND = [row for row in range(UAVS) if row % 6 in (2, 3)]


def mission(swarm=None, **sections):
    jitter = np.random.default_rng(0).uniform(-8, 8, (UAVS, 3)).round(2)
    places = {row: (jitter[row] + (1234 + 85 * (row % 6), 777 + 85 * (row // 6), 50)).tolist() for row in range(UAVS)}
    damage = [{"at_s": 5, "lost": BAND}]
    return scenario({"positions": places}, swarm, heal={"method": "addiff-gt"}, damage=damage, **sections)


def on_the_ground_link(flown):
    frames = []
    result = fly(flown, carries=lambda _, channel, frame: channel != Channel.GROUND or frames.append(frame) is None)
    return result, frames


def spellings_of_coordinates(result):
    values = np.unique(tracks(result)[[0, -1], :, :2])
    pairs = [("<i", round(100 * value)) for value in values] + [(code, value) for value in values for code in "fd"]
    return {struct.pack(*pair) for pair in pairs}


def test_the_weights_cross_a_lossy_link_and_no_healing_frame_holds_a_coordinate():
    result, frames = on_the_ground_link(mission(radio={"loss": 0.3}))
    require_healed(result)
    flight, ground = result.summary.heal.flights[0], result.summary.radio["ground"].kinds
    assert (flight.method, flight.repaired) == ("addiff-gt", False)
    assert 1000 < flight.weights_bytes < ground["weights"].bytes
    assert ground["weights"].airtime_s == pytest.approx(8 * ground["weights"].bytes / 250_000)

    contents, sizes, gatherings = [], {}, {}
    for kind, _, body in frames:
        # Every byte is a known field, and none of the fields is a position.
        if kind == Kind.STATUS:
            assert Status.decode(body, UAVS).encode() == body
        elif kind == Kind.CALL:
            assert encode_rows(decode_rows(body, UAVS)) == body
        elif kind == Kind.ORDER:
            order = Order.decode(body, UAVS)
            assert order.encode() == body
            sizes[order.times.number] = order.attachment_bytes
        else:
            assert kind == Kind.WEIGHTS
            size = sizes[number := order_number(body)]
            body = gatherings.setdefault(number, Gathering(size)).add(coded_row(body, size)) or b""
        contents.append(body)
    assert flight.weights_bytes in map(len, contents)
    assert not any(spelling in content for spelling in spellings_of_coordinates(result) for content in set(contents))


def test_the_search_for_coordinates_finds_those_of_a_survey():
    result, frames = on_the_ground_link(scenario({"positions": {0: [1234.5, 777.7, 50]}}, {"start": "cold"}))
    assert any(spelling in frame.body for spelling in spellings_of_coordinates(result) for frame in frames)


@pytest.fixture
def other_cpus(monkeypatch):
    """Gives each UAV a forward pass of its own, which is off by up to so many metres."""

    def install(error_m):
        exact, noise = AdDiffGT.infer, np.random.default_rng(1)

        def derive_on_board(*arguments):
            def infer(self, problem, weights):
                return exact(self, problem, weights) + noise.uniform(-error_m, error_m, problem.positions.shape)

            with monkeypatch.context() as patch:
                patch.setattr(AdDiffGT, "infer", infer)
                return derive_leg.__wrapped__(*arguments)

        monkeypatch.setattr(standing, "derive_leg", derive_on_board)

    return install


def test_uavs_whose_cpus_differ_fly_the_stations_plan(other_cpus):
    expected = fly(mission())
    other_cpus(0.05)
    result = fly(mission(), swarm_batches=UAVS)
    require_healed(result)
    assert (tracks(result) == tracks(expected)).all()


def test_uavs_that_get_another_plan_do_not_fly_it(other_cpus):
    other_cpus(1.0)
    result = fly(mission(time_limit_s=40))
    assert not result.summary.ok
    assert (tracks(result) == tracks(result)[0]).all()


def test_weights_reach_a_uav_with_no_ground_link():
    result = fly(mission(faults=[{"at_s": 0, "kind": "no_ground_link", "uavs": [7]}], radio={"loss": 0.05}))
    require_healed(result)
    assert result.summary.heal.flights[-1].pinned == []
