"""One machine's end of the secure link: frames in, datagrams out, and back. It does no I/O and reads no clock."""

import math
import os
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

from meshflock.agents.briefing import Briefing
from meshflock.agents.messages import pack_frames, unpack_frames
from meshflock.core.errors import InputError
from meshflock.deploy.memory import Memory
from meshflock.deploy.security.claims import WARD_KINDS, Claims
from meshflock.deploy.security.datagrams import (
    ENCLOSING,
    PART,
    ROOM,
    TAG_BYTES,
    Header,
    RefusedError,
    Sealer,
    read_header,
    unseal,
)
from meshflock.deploy.security.freshness import LinkTime, Taken
from meshflock.deploy.security.keyring import Keyring
from meshflock.deploy.security.keys import Entropy, Keys, derive
from meshflock.deploy.security.rekeying import Rekeying
from meshflock.deploy.security.signatures import SIGNATURE_BYTES, Signatures, statement
from meshflock.deploy.udp.outbox import Outbox
from meshflock.deploy.udp.parts import Parts
from meshflock.deploy.udp.timekeeper import Timekeeper
from meshflock.radio.frames import Frame, Kind, MalformedFrameError, unwrap, wrap
from meshflock.radio.traffic import Channel
from meshflock.scenario import link_settings

MOST_FRAME_BYTES = 16_000
_QUEUE_BYTES = {Channel.GROUND: 2**16, Channel.MESH: 2**20, Channel.LEARNING: 2**26}
_MESH, _GROUND, _LEARNING = Channel
_KINDS = {
    _MESH: {Kind.BEACON, Kind.PACKET, Kind.PASSED, Kind.KEY, Kind.PROBE, Kind.SOUNDING},
    _GROUND: set(Kind) - {Kind.BEACON, Kind.PACKET, Kind.PASSED, Kind.MODEL, Kind.REPORT},
    _LEARNING: {Kind.MODEL, Kind.REPORT},
}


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
        self._keys, self._node, self._station = keys, keys.node, keys.station
        self._senders = {_MESH: range(briefing.uavs), _GROUND: range(keys.nodes), _LEARNING: range(keys.nodes)}
        self._time, self._signatures = LinkTime(memory, now), Signatures(keys)
        self._sealer, self._parts = Sealer(entropy), Parts()
        self._ring = Keyring(keys, self._signatures, memory, self._time.stamp(now))
        self._rekeying = Rekeying(keys, self._ring, self._time, radio.ground_bit_s, entropy)
        self._claims = Claims(keys, briefing, self._signatures, self._time)
        self._timekeeper = Timekeeper(keys, self._time, guard_s, radio.ground_bit_s, now, entropy)
        self._for_notices = ChaCha20Poly1305(derive(keys.shared, keys.mission, "notices"))
        uplinks = range(keys.nodes) if keys.node == keys.station else [keys.node]
        self._uplinks = {node: ChaCha20Poly1305(keys.between(node, "uplink")) for node in uplinks}
        self._taken = defaultdict[tuple[Channel, int | None], Taken](Taken)
        rates = {_MESH: math.inf, _GROUND: radio.ground_bit_s, _LEARNING: settings.learning_bit_s}
        self._outboxes = {
            channel: Outbox(rates[channel], most, radio.phase_s, guard_s, chance)
            for channel, most in _QUEUE_BYTES.items()
        }
        self._dropped, self._sent, self._heard, self._now = Counter[str](), 0, 0, now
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
        counts = self._dropped.copy(), self._ring.generation, self._sent, self._heard, late
        return Health(self._timekeeper.skew_s(now), self._timekeeper.slotted, *counts, frozenset(self._ring.revoked))

    def rekey(self, now: float) -> None:
        """At the station: change the swarm key."""
        self._change_key(now, set())

    def revoke(self, now: float, node: int) -> None:
        """At the station: shut this machine out for the rest of the mission."""
        if node == self._station or node not in range(self._keys.nodes):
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
            frame = self._open(now, channel, datagram)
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
        if (outbox.has_urgent or not outbox.sealed) and (frame := outbox.take(now, self._timekeeper.slotted)):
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
        if kind == Kind.KEY:
            generation, cipher = self._ring.generation, self._for_notices
        elif channel == _GROUND and self._node != self._station:
            generation, cipher = self._ring.generation, self._uplinks[self._node]
        else:
            generation, cipher = self._ring.for_sending(stamp)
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

    def _open(self, now: float, channel: Channel, datagram: bytes) -> bytes | None:
        """The cheapest checks come first, and a signature last."""
        header = read_header(datagram)
        if not self._is_for_us(now, channel, header):
            return None
        content = unseal(self._cipher(now, channel, header), channel, datagram)
        mark, fresh = datagram[-TAG_BYTES:], self._is_fresh(now, header, content)
        self._heard, self._outboxes[channel].heard_at = self._heard + 1, now
        if header.flags & PART:
            if not (whole := self._parts.join((channel, header), content, mark)):
                return None
            content, mark = whole
        _, generation, stamp, kind, sender = header
        if kind == Kind.KEY:
            self._hear_key(now, channel, sender, content, fresh)
            return None

        # On the ground channel each sender has a record of its own, which no other can fill.
        taken = self._taken[channel, sender if channel == _GROUND else None]
        if sender == self._station:
            content, mark = content[:-SIGNATURE_BYTES], content[-SIGNATURE_BYTES:]
            if taken.holds(stamp, mark):
                raise RefusedError("replayed")
            self._signatures.check(kind, stamp, statement(kind, content), mark)
            self._claims.note_signed(Frame(kind, sender, content), stamp, mark)
            self._timekeeper.station_heard_at = now
        if fresh:
            taken.add(self._time.stamp(now), stamp, mark)
        if self._node == self._station:
            self._rekeying.note_holder(sender, generation)
        if kind == Kind.PROBE:
            self._timekeeper.hear(now, channel, header, content, fresh)
            return None
        return wrap(kind, sender, content) if sender == self._station else self._vouched(now, channel, header, content)

    def _is_for_us(self, now: float, channel: Channel, header: Header) -> bool:
        """A broadcast comes back to its sender, and every vehicle overhears what is for the station."""
        sender = header.sender
        if sender == self._node:
            return False
        with_station = self._station in (sender, self._node)
        if header.kind not in _KINDS[channel] or sender not in self._senders[channel]:
            raise RefusedError("foreign")
        if with_station and channel != _GROUND:
            raise RefusedError("foreign")
        if sender in self._ring.revoked:
            raise RefusedError("revoked")
        if channel == _GROUND and not with_station:
            self._outboxes[channel].heard_at = now
            return False
        return True

    def _is_fresh(self, now: float, header: Header, content: bytes) -> bool:
        """Refuses what is not, but for the frames by which a machine whose clock is far off recovers."""
        if self._time.is_fresh(now, header.stamp):
            return True
        if header.kind == Kind.KEY or (header.kind == Kind.PROBE and self._node == self._station):
            return False
        if header.sender == self._station:
            if header.kind == Kind.PROBE and self._timekeeper.is_prompt_answer(now, content[:-SIGNATURE_BYTES]):
                return True
            self._timekeeper.doubt(now)
        raise RefusedError("stale")

    def _cipher(self, now: float, channel: Channel, header: Header) -> ChaCha20Poly1305:
        if header.kind == Kind.KEY:
            return self._for_notices
        if self._node == self._station:
            return self._uplinks[header.sender]
        if cipher := self._ring.for_opening(self._time.stamp(now), header.generation):
            return cipher
        if channel == _GROUND:
            self._timekeeper.doubt(now)
        elif header.generation > self._ring.generation:
            self._rekeying.ask_neighbours()
        raise RefusedError("other key")

    def _hear_key(self, now: float, channel: Channel, sender: int, body: bytes, fresh: bool) -> None:
        held = self._ring.generation
        self._rekeying.hear(now, channel, sender, body, fresh)
        if self._ring.generation != held:
            self._timekeeper.hurry()  # Its header tells the station that the key has arrived.

    def _vouched(self, now: float, channel: Channel, header: Header, content: bytes) -> bytes:
        """The frame, as far as what it says in others' names is proved."""
        frame = Frame(header.kind, header.sender, content)
        proofs: Sequence[bytes] = ()
        if header.flags & ENCLOSING:
            enclosed, *proofs = unpack_frames(content) or [b""]
            frame = unwrap(enclosed)
        kind, sender, body = frame
        if kind != header.kind:
            raise MalformedFrameError("not the kind that its header says")
        if sender in self._ring.revoked:
            raise RefusedError("revoked")
        if sender == header.sender:
            if kind == Kind.BEACON:
                body = self._claims.sift_beacon(now, body, proofs)
                if body is not frame.body:
                    self._dropped["unproved times"] += 1
            elif kind == Kind.PASSED:
                body = self._claims.sift_passed(now, sender, body, proofs)
            elif kind in WARD_KINDS:
                self._claims.note_status(frame, header.stamp)
        elif channel == _GROUND:
            self._rekeying.note_holder(sender, self._claims.check_status(now, frame, proofs))
        elif channel == _MESH or not self._station < sender < self._keys.nodes:  # A relay repeats ground devices.
            raise RefusedError("unproved")
        return wrap(kind, sender, body)
