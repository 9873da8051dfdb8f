"""Whole missions on `sim`, with their result files."""

import functools
import json
from collections.abc import Iterator
from pathlib import Path

from meshflock.core.bundled import DEMO
from meshflock.experiments.timings.feature import Feature, command, timed
from meshflock.experiments.timings.setting import Setting
from meshflock.results.folder import SUMMARY
from meshflock.scenario.load import load_scenario
from meshflock.sim.mission import run


def features(setting: Setting) -> Iterator[Feature]:
    yield _feature("demo", DEMO, setting, long=False)
    for uavs in setting.sizes(20, 100, 1000):
        yield _feature(f"run, {uavs:,} UAVs", setting.mission(uavs), setting, uavs > 20)


def simulated_s(out: Path) -> float:
    return float(json.loads((out / SUMMARY).read_bytes())["duration_s"])


def _feature(name: str, path: Path, setting: Setting, long: bool) -> Feature:
    scenario, out = load_scenario(path), setting.folder / "out"
    return Feature(
        name,
        "its mesh channel",
        lambda: setting.flown(path).tap.watch.seconds,
        timed(run, scenario, out=out, overwrite=True),
        command("run", path, "--out", out, "--overwrite"),
        functools.partial(simulated_s, out),
        long,
    )
