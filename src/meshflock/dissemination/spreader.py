"""Spreads files for a batch of UAVs: turns files into packets and beacons' accounts, and those back into files."""

import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from meshflock.core.arrays import Ints
from meshflock.core.compiled import compiled
from meshflock.core.draws import mix, stream
from meshflock.dissemination import files
from meshflock.dissemination.blocks import BlockStore, Kept
from meshflock.dissemination.holdings import Holdings
from meshflock.dissemination.tables import ENTRY, SPAN, Tables

GENERATION_PACKETS = 32
MOST_IN_FLIGHT = 64
"""A UAV has at most this many generations of one file half decoded, which bounds its memory."""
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
    key: int
    """Tells apart files of one name."""
    name: str
    size: int
    pieces: Iterable[bytes]


def receptions(frames: Sequence[Told]) -> tuple[Ints, Ints, Ints]:
    """For every reception: the frame, the hearer and the sender."""
    index = np.arange(len(frames)).repeat([len(frame.hearers) for frame in frames])
    senders = np.array([frame.sender for frame in frames])
    return index, np.concatenate([frame.hearers for frame in frames]), senders[index]


@compiled
def _packet_keys(phase_key: int, rows: Ints, frames: int) -> Ints:
    """A key of random draws for each packet of a phase. `rows` are their senders', in order."""
    keys, ordinal = np.empty(len(rows), np.int64), 0
    for index, row in enumerate(rows):
        ordinal = ordinal + 1 if index and rows[index - 1] == row else 0
        keys[index] = mix(phase_key, row * frames + ordinal)
    return keys


