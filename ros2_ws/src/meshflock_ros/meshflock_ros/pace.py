"""The limit on how often the topics for people and their tools are published."""

import math
import time

PERIOD_S = 0.1


class Pace:
    """At most 10 Hz on both clocks, since lock step may run faster or slower than real time."""

    def __init__(self) -> None:
        self._simulated_s = self._wall_s = -math.inf

    def due(self, simulated_s: float) -> bool:
        wall_s = time.monotonic()
        if round(simulated_s - self._simulated_s, 9) < PERIOD_S or wall_s - self._wall_s < PERIOD_S:
            return False
        self._simulated_s, self._wall_s = simulated_s, wall_s
        return True
