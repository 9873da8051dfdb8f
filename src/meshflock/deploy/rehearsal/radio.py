"""A rehearsal's radio: every datagram comes here, and goes on to those who would have heard it.

It applies range, loss and outages. It leaves out interference, since processes that share a few cores miss slots that
they would keep on machines of their own.
"""

import contextlib
import select
import socket
from collections.abc import Sequence

import numpy as np

from meshflock.agents.briefing import Briefing
from meshflock.core.arrays import Floats, Ints
from meshflock.deploy.udp.link import peek
from meshflock.radio.channel import NOT_LISTENING, Passage
from meshflock.radio.frames import OVERHEAD, Kind, wrap
from meshflock.radio.traffic import Channel, Outcome, Transmission
from meshflock.sim.lockstep import Flyable

_MOST_AT_ONCE = 256
_BUFFER_BYTES = 8 << 20
_CHANNELS, _KINDS = frozenset(Channel), frozenset(Kind)


class _GroundLink:
    """The station to every other node and back. The programs keep to its rate themselves."""

    def __init__(self, station: int, nodes: int) -> None:
        self._station, self._listeners = station, np.arange(nodes)
        self._fates = np.full((2, nodes), NOT_LISTENING, np.int8)
        self._fates[0] = self._fates[1, station] = Outcome.DECODED

    def carry(self, phase: int, sent: Sequence[Transmission], senders: Ints, positions: Floats) -> Passage:
        return Passage(self._fates, (senders != self._station).astype(np.int64), self._listeners, 1)


class Radio:
    def __init__(self, world: Flyable, nodes: int) -> None:
        self._world, self._nodes, self._briefing = world, nodes, Briefing.of(world.scenario)
        world.air.channels[Channel.GROUND] = _GroundLink(self._briefing.station, nodes)
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _BUFFER_BYTES)
        self._socket.bind(("127.0.0.1", 0))
        self.port: int = self._socket.getsockname()[1]
        self._addresses: dict[int, tuple[str, int]] = {}
        self.in_flight = False
        """Before the flight the ground link is perfect."""

    def close(self) -> None:
        self._socket.close()

    def serve(self, timeout_s: float) -> None:
        select.select([self._socket], [], [], timeout_s)
        radio = self._briefing.radio
        for (channel, sender), arrived in self._waiting().items():
            most = radio.frames_per_phase if channel == Channel.MESH else len(arrived)
            for start in range(0, len(arrived), most):
                kinds, datagrams = zip(*arrived[start : start + most], strict=True)
                for index, hearer in self._receptions(channel, sender, kinds, datagrams):
                    with contextlib.suppress(KeyError, BlockingIOError):
                        self._socket.sendto(datagrams[index], self._addresses[hearer])

    def _waiting(self) -> dict[tuple[Channel, int], list[tuple[int, bytes]]]:
        waiting: dict[tuple[Channel, int], list[tuple[int, bytes]]] = {}
        with contextlib.suppress(BlockingIOError):
            for _ in range(_MOST_AT_ONCE):
                datagram, address = self._socket.recvfrom(65535)
                sender, kind = peek(datagram[1:]) or (self._nodes, 0)
                if sender < self._nodes and kind in _KINDS and datagram[0] in _CHANNELS:
                    self._addresses[sender] = address
                    waiting.setdefault((Channel(datagram[0]), sender), []).append((kind, datagram))
        return waiting

    def _receptions(
        self, channel: Channel, sender: int, kinds: Sequence[int], datagrams: Sequence[bytes]
    ) -> list[tuple[int, int]]:
        """Each as the datagram's index and the node that hears it."""
        if not self.in_flight:
            hearers = set(self._addresses) - {sender} if sender == self._briefing.station else {self._briefing.station}
            return [(index, node) for index in range(len(kinds)) for node in hearers if channel == Channel.GROUND]
        # The radio cannot read a datagram, and judges a blank frame of its kind and size.
        sizes = (max(min(len(datagram) - 1, self._briefing.radio.frame_bytes) - OVERHEAD, 0) for datagram in datagrams)
        blanks = (wrap(kind, sender, bytes(size)) for kind, size in zip(kinds, sizes, strict=True))
        heard = self._world.carry([Transmission(channel, sender, blank) for blank in blanks])
        return list(zip(heard.frame.tolist(), heard.node.tolist(), strict=True))
