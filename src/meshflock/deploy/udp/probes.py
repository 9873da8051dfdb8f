"""How far this machine's clock is from others', measured by probes that echo each other.

A datagram cannot arrive before it was sent, so each way gives a bound on the difference of two clocks. Delay, on the
air or in a busy process, only loosens the bounds: it is never taken for skew.
"""

import statistics
import struct
from collections import deque
from typing import NamedTuple

from meshflock.core.recent import Recent
from meshflock.deploy.security.keys import Entropy
from meshflock.radio.frames import MalformedFrameError

_TOKEN_BYTES = 8
_HEAD = struct.Struct(f"<{_TOKEN_BYTES}sq")  # names this run of the program, then gives its clock
_ECHO = struct.Struct(f"<{_TOKEN_BYTES}sqq")  # a probe's token and clock, and the clock here when it was heard
_MOST_ECHOES, _KEPT_SAMPLES = 48, 4
_TICKS_A_SECOND = 1_000_000


class Exchange(NamedTuple):
    """One of our probes, and another machine's that echoes it."""

    token: bytes
    """The other's."""
    least_s: float
    most_s: float
    """The other's clock less ours lies between these."""
    age_s: float
    """Since our probe was sent."""

    @property
    def round_trip_s(self) -> float:
        return max(0.0, self.most_s - self.least_s)

    @property
    def skew_s(self) -> float:
        """As much as is certain."""
        return max(0.0, self.least_s, -self.most_s)


class _Peer(NamedTuple):
    token: bytes
    measured_at: float
    skews_s: deque[float]


class Probes:
    """Of one channel."""

    def __init__(self, nodes: int, lasts_s: float, entropy: Entropy) -> None:
        """A measurement counts for `lasts_s`."""
        self._token, self._lasts_s = entropy(_TOKEN_BYTES), lasts_s
        self._peers: dict[int, _Peer] = {}
        self._to_echo = Recent[bytes, tuple[int, int]](2 * nodes)

    @property
    def owes_echoes(self) -> bool:
        return bool(self._to_echo)

    def skew_s(self, now: float) -> float | None:
        """Against the middle one of the peers, so that one bad clock among them does not count against this one."""
        skews = [max(peer.skews_s) for peer in self._peers.values() if now - peer.measured_at <= self._lasts_s]
        return statistics.median_low(skews) if skews else None

    def body(self, now: float) -> bytes:
        owed = [self._to_echo.popitem(last=False) for _ in range(min(len(self._to_echo), _MOST_ECHOES))]
        echoes = b"".join(_ECHO.pack(token, *clocks) for token, clocks in owed)
        return _HEAD.pack(self._token, _ticks(now)) + echoes

    def echo_later(self, now: float, body: bytes) -> None:
        token, sent = _head(body)
        if token not in self._to_echo or sent > self._to_echo[token][0]:
            self._to_echo[token] = sent, _ticks(now)

    def exchange(self, now: float, body: bytes) -> Exchange | None:
        """If this probe echoes one of ours."""
        (token, sent), heard = _head(body), _ticks(now)
        for echoed, ours_sent, ours_heard in _ECHO.iter_unpack(body[_HEAD.size :]):
            if echoed == self._token:
                ticks = sent - heard, ours_heard - ours_sent, heard - ours_sent
                return Exchange(token, *(each / _TICKS_A_SECOND for each in ticks))
        return None

    def count(self, now: float, node: int, exchange: Exchange) -> None:
        """For an exchange that is no replay. A peer that has restarted may have another clock."""
        peer, token = self._peers.get(node), exchange.token
        skews_s = peer.skews_s if peer and peer.token == token else deque(maxlen=_KEPT_SAMPLES)
        skews_s.append(exchange.skew_s)
        self._peers[node] = _Peer(token, now, skews_s)


def _head(body: bytes) -> tuple[bytes, int]:
    if len(body) < _HEAD.size or (len(body) - _HEAD.size) % _ECHO.size:
        raise MalformedFrameError("not a probe")
    return _HEAD.unpack_from(body)


def _ticks(seconds: float) -> int:
    return round(seconds * _TICKS_A_SECOND)
