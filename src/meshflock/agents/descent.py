"""How vehicles obey the order to land. It stands outside the chain of orders, so it reaches a UAV that fell behind."""

import numpy as np

from meshflock.agents.agent import NEVER, Outputs
from meshflock.agents.messages import Landing
from meshflock.agents.snapshot import to_mask
from meshflock.core.arrays import Ints


class Descent:
    def __init__(self, rows: range) -> None:
        self._rows = rows
        self._told = np.zeros(len(rows), np.bool_)
        self._start = NEVER

    def hear(self, body: bytes, hearers: Ints) -> None:
        self._start, staying_bits = Landing.decode(body)
        self._told[hearers] = ~to_mask(staying_bits, self._rows.stop)[hearers + self._rows.start]

    def step(self, phase: int, out: Outputs) -> None:
        if phase >= self._start:
            out.landing += (np.flatnonzero(self._told) + self._rows.start).tolist()
            self._told[:], self._start = False, NEVER
        out.wake = min(out.wake, self._start)
