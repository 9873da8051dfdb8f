"""What someone with no keys can do to frames: nothing."""

import tracemalloc

import pytest

from deploy.linked import GROUND, LEARNING, MESH, Network, beacon, order
from meshflock.agents.messages import Times
from meshflock.deploy.security.datagrams import MOST_BYTES
from meshflock.deploy.security.signatures import Signatures
from meshflock.deploy.udp.link import MOST_FRAME_BYTES, peek
from meshflock.radio.frames import Kind, bytes_on_air, wrap

STATION = 4
STATUS, HOLD = wrap(Kind.STATUS, 0, b"all is well"), wrap(Kind.INSTRUCTION, STATION, b"hold your place")
PACKET = wrap(Kind.PACKET, 0, b"part of a file" * 3)
EACH_SEAL = pytest.mark.parametrize(
    ("sender", "channel", "frame", "hearer"),
    [(0, MESH, PACKET, 1), (0, GROUND, STATUS, STATION), (STATION, GROUND, HOLD, 1)],
    ids=["mesh", "up", "down"],
)


def test_each_frame_reaches_those_whom_it_is_for():
    net, model = Network(), wrap(Kind.MODEL, 5, b"weights")
    assert net.tell(0, MESH, beacon(0)) == {node: [beacon(0)] for node in (1, 2, 3)}
    assert net.tell(0, GROUND, STATUS) == {STATION: [STATUS]}
    assert net.tell(STATION, GROUND, HOLD) == {node: [HOLD] for node in (0, 1, 2, 3, 5, 6)}
    assert net.tell(5, LEARNING, model)[6] == [model]
    assert net.tell(0, LEARNING, model)[5] == [model]
    assert not any(net.health(node).dropped for node in net.links)


def test_a_datagram_takes_the_airtime_that_the_simulation_counts():
    net = Network()
    assert len(net.sealed(0, MESH, PACKET)) == bytes_on_air(PACKET)
    assert len(net.sealed(0, GROUND, STATUS)) == bytes_on_air(STATUS)


@EACH_SEAL
def test_a_datagram_hides_its_frame_and_no_bit_of_it_can_change(sender, channel, frame, hearer):
    net = Network()
    datagram = net.sealed(sender, channel, frame)
    assert frame[4:12] not in datagram
    assert peek(datagram) == (sender, frame[1])
    number = int.from_bytes(datagram, "big")
    flipped = [(number ^ 1 << bit).to_bytes(len(datagram), "big") for bit in range(8 * len(datagram))]
    for changed in [*flipped, *(datagram[:size] for size in range(len(datagram))), datagram + bytes(MOST_BYTES)]:
        assert net.hear(hearer, channel, changed) == []
    assert {"forged", "truncated", "oversized", "foreign"} <= net.health(hearer).dropped.keys()
    assert net.hear(hearer, channel, datagram) == [frame]


@EACH_SEAL
def test_another_missions_datagram_is_refused(sender, channel, frame, hearer):
    net = Network()
    assert net.hear(hearer, channel, Network(seed=1).sealed(sender, channel, frame)) == []
    assert net.health(hearer).dropped == {"forged": 1}


@EACH_SEAL
@pytest.mark.parametrize("later_s", [0, 1.9, 2.1, 4, 3600])
def test_a_replay_is_refused(sender, channel, frame, hearer, later_s):
    net = Network()
    datagram = net.sealed(sender, channel, frame)
    assert net.hear(hearer, channel, datagram) == [frame]
    net.now += later_s
    assert net.hear(hearer, channel, net.sealed(sender, channel, wrap(frame[1], sender, b"more")))
    assert net.hear(hearer, channel, datagram) == []
    assert net.health(hearer).dropped == {"replayed" if later_s < 2 else "stale": 1}


@EACH_SEAL
def test_a_receiver_that_restarts_with_no_disk_refuses_a_replay(sender, channel, frame, hearer):
    net = Network()
    datagram = net.sealed(sender, channel, frame)
    net.now += 0.01
    net.restart(hearer, disk_lost=True)
    assert net.hear(hearer, channel, datagram) == []
    assert net.hear(hearer, channel, net.sealed(sender, channel, frame)) == [frame]


