"""What a worker does with a case."""

import math
import os
import socket
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from meshflock.core.errors import InputError
from meshflock.core.workers.seam import Failure, Job
from meshflock.experiments.sweep.inputs import unpacked
from meshflock.experiments.sweep.journal import Record
from meshflock.experiments.sweep.kinds.kind import kind_named
from meshflock.experiments.sweep.sweep import Case, Sweep
from meshflock.scenario.fields import Section

Task = tuple[str, int]
"""A variant's digest, and a seed."""


@dataclass(frozen=True)
class _Runner:
    settings: Mapping[str, Section]
    contents: Mapping[str, bytes]
    kind: str
    out: Path | None

    def prepare(self) -> None:
        """Cases see only the copies, at home too, so that a sweep which runs here runs on a cluster."""
        os.chdir(unpacked(self.contents))
        kind_named(self.kind).warm_up()

    def __call__(self, task: Task) -> Record | Failure:
        (digest, seed), began, folder = task, time.perf_counter(), Path.cwd()
        try:
            options = {"out": self.out} if self.out else {}
            metrics, missed = kind_named(self.kind).measure(self.settings[digest], seed, folder, **options)
        except Exception as error:
            failure = Failure.of(error)
            cause = failure.cause.replace(f"{folder}/", "")
            if isinstance(error.__cause__ or error, FileNotFoundError):
                cause += " (a file that no key names must be listed under `inputs`)"
            return failure._replace(cause=cause)
        finally:
            os.chdir(folder)
        finite = {name: float(value) for name, value in metrics.items() if value is not None and math.isfinite(value)}
        wall_s = round(time.perf_counter() - began, 6)
        return Record("missed" if missed else "ok", finite, missed, None, wall_s, socket.gethostname())


def job_of(sweep: Sweep, out: Path | None = None) -> Job[Task, Record | Failure]:
    """`out` is for the result files of a single mission."""
    if out and sweep.kind != "scenario":
        raise InputError("only a case of a `scenario` has result files of its own. Leave --out out.")
    settings = {each.digest: each.settings for each in sweep.variants}
    runner = _Runner(settings, sweep.inputs.contents, sweep.kind, out)
    return Job(runner, runner.prepare, sweep.timeout_s)


def task_of(case: Case) -> Task:
    return case.variant.digest, case.seed


def record_of(outcome: Record | Failure) -> Record:
    return Record(outcome.kind, {}, outcome.cause, outcome.trace) if isinstance(outcome, Failure) else outcome
