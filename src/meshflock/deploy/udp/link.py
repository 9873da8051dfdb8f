"""One machine's end of the secure link: frames in, datagrams out, and back. It does no I/O and reads no clock."""

import math
import os
import random
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from meshflock.agents.briefing import Briefing
from meshflock.agents.messages import pack_frames
from meshflock.core.errors import InputError
from meshflock.deploy.memory import Memory
from meshflock.deploy.security.datagrams import (
    ENCLOSING,
    PART,
    ROOM,
    Header,
    RefusedError,
    Sealer,
    read_header,
)
from meshflock.deploy.security.keys import Entropy, Keys
from meshflock.deploy.security.signatures import statement
from meshflock.deploy.security.trust import Trust
from meshflock.deploy.udp.outbox import Outbox
from meshflock.deploy.udp.parts import Parts
from meshflock.deploy.udp.reception import Reception
from meshflock.deploy.udp.timekeeper import Timekeeper
from meshflock.radio.frames import Frame, Kind, MalformedFrameError, unwrap, wrap
from meshflock.radio.traffic import Channel
from meshflock.scenario.sections import link as link_settings

MOST_FRAME_BYTES = 16_000
_QUEUE_BYTES = {Channel.GROUND: 2**16, Channel.MESH: 2**20, Channel.LEARNING: 2**26}
_MESH, _GROUND, _LEARNING = Channel


class Health(NamedTuple):
    skew_s: float | None
    """How far this clock is certainly off; None until it has been measured."""
    slotted: bool
    dropped: Counter[str]
    """By cause."""
    generation: int
    """Of the newest swarm key that this machine holds."""
    sent: int
    heard: int
    """Datagrams, both."""
    late: int
    """Frames that left after their phase had ended."""
    revoked: frozenset[int]


def peek(datagram: bytes) -> tuple[int, int] | None:
    """Who sent it and its kind, as it claims."""
    try:
        header = read_header(datagram)
    except RefusedError:
        return None
    return header.sender, header.kind


