"""The channel of the ground devices and their relay."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from meshflock.core.arrays import Floats, Ints
from meshflock.radio.channel import Passage
from meshflock.radio.frames import bytes_on_air
from meshflock.radio.learning_links import LearningLinks
from meshflock.radio.timing import phases_in
from meshflock.radio.traffic import Outcome, Transmission


@dataclass(frozen=True)
class LearningChannel:
    """Ground devices and their relay. Links are drawn once a round, and senders go one after another."""

    links: LearningLinks
    relay: int
    first_device: int
    round_phases: int
    bits_per_phase: float
    seed: int

    def carry(self, phase: int, sent: Sequence[Transmission], senders: Ints, positions: Floats) -> Passage:
        up = self.links.draw(self.seed, phase // self.round_phases, positions[self.relay])
        devices = len(up) - 1
        return Passage(
            np.where(up, Outcome.DECODED, Outcome.OUT_OF_RANGE).astype(np.int8),
            np.where(senders == self.relay, devices, senders - self.first_device),
            np.append(np.arange(devices) + self.first_device, self.relay),
            phases_in(8 * sum(bytes_on_air(each.frame) for each in sent), self.bits_per_phase),
        )
