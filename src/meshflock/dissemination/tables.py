"""What each hosted UAV has heard of its neighbours' holdings, and so which generation is worth sending."""

import struct

import numpy as np
from numpy.typing import NDArray

from meshflock.core.arrays import Bools, Bytes, Ints, with_room
from meshflock.core.compiled import compiled
from meshflock.dissemination.files import INDEX_BITS
from meshflock.dissemination.holdings import RANK_SHIFT, Holdings
from meshflock.dissemination.neighbours import Neighbours

ENTRY = np.dtype([("key", "<i8"), ("state", "<u4")])
"""One generation, as its holder tells its neighbours."""
SPAN = struct.Struct("<qq")
"""Opens an account. Its teller holds nothing of the generations from the one key to the other that it leaves out."""
_LAST_KEY = 2**63 - 1
_WINDOW = 4  # a listener is served this many generations of a file at a time, so that few are ever half decoded
States = NDArray[np.uint32]
_FRESH = 4  # a change rides on the next packet, and then on this many beacons less one


@compiled
def _lacks(mine: int, theirs: int, sent: int) -> bool:
    """Whether a packet from us is sure to be new to them, given those sent since they last told us.

    Equal ranks over different spaces count, which lets survivors pool a generation whose source is gone.
    """
    ahead = (mine >> RANK_SHIFT) - (theirs >> RANK_SHIFT)
    return ahead > sent or (ahead == 0 and sent == 0 and mine > 0 and mine != theirs)


@compiled
def _owed(speakers: Ints, lines: Ints, state: Ints, theirs: States, sent: Bytes) -> Bools:
    owed = np.zeros(len(lines), np.bool_)
    for pair, line in enumerate(lines):
        for column in range(min(state.shape[1], theirs.shape[1])):
            if _lacks(state[speakers[pair], column], theirs[line, column], sent[line, column]):
                owed[pair] = True
                break
    return owed


@compiled
def _choose(
    speakers: Ints,
    lines: Ints,
    frames: int,
    keys: Ints,
    by_key: Ints,
    state: Ints,
    own: Bools,
    theirs: States,
    sent: Bytes,
) -> Ints:
    chosen, count = np.empty((len(speakers) * frames, 2), np.int64), 0
    wanted_by, first = np.empty(len(by_key), np.int64), 0
    while first < len(speakers):
        uav, last = speakers[first], first
        while last < len(speakers) and speakers[last] == uav:
            last += 1
        wanted_by[:] = 0
        for line in lines[first:last]:
            file, room = -1, 0
            for column in by_key:
                if _lacks(state[uav, column], theirs[line, column], sent[line, column]):
                    room = room - 1 if file == keys[column] >> INDEX_BITS else _WINDOW
                    file = keys[column] >> INDEX_BITS
                    wanted_by[column] += room > 0
        for _ in range(frames):
            best, best_score = -1, 1
            for column in by_key:
                # Among equals a UAV's own files go first: theirs may be the only copy.
                score = 2 * wanted_by[column] + own[uav, column]
                if score > best_score:
                    best, best_score = column, score
            if best < 0:
                break
            chosen[count, 0], chosen[count, 1] = uav, best
            count += 1
            for line in lines[first:last]:
                if _lacks(state[uav, best], theirs[line, best], sent[line, best]):
                    sent[line, best] += 1
                    wanted_by[best] -= not _lacks(state[uav, best], theirs[line, best], sent[line, best])
        first = last
    return chosen[:count]


@compiled
def _note(lines: Ints, told: Ints, bounds: Ints, columns: Ints, states: Ints, theirs: States, sent: Bytes) -> None:
    for k, line in enumerate(lines):
        for entry in range(bounds[told[k]], bounds[told[k] + 1]):
            theirs[line, columns[entry]], sent[line, columns[entry]] = states[entry], 0


@compiled
def _note_accounts(
    lines: Ints,
    told: Ints,
    bounds: Ints,
    columns: Ints,
    states: Ints,
    theirs: States,
    sent: Bytes,
    keys: Ints,
    spans: Ints,
) -> bool:
    changed, now = False, np.empty(len(keys), np.uint32)
    for k, line in enumerate(lines):
        lowest, highest = spans[told[k]]
        for column, key in enumerate(keys):
            now[column] = 0 if lowest <= key <= highest else theirs[line, column]
        for entry in range(bounds[told[k]], bounds[told[k] + 1]):
            now[columns[entry]] = states[entry]
        for column in range(len(keys)):
            changed |= (theirs[line, column] != now[column]) | (sent[line, column] != 0)
            theirs[line, column], sent[line, column] = now[column], 0
    return changed


@compiled
def _pick_news(news: Bytes, by_key: Ints, least: int, room: int) -> Ints:
    picked, count = np.empty(room, np.int64), 0
    for level in range(_FRESH, least - 1, -1):
        for column in by_key:
            if news[column] == level and count < room:
                picked[count] = column
                count += 1
    for column in picked[:count]:
        news[column] -= 1
    return picked[:count]


