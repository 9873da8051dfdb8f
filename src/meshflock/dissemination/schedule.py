"""Transmit schedules that every UAV derives alike from the snapshot."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from meshflock.core.arrays import NO_ROWS, Floats, Ints
from meshflock.dissemination.local import ANYONE, SILENT, LocalTables
from meshflock.radio.sinr import decoded_sender


@dataclass(frozen=True, eq=False)
class Layout:
    """What a schedule is built from: the UAVs that take part, and where the snapshot has them."""

    rows: Ints
    """In the formation, ascending."""
    positions: Floats
    ranges_m: Floats
    """Like the positions, one for each of `rows`."""
    doubt_m: float = 0.0
    """By how much a distance may differ from the true one."""


class Turn(NamedTuple):
    """One phase. `speakers[k]` expects `listeners[k]` to decode it; pairs are in order of speaker."""

    senders: Ints
    speakers: Ints = NO_ROWS
    listeners: Ints = NO_ROWS


@dataclass(frozen=True, eq=False)
class Schedule:
    """Turns that repeat."""

    turns: Sequence[Turn]
    reads_rows = False

    @classmethod
    def of(cls, layout: Layout, senders_by_turn: Sequence[Ints]) -> "Schedule":
        """From senders given by their place in the layout, with the listeners that the radio model predicts."""
        turns = []
        for senders in senders_by_turn:
            source = decoded_sender(layout.positions, senders, layout.ranges_m, layout.doubt_m)
            listeners = source.argsort(kind="stable")[np.count_nonzero(source < 0) :]
            turns.append(Turn(*(layout.rows[each] for each in (np.sort(senders), source[listeners], listeners))))
        return cls(turns or [Turn(NO_ROWS)])

    @property
    def period(self) -> int:
        return len(self.turns)

    def turn(self, number: int) -> Turn:
        return self.turns[number % len(self.turns)]

    def choose(self, phase: int, tables: LocalTables, uavs: Ints) -> Ints:
        """A UAV that holds nothing lets its turn pass."""
        sending = np.zeros(tables.uavs, np.bool_)
        sending[self.turn(phase).senders] = True
        return np.where(sending[tables.ids[uavs]] & (tables.held[uavs] > 0), ANYONE, SILENT)

    @cached_property
    def pairs(self) -> Ints:
        """Every (speaker, listener) of a whole period."""
        return np.concatenate([np.column_stack(turn[1:]) for turn in self.turns])

    def listeners_of(self, speaker: int) -> Sequence[int]:
        return self._partners[0].get(speaker, ())

    def speakers_to(self, listener: int) -> Sequence[int]:
        return self._partners[1].get(listener, ())

    @cached_property
    def _partners(self) -> tuple[dict[int, list[int]], dict[int, list[int]]]:
        listeners, speakers = dict[int, list[int]](), dict[int, list[int]]()
        for speaker, listener in self.pairs.tolist():
            listeners.setdefault(speaker, []).append(listener)
            speakers.setdefault(listener, []).append(speaker)
        return listeners, speakers

    def answered_in(self, beacons: "Schedule") -> "Schedule":
        """The same senders, counting only on listeners whose beacons they hear: no other can say what it lacks."""
        audible = set(map(tuple, beacons.pairs[:, ::-1].tolist()))
        turns = []
        for senders, speakers, listeners in self.turns:
            kept = np.array([pair in audible for pair in zip(speakers.tolist(), listeners.tolist(), strict=True)], bool)
            turns.append(Turn(senders, speakers[kept], listeners[kept]))
        return Schedule(turns)
