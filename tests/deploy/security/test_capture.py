"""What someone with UAV 3's keys can do in another's name."""

import struct
import tracemalloc
from dataclasses import replace

import pytest
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

from deploy.linked import GROUND, LEARNING, MESH, Network, beacon, order, passed
from meshflock.agents.messages import Times, pack_frames
from meshflock.deploy.security import freshness
from meshflock.deploy.security.datagrams import ENCLOSING, PART, Header, Sealer, read_header, unseal
from meshflock.deploy.security.keys import derive, signing_key
from meshflock.radio.frames import Kind, wrap

STATION, CAPTURED = 4, 3
LAND, STARTED = wrap(Kind.LAND, STATION, b"come down"), Times(1, 500)


def swarm_key(net):
    return ChaCha20Poly1305(derive(net.keys[CAPTURED].shared, b"mission", "swarm"))


def forge(net, channel, kind, sender, content, flags=0, stamp=None):
    header = Header(flags, 0, stamp or int(net.now * 1000), kind, sender)
    return Sealer(net.chance.randbytes).seal(swarm_key(net), channel, header, content)


def plea(sender, deputy, *statuses):
    enclosed = pack_frames([bytes(4) + status for status in statuses])
    return beacon(sender, plea=struct.pack("<BHH", 1, deputy, len(enclosed)) + enclosed)


@pytest.fixture
def chain():
    """Only UAV 0 has the ground link, and each UAV hears the next."""
    net = Network()
    net.reaches = lambda channel, *ends: abs(ends[0] - ends[1]) == 1 if channel == MESH else {*ends} == {0, STATION}
    return net


@pytest.mark.parametrize("channel", [MESH, GROUND, LEARNING])
def test_it_cannot_speak_as_the_station(channel):
    net = Network()
    net.links[STATION] = net.link_with(replace(net.keys[CAPTURED], node=STATION))
    assert net.tell(STATION, channel, LAND) == {}
    assert net.tell(CAPTURED, channel, LAND) == {}
    for kind in Kind.PACKET, Kind.MODEL:
        assert net.tell(CAPTURED, channel, wrap(kind, STATION, b"")) == {}


def test_it_cannot_give_the_swarm_a_key():
    net = Network()
    own = signing_key(net.keys[CAPTURED].secret, b"mission").public_key().public_bytes_raw()
    net.links[STATION] = net.link_with(replace(net.keys[CAPTURED], node=STATION, station_public=own))
    net.links[STATION].revoke(net.now, 1)
    net.run(1)
    assert net.health(0).dropped["unsigned"]
    assert (net.health(0).generation, net.health(0).revoked) == (0, set())


def test_it_cannot_seal_the_stations_word_anew():
    net = Network()
    datagram = net.sealed(STATION, GROUND, LAND)
    signed, stamp = unseal(swarm_key(net), GROUND, datagram), read_header(datagram).stamp
    assert net.hear(0, GROUND, datagram) == [LAND]
    assert net.hear(0, GROUND, forge(net, GROUND, Kind.LAND, STATION, signed, stamp=stamp)) == []
    assert net.hear(0, GROUND, forge(net, GROUND, Kind.LAND, STATION, signed, stamp=stamp + 1)) == []
    assert net.hear(1, GROUND, forge(net, GROUND, Kind.CALL, STATION, signed, stamp=stamp)) == []
    assert net.health(0).dropped == {"replayed": 2}
    assert net.hear(0, GROUND, forge(net, GROUND, Kind.LAND, STATION, signed, stamp=stamp + 1000)) == []
    assert net.health(0).dropped["unsigned"] == 1


def test_it_cannot_speak_to_the_station_as_another():
    net, status = Network(), wrap(Kind.STATUS, 1, b"in place")
    assert net.tell(CAPTURED, GROUND, status) == {}
    net.links[1] = net.link_with(replace(net.keys[CAPTURED], node=1))
    assert net.tell(1, GROUND, status) == {}
    net.tell(1, MESH, plea(1, 0, status))
    assert net.tell(0, GROUND, status) == {}
    assert net.health(STATION).dropped.keys() == {"forged", "unproved"}


def test_it_cannot_have_a_uav_vouch_for_words_put_in_its_mouth():
    net = Network()
    proof = int(net.now * 1000).to_bytes(23, "little")
    content = pack_frames([passed(CAPTURED, wrap(Kind.TELEMETRY, 1, b"landed")), proof])
    datagram = forge(net, MESH, Kind.PASSED, CAPTURED, content, ENCLOSING)
    assert [bool(net.hear(node, MESH, datagram)) for node in (0, 1)] == [True, False]


