"""The UDP sockets of one machine's channels."""

import contextlib
import errno
import socket
import struct
from collections import Counter
from collections.abc import Iterable, Iterator
from ipaddress import IPv4Address

from meshflock.core.errors import InputError, did_you_mean
from meshflock.deploy.security.datagrams import MOST_BYTES
from meshflock.radio.traffic import Channel
from meshflock.scenario.sections.link import LOOPBACK, Link

MOST_A_READ = 256
"""From each socket, so that a flood leaves time for the rest of the program."""
_BUFFER_BYTES = 2**22
_MEMBERSHIP = struct.Struct("4s4si")  # Linux's ip_mreqn: the group, a local address, the interface's index

Address = tuple[str, int]


class Sockets:
    def __init__(self, settings: Link, channels: Iterable[Channel], via: Address | None = None) -> None:
        """With `via`, all channels go through one socket to that loopback address, each behind its number as a byte."""
        self._via = via
        self._by_channel: dict[Channel, tuple[socket.socket, Address]] = {}
        self.unsent = Counter[str]()
        """Datagrams that the system refused, by its reason. A radio that is down must not stop a flight."""
        with contextlib.ExitStack() as stack:
            shared = (stack.enter_context(_to_rehearsal(via)), via) if via else None
            for channel in sorted(channels, key=lambda each: each != Channel.GROUND):
                interface, host, port = settings.endpoints[channel]
                self._by_channel[channel] = shared or (
                    stack.enter_context(_to_many(channel, interface, (host, port))),
                    (host, port),
                )
            self._stack = stack.pop_all()
        self._channel_of = {udp: channel for channel, (udp, _) in self._by_channel.items()}
        self.filenos = [udp.fileno() for udp in self._channel_of]

    def __enter__(self) -> "Sockets":
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def write(self, channel: Channel, datagram: bytes) -> None:
        udp, address = self._by_channel[channel]
        try:
            udp.sendto(bytes([channel]) + datagram if self._via else datagram, address)
        except OSError as error:
            self.unsent[str(error.strerror)] += 1

    def read(self) -> list[tuple[Channel, bytes]]:
        """What has arrived, the ground channel's first. It never waits."""
        heard = [(channel, datagram) for udp, channel in self._channel_of.items() for datagram in _waiting(udp)]
        if not self._via:
            return heard
        heard = [(Channel(each[0]), each[1:]) for _, each in heard if each and each[0] in self._by_channel]
        return sorted(heard, key=lambda each: each[0] != Channel.GROUND)


def _waiting(udp: socket.socket) -> list[bytes]:
    datagrams = []
    with contextlib.suppress(OSError):  # There are no more, or the network reports an earlier write as undelivered.
        for _ in range(MOST_A_READ):
            datagrams.append(udp.recv(MOST_BYTES + 2))  # Enough to tell that one is too long.
    return datagrams


@contextlib.contextmanager
def _on(interface: str) -> Iterator[socket.socket]:
    """A socket that neither sends nor hears on any other interface."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as udp:
        udp.setblocking(False)
        udp.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, interface.encode())
        udp.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _BUFFER_BYTES)
        yield udp


@contextlib.contextmanager
def _to_rehearsal(via: Address) -> Iterator[socket.socket]:
    with _on(LOOPBACK) as udp:
        udp.connect(via)
        yield udp


@contextlib.contextmanager
def _to_many(channel: Channel, interface: str, address: Address) -> Iterator[socket.socket]:
    place, indices = f"link.{channel.name.lower()}", {name: index for index, name in socket.if_nameindex()}
    if interface not in indices:
        raise InputError(f"{place}: this machine has no interface {interface!r}. {did_you_mean(interface, indices)}")
    with contextlib.ExitStack() as stack:
        try:
            udp, group = stack.enter_context(_on(interface)), IPv4Address(address[0])
            udp.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            if group.is_multicast:
                membership = _MEMBERSHIP.pack(group.packed, bytes(4), indices[interface])
                udp.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, membership)
                udp.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_IF, membership)
            else:
                udp.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
            udp.bind(address)
        except OSError as error:
            cure = _CURES.get(error.errno or 0, "Check that the interface is up.")
            raise InputError(
                f"{place}: cannot use {address[0]}:{address[1]} on {interface}: {error.strerror}. {cure}"
            ) from None
        yield udp


_CURES = {
    errno.EADDRINUSE: "Another program has that port; choose another.",
    errno.EADDRNOTAVAIL: "Give the broadcast address that `ip address` shows for it, or a multicast group.",
    errno.EPERM: "Before Linux 5.7, a program needs CAP_NET_RAW to keep to one interface.",
}
