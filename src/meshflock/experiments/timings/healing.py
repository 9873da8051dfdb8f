"""Each installed healing planner, on swarms that have lost 40% of their UAVs."""

from collections.abc import Iterator

import numpy as np

from meshflock.core import plugins
from meshflock.core.graph import spanning_tree
from meshflock.experiments.timings.feature import Feature, command, timed
from meshflock.experiments.timings.inputs import RANGE_M, struck_swarm, table_file
from meshflock.experiments.timings.setting import Setting
from meshflock.healing.api import heal
from meshflock.scenario.readers import read_formation


def features(setting: Setting) -> Iterator[Feature]:
    for method in plugins.names("healing_planners"):
        for uavs in setting.sizes(200, 1000):
            positions, lost = struck_swarm(uavs, setting.seed)
            path, ids = table_file(setting.folder / f"swarm-{uavs}.csv", positions), np.flatnonzero(lost).tolist()
            yield Feature(
                f"heal {method}, {uavs:,} UAVs",
                "one spanning tree",
                timed(spanning_tree, positions[~lost]),
                timed(heal, read_formation(path), ids, RANGE_M, method=method),
                command("heal", path, "--lost", ",".join(map(str, ids)), "--range", RANGE_M, "--method", method),
            )
