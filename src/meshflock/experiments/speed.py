"""Times each feature through each interface that users call, beside a limit that is measured in the same run."""

import statistics
import tempfile
from collections.abc import Iterator, Sequence
from importlib import import_module
from pathlib import Path

from meshflock.core.errors import InputError, MeshflockError, require_among
from meshflock.core.progress import Progress, silent
from meshflock.core.wording import counted
from meshflock.experiments.study import Cell, Study, Table
from meshflock.experiments.timings import PARTS
from meshflock.experiments.timings.feature import Feature, Timer, importing
from meshflock.experiments.timings.setting import Setting

SPEED, NOT_TIMED, FAILED = "Speed", "Not timed here", "Failed"
_USUAL_RUNS, _ENOUGH_S = 3, 1.0
_COLUMNS = "feature", "Python, s", "command, s", "limit", "limit, s", "times limit", "imports", "real time"


def time_features(
    repeats: int | None = None,
    large: bool = True,
    seed: int = 0,
    progress: Progress = silent,
    parts: Sequence[str] = PARTS,
) -> Study:
    """A feature that this installation cannot run, or that fails, is listed with the reason in a table of its own."""
    require_parts(parts)
    runs = counted(repeats, "run") if repeats else f"{_USUAL_RUNS} runs, or of as many as fill {_ENOUGH_S:g} s"
    method = (
        f"Wall time: the median of {runs}, with caches filled; the longest rows run once. Commands "
        "include start-up. Times limit: Python's time, or without one the command's, over the limit's. Imports: the "
        "command's time over the first row's. Real time: simulated seconds over the command's."
    )
    speed = Table(SPEED, _COLUMNS, method=method)
    not_timed, failed = (Table(title, ("feature", "why")) for title in (NOT_TIMED, FAILED))
    imports, bare = importing("numpy, numba")
    imports_s = _median_s(bare, 1, repeats)
    speed.rows.append([imports, None, _rounded(imports_s), None, None, None, 1.0, None])
    with tempfile.TemporaryDirectory() as folder:
        for feature in _features(parts, Setting(Path(folder), large, seed), progress):
            try:
                speed.rows.append(_row(feature, repeats, imports_s))
            except MeshflockError as error:
                (not_timed if isinstance(error, InputError) else failed).rows.append([feature.name, str(error)])
    return Study("The speed of meshflock", [table for table in (speed, not_timed, failed) if table.rows])


def require_parts(parts: Sequence[str]) -> None:
    for part in parts:
        require_among("part", part, PARTS)


def _features(parts: Sequence[str], setting: Setting, progress: Progress) -> Iterator[Feature]:
    for part in dict.fromkeys(parts):
        features = list(import_module(f"meshflock.experiments.timings.{part}").features(setting))
        for done, feature in enumerate(features):
            progress(part, done, len(features))
            yield feature
        progress(part, len(features), len(features))


def _row(feature: Feature, repeats: int | None, imports_s: float) -> list[Cell]:
    warm_ups, repeats = (0, 1) if feature.long else (1, repeats)
    python_s = feature.python and _median_s(feature.python, warm_ups, repeats)
    # Python's runs have filled the caches on disk, which are all that a command shares with them.
    command_s = feature.command and _median_s(feature.command, 0 if python_s else warm_ups, repeats)
    limit_s = _median_s(feature.bare, warm_ups, repeats)
    ratios = [(python_s or command_s or 0.0) / limit_s, None, None]
    if command_s and feature.simulated_s:
        ratios[2] = feature.simulated_s() / command_s
    elif command_s:
        ratios[1] = command_s / imports_s
    return [feature.name, _rounded(python_s), _rounded(command_s), feature.limit, *map(_rounded, [limit_s, *ratios])]


def _median_s(timer: Timer, warm_ups: int, repeats: int | None) -> float:
    for _ in range(warm_ups):
        timer()
    times_s = [timer()]
    while len(times_s) < (repeats or _USUAL_RUNS) and (repeats or sum(times_s) < _ENOUGH_S):
        times_s.append(timer())
    return statistics.median(times_s)


def _rounded(figure: float | None) -> float | None:
    return figure and float(f"{figure:.3g}")
