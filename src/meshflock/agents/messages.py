"""The bodies of the control frames. Vehicles go by row, and nothing that healing sends holds a coordinate."""

import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

from meshflock.radio.frames import OVERHEAD, MalformedFrameError
from meshflock.radio.timing import GROUND_SLOT_BYTES

NOT_YET = 0
"""An order's start or stop, until the station has set it."""
SURVEY = ""
"""In place of a planner: the order's attachment holds the places that the snapshot lacks."""
MANUAL = " "
"""Likewise: it holds every UAV's target, as the operator has asked."""
SERIALS = 31

MESH_HEAD = struct.Struct("<H12s")
"""Opens every mesh frame: the sender's epoch and its position in centimetres."""
_STATUS = struct.Struct("<HIIB")
_TIMES = struct.Struct("<III")
_ORDER = struct.Struct("<HIIIB")
_PHASE = struct.Struct("<I")
_LENGTH = struct.Struct("<H")
_POSITION = struct.Struct("<12s")
MOST_MISSING = (GROUND_SLOT_BYTES - OVERHEAD - _STATUS.size) // 2


def _head(layout: struct.Struct, body: bytes) -> tuple[Any, ...]:
    """The fields of `layout`, then the rest of the body."""
    if len(body) < layout.size:
        raise MalformedFrameError("the body is cut short")
    return *layout.unpack_from(body), body[layout.size :]


def split_mesh_body(body: bytes) -> tuple[int, bytes, bytes]:
    """The sender's epoch, its position and the rest."""
    epoch, centimetres, rest = _head(MESH_HEAD, body)
    return epoch, centimetres, rest


def split_position(body: bytes) -> tuple[bytes, bytes]:
    """A POSITION frame's centimetres, and the status after them."""
    centimetres, status = _head(_POSITION, body)
    return centimetres, status


def pack_frames(frames: Sequence[bytes]) -> bytes:
    return b"".join(_LENGTH.pack(len(frame)) + frame for frame in frames)


def unpack_frames(body: bytes) -> list[bytes]:
    frames = []
    while body:
        size, rest = _head(_LENGTH, body)
        frames.append(rest[:size])
        body = rest[size:]
    return frames


def encode_rows(rows: Sequence[int]) -> bytes:
    """The body of a roll call: those named answer in this order."""
    return struct.pack(f"<{len(rows)}H", *rows)


def decode_rows(body: bytes, vehicles: int) -> tuple[int, ...]:
    if len(body) % 2 or max(rows := struct.unpack(f"<{len(body) // 2}H", body), default=0) >= vehicles:
        raise MalformedFrameError("not a list of rows")
    return rows


class Status(NamedTuple):
    """All that a UAV ever tells the station: heartbeat, damage report, answer to a call and acknowledgement."""

    epoch: int
    snapshot: int
    """The digest of the snapshot that it holds."""
    acknowledged: int
    """The number of the order whose plan it has derived."""
    in_place: bool
    disagrees: bool = False
    working: bool = False
    """Whether it is gathering an order's attachment, deriving its plan, or still nearing its place."""
    serial: int = 0
    """0 if it goes straight to the station. Through deputies, it counts from 1 to SERIALS and begins again."""
    missing: tuple[int, ...] = ()
    """Neighbours whose beacons have stopped."""

    def encode(self) -> bytes:
        flags = self.in_place | self.disagrees << 1 | self.working << 2 | self.serial << 3
        return _STATUS.pack(self.epoch, self.snapshot, self.acknowledged, flags) + encode_rows(self.missing)

    @classmethod
    def decode(cls, body: bytes, vehicles: int) -> "Status":
        epoch, snapshot, acknowledged, flags, rest = _head(_STATUS, body)
        in_place, disagrees, working = (bool(flags >> bit & 1) for bit in range(3))
        return cls(epoch, snapshot, acknowledged, in_place, disagrees, working, flags >> 3, decode_rows(rest, vehicles))


class Times(NamedTuple):
    """The phases in which an order starts and stops. Beacons pass these on."""

    number: int = 0
    start: int = NOT_YET
    stop: int = NOT_YET

    def encode(self) -> bytes:
        return _TIMES.pack(*self)

    @classmethod
    def decode(cls, body: bytes) -> tuple["Times", bytes]:
        """Also returns the rest of the body."""
        number, start, stop, rest = _head(_TIMES, body)
        return cls(number, start, stop), rest


class Landing(NamedTuple):
    start: int
    staying_bits: bytes
    """Vehicles that have no clear way down, and hold."""

    def encode(self) -> bytes:
        return _PHASE.pack(self.start) + self.staying_bits

    @classmethod
    def decode(cls, body: bytes) -> "Landing":
        return cls(*_head(_PHASE, body))


class Terms(NamedTuple):
    """All that a plan is derived from, besides the snapshot and the order's attachment."""

    planner: str
    lost_bits: bytes
    pinned_bits: bytes
    unsure_bits: bytes
    """Those of the lost and the pinned that may be anywhere on their last leg."""


class Order(NamedTuple):
    times: Times
    epoch: int
    """Of the snapshot that it leads to."""
    base: int
    """The digest of the snapshot that it starts from."""
    plan: int
    """The digest of the snapshot that it leads to."""
    attachment_bytes: int
    terms: Terms

    def encode(self) -> bytes:
        planner = self.terms.planner.encode()
        head = self.times.encode() + _ORDER.pack(self.epoch, self.base, self.plan, self.attachment_bytes, len(planner))
        return head + planner + b"".join(self.terms[1:])

    @classmethod
    def decode(cls, body: bytes, uavs: int) -> "Order":
        times, rest = Times.decode(body)
        epoch, base, plan, attachment_bytes, name_size, rest = _head(_ORDER, rest)
        size, bits = (uavs + 7) // 8, rest[name_size:]
        if len(bits) != 3 * size:
            raise MalformedFrameError("the order is for a swarm of another size")
        terms = Terms(rest[:name_size].decode(errors="replace"), bits[:size], bits[size:-size], bits[-size:])
        return cls(times, epoch, base, plan, attachment_bytes, terms)
