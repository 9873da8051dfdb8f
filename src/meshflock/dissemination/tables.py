"""Each hosted UAV's local table: what it has heard from and of its neighbours, and so what is worth sending."""

import numpy as np
from numpy.typing import NDArray

from meshflock.core.arrays import Bools, Bytes, Ints, with_room
from meshflock.core.compiled import compiled
from meshflock.dissemination.holdings import RANK_SHIFT, Holdings

ENTRY = np.dtype([("key", "<i8"), ("state", "<u4")])
"""One generation, as its holder tells its neighbours."""
States = NDArray[np.uint32]
_FRESH = 4  # a change rides on the next packet, and then on this many beacons less one


@compiled
def _lacks(mine: int, theirs: int, sent: int) -> bool:
    """Whether a packet from us is sure to be new to them, given those sent since they last told us.

    Equal ranks over different spaces count, which lets survivors pool a generation whose source is gone.
    """
    ahead = (mine >> RANK_SHIFT) - (theirs >> RANK_SHIFT)
    return ahead > sent or (ahead == 0 and sent == 0 and mine != theirs)


@compiled
def _choose(
    speakers: Ints, lines: Ints, frames: int, by_key: Ints, state: Ints, own: Bools, theirs: States, sent: Bytes
) -> Ints:
    chosen, count = np.empty((len(speakers) * frames, 2), np.int64), 0
    wanted_by, first = np.empty(len(by_key), np.int64), 0
    while first < len(speakers):
        uav, last = speakers[first], first
        while last < len(speakers) and speakers[last] == uav:
            last += 1
        wanted_by[:] = 0
        for line in lines[first:last]:
            for column in range(len(by_key)):
                wanted_by[column] += _lacks(state[uav, column], theirs[line, column], sent[line, column])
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
def _note(lines: Ints, told: Ints, bounds: Ints, columns: Ints, states: Ints, theirs: States, sent: Bytes) -> bool:
    changed = False
    for k, line in enumerate(lines):
        for entry in range(bounds[told[k]], bounds[told[k] + 1]):
            column = columns[entry]
            changed |= theirs[line, column] != states[entry] or sent[line, column] != 0
            theirs[line, column], sent[line, column] = states[entry], 0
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


class Tables:
    """A line is one hosted UAV's knowledge of one neighbour. Lines are added as neighbours are met."""

    def __init__(self, holdings: Holdings, uavs: int) -> None:
        hosted = len(holdings.state)
        self._holdings = holdings
        self._line_of, self._line_count = np.full((hosted, uavs), -1, np.int32), 0
        self._theirs: States = np.zeros((0, 0), np.uint32)
        self._sent = np.zeros((0, 0), np.uint8)
        self._news = np.zeros((hosted, 0), np.uint8)
        self._own = np.zeros((hosted, 0), np.bool_)
        self._resume_after = np.full(hosted, -1, np.int64)

    def changed(self, uavs: Ints | int, columns: Ints, own: bool = False) -> None:
        """These UAVs' states in these columns have changed, so their neighbours should be told."""
        self._make_room()
        self._news[uavs, columns] = _FRESH
        if own:
            self._own[uavs, columns] = True

    def choose(self, speakers: Ints, listeners: Ints, frames: int) -> Ints:
        """For each speaker, up to `frames` rows of (speaker, column): what most of its listeners lack."""
        lines, held = self._lines(speakers, listeners), self._holdings
        return _choose(speakers, lines, frames, held.by_key, held.state, self._own, self._theirs, self._sent)

    def note(self, entries: list[bytes], told: Ints, hearers: Ints, tellers: Ints, whole: bool) -> bool:
        """UAV `hearers[k]` heard `entries[told[k]]` from `tellers[k]`. Returns whether any table changed.

        A `whole` account, a beacon's, also shows that the teller got nothing of the generations that it leaves out.
        """
        joined = np.frombuffer(b"".join(entries), ENTRY)
        columns = self._holdings.columns(joined["key"].tolist())
        bounds = np.array([0, *(len(each) // ENTRY.itemsize for each in entries)]).cumsum()
        lines = self._lines(hearers, tellers)
        changed = _note(lines, told, bounds, columns, joined["state"].astype(np.int64), self._theirs, self._sent)
        if whole and self._sent[lines].any():
            self._sent[lines], changed = 0, True
        return changed

    def met(self, uavs: Ints) -> tuple[Ints, Ints]:
        """Each of these UAVs, paired with every neighbour that it has heard."""
        index, neighbours = (self._line_of[uavs] >= 0).nonzero()
        return uavs[index], neighbours

    def fresh_columns(self, uav: int, room: int) -> Ints:
        """Changes that the UAV has not told yet."""
        return _pick_news(self._news[uav], self._holdings.by_key, _FRESH, room)

    def beacon_columns(self, uav: int, room: int) -> Ints:
        """All that the UAV holds if that fits; otherwise recent changes, and then the rest by turns."""
        self._make_room()
        held = self._holdings
        news = _pick_news(self._news[uav], held.by_key, 1, room)
        unmentioned = held.state[uav] != 0
        unmentioned[news] = False
        rest = held.by_key[unmentioned[held.by_key]]
        if len(news) + len(rest) > room:
            told_last_time = held.keys[rest].searchsorted(self._resume_after[uav], "right")
            rest = np.roll(rest, -told_last_time)[: room - len(news)]
            if len(rest):
                self._resume_after[uav] = held.keys[rest[-1]]
        return np.concatenate((news, rest))

    def _lines(self, uavs: Ints, neighbours: Ints) -> Ints:
        lines = self._line_of[uavs, neighbours]
        for k in (lines < 0).nonzero()[0].tolist():
            if self._line_of[uavs[k], neighbours[k]] < 0:
                self._line_of[uavs[k], neighbours[k]] = self._line_count
                self._line_count += 1
            lines[k] = self._line_of[uavs[k], neighbours[k]]
        self._make_room()
        return lines.astype(np.int64)

    def _make_room(self) -> None:
        columns = len(self._holdings.keys)
        if self._line_count > len(self._sent) or columns > self._sent.shape[1]:
            self._theirs = with_room(self._theirs, self._line_count, columns)
            self._sent = with_room(self._sent, self._line_count, columns)
            self._news, self._own = with_room(self._news, 0, columns), with_room(self._own, 0, columns)
