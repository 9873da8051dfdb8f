"""The checks between a datagram and a frame. The cheapest come first, and a signature last."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from meshflock.agents.messages import unpack_frames
from meshflock.deploy.security.claims import WARD_KINDS
from meshflock.deploy.security.datagrams import (
    ENCLOSING,
    PART,
    TAG_BYTES,
    Header,
    RefusedError,
    read_header,
    unseal,
)
from meshflock.deploy.security.freshness import Taken
from meshflock.deploy.security.keys import Keys
from meshflock.deploy.security.signatures import SIGNATURE_BYTES, statement
from meshflock.deploy.security.trust import Trust
from meshflock.deploy.udp.parts import Parts
from meshflock.deploy.udp.timekeeper import Timekeeper
from meshflock.radio.frames import Frame, Kind, MalformedFrameError, unwrap, wrap
from meshflock.radio.traffic import Channel

_MESH, _GROUND, _LEARNING = Channel
_KINDS = {
    _MESH: {Kind.BEACON, Kind.PACKET, Kind.PASSED, Kind.KEY, Kind.PROBE, Kind.SOUNDING},
    _GROUND: set(Kind) - {Kind.BEACON, Kind.PACKET, Kind.PASSED, Kind.MODEL, Kind.REPORT},
    _LEARNING: {Kind.MODEL, Kind.REPORT},
}


class Reception:
    def __init__(self, keys: Keys, uavs: int, trust: Trust, timekeeper: Timekeeper) -> None:
        self._node, self._nodes, self._station, self._timekeeper = keys.node, keys.nodes, keys.station, timekeeper
        self._time, self._signatures, self._ring, self._ciphers, self._rekeying, self._claims = trust
        self._senders = {_MESH: range(uavs), _GROUND: range(keys.nodes), _LEARNING: range(keys.nodes)}
        self._parts, self._taken = Parts(), defaultdict[tuple[Channel, int | None], Taken](Taken)
        self.dropped, self.heard = Counter[str](), 0
        self.busy_at = dict.fromkeys(Channel, -math.inf)
        """When another machine was last heard on each channel."""

    def open(self, now: float, channel: Channel, datagram: bytes) -> bytes | None:
        """The frame that it completes, unless that is the link's own. Raises RefusedError or MalformedFrameError."""
        header = read_header(datagram)
        if not self._is_for_us(now, channel, header):
            return None
        content = self._unseal(now, channel, header, datagram)
        mark, fresh = datagram[-TAG_BYTES:], self._is_fresh(now, header, content)
        self.heard, self.busy_at[channel] = self.heard + 1, now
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
            self.busy_at[channel] = now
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

    def _unseal(self, now: float, channel: Channel, header: Header, datagram: bytes) -> bytes:
        if cipher := self._ciphers.for_opening(self._time.stamp(now), header):
            return unseal(cipher, channel, datagram)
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
                    self.dropped["unproved times"] += 1
            elif kind == Kind.PASSED:
                body = self._claims.sift_passed(now, sender, body, proofs)
            elif kind in WARD_KINDS:
                self._claims.note_status(frame, header.stamp)
        elif channel == _GROUND:
            self._rekeying.note_holder(sender, self._claims.check_status(now, frame, proofs))
        elif channel == _MESH or not self._station < sender < self._nodes:  # A relay repeats ground devices.
            raise RefusedError("unproved")
        return wrap(kind, sender, body)
