"""What the radio asks of a channel model."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from meshflock.core.arrays import Floats, Ints
from meshflock.radio.traffic import Transmission

Fates = NDArray[np.int8]
NOT_LISTENING = -1


class Passage(NamedTuple):
    """What a channel makes of one phase's frames, before random loss."""

    fates: Fates
    """An Outcome or NOT_LISTENING, for each row of `row_of_frame` and each listener."""
    row_of_frame: Ints
    listeners: Ints
    phases: int
    """The airtime."""


class ChannelModel(Protocol):
    def carry(self, phase: int, sent: Sequence[Transmission], senders: Ints, positions: Floats) -> Passage:
        """`sent` is in order of node, and `senders` holds each frame's node."""
