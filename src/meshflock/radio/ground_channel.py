"""The air-to-ground channel."""

from collections.abc import Sequence

import numpy as np

from meshflock.core.arrays import Floats, Ints
from meshflock.radio.channel import NOT_LISTENING, Passage
from meshflock.radio.timing import GroundTurns, ground_slots_taken
from meshflock.radio.traffic import Outcome, Transmission


class GroundChannel:
    """The station to every vehicle and back, at any distance. Frames whose slots overlap are all lost."""

    def __init__(self, station: int, turns: GroundTurns) -> None:
        self._listeners, self._turns = np.arange(station + 1), turns
        self._fates = np.full((4, station + 1), NOT_LISTENING, np.int8)  # down, up; down, up in a collision
        self._fates[0, :station] = self._fates[1, station] = Outcome.DECODED
        self._fates[2, :station] = self._fates[3, station] = Outcome.INTERFERENCE

    def carry(self, phase: int, sent: Sequence[Transmission], senders: Ints, positions: Floats) -> Passage:
        spans = [range(each.slot, each.slot + ground_slots_taken(each.frame)) for each in sent]
        if phase % self._turns.turn or any(span.stop > self._turns.slots for span in spans):
            raise ValueError("a frame on the ground channel does not lie within a turn")
        users = [0] * self._turns.slots
        for span in spans:
            for slot in span:
                users[slot] += 1
        collided = np.array([max(users[span.start : span.stop]) > 1 for span in spans])
        return Passage(self._fates, (senders != self._listeners[-1]) + 2 * collided, self._listeners, self._turns.turn)
