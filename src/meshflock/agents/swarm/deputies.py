"""How a UAV with no ground link stays under orders: a neighbour, its deputy, speaks for it and passes orders on.

Every beacon says how many hops its sender is from the station. One that is cut off names a deputy that is nearer, and
encloses its own status frame and those of its wards. Frames are passed on unchanged, both ways.
"""

import struct
from collections import deque
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from meshflock.agents.briefing import Briefing
from meshflock.agents.messages import pack_frames, unpack_frames
from meshflock.agents.swarm.hearing import UNREACHED
from meshflock.core.arrays import Bools, Ints
from meshflock.radio.frames import MalformedFrameError, unwrap

SILENT_CYCLES = 8
"""A UAV that has missed so many of the station's turns in a row is cut off."""
STALE_BEACONS = 5
"""After so many missed beacons a deputy is replaced, and a ward is no longer spoken for."""
LINKED = bytes([0])
_MOST_HOPS, _MOST_WARDS, _MOST_QUEUED = 8, 8, 12
_PLEA = struct.Struct("<BHH")  # hops, the deputy, and the bytes that are enclosed
_MADE_AT = struct.Struct("<I")


class _Ward(NamedTuple):
    made_at: int
    heard_at: int
    frame: bytes


def read_plea(body: bytes) -> tuple[int, int | None, list[tuple[int, bytes]], bytes]:
    """A beacon's hops to the station, its deputy, each enclosed status with its phase, and the rest of the body."""
    if body[:1] == LINKED:
        return 0, None, [], body[1:]
    if len(body) < _PLEA.size:
        raise MalformedFrameError("the beacon is cut short")
    hops, deputy, size = _PLEA.unpack_from(body)
    entries = unpack_frames(body[_PLEA.size : _PLEA.size + size])
    statuses = [(int.from_bytes(entry[: _MADE_AT.size], "little"), entry[_MADE_AT.size :]) for entry in entries]
    return hops, deputy, statuses, body[_PLEA.size + size :]


class Deputies:
    """UAVs are counted from the first one hosted; others go by their row. `stale` is STALE_BEACONS in phases."""

    def __init__(self, briefing: Briefing, rows: range, phase: int) -> None:
        self._first, self._patience = rows.start, SILENT_CYCLES * briefing.ground.cycle
        self.station_heard_at = np.full(len(rows), phase)
        self._deputy = np.full(len(rows), -1)
        self._wards: dict[int, dict[int, _Ward]] = {}
        self._queues: dict[int, deque[bytes]] = {}

    def is_cut_off(self, uav: int, phase: int) -> bool:
        return bool(phase - self.station_heard_at[uav] > self._patience)

    def has_deputy(self, uav: int, phase: int) -> bool:
        return bool(self._deputy[uav] >= 0) and self.is_cut_off(uav, phase)

    def plea(self, uav: int, phase: int, stale: int, hops: Mapping[int, int], status: bytes) -> bytes:
        """The part of a cut-off UAV's beacon. `hops` are to the station, from each neighbour that it could use."""
        least, kept = min(hops.values(), default=UNREACHED), self._deputy.item(uav)
        if least >= _MOST_HOPS:
            self._deputy[uav] = -1
            return _PLEA.pack(UNREACHED, 0, 0)
        self._deputy[uav] = kept if hops.get(kept) == least else min(row for row in hops if hops[row] == least)
        wards = [ward for _, ward in self._living_wards(uav, phase, stale)]
        # More wards than a beacon holds take turns.
        first = phase // (stale // STALE_BEACONS) * _MOST_WARDS % max(len(wards), 1)
        enclosed = [_Ward(phase, phase, status), *(wards[first:] + wards[:first])[:_MOST_WARDS]]
        body = pack_frames([_MADE_AT.pack(ward.made_at) + ward.frame for ward in enclosed])
        return _PLEA.pack(least + 1, self._deputy[uav], len(body)) + body

    def hear_beacon(self, phase: int, sender: int, body: bytes, hearers: Ints) -> tuple[int, bytes]:
        """Returns the sender's hops to the station, and the rest of the body."""
        hops, deputy, statuses, rest = read_plea(body)
        if deputy is None:
            self._dismiss(sender, hearers)
            return hops, rest
        chosen = hearers == deputy - self._first
        for made_at, frame in statuses:
            row = unwrap(frame).sender
            self._dismiss(row, hearers[~chosen])
            if chosen.any() and row != deputy:
                wards = self._wards.setdefault(deputy - self._first, {})
                # Only a newer status keeps a ward alive, or one could go round a ring of deputies for ever.
                if row not in wards or made_at > wards[row].made_at:
                    wards[row] = _Ward(made_at, phase, frame)
        return hops, rest

    def statuses(self, phase: int, stale: int, members: Bools) -> Iterator[tuple[int, int, bytes]]:
        """For each ward of those among `members` that have the ground link: its deputy, its row and its frame."""
        for uav in self._wards:
            if members[uav + self._first] and not self.is_cut_off(uav, phase):
                for row, ward in self._living_wards(uav, phase, stale):
                    yield uav, row, ward.frame

    def wards_of(self, sender: int, hearers: Ints) -> Ints:
        return np.asarray(hearers[self._deputy[hearers] == sender])

    def queue(self, frame: bytes, hearers: Ints) -> None:
        """These UAVs heard a frame of the station's that their wards need."""
        for uav in self._wards.keys() & hearers.tolist() if self._wards else ():
            queue = self._queues.setdefault(uav, deque(maxlen=_MOST_QUEUED))
            if frame in queue:
                queue.remove(frame)
            queue.append(frame)

    def passed_on(self, uav: int, phase: int, stale: int, room_bytes: int, most: int) -> list[bytes]:
        """Up to `most` bodies that hold the station's latest frames."""
        frames, bodies = self._queues.pop(uav, ()), list[bytes]()
        if frames and any(self._living_wards(uav, phase, stale)):
            # An order is shorter than a piece of its attachment, and goes first.
            for entry in sorted((pack_frames([frame]) for frame in reversed(frames)), key=len):
                if bodies and len(bodies[-1]) + len(entry) <= room_bytes:
                    bodies[-1] += entry
                elif len(entry) <= room_bytes:
                    bodies.append(entry)
        return bodies[:most]

    def _living_wards(self, uav: int, phase: int, stale: int) -> Iterator[tuple[int, _Ward]]:
        return ((row, ward) for row, ward in self._wards.get(uav, {}).items() if phase - ward.heard_at <= stale)

    def _dismiss(self, row: int, uavs: Ints) -> None:
        for uav in self._wards.keys() & uavs.tolist() if self._wards else ():
            self._wards[uav].pop(row, None)
            if not self._wards[uav]:
                del self._wards[uav]