@compiled
def _with_news(chosen: Ints, room: int, news: Bytes, by_key: Ints) -> Ints:
    told = np.empty((len(chosen), room), np.int64)
    for index, (uav, column) in enumerate(chosen):
        fresh = _pick_news(news[uav], by_key, _FRESH, room - 1)
        for entry in range(room):
            told[index, entry] = fresh[entry - 1] if 0 < entry <= len(fresh) else column
    return told


class Tables:
    def __init__(self, holdings: Holdings) -> None:
        hosted = len(holdings.state)
        self._holdings = holdings
        self._neighbours = Neighbours(hosted)
        self._theirs: States = np.zeros((0, 0), np.uint32)
        self._sent = np.zeros((0, 0), np.uint8)
        self._news = np.zeros((hosted, 0), np.uint8)
        self._own = np.zeros((hosted, 0), np.bool_)
        self._resume_at = np.zeros(hosted, np.int64)

    def changed(self, uavs: Ints | int, columns: Ints, own: bool = False) -> None:
        """These UAVs' states in these columns have changed, so their neighbours should be told."""
        self._make_room()
        self._news[uavs, columns] = _FRESH
        if own:
            self._own[uavs, columns] = True

    def remind(self, uavs: Ints, columns: Ints) -> None:
        """These UAVs were sent what they have, so their next beacons should say so."""
        self._news[uavs, columns] |= self._news[uavs, columns] == 0

    def choose(self, speakers: Ints, listeners: Ints, frames: int) -> Ints:
        """For each speaker, up to `frames` rows of (speaker, column): what most of its listeners lack."""
        lines, held = self._lines(speakers, listeners), self._holdings
        return _choose(speakers, lines, frames, held.keys, held.by_key, held.state, self._own, self._theirs, self._sent)

    def owed(self, speakers: Ints, listeners: Ints) -> Bools:
        """For each pair, whether the listener lacks anything that the speaker has not yet sent."""
        lines = self._lines(speakers, listeners)
        return _owed(speakers, lines, self._holdings.state, self._theirs, self._sent)

    def note(self, entries: list[bytes], told: Ints, hearers: Ints, tellers: Ints) -> None:
        """UAV `hearers[k]` heard `entries[told[k]]` from `tellers[k]`."""
        _note(*self._arguments(entries, told, hearers, tellers))

    def note_accounts(self, accounts: list[bytes], told: Ints, hearers: Ints, tellers: Ints) -> bool:
        """Likewise for beacons, which also show that no more came of our packets. Returns whether a table changed."""
        spans = np.array([SPAN.unpack_from(each) for each in accounts], np.int64)
        arguments = self._arguments([each[SPAN.size :] for each in accounts], told, hearers, tellers)
        return _note_accounts(*arguments, self._holdings.keys, spans)

    def with_news(self, chosen: Ints, room: int) -> Ints:
        """For each (UAV, column), `room` columns to tell: that one, then changes that the UAV has not told yet."""
        return _with_news(chosen, room, self._news, self._holdings.by_key)

    def account(self, uav: int, room: int) -> tuple[bytes, Ints]:
        """A span and its columns: all that the UAV holds if that fits; or else recent changes and the rest by turns."""
        self._make_room()
        held, lowest, highest = self._holdings, int(self._resume_at[uav]), _LAST_KEY
        news = _pick_news(self._news[uav], held.by_key, 1, room - 1 - room // 4)
        unmentioned = held.state[uav] != 0
        unmentioned[news] = False
        rest = held.by_key[unmentioned[held.by_key]]
        if len(news) + len(rest) <= room:
            return SPAN.pack(0, highest), np.concatenate((news, rest))
        rest, room = rest[held.keys[rest] >= lowest], room - len(news)
        if len(rest) > room:
            highest = int(held.keys[rest[room]]) - 1
        self._resume_at[uav] = (highest + 1) & _LAST_KEY
        return SPAN.pack(lowest, highest), np.concatenate((news, rest[:room]))

    def _arguments(
        self, entries: list[bytes], told: Ints, hearers: Ints, tellers: Ints
    ) -> tuple[Ints, Ints, Ints, Ints, Ints, States, Bytes]:
        joined = np.frombuffer(b"".join(entries), ENTRY)
        columns = self._holdings.columns(joined["key"].tolist())
        bounds = np.array([0, *(len(each) // ENTRY.itemsize for each in entries)]).cumsum()
        lines = self._lines(hearers, tellers)
        return lines, told, bounds, columns, joined["state"].astype(np.int64), self._theirs, self._sent

    def _lines(self, uavs: Ints, neighbours: Ints) -> Ints:
        lines = self._neighbours.lines(uavs, neighbours)
        self._make_room()
        return lines

    def _make_room(self) -> None:
        lines, columns = self._neighbours.count, len(self._holdings.keys)
        if lines > len(self._sent) or columns > self._sent.shape[1]:
            self._theirs, self._sent = with_room(self._theirs, lines, columns), with_room(self._sent, lines, columns)
            self._news, self._own = with_room(self._news, 0, columns), with_room(self._own, 0, columns)
