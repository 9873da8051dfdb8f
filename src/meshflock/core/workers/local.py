"""Workers that are processes of this machine. One that hangs or dies is replaced."""

import contextlib
import math
import os
import pickle
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator
from multiprocessing.connection import Pipe, wait
from pathlib import Path
from typing import NamedTuple

from meshflock.core.processes import STANDARD_ERROR, how_it_ended, module_command
from meshflock.core.workers.child import PREPARED, SHOW_AND_END, STACK
from meshflock.core.workers.seam import Failure, Workers

# Sums then come out the same whatever the machine's number of cores.
_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
_GRACE_S = 2.0


class _Order(NamedTuple):
    place: int
    task: bytes
    is_retry: bool = False


class _Child:
    def __init__(self) -> None:
        self._scratch = Path(tempfile.mkdtemp(prefix="meshflock-worker-"))
        self.connection, theirs = Pipe()
        with theirs:  # Unlike multiprocessing, this does not run the caller's script again in each worker.
            self._process = subprocess.Popen(
                module_command("meshflock.core.workers.child", str(theirs.fileno())),
                stdin=subprocess.PIPE,
                stdout=STANDARD_ERROR,
                pass_fds=[theirs.fileno()],
                env=os.environ | _ONE_THREAD | {"TMPDIR": str(self._scratch)},
                start_new_session=True,
            )
        self._prepared_for: bytes | None = None
        self.deadline = math.inf

    def give(self, job: bytes, task: bytes, limit_s: float) -> None:
        self._job, self._limit_s, prepared = job, limit_s, job is self._prepared_for
        self._prepared_for = job if prepared else None
        self.deadline = time.monotonic() + limit_s if prepared else math.inf
        with contextlib.suppress(ConnectionError):  # `outcome` tells of its death.
            self.connection.send_bytes(b"" if prepared else job)
            self.connection.send_bytes(task)

    def outcome(self) -> bytes | Failure | None:
        """Call it when the connection is ready or the deadline has passed. After a Failure the child is gone."""
        if not self.connection.poll():
            self._process.send_signal(SHOW_AND_END)
            stack = self._last_words()
            return Failure("hung", f"it was stopped at the time limit of {self._limit_s:g} s", stack)
        try:
            message = self.connection.recv_bytes()
        except (EOFError, OSError):
            stack = self._last_words()
            return Failure("crashed", f"its worker {how_it_ended(self._process.returncode)}", stack)
        if message != PREPARED:
            return message
        self._prepared_for, self.deadline = self._job, time.monotonic() + self._limit_s
        return None

    def _last_words(self) -> str:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(_GRACE_S)
        path = self._scratch / STACK
        stack = path.read_text(errors="replace") if path.exists() else ""
        self.end()
        return stack

    def end(self) -> None:
        self._process.kill()
        self._process.communicate()
        self.connection.close()


class Processes(Workers):
    """They start when first needed, and end with this process, even if it is killed."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._idle: list[_Child] = []
        self._busy: dict[_Child, _Order] = {}

    def run(self, job: bytes, tasks: Iterable[bytes], limit_s: float | None) -> Iterator[tuple[int, bytes]]:
        waiting = (_Order(*each) for each in enumerate(tasks))

        def start(order: _Order | None, child: _Child | None = None) -> None:
            if order:
                child = child or (self._idle.pop() if self._idle else _Child())
                self._busy[child] = order
                child.give(job, order.task, limit_s or math.inf)

        self._abandon()
        for _ in range(self._count):
            start(next(waiting, None))
        while self._busy:
            for child in self._due():
                if (outcome := child.outcome()) is None:
                    continue
                order = self._busy.pop(child)
                if isinstance(outcome, bytes):
                    self._idle.append(child)
                elif outcome.kind == "crashed" and not order.is_retry:
                    # It may have been killed from outside. A task is blamed only if a new worker dies of it too.
                    start(order._replace(is_retry=True), _Child())
                    continue
                yield order.place, outcome if isinstance(outcome, bytes) else pickle.dumps(outcome)
                start(next(waiting, None))

    def _due(self) -> list[_Child]:
        left_s = min(child.deadline for child in self._busy) - time.monotonic()
        ready = wait([child.connection for child in self._busy], None if math.isinf(left_s) else max(left_s, 0.0))
        return [child for child in self._busy if child.connection in ready or child.deadline <= time.monotonic()]

    def _abandon(self) -> None:
        while self._busy:
            self._busy.popitem()[0].end()

    def close(self) -> None:
        self._abandon()
        while self._idle:
            self._idle.pop().end()