class Link:
    def __init__(
        self,
        keys: Keys,
        briefing: Briefing,
        settings: link_settings.Link,
        memory: Memory,
        now: float,
        entropy: Entropy = os.urandom,
    ) -> None:
        radio, chance = briefing.radio, random.Random(entropy(8))
        guard_s = settings.guard * radio.phase_s
        self._nodes, self._node, self._station = keys.nodes, keys.node, keys.station
        trust = Trust.of(keys, briefing, memory, now, entropy)
        self._time, self._signatures, self._ring, self._ciphers, self._rekeying, self._claims = trust
        self._timekeeper = Timekeeper(keys, self._time, guard_s, radio.ground_bit_s, now, entropy)
        self._reception = Reception(keys, briefing.uavs, trust, self._timekeeper)
        self._sealer, self._parts = Sealer(entropy), Parts()
        rates = {_MESH: math.inf, _GROUND: radio.ground_bit_s, _LEARNING: settings.learning_bit_s}
        self._outboxes = {
            channel: Outbox(rates[channel], most, radio.phase_s, guard_s, chance)
            for channel, most in _QUEUE_BYTES.items()
        }
        self._dropped, self._sent, self._now = self._reception.dropped, 0, now
        self.in_range: Callable[[bytes], bool] | None = None
        """If set, a mesh frame that fails it is dropped."""

    @property
    def wake(self) -> float:
        """When to call `due` next. Sending and receiving may bring it forward."""
        waiting = (outbox.wake for outbox in self._outboxes.values())
        return max(self._now, min(self._timekeeper.wake, self._rekeying.wake, *waiting))

    @property
    def unkeyed(self) -> list[int]:
        """At the station, the nodes that have not shown that they hold the newest swarm key."""
        return self._rekeying.unkeyed

    def health(self, now: float) -> Health:
        late = sum(outbox.late for outbox in self._outboxes.values())
        counts = self._dropped.copy(), self._ring.generation, self._sent, self._reception.heard, late
        return Health(self._timekeeper.skew_s(now), self._timekeeper.slotted, *counts, frozenset(self._ring.revoked))

    def rekey(self, now: float) -> None:
        """At the station: change the swarm key."""
        self._change_key(now, set())

    def revoke(self, now: float, node: int) -> None:
        """At the station: shut this machine out for the rest of the mission."""
        if node == self._station or node not in range(self._nodes):
            raise InputError(f"node {node} cannot be revoked. Name a vehicle or a ground device of this mission.")
        self._change_key(now, {node})

    def send(
        self, now: float, channel: Channel, frame: bytes, slot_at: float | None = None, urgent: bool = False
    ) -> None:
        """`slot_at` is when the frame's phase or ground slot begins. Without it, the frame goes as soon as it may."""
        self._now = now
        if len(frame) > MOST_FRAME_BYTES:
            self._dropped["too long to send"] += 1
        elif lost := self._outboxes[channel].put(now, unwrap(frame), slot_at, urgent, self._timekeeper.slotted):
            self._dropped["queue full"] += lost

    def due(self, now: float) -> list[tuple[Channel, bytes]]:
        """The datagrams to write at once."""
        self._now, due = now, list[tuple[Channel, bytes]]()
        for channel, outbox in self._outboxes.items():
            while outbox.wake <= now and (datagram := self._next_datagram(now, channel, outbox)):
                outbox.charge(now, datagram)
                due.append((channel, datagram))
        if self._timekeeper.wake <= now:
            due += self._own_on_ground(now, Kind.PROBE, self._timekeeper.for_ground(now))
        if self._rekeying.wake <= now:
            due += self._own_on_ground(now, Kind.KEY, self._rekeying.for_ground(now))
        self._sent += len(due)
        return due

    def receive(self, now: float, channel: Channel, datagram: bytes) -> list[bytes]:
        """The frame that it proves, if any. Read `now` after the datagram, or a stall in between counts as skew."""
        self._now = now
        try:
            frame = self._reception.open(now, channel, datagram)
            if frame and channel == _MESH and self.in_range and not self.in_range(frame):
                raise RefusedError("out of range")
        except RefusedError as refusal:
            self._dropped[refusal.args[0]] += 1
        except MalformedFrameError:
            self._dropped["malformed"] += 1
        else:
            return [frame] if frame else []
        return []

    def _change_key(self, now: float, revoked: set[int]) -> None:
        if self._node != self._station:
            raise InputError("only the station can change the swarm key.")
        self._rekeying.change(now, revoked)

    def _next_datagram(self, now: float, channel: Channel, outbox: Outbox) -> bytes | None:
        slotted, busy_at = self._timekeeper.slotted, self._reception.busy_at[channel]
        if (outbox.has_urgent or not outbox.sealed) and (frame := outbox.take(now, slotted, busy_at)):
            datagrams = self._seal(now, channel, frame)
            # The link's own traffic follows a beacon, so it keeps to the slot and ends when the UAV falls silent.
            if frame.kind in (Kind.BEACON, Kind.SOUNDING) and channel == _MESH:
                datagrams += self._own(now, _MESH, Kind.PROBE, self._timekeeper.for_mesh(now))
                datagrams += self._own(now, _MESH, Kind.KEY, self._rekeying.next_on(_MESH))
            outbox.sealed.extendleft(reversed(datagrams))
        return outbox.sealed.popleft() if outbox.sealed else None

    def _own(self, now: float, channel: Channel, kind: Kind, body: bytes | None) -> list[bytes]:
        return self._seal(now, channel, Frame(kind, self._node, body)) if body else []

    def _own_on_ground(self, now: float, kind: Kind, body: bytes | None) -> list[tuple[Channel, bytes]]:
        """These do not queue: a probe holds the time at which it leaves."""
        datagrams = self._own(now, _GROUND, kind, body)
        for datagram in datagrams:
            self._outboxes[_GROUND].charge(now, datagram)
        return [(_GROUND, datagram) for datagram in datagrams]

    def _seal(self, now: float, channel: Channel, frame: Frame) -> list[bytes]:
        kind, sender, content = frame
        stamp, flags = self._time.stamp(now), 0
        generation, cipher = self._ciphers.for_sealing(stamp, channel, kind)
        if self._node == self._station:
            content += b"" if kind == Kind.KEY else self._signatures.sign(kind, stamp, statement(kind, content))
        elif kind in (Kind.BEACON, Kind.PASSED) or sender != self._node:
            proofs = self._claims.proofs(frame, stamp, self._ring.generation)
            if channel == _GROUND and not any(proofs):
                self._dropped["unproved"] += 1
                return []
            if any(proofs) or sender != self._node:
                flags, content = ENCLOSING, pack_frames([wrap(*frame), *proofs])
        parts = [content] if len(content) <= ROOM else self._parts.split(content)
        header = Header(flags | PART * (len(parts) > 1), generation, stamp, kind, self._node)
        return [self._sealer.seal(cipher, channel, header, part) for part in parts]
