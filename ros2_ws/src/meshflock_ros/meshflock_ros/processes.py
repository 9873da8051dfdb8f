"""Starts, watches and ends the child processes."""

import contextlib
import os
import subprocess
import tempfile
import time

from meshflock.core.errors import BackendError
from meshflock.core.processes import STANDARD_ERROR, how_it_ended, module_command
from meshflock_ros.assignment import Assignment
from meshflock_ros.names import batch_name

_GRACE_S = 3.0


class Children:
    def __init__(self) -> None:
        self._running: list[tuple[str, subprocess.Popen[bytes]]] = []

    def start(self, name: str, assignment: Assignment) -> None:
        # A file, since writing to a pipe would block on a child that never reads.
        with tempfile.TemporaryFile() as file:
            file.write(assignment.to_json().encode())
            file.seek(0)
            process = subprocess.Popen(
                module_command("meshflock_ros.child", name, str(os.getpid())),
                stdin=file,
                stdout=STANDARD_ERROR,
                # A terminal's Ctrl-C is for the caller alone, which then ends its children in good order.
                start_new_session=True,
            )
        self._running.append((f"{name} (hosting {', '.join(map(batch_name, assignment.batches))})", process))

    def require_alive(self) -> None:
        for name, process in self._running:
            if (status := process.poll()) is not None:
                raise BackendError(f"the ROS process {name} {how_it_ended(status)}.")

    def close(self) -> None:
        processes = [process for _, process in self._running]
        deadline = time.monotonic() + _GRACE_S
        try:
            for process in processes:
                process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                for process in processes:
                    process.wait(deadline - time.monotonic())
        finally:
            for process in processes:
                process.kill()
                process.wait()
