"""The clock that the machines share."""

import time

_STEP_S = 0.05


class Clock:
    """The system's time, which GPS or chrony keeps. It follows their slewing, but not their steps."""

    def __init__(self, ahead_s: float = 0.0) -> None:
        self._offset, self._ahead_s = time.time() - time.monotonic(), ahead_s

    def now(self) -> float:
        return time.monotonic() + self._offset + self._ahead_s

    @property
    def is_left_behind(self) -> bool:
        """Whether the system's time has been stepped since."""
        return all(abs(Clock()._offset - self._offset) > _STEP_S for _ in range(2))  # One reading may be cut in two.
