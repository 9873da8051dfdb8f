import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

from meshflock.core.errors import BackendError
from meshflock.core.workers.local import Processes
from meshflock.core.workers.seam import Job, mapped
from waiting import wait_for

RUN = eval  # Tasks are expressions, so that workers need not import this file.


@pytest.fixture
def workers():
    with closing(Processes(2)) as pool:
        yield pool


def test_results_come_in_order_from_two_processes_that_take_job_after_job(workers):
    assert mapped(workers, abs, range(0, -50, -1)) == mapped(None, abs, range(0, -50, -1)) == list(range(50))
    processes = set(mapped(workers, RUN, ["__import__('os').getpid()"] * 20))
    assert len(processes - {os.getpid()}) == 2
    with pytest.raises(BackendError, match="ZeroDivisionError"):
        mapped(workers, RUN, ["1 / 0", "__import__('time').sleep(600)"])
    assert mapped(workers, abs, [-3]) == [3]


def test_each_way_of_failing_has_its_cause_and_the_rest_go_on(workers):
    tasks = [
        "1 / 0",
        "__import__('sys').exit(3)",
        "__import__('ctypes').string_at(0)",
        "__import__('os')._exit(7)",
        "6 * 7",
    ]
    found = dict(workers.each(Job(RUN), [*tasks, "lambda: 0"]))
    assert found[0][:2] == ("raised", "ZeroDivisionError: division by zero")
    assert found[1][:2] == ("raised", "SystemExit: 3")
    assert found[2][:2] == ("crashed", "its worker was killed by signal 11")
    assert "string_at" in found[2].trace
    assert found[3][:2] == ("crashed", "its worker exited with status 7")
    assert found[4] == 42
    assert "pickle" in found[5].cause


def test_a_task_that_hangs_is_stopped_but_preparing_is_not_timed(workers):
    job = Job(RUN, prepare=partial(time.sleep, 1.2), limit_s=1.0)
    found = dict(workers.each(job, ["sum(__import__('itertools').count())", "1"]))
    assert (found[0].kind, found[1]) == ("hung", 1)
    assert "<string>" in found[0].trace


def test_a_worker_killed_from_outside_costs_no_task(workers):
    (process,) = mapped(workers, RUN, ["__import__('os').getpid()"])
    os.kill(process, signal.SIGKILL)
    assert mapped(workers, abs, [-1, -2, -3]) == [1, 2, 3]


def test_a_stuck_worker_and_its_scratch_folder_go_when_its_parent_is_killed():
    stuck = "import os, itertools; print(os.environ['TMPDIR'], flush=True); sum(itertools.count())"
    program = (
        "from meshflock.core.workers.local import Processes; from meshflock.core.workers.seam import mapped; "
        f"mapped(Processes(1), exec, [{stuck!r}])"
    )
    with subprocess.Popen([sys.executable, "-c", program], stderr=subprocess.PIPE, text=True) as parent:
        scratch = parent.stderr.readline().strip()
        assert Path(scratch).parent == Path(tempfile.gettempdir())
        parent.kill()
        assert parent.stderr.read() == ""  # The pipe closes once the worker is gone.
    wait_for(lambda: not Path(scratch).exists())
