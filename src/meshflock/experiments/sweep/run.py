"""Runs the cases of a sweep that its folder lacks, and writes the results: what `meshflock sweep` does."""

import logging
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from meshflock.core.errors import BackendError
from meshflock.core.extras import require_extra
from meshflock.core.folders import claimed
from meshflock.core.progress import Progress, silent
from meshflock.core.workers.choice import open_workers
from meshflock.core.workers.seam import Workers
from meshflock.experiments.study import Table
from meshflock.experiments.sweep import journal
from meshflock.experiments.sweep.journal import Record
from meshflock.experiments.sweep.kinds.kind import kind_named
from meshflock.experiments.sweep.runner import job_of, record_of, task_of
from meshflock.experiments.sweep.sweep import Case, Sweep

PARQUET, CSV, COMPARISONS, PAGE, FIGURES = "cases.parquet", "cases.csv", "comparisons.csv", "report.html", "figures/"
_RESULTS = PARQUET, CSV, COMPARISONS, PAGE, FIGURES
_MOST_WARNINGS = 10
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Swept:
    sweep: Sweep
    out: Path
    records: Mapping[str, Record]
    """By id, for every case."""
    ran: int
    """The others were in the folder already."""
    running_s: float
    """How long those took, with the workers' start."""
    comparisons: Sequence[Mapping[str, Any]]
    """The rows of comparisons.csv."""
    overview: Sequence[Table]

    @property
    def failed(self) -> list[Case]:
        return [case for case in self.sweep.cases() if self.records[case.id].failed]

    def as_json(self) -> dict[str, Any]:
        statuses = Counter(record.status for record in self.records.values())
        failures = [
            {"case": case.id, "method": case.variant.method, "seed": case.seed}
            | {"status": record.status, "cause": record.cause, "replay": self.sweep.replay(case)}
            for case in self.failed
            for record in [self.records[case.id]]
        ]
        return {
            "format": journal.FORMAT,
            "ok": not failures,
            "out": str(self.out.resolve()),
            "cases": len(self.records),
            "ran": self.ran,
            "running_s": self.running_s,
            "statuses": {status: statuses[status] for status in get_args(journal.Status)},
            "failures": failures,
            "comparisons": self.comparisons,
        }


def run_sweep(
    sweep: Sweep,
    out: Path | str,
    *,
    workers: int | None = None,
    address: str | None = None,
    update: bool = False,
    retry_failed: bool = False,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Swept:
    """Each argument is an option of `meshflock sweep`. A case that fails raises nothing, and is in `failed`.

    Raises InputError, before any case runs, if `out` is in use or is of a sweep that differs.
    """
    require_extra("sweep", "a sweep", "pyarrow", "matplotlib")
    out = Path(out)
    resuming = (out / journal.MANIFEST).exists() and not overwrite
    in_the_way = () if resuming else (journal.JOURNAL, *_RESULTS, journal.MANIFEST)
    with open_workers(workers, address) as pool, claimed(out, in_the_way, overwrite):
        try:
            journal.adopt(out, sweep, update)
            known = journal.read_records(out)
            records = {case.id: known[case.id] for case in sweep.cases() if case.id in known}
            due = [case for case in sweep.cases() if case.id not in known or (retry_failed and known[case.id].failed)]
            _remove_results(sweep, out)
            began = time.perf_counter()
            records |= _run(sweep, due, pool, out, progress)
            return _written(sweep, out, records, len(due), time.perf_counter() - began)
        except OSError as error:
            raise BackendError(f"the sweep in {out} stopped: {error}. Mend that and run it again to resume.") from None


def _remove_results(sweep: Sweep, out: Path) -> None:
    """They are made from the journal, and must not pass for those of a sweep that has changed."""
    for name in PARQUET, CSV, COMPARISONS, PAGE:
        (out / name).unlink(missing_ok=True)
    for figure in (out / FIGURES).glob("*"):
        if figure.suffix in (".pdf", ".svg") and figure.stem.lstrip("0123456789-") in kind_named(sweep.kind).metrics:
            figure.unlink()


def _run(sweep: Sweep, due: Sequence[Case], pool: Workers, out: Path, progress: Progress) -> dict[str, Record]:
    records: dict[str, Record] = {}
    causes: set[str] = set()
    task = "cases" if len(due) == sweep.size else f"{sweep.size - len(due):,} done before; cases"
    progress(task, 0, len(due))
    with journal.appending(out) as append:
        for place, outcome in pool.each(job_of(sweep), map(task_of, due)):
            case, record = due[place], record_of(outcome)
            append(case.id, record)
            records[case.id] = record
            if record.failed and record.kind_of_cause not in causes and len(causes) < _MOST_WARNINGS:
                causes.add(record.kind_of_cause)
                _log.warning("%s %s: %s\n  %s", sweep.described(case), record.status, record.cause, sweep.replay(case))
            progress(task, len(records), len(due))
    return records


def _written(sweep: Sweep, out: Path, records: Mapping[str, Record], ran: int, running_s: float) -> Swept:
    from meshflock.experiments.sweep import report, tables
    from meshflock.experiments.sweep.comparison import compare

    tables.write_cases(sweep, records, out / PARQUET, out / CSV)
    comparisons = compare(sweep, records)
    rows = tables.comparison_rows(sweep, comparisons)
    tables.write_comparisons(rows, out / COMPARISONS)
    report.write_report(sweep, records, comparisons, out / PAGE, out / FIGURES)
    return Swept(sweep, out, records, ran, running_s, rows, report.overview(sweep, comparisons))


def replay(sweep: Sweep, case: Case, out: Path | None = None) -> Record:
    """Run one case as the sweep does, recording nothing. A mission writes its own results to `out`, if given."""
    with open_workers(1) as pool:
        ((_, outcome),) = pool.each(job_of(sweep, out and out.absolute()), [task_of(case)])
    return record_of(outcome)
