"""What a sweep adds to its cases: a worker's start, the journal, the tables and the report."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from meshflock.experiments.sweep.journal import read_records
from meshflock.experiments.sweep.load import load_sweep
from meshflock.experiments.sweep.run import run_sweep
from meshflock.experiments.timings.feature import Feature, command, timed
from meshflock.experiments.timings.setting import Setting

_SWEEP = "heal: {{uavs: 200}}\nmethods: [direct, morphica]\nmetrics: [steps]\nseeds: {seeds}\n"


def features(setting: Setting) -> Iterator[Feature]:
    for large, seeds in enumerate(setting.sizes(10, 500)):
        path, out = setting.folder / f"sweep-{seeds}.yaml", setting.folder / f"sweep-{seeds}"
        path.write_text(_SWEEP.format(seeds=seeds))
        yield Feature(
            f"sweep, {2 * seeds:,} cases",
            "its cases",
            partial(_cases_s, out),
            timed(run_sweep, load_sweep(path), out, workers=1, overwrite=True),
            command("sweep", path, "--out", out, "--workers", 1, "--overwrite"),
            long=bool(large),
        )


def _cases_s(out: Path) -> float:
    return sum(record.wall_s or 0.0 for record in read_records(out).values())
