"""The sweep benchmark: how much quicker several workers finish one sweep than one worker does."""

import json
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from meshflock.core.errors import BackendError
from meshflock.core.extras import require_extra
from meshflock.core.progress import Progress, silent
from meshflock.experiments.study import Study, Table
from meshflock.experiments.sweep.journal import read_records
from meshflock.experiments.timings.feature import run_python

_SWEEP = "heal: {{uavs: 400}}\nmethods: [direct, morphica, sidr, cen, hero]\nmetrics: [steps]\nseeds: {seeds}\n"


def study(workers: int, seeds: int, progress: Progress = silent) -> Study:
    require_extra("sweep", "a sweep", "pyarrow", "matplotlib")
    table = Table(
        "One sweep on more workers",
        ["workers", "cases", "command s", "times quicker", "cases s", "cases, times quicker", "overhead, ms a case"],
        method="Wall time of the whole `meshflock sweep`, with its start and its report, and of its cases alone, with "
        "the workers' start. Five methods heal 400 UAVs. Compiled code is cached, and the results must agree. "
        "Apart: that many sweeps of one worker, side by side, each with a share of the cases. They have nothing to do "
        "with each other, so this is what the machine's cores can give.",
    )
    with tempfile.TemporaryDirectory() as folder:
        _timed(Path(folder, "warm-up"), 1, 1)
        runs: list[tuple[int, float, float]] = []
        for count in 1, workers:
            progress("sweeps", len(runs), 3)
            runs.append((count, *_timed(Path(folder, str(count)), count, seeds)))
        progress("sweeps", 2, 3)
        seeds_each = max(seeds // workers, 1)
        with ThreadPoolExecutor(workers) as pool:
            shares = pool.map(lambda k: _timed(Path(folder, f"apart-{k}"), 1, seeds_each), range(workers))
            apart_s, apart_cases_s = map(max, zip(*shares, strict=True))
        records = [read_records(Path(folder, str(count))) for count, _, _ in runs]
    alone, together = ({case: record.metrics.get("total_m") for case, record in each.items()} for each in records)
    if alone != together:
        raise BackendError(f"{workers} workers gave other results than one.")
    for (count, command_s, cases_s), found in zip(runs, records, strict=True):
        between_ms = 1000 * (count * cases_s - sum(record.wall_s or 0.0 for record in found.values())) / len(found)
        table.rows.append(
            [count, len(found), command_s, runs[0][1] / command_s, cases_s, runs[0][2] / cases_s, between_ms]
        )
    share = seeds_each * workers / seeds
    quicker = share * runs[0][1] / apart_s, share * runs[0][2] / apart_cases_s
    cases = round(share * len(alone))
    table.rows.append([f"{workers} apart", cases, apart_s, quicker[0], apart_cases_s, quicker[1], None])
    return Study("Sweeping on several cores", [table])


def _timed(out: Path, workers: int, seeds: int) -> tuple[float, float]:
    file = out.with_suffix(".yaml")
    file.write_text(_SWEEP.format(seeds=seeds))
    began = time.perf_counter()
    said = run_python("-m", "meshflock", "sweep", file, "--out", out, f"--workers={workers}", "--json")
    return time.perf_counter() - began, json.loads(said)["running_s"]
