"""Times each feature through each interface that users call, on small and large generated inputs."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from meshflock.core import plugins
from meshflock.core.arrays import Floats
from meshflock.core.errors import BackendError
from meshflock.core.progress import Progress, silent
from meshflock.dissemination.api import disseminate
from meshflock.experiments.study import Cell, Study, Table
from meshflock.healing.api import heal
from meshflock.relay.api import relay
from meshflock.results.folder import SUMMARY
from meshflock.scenario.check import check
from meshflock.scenario.damage import Arena, split_case
from meshflock.scenario.generate import scattered
from meshflock.scenario.load import load_scenario
from meshflock.scenario.readers import read_formation
from meshflock.sim.mission import run

_FILES, _FILE_BYTES = 4, 100_000


class _Feature(NamedTuple):
    name: str
    arguments: list[object]
    """For the command."""
    call: Callable[[], object] | None
    """The same through Python."""
    out: Path | None = None
    """Where a mission's results go."""


def time_features(repeats: int = 3, large: bool = True, seed: int = 0, progress: Progress = silent) -> Study:
    """Each figure is the median of `repeats` runs, after one that fills the caches."""
    method = (
        f"Wall time: the median of {repeats} runs after one that fills the caches. Commands include start-up, and "
        "missions their result files. Imports: the command's time over that of `import numpy, numba`. Real time: "
        f"simulated seconds over the command's. Generated missions spread {_FILES} files of {_FILE_BYTES // 1000} kB "
        "with 5% of frames lost, and lose 40% of their UAVs at 10 s."
    )
    table = Table("Speed", ["feature", "Python, s", "command, s", "imports", "real time"], method=method)
    imports_s = _median_s(partial(_python, "-c", "import numpy, numba"), repeats)
    table.rows.append(["import numpy, numba", None, imports_s, 1.0, None])
    with tempfile.TemporaryDirectory() as folder:
        features = list(_features(Path(folder), large, seed))
        for done, (name, arguments, call, out) in enumerate(features):
            progress("Timing", done, len(features))
            command_s = _median_s(partial(_python, "-m", "meshflock", *arguments), repeats)
            ratios: list[Cell] = [command_s / imports_s, None]
            if out:
                ratios = [None, json.loads((out / SUMMARY).read_bytes())["duration_s"] / command_s]
            table.rows.append([name, _median_s(call, repeats) if call else None, command_s, *ratios])
    return Study("The speed of meshflock", [table])


def _median_s(work: Callable[[], object], repeats: int) -> float:
    times_s = []
    for _ in range(1 + repeats):
        began = time.perf_counter()
        work()
        times_s.append(time.perf_counter() - began)
    return statistics.median(times_s[1:])


def _python(*arguments: object) -> None:
    ended = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)
    if ended.returncode:
        raise BackendError(f"python {' '.join(map(str, arguments))} failed: {ended.stderr[-500:]}")


def _features(folder: Path, large: bool, seed: int) -> Iterator[_Feature]:
    out = folder / "out"
    results = ["--out", out, "--overwrite"]
    yield _Feature("demo", ["demo", *results], None, out)
    for uavs in (200, 1000)[: 1 + large]:
        positions, lost = split_case(Arena.usual(uavs), "scattered", uavs // 2, seed, "benchmark")
        path, ids = _table(folder / f"swarm-{uavs}.csv", positions), np.flatnonzero(lost).tolist()
        yield _Feature(f"check, {uavs:,} UAVs", ["check", path], partial(check, path))
        arguments = ["heal", path, "--lost", ",".join(map(str, ids)), "--range", 120]
        yield _Feature(f"heal, {uavs:,} UAVs", arguments, partial(heal, read_formation(path), ids, 120))
    for uavs in (20, 200)[: 1 + large]:
        path = _table(folder / f"sparse-{uavs}.csv", scattered(uavs, 158 * uavs**0.5, (30, 60), 250, seed).positions)
        arguments = ["disseminate", path, "--holders", "0,1,2,3,4", "--range", 250]
        yield _Feature(
            f"disseminate, {uavs} UAVs", arguments, partial(disseminate, read_formation(path), range(5), 250)
        )
    for devices in (23, 500)[: 1 + large]:
        path = _table(
            folder / f"devices-{devices}.csv", scattered(devices, 9 * devices**0.5, (0, 0), 20, seed, 1).positions
        )
        yield _Feature(f"relay, {devices} devices", ["relay", path], partial(relay, read_formation(path)))
    for uavs, backends in ((20, ("ros", "gazebo")), (100, ("ros",)), (1000, ()))[: 1 + 2 * large]:
        path = _mission(folder, uavs, seed)
        call = partial(run, load_scenario(path), out=out, overwrite=True)
        yield _Feature(f"run, {uavs:,} UAVs", ["run", path, *results], call, out)
        for backend in backends:
            if backend in plugins.names("backends"):
                yield _Feature(
                    f"run on {backend}, {uavs} UAVs", ["run", path, "--backend", backend, *results], None, out
                )


def _table(path: Path, positions: Floats) -> Path:
    path.write_text("id,x,y,z\n" + "".join(f"{row},{x},{y},{z}\n" for row, (x, y, z) in enumerate(positions.tolist())))
    return path


def _mission(folder: Path, uavs: int, seed: int) -> Path:
    positions, lost = split_case(Arena.usual(uavs), "scattered", 2 * uavs // 5, seed, "benchmark")
    files = []
    for holder in np.flatnonzero(~lost)[:_FILES].tolist():
        (folder / f"{holder}.bin").write_bytes(np.random.default_rng(holder).bytes(_FILE_BYTES))
        files.append({"path": f"{holder}.bin", "holder": holder})
    scenario = {
        "seed": seed,
        "swarm": {"formation": _table(folder / f"mission-{uavs}.csv", positions).name},
        "radio": {"loss": 0.05},
        "disseminate": {"files": files},
        "damage": [{"at_s": 10, "lost": np.flatnonzero(lost).tolist()}],
    }
    path = folder / f"mission-{uavs}.yaml"
    path.write_text(json.dumps(scenario))
    return path
