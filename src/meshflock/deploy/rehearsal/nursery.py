"""Starts and kills a rehearsal's programs.

`python -m meshflock.deploy.rehearsal.nursery BUNDLE...` loads the libraries once and forks each program, so that they
start at once and share that memory. It reads `start N` and `kill N`, and writes `N STATUS` for one that ends by itself.
"""

import contextlib
import multiprocessing
import os
import select
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path

from meshflock.core.errors import BackendError
from meshflock.core.processes import die_with_parent, how_it_ended, module_command

_OUTPUT = "output.txt"


class Nursery:
    def __init__(self, bundles: Sequence[Path], process: "subprocess.Popen[bytes]") -> None:
        assert process.stdin
        assert process.stdout
        self._bundles, self._orders, self._news = bundles, process.stdin, process.stdout

    def tell(self, verb: str, node: int) -> None:
        with contextlib.suppress(BrokenPipeError):  # `require_alive` tells of it.
            self._orders.write(f"{verb} {node}\n".encode())

    def require_alive(self) -> None:
        if not select.select([self._news], [], [], 0)[0]:
            return
        if not (line := self._news.readline()):
            raise BackendError("the process that starts the programs has died.")
        node, status = map(int, line.split())
        said = (self._bundles[node] / _OUTPUT).read_text(errors="replace").strip().splitlines()[-1:]
        raise BackendError(": ".join([f"the program of {self._bundles[node].name} {how_it_ended(status)}", *said]))


@contextlib.contextmanager
def nursery(bundles: Sequence[Path]) -> Iterator[Nursery]:
    """Every program is gone when the block is left."""
    one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    with subprocess.Popen(
        module_command(__name__, *bundles),
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | one_thread,
        start_new_session=True,
    ) as process:
        try:
            yield Nursery(bundles, process)
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def _run(bundle: Path) -> None:
    from meshflock.deploy.programs.program import run

    die_with_parent()
    with (bundle / _OUTPUT).open("ab") as output:
        for stream in sys.stdout, sys.stderr:
            os.dup2(output.fileno(), stream.fileno())
    run(bundle, compiled=True)


def _serve(bundles: list[Path]) -> None:
    from meshflock.deploy.programs import program  # noqa: F401
    from meshflock.deploy.programs.bundle import Bundle
    from meshflock.deploy.rehearsal.warm_up import warm_up

    die_with_parent()
    warm_up(Bundle.open(bundles[0]).scenario.settings)
    running: dict[int, BaseProcess] = {}
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as orders:
        while True:
            ready = wait([orders.fileno(), *(process.sentinel for process in running.values())])
            for node in [node for node, process in running.items() if process.sentinel in ready]:
                running[node].join()
                print(node, running.pop(node).exitcode, flush=True)
            if orders.fileno() not in ready:
                continue
            if not (order := orders.readline().split()):
                return
            if earlier := running.pop(node := int(order[1]), None):
                earlier.kill()
                earlier.join()
            if order[0] == b"start":
                running[node] = multiprocessing.get_context("fork").Process(target=_run, args=(bundles[node],))
                running[node].start()


if __name__ == "__main__":
    _serve([*map(Path, sys.argv[1:])])
