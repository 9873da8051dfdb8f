import numpy as np

from meshflock.agents.agent import NEVER, Event, Outputs
from meshflock.radio.traffic import SILENCE, Channel, Heard, Transmission
from meshflock.sim.lockstep import Tick
from needs import need_module

need_module("rclpy")

from rclpy.serialization import deserialize_message, serialize_message

from meshflock_ros.messages import pack_answer, pack_tick, unpack_answer, unpack_tick

FRAMES = [b"\0first\0", b"", bytes(range(256)) * 2000]
PLACES = np.array([[0.1, 1 / 3, -0.0], [1e-310, 1e300, np.nextafter(30, 31)]])


def over_the_wire(message):
    return deserialize_message(serialize_message(message), type(message))


def test_a_tick_arrives_as_it_left():
    heard = Heard(FRAMES, np.array([0, 0, 1, 2]), np.array([4, 5, 4, 5]))
    tick = unpack_tick(over_the_wire(pack_tick(1, Tick(2**40, PLACES, np.array([True, False]), heard))))
    assert tick.phase == 2**40
    assert tick.positions.shape == (2, 3)
    assert tick.positions.tobytes() == PLACES.tobytes()
    assert tick.alive.tolist() == [True, False]
    assert tick.heard.frames == FRAMES
    assert tick.heard.frame.tolist() == [0, 0, 1, 2]
    assert tick.heard.node.tolist() == [4, 5, 4, 5]


def test_a_tick_may_hold_no_vehicle_and_no_frame():
    tick = unpack_tick(over_the_wire(pack_tick(1, Tick(0, np.zeros((0, 3)), np.zeros(0, bool), SILENCE))))
    assert tick.positions.shape == (0, 3)
    assert not tick.heard


def test_an_answer_arrives_as_it_left():
    outputs = Outputs(
        wake=17,
        sent=[Transmission(Channel(k), 7 + k, frame, slot=3 * k) for k, frame in enumerate(FRAMES)],
        setpoints=PLACES,
        holdings=np.array([[3, -(2**63)], [0, 2**63 - 1]]),
        events=[Event("order", 7, {"lost": ["naïve\0", 3], "flight_m": 1 / 3, "stop": None}, b"\0\xff")],
    )
    answer = unpack_answer(over_the_wire(pack_answer(1, outputs, 0.0)))
    assert (answer.wake, answer.sent, answer.events) == (17, outputs.sent, outputs.events)
    assert answer.setpoints.tobytes() == PLACES.tobytes()
    assert answer.holdings.tolist() == outputs.holdings.tolist()


def test_what_did_not_change_stays_none():
    assert unpack_answer(over_the_wire(pack_answer(1, Outputs(), 0.0))) == Outputs(wake=NEVER)
