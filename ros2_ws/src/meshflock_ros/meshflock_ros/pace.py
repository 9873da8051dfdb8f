"""The limit on how often the topics for people and their tools are published."""

import math
import time


class Pace:
    """A least period on both clocks, since lock step may run faster or slower than real time."""

    def __init__(self, period_s: float = 0.1) -> None:
        self._period_s = period_s
        self._simulated_s = self._wall_s = -math.inf

    def due(self, simulated_s: float) -> bool:
        wall_s = time.monotonic()
        if round(simulated_s - self._simulated_s, 9) < self._period_s or wall_s - self._wall_s < self._period_s:
            return False
        self._simulated_s, self._wall_s = simulated_s, wall_s
        return True
