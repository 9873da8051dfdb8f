"""Each installed dissemination policy, until every UAV has five packets."""

import functools
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from meshflock.core import plugins
from meshflock.core.arrays import Ints
from meshflock.dissemination.api import disseminate
from meshflock.experiments.timings.feature import Feature, command, timed
from meshflock.experiments.timings.inputs import table_file
from meshflock.experiments.timings.setting import Setting
from meshflock.radio.sinr import decoded_sender
from meshflock.scenario.generate import scattered
from meshflock.scenario.readers import read_formation

_RANGE_M, _HOLDERS = 250.0, range(5)


def features(setting: Setting) -> Iterator[Feature]:
    paths = {}
    for uavs in setting.sizes(20, 200):
        positions = scattered(uavs, 158 * uavs**0.5, (30, 60), _RANGE_M, setting.key("policies")).positions
        paths[uavs] = table_file(setting.folder / f"sparse-{uavs}.csv", positions)
    for method in plugins.names("policies"):
        for path in paths.values():
            yield _feature(method, path)


def _feature(method: str, path: Path) -> Feature:
    formation = read_formation(path)
    spread = functools.partial(disseminate, formation, _HOLDERS, _RANGE_M, method=method)
    ranges_m = np.full(len(formation), _RANGE_M)

    @functools.cache
    def phases() -> list[Ints]:
        return [formation.rows(senders) for senders in spread().phases]

    def channel_s() -> float:
        each = phases()
        return timed(lambda: [decoded_sender(formation.positions, senders, ranges_m, 0.0) for senders in each])()

    arguments = "disseminate", path, "--holders", ",".join(map(str, _HOLDERS)), "--range", _RANGE_M, "--method", method
    name = f"disseminate {method}, {len(formation)} UAVs"
    return Feature(name, "its phases' SINR", channel_s, timed(spread), command(*arguments))
