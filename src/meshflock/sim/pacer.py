"""Holds a mission in lock step back to real time."""

import math
import time

_CATCH_UP_S = 0.5


class Pacer:
    """Time lost in a long stall, such as at start-up, is not made good by racing afterwards."""

    def __init__(self) -> None:
        self._zero_at = -math.inf

    def wait_until(self, t: float) -> None:
        now = time.monotonic()
        self._zero_at = max(self._zero_at, now - t - _CATCH_UP_S)
        time.sleep(max(self._zero_at + t - now, 0.0))
