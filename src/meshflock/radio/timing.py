"""How time, an integer count of phases, is shared out on each channel."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from meshflock.radio.frames import bytes_on_air

GROUND_SLOT_BYTES = 62
SHARED_SLOTS, MOST_SHARING = 4, 180
"""A call may name so many vehicles more than a turn has slots. They share its last slots."""


def phases_in(seconds: float, phase_s: float) -> int:
    """The fewest whole phases that last this long."""
    return math.ceil(seconds / phase_s - 1e-9)


def next_multiple(phase: int, period: int) -> int:
    """The first multiple of `period` after `phase`."""
    return (phase // period + 1) * period


def ground_slots_taken(frame: bytes) -> int:
    return math.ceil(bytes_on_air(frame) / GROUND_SLOT_BYTES)


@dataclass(frozen=True)
class GroundTurns:
    """The air-to-ground channel runs in cycles of three turns: the station speaks, those it called answer, and the
    next group of vehicles may speak unasked. A vehicle's frame fills one slot of a turn.
    """

    slots: int
    turn: int
    """In phases."""
    groups: int

    @classmethod
    def sized_for(cls, vehicles: int, bit_s: float, phase_s: float) -> "GroundTurns":
        # The station's turn must hold a roll call, waypoints, an order (three bits a UAV) and a piece of its weights.
        slots = max(20, 16 + vehicles // 160)
        return cls(slots, phases_in(slots * GROUND_SLOT_BYTES * 8 / bit_s, phase_s), math.ceil(vehicles / slots))

    @property
    def cycle(self) -> int:
        return 3 * self.turn

    @property
    def rotation(self) -> int:
        """The phases between two of a vehicle's own turns."""
        return self.groups * self.cycle

    def answering(self, rows: Sequence[int]) -> dict[int, int]:
        """The slot of each of these vehicles, which are to speak in this order."""
        places = enumerate(rows[: self.slots + MOST_SHARING])
        return {row: place if place < self.slots else self.slots - 1 - place % SHARED_SLOTS for place, row in places}

    def unasked(self, phase: int) -> range:
        """The vehicles whose own turn starts in this phase, in slot order."""
        if phase % self.cycle != 2 * self.turn:
            return range(0)
        first = phase // self.cycle % self.groups * self.slots
        return range(first, first + self.slots)
