"""Whole missions on the back ends whose agents run in ROS nodes, and that need no autopilot."""

import functools
from collections.abc import Iterator
from pathlib import Path

from meshflock.experiments.timings.feature import Feature, Setting, command, run_python
from meshflock.experiments.timings.inputs import mission_file
from meshflock.experiments.timings.missions import simulated_s
from meshflock.experiments.timings.tap import Tapped
from meshflock.scenario.load import load_scenario


def features(setting: Setting) -> Iterator[Feature]:
    out = setting.folder / "out"
    round_trip_s = functools.cache(lambda: float(run_python("-m", "meshflock_ros.round_trip")))

    @functools.cache
    def limit_s(path: Path) -> float:
        exchanges = Tapped(load_scenario(path)).exchanges
        return command("run", path, "--out", out, "--overwrite")() + exchanges * round_trip_s()

    for backend, sizes in ("ros", setting.sizes(20, 100)), ("gazebo", [20]):
        for uavs in sizes:
            path = mission_file(setting.folder, uavs, setting.seed)
            yield Feature(
                f"run on {backend}, {uavs} UAVs",
                "sim + bare rclpy round trips",
                functools.partial(limit_s, path),
                command=command("run", path, "--backend", backend, "--out", out, "--overwrite"),
                simulated_s=functools.partial(simulated_s, out),
                long=(backend, uavs) != ("ros", 20),
            )
