from dataclasses import replace

import pytest

from deploy.linked import GROUND, MESH, Network, beacon
from meshflock.core.errors import InputError
from meshflock.deploy.security.datagrams import read_header
from meshflock.radio.frames import Kind, wrap

STATION, CAPTURED = 4, 3
HOLD, STATUS = wrap(Kind.INSTRUCTION, STATION, b"hold"), wrap(Kind.STATUS, CAPTURED, b"well")


def revoked():
    net = Network()
    net.links[STATION].revoke(net.now, CAPTURED)
    net.run(11, 0.1)
    return net


@pytest.mark.parametrize("changes_at", [[0], [0, 20], [0, 49], [0, 60]])
def test_the_key_changes_without_a_frame_lost(changes_at):
    net = Network(ahead={1: 0.3, 2: -0.3})
    net.run(1)
    for step in range(170):
        if step in changes_at:
            net.links[STATION].rekey(net.now)
            assert net.links[STATION].unkeyed == [0, 1, 2, 3, 5, 6]
        net.send(STATION, GROUND, HOLD)
        net.run(0.1, 0.1, beacons=[1, 2])
    assert [net.got[0].count(frame) for frame in (HOLD, beacon(1), beacon(2))] == [170] * 3
    assert read_header(net.sealed(0, MESH, beacon(0))).generation == len(changes_at)
    assert net.links[STATION].unkeyed == []


def test_a_large_swarm_has_the_key_before_its_use_despite_loss():
    net = Network(60, loss=0.3)
    net.links[net.station].rekey(net.now)
    net.run(5, 0.1)
    assert {net.health(node).generation for node in net.links} == {1}


def test_a_revoked_uav_neither_hears_nor_is_heard_under_any_name():
    net = revoked()
    assert net.tell(STATION, GROUND, HOLD).keys() == {0, 1, 2, 5, 6}
    assert net.tell(0, MESH, beacon(0)).keys() == {1, 2}
    assert net.tell(CAPTURED, GROUND, STATUS) == net.tell(CAPTURED, MESH, beacon(CAPTURED)) == {}
    assert net.health(CAPTURED).generation == 0
    disguised = net.link_with(replace(net.keys[CAPTURED], node=2))
    disguised.send(net.now, MESH, beacon(2))
    assert not any(net.hear(0, channel, datagram) for channel, datagram in disguised.due(net.now))
    assert net.links[STATION].unkeyed == []


def test_revocation_survives_restarts_and_the_next_key():
    net = revoked()
    for node in net.links:
        net.restart(node)
    assert net.tell(CAPTURED, GROUND, STATUS) == {}
    assert net.tell(0, MESH, beacon(0)).keys() == {1, 2}
    net.links[STATION].rekey(net.now)
    net.run(1)
    assert [net.health(node).generation for node in range(4)] == [2, 2, 2, 0]


def test_a_restart_between_notice_and_change_leaves_no_gap():
    net = revoked()
    net.links[STATION].rekey(net.now)
    net.run(1)
    net.restart(0)
    assert net.tell(0, MESH, beacon(0)).keys() == {1, 2}
    assert 0 in net.tell(1, MESH, beacon(1))


@pytest.mark.parametrize("node", [0, STATION])
def test_a_machine_that_lost_its_disk_learns_it_all_again(node):
    net = revoked()
    net.restart(node, disk_lost=True)
    net.run(4, 0.05)
    assert (net.health(node).generation, net.health(node).revoked) == (1, {CAPTURED})
    assert 0 in net.tell(STATION, GROUND, HOLD)


def test_a_uav_with_an_old_key_and_a_wrong_clock_is_reached():
    net = revoked()
    net.ahead[0] = -1e6
    net.restart(0, disk_lost=True)
    net.run(2)
    assert 0 in net.tell(STATION, GROUND, HOLD)


@pytest.mark.parametrize("down", [False, True])
def test_the_key_crosses_the_mesh_to_uavs_with_no_ground_link(down):
    net = Network(26)  # The last two have the second page.
    net.links = {node: net.links[node] for node in (22, 23, 24, 25, 26)}

    def reaches(channel, *ends):
        return abs(ends[0] - ends[1]) == 1 if channel == MESH else {*ends} == {22, 26}

    net.reaches = lambda channel, *ends: reaches(channel, *ends) and not (down and 23 in ends)
    net.links[26].rekey(net.now)
    net.run(12 if down else 4, 0.2, beacons=range(22, 26))
    net.reaches = reaches
    net.run(4 * down, 0.2, beacons=range(22, 26))
    assert [net.health(node).generation for node in range(22, 26)] == [1] * 4


@pytest.mark.parametrize(("asked", "node"), [(STATION, STATION), (STATION, 7), (0, 1)])
def test_a_revocation_that_cannot_be_is_refused(asked, node):
    net = Network()
    with pytest.raises(InputError):
        net.links[asked].revoke(net.now, node)
