"""The channel of the ground devices and their relays."""

from collections.abc import Sequence

import numpy as np

from meshflock.core.arrays import Floats, Ints
from meshflock.radio.channel import Passage
from meshflock.radio.frames import bytes_on_air
from meshflock.radio.learning_links import LearningLinks
from meshflock.radio.timing import phases_in
from meshflock.radio.traffic import Outcome, Transmission


class LearningChannel:
    """Links are drawn once a round, and senders go one after another. Vehicles do not hear each other on it."""

    def __init__(
        self, links: LearningLinks, relays: range, devices: range, round_phases: int, bits_per_phase: float, seed: int
    ) -> None:
        """Any other vehicle listens from the time that it first sends here."""
        self._links, self._devices, self._seed = links, devices, seed
        self._round_phases, self._bits_per_phase = round_phases, bits_per_phase
        self._listeners = np.array([*devices, *relays])
        self._column = np.full(devices.stop, -1)
        self._column[self._listeners] = np.arange(len(self._listeners))
        self._drawn = -1, 0
        self._fates = np.zeros((0, 0), np.int8)

    def carry(self, phase: int, sent: Sequence[Transmission], senders: Ints, positions: Floats) -> Passage:
        for newcomer in dict.fromkeys(senders[self._column[senders] < 0].tolist()):
            self._column[newcomer], self._listeners = len(self._listeners), np.append(self._listeners, newcomer)
        number, count = phase // self._round_phases, len(self._devices)
        if self._drawn != (number, len(self._listeners)):
            self._drawn, up = (number, len(self._listeners)), np.zeros((len(self._listeners),) * 2, np.bool_)
            up[:count, :count] = self._links.draw_ground(self._seed, number)
            up[count:, :count] = self._links.draw_air(self._seed, number, positions[self._listeners[count:]])
            self._fates = np.where(up | up.T, Outcome.DECODED, Outcome.OUT_OF_RANGE).astype(np.int8)
        airtime = phases_in(8 * sum(bytes_on_air(each.frame) for each in sent), self._bits_per_phase)
        return Passage(self._fates, self._column[senders], self._listeners, airtime)
