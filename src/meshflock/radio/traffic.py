"""What goes into a radio and what comes out of it."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from meshflock.core.arrays import NO_ROWS, Ints


class Channel(enum.IntEnum):
    MESH = 0
    GROUND = 1
    LEARNING = 2


class Outcome(enum.IntEnum):
    """What became of one frame at one node on its channel."""

    DECODED = 0
    OUT_OF_RANGE = 1
    INTERFERENCE = 2
    DEAF = 3
    """The node was sending."""
    RANDOM_LOSS = 4
    DESTROYED = 5
    OUTAGE = 6
    """The node's radio was down."""
    LATE = 7
    """On a wall clock, it was sent after its phase had passed."""


class Transmission(NamedTuple):
    channel: Channel
    node: int
    frame: bytes
    slot: int = 0
    """On the ground channel, the part of the turn in which the frame starts."""


@dataclass(frozen=True)
class Heard:
    """Node `node[k]` decoded `frames[frame[k]]`. Sorted by frame, so that each is parsed once for all its hearers."""

    frames: Sequence[bytes] = ()
    frame: Ints = field(default_factory=lambda: NO_ROWS)
    node: Ints = field(default_factory=lambda: NO_ROWS)

    def __bool__(self) -> bool:
        return len(self.node) > 0

    def __add__(self, other: "Heard") -> "Heard":
        if not (self and other):
            return self or other
        frame = np.concatenate((self.frame, other.frame + len(self.frames)))
        return Heard([*self.frames, *other.frames], frame, np.concatenate((self.node, other.node)))

    def by(self, nodes: range) -> "Heard":
        """The part that these nodes heard, without the frames that none of them decoded."""
        if not len(self.node):
            return self
        mine = (self.node >= nodes.start) & (self.node < nodes.stop)
        frame = self.frame[mine]
        if not len(frame):
            return SILENCE
        used = np.bincount(frame) > 0
        return Heard([self.frames[k] for k in used.nonzero()[0].tolist()], used.cumsum()[frame] - 1, self.node[mine])


SILENCE = Heard()