class Spreader:
    """UAVs are counted from the first one hosted; neighbours go by their row in the formation."""

    def __init__(self, hosted: range, body_bytes: int, seed: int, store: BlockStore) -> None:
        self._first_row, self._key = hosted.start, stream(seed, "coding")
        self._store = store
        self.holdings = Holdings(len(hosted), GENERATION_PACKETS, payload_bytes(body_bytes), store)
        self.tables = Tables(self.holdings)
        self._row_bytes = GENERATION_PACKETS + self.holdings.payload_bytes
        self._packet = np.dtype([*_PACKET_HEAD, ("row", "u1", self._row_bytes)])
        self._generations: dict[int, int] = {}
        """Of each file, by its first key."""
        self._complete: dict[int, Ints] = {}
        """Likewise, how many of its generations each UAV has in whole."""
        self._checks: dict[int, files.Check] = {}
        """Likewise, its hash so far. UAVs that hold the same blocks share it."""
        self.arrivals: list[Arrival] = []
        """Files that passed their hash check. The caller takes them away, and so with `faults`."""
        self.faults: list[tuple[str, int]] = []
        """Each corrupt frame and each file that failed its hash check, with the UAV. Such a file is fetched again."""
        self.adopt(store.recall(hosted))

    def adopt(self, stored: Sequence[Kept]) -> None:
        """Take up generations that are in the store."""
        for kept, column in zip(stored, self.holdings.columns([each.key for each in stored]).tolist(), strict=True):
            self._generations[files.first_key(kept.key)] = kept.generations
            self._take_whole(kept.row - self._first_row, column, kept.handle, kept.own)

    def add_file(self, uav: int, name: str, pieces: Iterable[bytes]) -> None:
        cutter = files.Cutter(name, self.holdings.payload_bytes, GENERATION_PACKETS, self._store)
        for piece in pieces:
            cutter.feed(piece)
        self.adopt(cutter.finish(self._first_row + uav))

    def packets(self, phase: int, speakers: Ints, listeners: Ints, frames: int) -> list[tuple[int, bytes]]:
        """Up to `frames` packets from each speaker whose listeners lack something. Pairs are in order of speaker."""
        held, chosen = self.holdings, self.tables.choose(speakers, listeners, frames)
        if not len(chosen):
            return []
        rows = np.empty((len(chosen), self._row_bytes), np.uint8)
        keys = _packet_keys(mix(self._key, phase), self._first_row + chosen[:, 0], frames)
        for (uav, column), key, row in zip(chosen.tolist(), keys.tolist(), rows, strict=True):
            held.recode(uav, column, key, row)
        packets = np.empty(len(chosen), self._packet)
        packets["entries"] = self._entries(chosen[:, :1], self.tables.with_news(chosen, _ENTRIES_A_PACKET))
        packets["generations"] = [self._generations[files.first_key(key)] for key in held.keys[chosen[:, 1]].tolist()]
        packets["size"], packets["row"] = held.sizes[chosen[:, 1]], rows
        whole, size = packets.tobytes(), self._packet.itemsize
        return [(uav, whole[index * size : (index + 1) * size]) for index, uav in enumerate(chosen[:, 0].tolist())]

    def account(self, uav: int, room_bytes: int) -> bytes:
        """What the UAV tells of its holdings in a beacon."""
        span, columns = self.tables.account(uav, (room_bytes - SPAN.size) // ENTRY.itemsize)
        return span + self._entries(uav, columns).tobytes()

    def hear_accounts(self, frames: Sequence[Told]) -> bool:
        """Returns whether any UAV may now have more to send."""
        sizes = (len(frame.body) - SPAN.size for frame in frames)
        frames = self._sound(frames, [size >= 0 and size % ENTRY.itemsize == 0 for size in sizes])
        return bool(frames) and self.tables.note_accounts([frame.body for frame in frames], *receptions(frames))

    def hear_packets(self, frames: Sequence[Told]) -> None:
        frames = self._sound(frames, [len(frame.body) == self._packet.itemsize for frame in frames])
        packets = np.frombuffer(b"".join(frame.body for frame in frames), self._packet)
        held, keys = self.holdings, packets["entries"]["key"][:, 0].tolist()
        columns = held.columns(keys)
        shapes = list(
            zip(keys, columns.tolist(), packets["generations"].tolist(), packets["size"].tolist(), strict=True)
        )
        possible = {shape: self._learn_shape(*shape) for shape in dict.fromkeys(shapes)}
        sound = [possible[shape] for shape in shapes]
        if not (frames := self._sound(frames, sound)):
            return
        if len(frames) < len(sound):
            packets, columns = packets[sound], columns[sound]
        index, hearers, senders = receptions(frames)
        entries = [frame.body[: _ENTRIES_A_PACKET * ENTRY.itemsize] for frame in frames]
        self.tables.note(entries, index, hearers, senders)
        if any(key - files.first_key(key) >= MOST_IN_FLIGHT for key, *_ in possible):
            index, hearers = self._within_reach(held.keys[columns], index, hearers)
            self.tables.remind(hearers, columns[index])
        new, completed = held.absorb(packets["row"].copy(), columns, index, hearers)
        self.tables.changed(hearers[new], columns[index[new]])
        for uav, column in completed:
            self._completed(uav, column, own=False)

    def _sound(self, frames: Sequence[Told], sound: list[bool]) -> list[Told]:
        """The others are dropped and counted."""
        if not all(sound):
            spoilt = (frame for frame, good in zip(frames, sound, strict=True) if not good)
            self.faults += [("corrupt_frame", uav) for frame in spoilt for uav in frame.hearers.tolist()]
        return list(itertools.compress(frames, sound))

    def _within_reach(self, keys: Ints, index: Ints, hearers: Ints) -> tuple[Ints, Ints]:
        """The receptions whose hearer has completed the generation MOST_IN_FLIGHT before."""
        early = keys % (1 << files.INDEX_BITS) < MOST_IN_FLIGHT
        before = self.holdings.columns(np.where(early, keys, keys - MOST_IN_FLIGHT).tolist())
        kept = early[index] | (self.holdings.handles[hearers, before[index]] != 0)
        return index[kept], hearers[kept]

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

    def _take_whole(self, uav: int, column: int, handle: int, own: bool) -> None:
        self.tables.changed(uav, np.array([column]), own)
        if not self.holdings.handles[uav, column]:
            self.holdings.put(uav, column, handle)
            self._completed(uav, column, own)

    def _completed(self, uav: int, column: int, own: bool) -> None:
        held, store, row = self.holdings, self._store, self._first_row + uav
        first = files.first_key(key := int(held.keys[column]))
        store.remember(Kept(row, key, self._generations[first], own, int(held.handles[uav, column])))
        if first not in self._complete:
            self._complete[first] = np.zeros(len(held.state), np.int64)
        count = self._complete[first][uav] = self._complete[first].item(uav) + 1
        if first not in self._checks:
            self._checks[first] = files.Check(store)
        check = self._checks[first]
        while len(check.handles) < self._generations[first] and (
            handle := held.handle(uav, first + len(check.handles))
        ):
            check.add(handle)
        if count < self._generations[first]:
            return
        columns = held.columns(list(range(first, first + count)))
        handles = held.handles[uav, columns].tolist()
        try:
            if check.handles != handles:
                check = self._checks[first] = files.Check(store, handles)
            self.arrivals.append(Arrival(uav, first, *check.passed(first), files.content(handles, store)))
        except files.CorruptFileError:
            self.faults.append(("hash_failure", uav))
            self._complete[first][uav] = 0
            store.forget(row, range(first, first + count))
            for each in columns.tolist():
                held.forget(uav, each)
            self.tables.changed(uav, columns)
