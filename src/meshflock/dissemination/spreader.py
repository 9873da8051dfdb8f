"""Spreads files for a batch of UAVs: turns files into packets and beacons' tables, and those back into files."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from meshflock.core.arrays import Ints
from meshflock.core.draws import mix, stream
from meshflock.dissemination import files
from meshflock.dissemination.blocks import BlockStore
from meshflock.dissemination.holdings import Holdings
from meshflock.dissemination.tables import ENTRY, Tables

GENERATION_PACKETS = 32
_ENTRIES_A_PACKET = 4  # the packet's own generation, then news of others
_PACKET_HEAD = [("entries", ENTRY, _ENTRIES_A_PACKET), ("generations", "<u4"), ("size", "u1")]


def payload_bytes(body_bytes: int) -> int:
    """How much of a file one packet carries, when a frame has this much room for it."""
    return body_bytes - np.dtype(_PACKET_HEAD).itemsize - GENERATION_PACKETS


class Told(NamedTuple):
    """One frame's part for the spreader, and the hosted UAVs that decoded it."""

    sender: int
    body: bytes
    hearers: Ints
    centimetres: bytes
    """Where the sender says that it is: three little-endian 32-bit integers."""


class Arrival(NamedTuple):
    uav: int
    name: str
    content: bytes


def _receptions(frames: Sequence[Told]) -> tuple[Ints, Ints, Ints]:
    """For every reception: the frame, the hearer and the sender."""
    index = np.arange(len(frames)).repeat([len(frame.hearers) for frame in frames])
    senders = np.array([frame.sender for frame in frames])
    return index, np.concatenate([frame.hearers for frame in frames]), senders[index]


