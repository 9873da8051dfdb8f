"""The bodies of the frames that relay learning adds. Vehicles go by row, and devices by their place in the list."""

import struct
from collections.abc import Sequence
from typing import NamedTuple

from meshflock.agents.messages import decode_rows, encode_rows
from meshflock.radio.frames import MalformedFrameError
from meshflock.scenario.relay_defaults import MOST_RELAYS

CHUNK_HEAD = struct.Struct("<IH")
"""The round and the chunk's index, which the parameters follow as 32-bit floats."""
MOST_CHUNKS = 2**16
REPORT_COPIES = 3
"""A report is short, and a neighbour's chunks are of no use without it."""
_REPORT = struct.Struct("<II")
_WAYPOINT = struct.Struct("<HI12s")
_PROGRESS = struct.Struct("<II?")


def _bitmap_bytes(devices: int) -> int:
    return (devices + 7) // 8


def report_bytes(devices: int) -> int:
    """At most."""
    return _REPORT.size + _bitmap_bytes(devices) + 2 * MOST_RELAYS


class Report(NamedTuple):
    """Whose models the sender heard in a round. Both ends of a link work out the same weight from their two reports."""

    round: int
    served_in: int
    device_bits: bytes
    carriers: tuple[int, ...]

    def encode(self) -> bytes:
        return _REPORT.pack(self.round, self.served_in) + self.device_bits + encode_rows(self.carriers)

    @classmethod
    def decode(cls, body: bytes, devices: int, vehicles: int) -> "Report":
        end = _REPORT.size + _bitmap_bytes(devices)
        if len(body) < end:
            raise MalformedFrameError("the report is cut short")
        number, served_in = _REPORT.unpack_from(body)
        return cls(number, served_in, body[_REPORT.size : end], decode_rows(body[end:], vehicles))


class Waypoint(NamedTuple):
    """Number 1 for a UAV of the swarm names its own place, and asks it to become a relay."""

    row: int
    number: int
    centimetres: bytes


def encode_waypoints(waypoints: Sequence[Waypoint]) -> bytes:
    return b"".join(_WAYPOINT.pack(*waypoint) for waypoint in waypoints)


def decode_waypoints(body: bytes) -> list[Waypoint]:
    if len(body) % _WAYPOINT.size:
        raise MalformedFrameError("not a list of waypoints")
    return [Waypoint(*fields) for fields in _WAYPOINT.iter_unpack(body)]


class RelayStatus(NamedTuple):
    """A relay's heartbeat, and its answer to a call."""

    received: int
    flying: int
    """The number of the waypoint that it has set out for. It holds at most one more."""
    in_place: bool

    def encode(self) -> bytes:
        return _PROGRESS.pack(*self)

    @classmethod
    def decode(cls, body: bytes) -> "RelayStatus":
        if len(body) != _PROGRESS.size:
            raise MalformedFrameError("not a relay's status")
        return cls(*_PROGRESS.unpack(body))
