"""The program of a worker process."""

import contextlib
import faulthandler
import os
import pickle
import shutil
import signal
import sys
from multiprocessing.connection import Connection
from pathlib import Path

from meshflock.core.processes import spare_the_collector
from meshflock.core.workers.seam import Failure

STACK = "stack"
"""The file in its scratch folder that says where a worker was when it crashed or got `SHOW_AND_END`."""
SHOW_AND_END = signal.SIGUSR1
PREPARED = b""


def serve(descriptor: int) -> None:
    """Take a job, or nothing to keep the last one, and then a task; answer with its outcome; and so on."""
    parent, scratch = Connection(descriptor), Path(os.environ["TMPDIR"])
    os.set_inheritable(descriptor, False)
    if not os.fork():
        parent.close()
        _clear_up_after_parent(scratch)
    spare_the_collector()
    with (scratch / STACK).open("w") as stack, contextlib.suppress(EOFError, ConnectionError):
        faulthandler.enable(stack, all_threads=False)
        faulthandler.register(SHOW_AND_END, stack, all_threads=False, chain=True)
        while True:
            new_job, task = parent.recv_bytes(), parent.recv_bytes()
            try:
                if new_job:
                    job = pickle.loads(new_job)
                    if job.prepare:
                        job.prepare()
                    parent.send_bytes(PREPARED)
                outcome = pickle.dumps(job.work(pickle.loads(task)))
            except BaseException as error:  # A task may call sys.exit.
                outcome = pickle.dumps(Failure.of(error))
            parent.send_bytes(outcome)


def _clear_up_after_parent(scratch: Path) -> None:
    """Standard input closes however the parent ends. A process of its own sees that even if the worker is stuck."""
    os.read(0, 1)
    worker = os.getpgrp()
    os.setpgid(0, 0)
    with contextlib.suppress(ProcessLookupError):
        os.killpg(worker, signal.SIGKILL)
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(0)


if __name__ == "__main__":
    serve(int(sys.argv[1]))
