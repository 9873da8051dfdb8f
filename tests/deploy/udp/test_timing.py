import pytest

from deploy.linked import GROUND, MESH, Network, beacon
from meshflock.deploy.udp.link import peek
from meshflock.radio.frames import Kind, wrap

STATION = 4
PACKET = wrap(Kind.PACKET, 0, b"data")


def leaves_at(link, kind):
    """When a datagram of this kind leaves a link that is called whenever it asks to be."""
    while True:
        now = link.wake
        if any(peek(datagram)[1] == kind for _, datagram in link.due(now)):
            return now


def test_a_frame_waits_for_its_slot_and_the_guard():
    net = Network()
    net.send(0, MESH, PACKET, slot_at=net.now + 0.01)
    assert leaves_at(net.links[0], Kind.PACKET) - net.now == pytest.approx(0.012, abs=1e-5)
    assert net.health(0).late == 0
    net.send(0, MESH, PACKET, slot_at=net.now - 0.011)
    assert MESH in dict(net.links[0].due(net.now))
    assert net.health(0).late == 1


def test_only_the_uav_whose_clock_is_off_gives_up_slots_and_it_comes_back():
    net = Network(ahead={0: 0.08})
    assert net.health(0).skew_s is None
    net.run(8, 0.02, beacons=range(4))
    assert net.health(0).skew_s == pytest.approx(0.08, abs=0.021)
    assert [net.health(node).slotted for node in range(5)] == [False, True, True, True, True]
    assert net.health(STATION).skew_s == 0
    net.ahead[0] = 0
    net.run(14, 0.1, beacons=range(4))
    assert net.health(0).slotted


def test_skew_is_measured_against_neighbours_when_there_is_no_station():
    net = Network(ahead={0: -0.5})
    del net.links[STATION]
    net.run(7, 0.05, beacons=range(4))
    assert net.health(0).skew_s == pytest.approx(0.5, abs=0.051)
    assert [net.health(node).slotted for node in range(4)] == [False, True, True, True]


def test_a_process_that_is_late_has_no_skew():
    net, held = Network(), []
    for step in range(200):
        net.send(0, MESH, beacon(0))
        net.send(1, MESH, beacon(1))
        held += [each for node in (0, 1, STATION) for each in net.links[node].due(net.now)]
        net.now += 0.1
        if step % 7 == 0:
            for node in 0, 1, STATION:
                for channel, datagram in held:
                    net.hear(node, channel, datagram)
            held.clear()
    assert (net.health(0).skew_s, net.health(0).slotted) == (0, True)


def test_without_slots_a_sender_waits_a_random_time_and_longer_while_others_speak():
    net = Network(ahead={0: 0.5})
    net.run(3, 0.05)
    link, waits = net.links[0], {False: [], True: []}
    for busy in [False, True] * 20:
        net.send(0, MESH, PACKET, slot_at=(asked := net.clock(0)))
        while MESH not in dict(link.due(net.clock(0))):
            net.now += 0.001
            if busy:
                net.hear(0, MESH, net.sealed(1, MESH, wrap(Kind.PACKET, 1, b"")))
        waits[busy].append(net.clock(0) - asked)
        net.now += 0.01
    assert len({round(wait, 3) for wait in waits[False]}) > 4
    assert max(waits[False]) < 0.012 < sum(waits[True]) / 20
    assert max(waits[True]) < 0.16


def test_the_ground_channel_keeps_its_rate_bounds_its_queue_and_lets_urgent_frames_by():
    net = Network()
    net.links = {STATION: net.links[STATION]}
    for count in range(1000):
        net.send(STATION, GROUND, wrap(Kind.JOURNAL, STATION, count.to_bytes(600, "little")))
    net.run(1, 0.002)
    assert 8 * sum(len(datagram) for _, datagram in net.aired) == pytest.approx(250_000, rel=0.05)
    assert net.health(STATION).dropped["queue full"] > 900
    net.aired.clear()
    net.send(STATION, GROUND, wrap(Kind.CALL, STATION, b""), slot_at=net.now - 0.002)
    net.send(STATION, GROUND, wrap(Kind.INSTRUCTION, STATION, b"hold"), urgent=True)
    net.run(0.04, 0.002)
    assert [peek(datagram)[1] for _, datagram in net.aired[:3]] == [Kind.INSTRUCTION, Kind.CALL, Kind.JOURNAL]


def test_a_uav_that_sends_no_beacons_is_silent_on_the_mesh():
    net = Network()
    net.links[STATION].rekey(net.now)
    net.run(6, 0.1, beacons=[1])
    assert {peek(datagram)[0] for channel, datagram in net.aired if channel == MESH} == {1}


def test_a_drill_drops_what_is_out_of_range_on_the_mesh_alone():
    net, hold = Network(), wrap(Kind.INSTRUCTION, STATION, b"hold")
    net.links[1].in_range = lambda frame: frame == PACKET
    assert net.tell(0, MESH, beacon(0)).keys() == {2, 3}
    assert 1 in net.tell(0, MESH, PACKET)
    assert 1 in net.tell(STATION, GROUND, hold)
    assert net.health(1).dropped == {"out of range": 1}