@EACH_SEAL
def test_a_receiver_whose_clock_went_back_refuses_a_replay_and_is_reached_again(sender, channel, frame, hearer):
    net = Network()
    net.run(1)
    datagram = net.sealed(sender, channel, frame)
    net.run(20, 0.05)
    net.ahead[hearer] = -20.5
    net.restart(hearer)
    for _ in range(100):
        assert net.hear(hearer, channel, datagram) == []
        net.run(0.05, 0.05)
    assert net.tell(sender, channel, frame)[hearer] == [frame]


@EACH_SEAL
def test_a_sender_that_restarts_is_heard_at_once(sender, channel, frame, hearer):
    net = Network()
    net.run(1)
    assert net.tell(sender, channel, frame)[hearer] == [frame]
    net.restart(sender, disk_lost=True)
    assert net.hear(hearer, channel, net.sealed(sender, channel, frame)) == [frame]


def test_nonces_do_not_repeat_when_a_restart_loses_the_disk_and_the_clock():
    net, nonces = Network(), set()
    for _ in range(30):
        net.restart(0, disk_lost=True)
        nonces |= {net.sealed(0, MESH, PACKET)[8:20] for _ in range(30)}
    assert len(nonces) == 900


@pytest.mark.parametrize("ahead_s", [-1.8e9, -3600, 5, 3600])
def test_the_operator_reaches_a_uav_whose_clock_is_far_off(ahead_s):
    net = Network(ahead={1: ahead_s}, loss=0.3)
    for _ in range(30):
        net.send(STATION, GROUND, HOLD, urgent=True)
        net.run(0.1)
    assert HOLD in net.got[1]
    net.loss, answer = 0, wrap(Kind.TELEMETRY, 1, b"holding")
    assert net.tell(1, GROUND, answer) == {STATION: [answer]}
    assert net.tell(1, MESH, beacon(1))[0] == [beacon(1)]
    assert net.health(1).skew_s == pytest.approx(abs(ahead_s), abs=0.1)


def test_an_old_answer_does_not_set_link_time_back():
    net = Network()
    net.run(1)
    recorded = [*net.aired, (GROUND, net.sealed(STATION, GROUND, HOLD))]
    net.run(10, 0.1)
    for restarted in False, True:
        if restarted:
            net.restart(1, disk_lost=True)
        assert not any(net.hear(1, channel, datagram) for channel, datagram in recorded)
        assert net.tell(STATION, GROUND, HOLD)[1] == [HOLD]


@pytest.mark.parametrize("size", [1436, 1437, 9000, MOST_FRAME_BYTES - 8])
def test_a_long_frame_goes_in_parts_within_the_mtu_and_arrives_once(size):
    net = Network()
    net.send(0, MESH, frame := wrap(Kind.PACKET, 0, net.chance.randbytes(size)))
    parts = [datagram for channel, datagram in net.links[0].due(net.now) if channel == MESH]
    assert max(map(len, parts)) == MOST_BYTES
    assert [each for part in parts[::-1] + parts for each in net.hear(1, MESH, part)] == [frame]


def test_a_flood_is_counted_and_costs_no_memory_and_no_signature_check(monkeypatch):
    net = Network()
    net.run(0.1)
    old_answer = next(datagram for _, datagram in net.aired if peek(datagram) == (STATION, Kind.PROBE))
    net.now += 60
    genuine = net.sealed(STATION, GROUND, order(STATION, Times(1, 100)))
    assert net.hear(1, GROUND, genuine)
    with monkeypatch.context() as patch:
        patch.delattr(Signatures, "check")
        tracemalloc.start()
        for _ in range(3000):
            junk = net.chance.randbytes(net.chance.randrange(2000))
            for datagram in junk, genuine[:11] + junk, genuine, genuine[:-1], old_answer:
                assert net.hear(1, GROUND, datagram) == []
        grown, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert grown < 20_000
    assert net.health(1).dropped.total() >= 14_990  # The rest look like a vehicle's word to the station.
    assert net.tell(STATION, GROUND, HOLD)[1] == [HOLD]
