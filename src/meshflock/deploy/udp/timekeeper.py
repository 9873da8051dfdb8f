"""When to probe, and what follows from the answers: link time, the skew, and whether slots can be kept."""

import math
import random

from meshflock.deploy.security.datagrams import Header
from meshflock.deploy.security.freshness import FRESH_S, LinkTime
from meshflock.deploy.security.keys import Entropy, Keys
from meshflock.deploy.udp.probes import Probes
from meshflock.radio.traffic import Channel

_PERIOD_S, _HURRY_S, _ANSWER_GAP_S = 2.0, 0.25, 0.05
_GROUND_BITS_A_NODE = 25_000
"""One probe a node in this many of the ground channel's bits keeps probes and answers under a tenth of it."""
_LASTS_PERIODS = 8
_UNHEARD_S = 1.0


class Timekeeper:
    def __init__(
        self, keys: Keys, time: LinkTime, guard_s: float, ground_bit_s: float, now: float, entropy: Entropy
    ) -> None:
        self._time, self._guard_s, self._station = time, guard_s, keys.station
        self._is_station, self._random = keys.node == keys.station, random.Random(entropy(8))
        self._period_s = max(_PERIOD_S, keys.nodes * _GROUND_BITS_A_NODE / ground_bit_s)
        self._probes = {
            Channel.MESH: Probes(keys.nodes, _LASTS_PERIODS * _PERIOD_S, entropy),
            Channel.GROUND: Probes(keys.nodes, _LASTS_PERIODS * self._period_s, entropy),
        }
        self.wake = math.inf if self._is_station else now
        """When a probe is due on the ground channel. The station only answers."""
        self._mesh_at, self._probed_at, self._answered = now, -math.inf, False
        self.station_heard_at = -math.inf
        self.slotted = True

    def skew_s(self, now: float) -> float | None:
        """The greater of that against the station and that against the neighbours."""
        return max((skew for probes in self._probes.values() if (skew := probes.skew_s(now)) is not None), default=None)

    def hurry(self) -> None:
        self.wake = min(self.wake, self._probed_at + (_ANSWER_GAP_S if self._is_station else _HURRY_S))

    def doubt(self, now: float) -> None:
        """Something in the station's name was of no use. While the station is heard besides, that is a replay."""
        if now - self.station_heard_at > _UNHEARD_S:
            self.hurry()

    def for_ground(self, now: float) -> bytes:
        """Call this once `wake` has come."""
        probes, self._probed_at = self._probes[Channel.GROUND], now
        body = probes.body(now)
        if self._is_station:
            self._time.note(now)
            self.wake = now + _ANSWER_GAP_S if probes.owes_echoes else math.inf
        else:
            self.wake = now + self._period_s * self._random.uniform(0.75, 1.25) / (1 if self._answered else 4)
        self._judge(now)
        return body

    def for_mesh(self, now: float) -> bytes | None:
        if now < self._mesh_at:
            return None
        self._mesh_at = now + _PERIOD_S
        self._judge(now)
        return self._probes[Channel.MESH].body(now)

    def is_prompt_answer(self, now: float, body: bytes) -> bool:
        """Whether a probe of the station's echoes one that has only just left. It is then new, whatever its stamp."""
        exchange = self._probes[Channel.GROUND].exchange(now, body)
        return exchange is not None and exchange.age_s <= FRESH_S

    def hear(self, now: float, channel: Channel, header: Header, body: bytes, fresh: bool) -> None:
        """The station answers even a probe that is not fresh: its sender's clock may be far off."""
        probes = self._probes[channel]
        probes.echo_later(now, body)
        if self._is_station:
            self.hurry()
        if fresh and (exchange := probes.exchange(now, body)):
            probes.count(now, header.sender, exchange)
            if header.sender == self._station and exchange.age_s <= FRESH_S:
                self._time.confine(now, header.stamp, exchange.round_trip_s)
                self._time.note(now)
                self._answered = True

    def _judge(self, now: float) -> None:
        self.slotted = (self.skew_s(now) or 0.0) <= self._guard_s * (1.0 if self.slotted else 0.5)
