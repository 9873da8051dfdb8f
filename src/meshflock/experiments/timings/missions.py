"""Whole missions on `sim`, with their result files."""

import functools
import json
from collections.abc import Iterator
from pathlib import Path

from meshflock.core.bundled import DEMO
from meshflock.experiments.timings.feature import Feature, Setting, command, timed
from meshflock.experiments.timings.inputs import mission_file
from meshflock.experiments.timings.tap import Tapped
from meshflock.results.folder import SUMMARY
from meshflock.scenario.load import load_scenario
from meshflock.sim.mission import run


def features(setting: Setting) -> Iterator[Feature]:
    out = setting.folder / "out"
    yield _feature("demo", DEMO, out, long=False)
    for uavs in setting.sizes(20, 100, 1000):
        yield _feature(f"run, {uavs:,} UAVs", mission_file(setting.folder, uavs, setting.seed), out, uavs > 20)


def simulated_s(out: Path) -> float:
    return float(json.loads((out / SUMMARY).read_bytes())["duration_s"])


def _feature(name: str, path: Path, out: Path, long: bool) -> Feature:
    scenario = load_scenario(path)
    return Feature(
        name,
        "its mesh channel",
        functools.cache(lambda: Tapped(scenario).tap.watch.seconds),
        timed(run, scenario, out=out, overwrite=True),
        command("run", path, "--out", out, "--overwrite"),
        functools.partial(simulated_s, out),
        long,
    )
