import os
import select
import socket
import subprocess
import sys

import pytest
from pydantic import ValidationError

from deploy.linked import GROUND, LEARNING, MESH, free_ports
from meshflock.core.errors import InputError
from meshflock.deploy.udp.sockets import MOST_A_READ, Sockets
from meshflock.scenario.sections.link import Link


def read(sockets, count):
    heard = []
    while len(heard) < count and select.select(sockets.filenos, [], [], 20)[0]:
        heard += sockets.read()
    return heard


@pytest.mark.parametrize("address", [None, "127.255.255.255"])
def test_all_on_a_channel_hear_a_datagram_and_the_ground_channel_comes_first(address):
    settings = Link.model_validate({name: port | {"address": address} for name, port in free_ports().items()})
    with Sockets(settings, [MESH, GROUND]) as one, Sockets(settings, [MESH, GROUND, LEARNING]) as other:
        assert other.read() == []
        other.write(LEARNING, b"model")
        one.write(MESH, b"beacon")
        one.write(GROUND, b"status")
        for fileno in other.filenos:
            select.select([fileno], [], [], 20)
        assert other.read() == [(GROUND, b"status"), (MESH, b"beacon"), (LEARNING, b"model")]
        assert sorted(read(one, 2)) == [(MESH, b"beacon"), (GROUND, b"status")]


def test_a_read_is_bounded_and_a_refused_write_is_counted():
    with Sockets(Link.model_validate(free_ports()), [MESH]) as sockets:
        for _ in range(MOST_A_READ + 10):
            sockets.write(MESH, b"x")
        assert len(read(sockets, 1)) <= MOST_A_READ
        sockets.write(MESH, bytes(70_000))
        assert sockets.unsent == {"Message too long": 1}


def test_a_rehearsal_has_every_channel_through_one_address():
    with socket.socket(type=socket.SOCK_DGRAM) as radio:
        radio.bind(("127.0.0.1", 0))
        radio.settimeout(20)
        with Sockets(Link(), [MESH, GROUND], via=radio.getsockname()) as sockets:
            sockets.write(GROUND, b"status")
            datagram, address = radio.recvfrom(100)
            assert datagram == b"\1status"
            for datagram in b"", b"\2not tuned", b"\7none", b"\0beacon":
                radio.sendto(datagram, address)
            assert read(sockets, 1) == [(MESH, b"beacon")]


def test_an_interface_that_is_not_there_is_named():
    with pytest.raises(InputError, match=r"link\.mesh: this machine has no interface 'loo'\. Did you mean 'lo'"):
        Sockets(Link(interface="loo"), [MESH])


@pytest.mark.parametrize(
    ("section", "words"),
    [
        ({"mesh": {"address": "10.0.0.5"}}, "one machine's address"),
        ({"ground": {"address": "239.255.77.1", "port": 24701}}, "two channels"),
    ],
)
def test_addresses_that_cannot_work_are_refused(section, words):
    with pytest.raises(ValidationError, match=words):
        Link.model_validate(section)


_TWO_INTERFACES = """
import select
from meshflock.deploy.udp.sockets import Sockets
from meshflock.radio.traffic import Channel
from meshflock.scenario.sections.link import Link

with Sockets(Link(), [Channel.MESH]) as local, Sockets(Link(interface="radio"), [Channel.MESH]) as aired:
    for sockets, word in (local, b"local"), (aired, b"aired"):
        sockets.write(Channel.MESH, word)
        select.select(sockets.filenos, [], [], 20)
    print(*(datagram.decode() for sockets in (local, aired) for _, datagram in sockets.read()))
"""


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can make a network namespace")
def test_nothing_crosses_between_loopback_and_a_radio():
    network = (
        "ip link add radio type veth peer name air && ip address add 10.77.0.1/24 dev radio && "
        'for name in lo radio air; do ip link set $name up; done && ip route add default dev radio && "$0" -c "$1"'
    )
    command = ["unshare", "--net", "sh", "-c", network, sys.executable, _TWO_INTERFACES]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "local aired\n"
