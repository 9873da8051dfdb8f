"""Times work on a machine that may be busy with other work."""

import time


class Stopwatch:
    """Adds up the time spent in its `with` blocks.

    It takes the lesser of wall time and CPU time, so that neither other programs nor extra threads count.
    """

    seconds = 0.0

    def __enter__(self) -> "Stopwatch":
        self._began = time.perf_counter(), time.process_time()
        return self

    def __exit__(self, *_: object) -> None:
        self.seconds += min(time.perf_counter() - self._began[0], time.process_time() - self._began[1])
