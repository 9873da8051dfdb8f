"""What a whole mission costs as the swarm grows: time, memory and the size of its report."""

import multiprocessing
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

from meshflock.core.processes import die_with_parent, spare_the_collector
from meshflock.core.progress import Progress, silent
from meshflock.experiments.study import Study, Table
from meshflock.experiments.timings.inputs import scenario_file
from meshflock.results.folder import REPORT
from meshflock.results.recording import Recording
from meshflock.scenario.damage import Arena, split_case
from meshflock.scenario.load import load_scenario
from meshflock.sim.mission import run
from meshflock.sim.warm_up import warm_up

_UAVS_A_KM2, _LOSS, _STRIKE_S, _LOST_SHARE = 200, 0.05, 10, 0.4
_WINDOW_S = 10


class _Flown(NamedTuple):
    goals: str
    healed_s: float | None
    simulated_s: float
    wall_s: float
    cpu_s: float
    busiest: float
    """The most CPU seconds that a simulated second took, over any window."""
    peak_mb: float
    report_mb: float


def study_scale(sizes: Sequence[int], holders: int, kilobytes: int, seed: int, progress: Progress = silent) -> Study:
    """One mission of each size, each in a new process so that its memory is its own."""
    method = (
        f"One mission a row on sim, with its result files, at {_UAVS_A_KM2} UAVs a square kilometre and with "
        f"{_LOSS:.0%} of frames lost. Up to {holders:,} UAVs that survive hold {kilobytes:,} kB between them, and "
        f"{_LOST_SHARE:.0%} of the swarm is destroyed at {_STRIKE_S} s. Times leave out start-up and compiling. Cost: "
        f"CPU time for a simulated second, over the whole run and in its busiest {_WINDOW_S} s of flight. Growth: the "
        "whole mission's cost over the first row's."
    )
    columns = ["UAVs", "goals", "healed at, s", "simulated, s", "wall, s", "times real time", "cost, ms", "growth"]
    table, first_cost = Table("Scale", [*columns, "busiest, ms", "peak memory, MB", "report, MB"], method=method), 0.0
    for done, uavs in enumerate(sizes):
        progress("Flying", done, len(sizes))
        with (
            tempfile.TemporaryDirectory() as folder,
            ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), die_with_parent) as worker,
        ):
            flown = worker.submit(_fly, _mission(Path(folder), uavs, holders, 1000 * kilobytes, seed)).result()
        cost = flown.cpu_s / flown.simulated_s
        first_cost = first_cost or cost
        speed = flown.simulated_s / flown.wall_s, 1000 * cost, cost / first_cost, 1000 * flown.busiest
        table.rows.append([uavs, *flown[:4], *speed, flown.peak_mb, flown.report_mb])
    return Study("Missions at scale", [table])


def _mission(folder: Path, uavs: int, holders: int, size: int, seed: int) -> Path:
    arena = Arena(uavs, round(1000 * (uavs / _UAVS_A_KM2) ** 0.5))
    positions, lost = split_case(arena, "scattered", round(_LOST_SHARE * uavs), seed, "benchmark")
    rows, damage = (
        np.flatnonzero(~lost)[:holders].tolist(),
        [{"at_s": _STRIKE_S, "lost": np.flatnonzero(lost).tolist()}],
    )
    path = folder / "mission.yaml"
    return scenario_file(path, positions, rows, size // len(rows), seed=seed, radio={"loss": _LOSS}, damage=damage)


def _peak_mb() -> float:
    """`getrusage` would give the parent's peak, if that is higher."""
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def _fly(path: Path) -> _Flown:
    spare_the_collector()
    scenario, out, clock = load_scenario(path), path.with_name("out"), list[tuple[float, float]]()

    def sampled(recording: Recording) -> None:
        clock.append((recording.samples[-1].t, time.process_time()))

    warm_up(scenario)
    began, began_cpu = time.perf_counter(), time.process_time()
    result = run(scenario, out=out, progress=sampled)
    wall_s, cpu_s = time.perf_counter() - began, time.process_time() - began_cpu
    times, spent = np.array(clock).T
    return _Flown(
        goals="met" if result.summary.ok else "; ".join(result.summary.reasons),
        healed_s=max((each.t for each in result.recording.milestones if each.kind == "healed"), default=None),
        simulated_s=result.summary.duration_s,
        wall_s=wall_s,
        cpu_s=cpu_s,
        busiest=float((np.interp(times + _WINDOW_S, times, spent) - spent).max() / _WINDOW_S),
        peak_mb=_peak_mb(),
        report_mb=(out / REPORT).stat().st_size / 1e6,
    )
