"""Fly one mission and write its results: what `meshflock run` does."""

import contextlib
import math
import signal
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from types import FrameType

from meshflock.core.errors import BackendError, InputError
from meshflock.core.folders import claimed
from meshflock.results.folder import RECEIVED, RESULTS, write_results
from meshflock.results.recording import Recording
from meshflock.results.summary import Summary
from meshflock.scenario.scenario import Scenario
from meshflock.sim.backend import Options, as_flown_by, backend_named
from meshflock.sim.needs import require_needs
from meshflock.sim.world import World

_REPEAT_S = 1.0


@dataclass(frozen=True)
class Result:
    summary: Summary
    recording: Recording


class Interrupted(KeyboardInterrupt):
    """The run was interrupted, and its results so far have been written."""

    def __init__(self, result: Result) -> None:
        self.result = result


def _is_compiling(frame: FrameType | None) -> bool:
    """An exception in one of LLVM's callbacks crashes the process, so there a signal waits for the next sample."""
    modules = (each.f_globals.get("__name__", "") for each, _ in traceback.walk_stack(frame))
    return any(module.startswith(("numba.", "llvmlite.")) for module in modules)


class _Interruption:
    """Remembers Ctrl-C or a request to terminate, because compiled code can swallow or disguise the exception."""

    def __init__(self) -> None:
        self.happened, self.flying = False, True
        self._signalled_at = -math.inf

    def check(self) -> None:
        if self.happened and self.flying:
            raise KeyboardInterrupt

    def _handle(self, _: int, frame: FrameType | None) -> None:
        before, self._signalled_at, self.happened = self._signalled_at, time.monotonic(), True
        # A launcher repeats the terminal's signal, which must not cut the clearing up short.
        if self._signalled_at - before > _REPEAT_S and not _is_compiling(frame):
            self.check()

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            if threading.current_thread() is threading.main_thread():
                for number in signal.SIGINT, signal.SIGTERM:
                    stack.callback(signal.signal, number, signal.signal(number, self._handle))
            yield


def run(
    scenario: Scenario,
    *,
    backend: str = "sim",
    options: Options = Options(),  # noqa: B008
    out: Path | str | None = None,
    keep_received: bool = False,
    overwrite: bool = False,
    progress: Callable[[Recording], None] = lambda _: None,
) -> Result:
    """Fly the scenario to its end and, if `out` is given, write the result files there.

    `progress` is called twice a simulated second with the recording so far. A missed goal or a back end that fails
    gives a summary that is not `ok`. Raises InputError before anything flies, for instance if `out` holds earlier
    results; and Interrupted after Ctrl-C, once the results so far are written.
    """
    began, folder = time.perf_counter(), None if out is None else Path(out)
    if keep_received and folder is None:
        raise InputError("received files need a folder to be kept in. Give `out`.")
    require_needs(scenario)
    chosen = backend_named(backend, options)
    scenario = as_flown_by(chosen, scenario, options)
    if chosen.check:
        chosen.check(scenario, options)
    world, interruption = World(scenario, folder / RECEIVED if folder and keep_received else None), _Interruption()

    def sampled() -> None:
        interruption.check()
        progress(world.referee.recording)

    world.watchers.append(sampled)
    with contextlib.ExitStack() as stack:
        stack.enter_context(interruption.watching())
        if folder:
            stack.enter_context(claimed(folder, RESULTS, overwrite))
        failure = None
        try:
            chosen.fly(world, options)
        except BaseException as error:
            interruption.flying = False
            interruption.happened |= isinstance(error, KeyboardInterrupt)
            if not (interruption.happened or isinstance(error, BackendError)):
                raise
            failure = (
                "the run was interrupted"
                if interruption.happened
                else f"the back end failed: {str(error).removesuffix('.')}"
            )
        interruption.flying = False
        if failure:
            world.sample()
            world.referee.cut_short(failure)
        recording = world.referee.recording
        recording.milestones.sort(key=lambda milestone: milestone.t)
        result = Result(world.referee.summary(backend, time.perf_counter() - began, world.air), recording)
        if folder:
            write_results(folder, recording, result.summary)
    if interruption.happened:
        raise Interrupted(result)
    return result