class Spreader:
    """UAVs are counted from the first one hosted; neighbours go by their row in the formation."""

    def __init__(self, hosted: range, uavs: int, body_bytes: int, seed: int, store: BlockStore) -> None:
        self._first_row, self._key = hosted.start, stream(seed, "coding")
        self.holdings = Holdings(len(hosted), GENERATION_PACKETS, payload_bytes(body_bytes), store)
        self.tables = Tables(self.holdings, uavs)
        self._row_bytes = GENERATION_PACKETS + self.holdings.payload_bytes
        self._packet = np.dtype([*_PACKET_HEAD, ("row", "u1", self._row_bytes)])
        self._generations: dict[int, int] = {}
        """Of each file, by its first key."""
        self._complete: dict[tuple[int, int], int] = {}
        """How many of a file's generations a UAV has in whole."""
        self.arrivals: list[Arrival] = []
        """Files that passed their hash check. The caller takes them away, and so with `corrupt`."""
        self.corrupt: list[int] = []
        """The UAV at which each file failed its hash check. It fetches the file again."""

    def add_file(self, uav: int, name: str, content: bytes) -> None:
        generations = files.split(name, content, self.holdings.payload_bytes, GENERATION_PACKETS)
        self._generations[min(generations)] = len(generations)
        columns = self.holdings.columns(list(generations))
        self.tables.changed(uav, columns, own=True)
        for column, packets in zip(columns.tolist(), generations.values(), strict=True):
            if not self.holdings.has(uav, column):
                self.holdings.put(uav, column, packets)
                self._completed(uav, column)

    def packets(self, phase: int, speakers: Ints, listeners: Ints, frames: int) -> list[tuple[int, bytes]]:
        """Up to `frames` packets from each speaker whose listeners lack something. Pairs are in order of speaker."""
        held, chosen = self.holdings, self.tables.choose(speakers, listeners, frames)
        if not len(chosen):
            return []
        rows = np.empty((len(chosen), self._row_bytes), np.uint8)
        told = chosen[:, 1:].repeat(_ENTRIES_A_PACKET, axis=1)
        uavs, phase_key = chosen[:, 0].tolist(), mix(self._key, phase)
        for index, (uav, column) in enumerate(chosen.tolist()):
            held.recode(
                uav, column, mix(phase_key, (self._first_row + uav) * frames + index - uavs.index(uav)), rows[index]
            )
            news = self.tables.fresh_columns(uav, _ENTRIES_A_PACKET - 1)
            told[index, 1 : 1 + len(news)] = news
        packets = np.empty(len(chosen), self._packet)
        packets["entries"] = self._entries(chosen[:, :1], told)
        packets["generations"] = [self._generations[files.first_key(key)] for key in held.keys[chosen[:, 1]].tolist()]
        packets["size"], packets["row"] = held.sizes[chosen[:, 1]], rows
        whole, size = packets.tobytes(), self._packet.itemsize
        return [(uav, whole[index * size : (index + 1) * size]) for index, uav in enumerate(uavs)]

    def table(self, uav: int, room_bytes: int) -> bytes:
        """What the UAV tells of its holdings in a beacon."""
        return self._entries(uav, self.tables.beacon_columns(uav, room_bytes // ENTRY.itemsize)).tobytes()

    def hear_tables(self, frames: Sequence[Told]) -> bool:
        """Returns whether any UAV may now have more to send."""
        frames = [frame for frame in frames if len(frame.body) % ENTRY.itemsize == 0]
        entries = [frame.body for frame in frames]
        return bool(frames) and self.tables.note(entries, *_receptions(frames), whole=True)

    def hear_packets(self, frames: Sequence[Told]) -> None:
        frames = [frame for frame in frames if len(frame.body) == self._packet.itemsize]
        packets = np.frombuffer(b"".join(frame.body for frame in frames), self._packet)
        keys = packets["entries"]["key"][:, 0].tolist()
        columns = self.holdings.columns(keys)
        shapes = zip(keys, columns.tolist(), packets["generations"].tolist(), packets["size"].tolist(), strict=True)
        sound = [index for index, shape in enumerate(shapes) if self._learn_shape(*shape)]
        if not sound:
            return
        if len(sound) < len(frames):
            frames, packets, columns = [frames[index] for index in sound], packets[sound], columns[sound]
        index, hearers, senders = _receptions(frames)
        entries = [frame.body[: _ENTRIES_A_PACKET * ENTRY.itemsize] for frame in frames]
        self.tables.note(entries, index, hearers, senders, whole=False)
        new, completed = self.holdings.absorb(packets["row"].copy(), columns, index, hearers)
        self.tables.changed(hearers[new], columns[index[new]])
        for uav, column in completed:
            self._completed(uav, column)

    def _entries(self, uavs: Ints | int, columns: Ints) -> NDArray[np.void]:
        entries = np.empty(columns.shape, ENTRY)
        entries["key"], entries["state"] = self.holdings.keys[columns], self.holdings.state[uavs, columns]
        return entries

    def _learn_shape(self, key: int, column: int, generations: int, size: int) -> bool:
        """Record what a packet says of its file, unless that is impossible or differs from what others said."""
        first, sizes = files.first_key(key), self.holdings.sizes
        if not (0 < size <= GENERATION_PACKETS and key - first < generations and sizes[column] in (0, size)):
            return False
        sizes[column] = size
        return self._generations.setdefault(first, generations) == generations

    def _completed(self, uav: int, column: int) -> None:
        first = files.first_key(int(self.holdings.keys[column]))
        count = self._complete[uav, first] = self._complete.get((uav, first), 0) + 1
        if count < self._generations[first]:
            return
        columns = self.holdings.columns(list(range(first, first + count)))
        try:
            name, content = files.join(first, [self.holdings.get(uav, each) for each in columns.tolist()])
        except files.CorruptFileError:
            self.corrupt.append(uav)
            del self._complete[uav, first]
            for each in columns.tolist():
                self.holdings.forget(uav, each)
            self.tables.changed(uav, columns)
        else:
            self.arrivals.append(Arrival(uav, name, content))
