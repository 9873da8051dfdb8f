"""Who sends which page of a notice, and when: the station repeats it, the mesh floods it, and laggards ask for it."""

import math
import struct
from collections import deque

from meshflock.deploy.security.freshness import LinkTime
from meshflock.deploy.security.keyring import NODES_A_PAGE, Keyring
from meshflock.deploy.security.keys import KEY_BYTES, Entropy, Keys
from meshflock.radio.frames import MalformedFrameError
from meshflock.radio.traffic import Channel

LEAD_S = 5.0
"""The least time from a notice to the use of its key."""
_PAGE, _ASK = b"\0", b"\1"
_ASKED = struct.Struct("<BH")  # the generation that the asker holds, and whom it asks on the ground channel
_PAGE_BITS, _GROUND_SHARE = 10_000, 0.25
_ROUNDS_AHEAD, _FLOODS, _REMIND_S = 10, 2, 5.0


class Rekeying:
    """Its messages are the bodies of KEY frames."""

    def __init__(self, keys: Keys, ring: Keyring, time: LinkTime, ground_bit_s: float, entropy: Entropy) -> None:
        self._keys, self._ring, self._time, self._entropy = keys, ring, time, entropy
        self._is_station, self._gap_s = keys.node == keys.station, max(0.2, _PAGE_BITS / ground_bit_s / _GROUND_SHARE)
        self._owed = {channel: deque[int](maxlen=_FLOODS * ring.page_count) for channel in Channel}
        self._ask: dict[Channel, int] = {}
        self._holds: dict[int, int] = {}
        """At the station, the newest generation that each machine has shown."""
        self._ground_at = self._round_at = -math.inf

    @property
    def unkeyed(self) -> list[int]:
        ring = self._ring
        others = (node for node in range(self._keys.nodes) if node != self._keys.node and node not in ring.revoked)
        return [node for node in others if self._holds.get(node, 0) < ring.notice.generation]

    @property
    def wake(self) -> float:
        """When there may next be something for the ground channel."""
        if self._owed[Channel.GROUND] or Channel.GROUND in self._ask:
            return self._ground_at
        return max(self._ground_at, self._round_at) if self._is_station and self._ring.pages else math.inf

    def change(self, now: float, revoked: set[int]) -> None:
        ring, stamp = self._ring, self._time.stamp
        lead_s = max(LEAD_S, _ROUNDS_AHEAD * ring.page_count * self._gap_s)
        ring.announce(stamp(now), stamp(now + lead_s), self._entropy(KEY_BYTES), ring.revoked | revoked)
        self._round_at = now

    def note_holder(self, node: int, generation: int) -> None:
        """At the station, of whatever that machine sealed itself."""
        self._holds[node] = max(generation, self._holds.get(node, 0))
        if generation < self._ring.notice.generation:
            self._owe_first(Channel.GROUND, node)
        elif generation > self._ring.generation:  # The station has lost its disk.
            self._ask[Channel.GROUND] = node

    def ask_neighbours(self) -> None:
        self._ask[Channel.MESH] = self._keys.node

    def hear(self, now: float, channel: Channel, sender: int, body: bytes, fresh: bool) -> None:
        """A page is good at any age: only a newer one has any effect."""
        if body[:1] == _PAGE:
            if (index := self._ring.hear(self._time.stamp(now), body[1:])) is not None:
                self._owed[Channel.MESH].extend([index] * _FLOODS)
        elif body[:1] == _ASK and len(body) == 1 + _ASKED.size:
            generation, asked = _ASKED.unpack_from(body, 1)
            for_us = channel == Channel.MESH or asked == self._keys.node
            if fresh and for_us and generation < self._ring.notice.generation:
                self._owed[channel].extend(index for index in self._ring.pages if index not in self._owed[channel])
                self._owe_first(channel, sender)
        else:
            raise MalformedFrameError("neither a page nor a request for one")

    def for_ground(self, now: float) -> bytes | None:
        """Call this once `wake` has come."""
        if self._is_station and not self._owed[Channel.GROUND] and now >= self._round_at:
            self._owed[Channel.GROUND].extend(sorted({node // NODES_A_PAGE for node in self.unkeyed}))
            self._round_at = now if self._time.stamp(now) < self._ring.notice.used_from else now + _REMIND_S
        self._ground_at = now + self._gap_s
        return self.next_on(Channel.GROUND)

    def next_on(self, channel: Channel) -> bytes | None:
        if channel in self._ask:
            return _ASK + _ASKED.pack(self._ring.generation, self._ask.pop(channel))
        while self._owed[channel]:
            if page := self._ring.pages.get(self._owed[channel].popleft()):
                return _PAGE + page
        return None

    def _owe_first(self, channel: Channel, node: int) -> None:
        owed, index = self._owed[channel], node // NODES_A_PAGE
        if channel == Channel.MESH and index in owed:
            owed.remove(index)
        if index not in owed:
            owed.appendleft(index)
