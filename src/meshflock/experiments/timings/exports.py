"""Writing a flown mission in other programs' formats. Each export has to read its tracks."""

import functools
from collections.abc import Iterator
from pathlib import Path

from meshflock.experiments.timings.feature import Feature, command, run_python, timed
from meshflock.experiments.timings.setting import Setting
from meshflock.results.folder import TRACKS, write_results

_READ = "import numpy, sys; numpy.loadtxt(sys.argv[1], delimiter=',', skiprows=1)"


def features(setting: Setting) -> Iterator[Feature]:
    @functools.cache
    def results(uavs: int) -> Path:
        flown, folder = setting.flown(setting.mission(uavs)).result, setting.folder / f"flown-{uavs}"
        folder.mkdir()
        write_results(folder, flown.recording, flown.summary)
        return folder

    def export_s(kind: str, uavs: int) -> float:
        out = setting.folder / f"{kind}-{uavs}"
        return command("export", kind, results(uavs), "--out", out, "--overwrite")()

    def reading_s(uavs: int) -> float:
        return timed(run_python, "-c", _READ, results(uavs) / TRACKS)()

    for kind in "plans", "tracks", "topology":
        for uavs in setting.sizes(20, 1000):
            bare, export = functools.partial(reading_s, uavs), functools.partial(export_s, kind, uavs)
            yield Feature(
                f"export {kind}, {uavs:,} UAVs", "import numpy, read the tracks", bare, command=export, long=uavs > 20
            )
