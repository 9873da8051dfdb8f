"""What each hosted UAV last heard in each neighbour's beacon, and so which neighbours it misses."""

from collections.abc import Sequence

import numpy as np

from meshflock.core.arrays import NO_ROWS, Ints, with_room
from meshflock.dissemination.neighbours import Neighbours
from meshflock.dissemination.schedule import Schedule
from meshflock.dissemination.spreader import Told, receptions

UNREACHED = 255
"""In place of the hops to the station."""


class Hearing:
    """UAVs are counted from the first one hosted; others go by their row."""

    def __init__(self, rows: range, phase: int) -> None:
        """A neighbour counts as heard in `phase`, when these UAVs start."""
        self._first, self._began = rows.start, phase
        self._neighbours = Neighbours(len(rows))
        self._heard_at = self._hops = NO_ROWS

    def note(self, phase: int, beacons: Sequence[Told], hops: Sequence[int]) -> None:
        """`hops` are from each beacon's sender to the station."""
        told, hearers, senders = receptions(beacons)
        lines = self._lines(hearers, senders)
        self._heard_at[lines], self._hops[lines] = phase, np.array(hops)[told]

    def ways_out(self, row: int, beacons: Schedule, since: int) -> dict[int, int]:
        """The hops to the station from each neighbour that this UAV has heard since then, and that hears it."""
        listeners = beacons.listeners_of(row)
        if listeners:
            rows = np.array(listeners)
            lines = self._lines(np.full(len(rows), row - self._first), rows)
        else:
            _, rows, lines = self._neighbours.of(np.array([row - self._first]))
        lately = self._heard_at[lines] >= since
        return dict(zip(rows[lately].tolist(), self._hops[lines[lately]].tolist(), strict=True))

    def missing(self, rows: Sequence[int], beacons: Schedule, since: int) -> dict[int, list[int]]:
        """By row, those whose beacons the schedule promises these UAVs, and whom they have not heard since then."""
        missing: dict[int, list[int]] = {}
        if watched := [(row, neighbour) for row in rows for neighbour in beacons.speakers_to(row)]:
            watchers, neighbours = np.array(watched).T.copy()
            lines = self._lines(watchers - self._first, neighbours)
            for index in (self._heard_at[lines] < since).nonzero()[0].tolist():
                missing.setdefault(watched[index][0], []).append(watched[index][1])
        return missing

    def _lines(self, uavs: Ints, rows: Ints) -> Ints:
        lines = self._neighbours.lines(uavs, rows)
        if (count := self._neighbours.count) > len(self._hops):
            self._heard_at = with_room(self._heard_at, count, fill=self._began)
            self._hops = with_room(self._hops, count, fill=UNREACHED)
        return lines
