"""What every owner of a child process needs."""

import atexit
import ctypes
import gc
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO

STANDARD_ERROR = 2
_PR_SET_PDEATHSIG = 1


def spare_the_collector() -> None:
    """Numba creates a great many objects as it loads. Sweeping them again and again, and at exit, takes 0.4 s."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def die_with_parent() -> None:
    """Have Linux kill this process when the thread that started it ends."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def module_command(module: str, *arguments: str | Path) -> list[str]:
    """As `python -m`, but with this process's import path, so that no file in the user's folder shadows a module."""
    paths = [str(Path(path).absolute()) for path in sys.path]
    program = f"import sys; sys.path[:] = {paths!r}; import runpy; runpy.run_module(sys.argv.pop(1), None, '__main__')"
    return [sys.executable, "-c", program, module, *map(str, arguments)]


def start_tied(
    command: Sequence[str | Path],
    log: IO[bytes],
    environment: Mapping[str, str] | None = None,
    keep: Sequence[int] = (),
) -> "subprocess.Popen[bytes]":
    """A child that dies with the calling thread, says everything to `log`, and gets no terminal's Ctrl-C.

    It inherits the file descriptors in `keep`.
    """
    return subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=log,
        env=environment,
        pass_fds=keep,
        start_new_session=True,
        preexec_fn=die_with_parent,
    )


def last_words(log: Path) -> str:
    return " / ".join(log.read_text(errors="replace").strip().splitlines()[-3:])


def how_it_ended(status: int) -> str:
    return f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
