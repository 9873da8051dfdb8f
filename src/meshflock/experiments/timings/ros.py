"""Whole missions on the back ends whose agents run in ROS nodes, and that need no autopilot."""

import functools
from collections.abc import Iterator
from pathlib import Path

from meshflock.experiments.timings.feature import Feature, command, run_python
from meshflock.experiments.timings.missions import simulated_s
from meshflock.experiments.timings.setting import Setting


def features(setting: Setting) -> Iterator[Feature]:
    out = setting.folder / "out"
    round_trip_s = functools.cache(lambda: float(run_python("-m", "meshflock_ros.round_trip")))

    @functools.cache
    def limit_s(path: Path) -> float:
        exchanges = setting.flown(path).exchanges
        return command("run", path, "--out", out, "--overwrite")() + exchanges * round_trip_s()

    for backend, sizes in ("ros", setting.sizes(20, 100)), ("gazebo", [20]):
        for uavs in sizes:
            path = setting.mission(uavs)
            yield Feature(
                f"run on {backend}, {uavs} UAVs",
                "sim + bare rclpy round trips",
                functools.partial(limit_s, path),
                command=command("run", path, "--backend", backend, "--out", out, "--overwrite"),
                simulated_s=functools.partial(simulated_s, out),
                long=(backend, uavs) != ("ros", 20),
            )