def test_an_orders_times_travel_in_beacons_only_as_the_station_set_them(chain):
    chain.tell(STATION, GROUND, order(STATION, STARTED))
    for sender in 0, 1, 2:
        assert chain.tell(sender, MESH, beacon(sender, STARTED))[sender + 1] == [beacon(sender, STARTED)]
    stopped = STARTED._replace(stop=600)
    assert chain.tell(CAPTURED, MESH, beacon(CAPTURED, stopped)) == {2: [beacon(CAPTURED)]}
    proof = chain.links[CAPTURED]._claims._times_proof(STARTED.encode())
    content = pack_frames([beacon(CAPTURED, stopped), proof])
    assert chain.hear(2, MESH, forge(chain, MESH, Kind.BEACON, CAPTURED, content, ENCLOSING)) == []


def test_an_earlier_flights_start_does_not_start_the_order_that_has_its_number(chain):
    chain.tell(STATION, GROUND, order(STATION, STARTED))
    chain.tell(0, MESH, beacon(0, STARTED))
    chain.tell(STATION, GROUND, order(STATION, Times(STARTED.number)))
    assert chain.tell(1, MESH, beacon(1, STARTED))[0] == [beacon(1)]


def test_a_restarted_uavs_beacon_is_of_use_and_regains_its_proof(chain):
    chain.tell(STATION, GROUND, order(STATION, STARTED))
    chain.restart(1)
    assert chain.tell(1, MESH, beacon(1, STARTED)) == {0: [beacon(1, STARTED)], 2: [beacon(1)]}
    chain.tell(0, MESH, beacon(0, STARTED))
    assert chain.tell(1, MESH, beacon(1, STARTED))[2] == [beacon(1, STARTED)]


@pytest.mark.parametrize("word", [LAND, wrap(Kind.INSTRUCTION, STATION, b"hold"), order(STATION, STARTED)])
def test_only_what_the_station_signed_is_passed_on_and_only_once(chain, word):
    made_up = wrap(Kind.LAND, STATION, b"made up")
    chain.tell(STATION, GROUND, word)
    for sender in 0, 1, 2:
        assert chain.tell(sender, MESH, passed(sender, made_up, word))[sender + 1] == [passed(sender, word)]
    assert chain.tell(2, MESH, passed(2, word)) == {}
    chain.now += 31
    assert chain.tell(CAPTURED, MESH, passed(CAPTURED, word)) == {}


def test_a_proof_does_not_fit_another_frame(chain):
    datagram = chain.sealed(STATION, GROUND, LAND)
    proof = datagram[2:8] + unseal(swarm_key(chain), GROUND, datagram)[-64:]
    for word, heard in (wrap(Kind.LAND, STATION, b"made up"), False), (LAND, True):
        content = pack_frames([passed(CAPTURED, word), proof])
        assert bool(chain.hear(2, MESH, forge(chain, MESH, Kind.PASSED, CAPTURED, content, ENCLOSING))) == heard


@pytest.mark.parametrize("kind", [Kind.STATUS, Kind.TELEMETRY])
def test_a_wards_word_reaches_the_station_until_it_is_old_or_overtaken(chain, kind):
    def bring(word):
        for sender in 2, 1:
            chain.tell(sender, MESH, plea(sender, sender - 1, word) if kind == Kind.STATUS else passed(sender, word))

    first, second = wrap(kind, 2, b"first"), wrap(kind, 2, b"second")
    bring(first)
    assert chain.tell(0, GROUND, first) == chain.tell(0, GROUND, first) == {STATION: [first]}
    bring(second)
    assert chain.tell(0, GROUND, second) == {STATION: [second]}
    assert chain.tell(0, GROUND, first) == {}
    chain.now += 31
    assert chain.tell(0, GROUND, second) == {}


def test_it_cannot_silence_a_neighbour_by_using_its_counts_first():
    net = Network()
    genuine = net.sealed(0, MESH, beacon(0))
    for ahead in 0, 1, 2**40:
        count = (int.from_bytes(genuine[11:20], "little") + ahead - 1).to_bytes(9, "little")
        header = read_header(genuine)._replace(kind=Kind.PACKET)
        assert net.hear(1, MESH, Sealer(lambda _, count=count: count).seal(swarm_key(net), MESH, header, b""))
    assert net.hear(1, MESH, genuine) == [beacon(0)]


def test_its_flood_takes_bounded_memory_and_does_not_shut_the_station_out(monkeypatch):
    monkeypatch.setattr(freshness, "MOST_REMEMBERED", 500)
    net, sizes = Network(), []
    tracemalloc.start()
    for _ in range(2):
        for serial in range(1500):
            junk = net.chance.randbytes(400)
            net.hear(1, MESH, forge(net, MESH, Kind.PACKET, 0, struct.pack("<HBB", serial, 0, 2) + junk, PART))
            content = pack_frames([passed(0, wrap(Kind.STATUS, 2, junk)), int(net.now * 1000).to_bytes(23, "little")])
            net.hear(1, MESH, forge(net, MESH, Kind.PASSED, 0, content, ENCLOSING))
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[1] - sizes[0] < 20_000
    assert net.health(1).dropped["flood"] == 2500
    assert net.tell(STATION, GROUND, LAND)[1] == [LAND]
    net.now += 5
    assert net.tell(0, MESH, beacon(0))[1] == [beacon(0)]
