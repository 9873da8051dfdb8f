"""The first run after an install, which compiles."""

import os
from collections.abc import Iterator

from meshflock.experiments.timings.feature import Feature, command, run_python, timed
from meshflock.experiments.timings.inputs import struck_swarm, table_file
from meshflock.experiments.timings.setting import Setting


def features(setting: Setting) -> Iterator[Feature]:
    path = table_file(setting.folder / "first.csv", struck_swarm(200, setting.seed).positions)
    small, large = ["check", path], ["demo", "--out", setting.folder / "first"]
    least = timed(run_python, "-c", "import numba, numpy; numba.njit(lambda: numpy.zeros(1))()")
    for arguments in setting.sizes(small, large):
        env = os.environ | {"NUMBA_CACHE_DIR": str(setting.folder / f"cache-{arguments[0]}")}
        first = command(*arguments, env=env)
        yield Feature(f"first {arguments[0]}", "compiling one line", least, command=first, long=True)
