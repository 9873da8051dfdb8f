"""What a row of the timings is made of."""

import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple

from meshflock.core.errors import BackendError, InputError
from meshflock.core.processes import how_it_ended

Timer = Callable[[], float]
"""Does the work and returns the seconds that it took."""
_SHORTEST_S, _BAD_INPUT = 0.02, 2


class Feature(NamedTuple):
    name: str
    limit: str
    """The part of the work that no implementation avoids, or the library that does it."""
    bare: Timer
    """Of the limit."""
    python: Timer | None = None
    command: Timer | None = None
    simulated_s: Callable[[], float] | None = None
    """Of a mission, once its command has run."""
    long: bool = False
    """Whether it runs only once. A smaller input has then filled the caches."""


def timed(work: Callable[..., object], *arguments: object, **options: object) -> Timer:
    """Work that is too short to time well is repeated."""

    def timer() -> float:
        began, runs, spent_s = time.perf_counter(), 0, 0.0
        while spent_s < _SHORTEST_S:
            work(*arguments, **options)
            runs, spent_s = runs + 1, time.perf_counter() - began
        return spent_s / runs

    return timer


def run_python(*arguments: object, env: Mapping[str, str] | None = None) -> str:
    """Returns its standard output. Raises InputError if it refuses to run, and BackendError if it fails."""
    ended = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, env=env)
    if ended.returncode:
        last_words = ended.stderr.strip().rpartition("\n")[2].removeprefix("error: ")
        raise (InputError if ended.returncode == _BAD_INPUT else BackendError)(
            last_words or f"it {how_it_ended(ended.returncode)}"
        )
    return ended.stdout


def command(*arguments: object, env: Mapping[str, str] | None = None) -> Timer:
    return timed(run_python, "-m", "meshflock", *arguments, env=env)


def importing(modules: str) -> tuple[str, Timer]:
    """A limit."""
    return f"import {modules}", timed(run_python, "-c", f"import {modules}")
