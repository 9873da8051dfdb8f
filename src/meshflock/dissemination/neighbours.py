"""Numbers the pairs of a hosted UAV and a neighbour that it has met, so that no table needs a cell for every pair."""

import numpy as np

from meshflock.core.arrays import NO_ROWS, Ints, with_room
from meshflock.core.compiled import compiled

_FIRST_WIDTH = 16


@compiled
def _look_up(table: Ints, row_of_line: Ints, count: int, uavs: Ints, rows: Ints, lines: Ints) -> tuple[int, bool]:
    """Fill in `lines`, with new ones from `count` on. Returns the new count, and whether there was room for all."""
    last = table.shape[1] - 1
    for pair, uav in enumerate(uavs):
        for probe in range(last + 1):
            slot = (rows[pair] + probe) & last
            if table[uav, slot] < 0:
                table[uav, slot], row_of_line[count] = count, rows[pair]
                count += 1
            if row_of_line[table[uav, slot]] == rows[pair]:
                lines[pair] = table[uav, slot]
                break
        else:
            return count, False
    return count, True


@compiled
def _widened(table: Ints, row_of_line: Ints) -> Ints:
    wider = np.full((len(table), 2 * table.shape[1]), -1, np.int64)
    for uav in range(len(table)):
        for line in table[uav]:
            if line >= 0:
                slot = row_of_line[line] % wider.shape[1]
                while wider[uav, slot] >= 0:
                    slot = (slot + 1) % wider.shape[1]
                wider[uav, slot] = line
    return wider


class Neighbours:
    """A line is one hosted UAV's knowledge of one neighbour. Its number depends on the batch, so nothing else may."""

    def __init__(self, hosted: int) -> None:
        self._table = np.full((hosted, _FIRST_WIDTH), -1, np.int64)
        """For each UAV, a hash table of its lines by the neighbour's row."""
        self._row_of_line = NO_ROWS
        self.count = 0

    def lines(self, uavs: Ints, rows: Ints) -> Ints:
        """Of each UAV and the neighbour of that row. A pair that is new gets the next line."""
        lines = np.empty(len(uavs), np.int64)
        if self.count + len(uavs) > len(self._row_of_line):
            self._row_of_line = with_room(self._row_of_line, self.count + len(uavs))
        while True:
            self.count, done = _look_up(self._table, self._row_of_line, self.count, uavs, rows, lines)
            if done:
                return lines
            self._table = _widened(self._table, self._row_of_line)

    def of(self, uavs: Ints) -> tuple[Ints, Ints, Ints]:
        """The UAV, the neighbour's row and the line of all these UAVs' pairs, in the order of `uavs`."""
        table = self._table[uavs]
        index, slots = (table >= 0).nonzero()
        lines = table[index, slots]
        return uavs[index], self._row_of_line[lines], lines
