"""Reading a formation in each format, beside the library that parses the format."""

import csv
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import yaml

from meshflock.core.arrays import Floats
from meshflock.experiments.timings.feature import Feature, command, timed
from meshflock.experiments.timings.inputs import struck_swarm, table_file
from meshflock.experiments.timings.setting import Setting
from meshflock.scenario.load import load_scenario
from meshflock.scenario.readers import read_formation


class _Format(NamedTuple):
    name: str
    suffix: str
    write: Callable[[Path, Floats], object]
    parser: str
    parse: Callable[[Path], object]
    read: Callable[[Path], object] = read_formation


def _write_crazyswarm(path: Path, positions: Floats) -> None:
    robots = {f"cf{row}": {"enabled": True, "initial_position": place} for row, place in enumerate(positions.tolist())}
    path.write_text(yaml.dump({"fileversion": 3, "robots": robots}, Dumper=yaml.CSafeDumper))


def _write_scenario(path: Path, positions: Floats) -> None:
    listed = {"positions": dict(enumerate(positions.tolist()))}
    path.write_text(yaml.dump({"swarm": {"formation": listed}}, Dumper=yaml.CSafeDumper))


def _parse_table(path: Path) -> object:
    _, *rows = csv.reader(path.read_text().splitlines())
    return [list(map(float, row)) for row in rows]


def _parse_yaml(path: Path) -> object:
    return yaml.load(path.read_text(), yaml.CSafeLoader)


_FORMATS = (
    _Format("CSV", "csv", table_file, "csv, float", _parse_table),
    _Format("Crazyswarm", "yaml", _write_crazyswarm, "PyYAML", _parse_yaml),
    _Format("scenario", "yml", _write_scenario, "PyYAML", _parse_yaml, load_scenario),
)


def features(setting: Setting) -> Iterator[Feature]:
    swarms = [struck_swarm(uavs, setting.seed).positions for uavs in setting.sizes(200, 5000)]
    for name, suffix, write, parser, parse, read in _FORMATS:
        for positions in swarms:
            write(path := setting.folder / f"formation-{len(positions)}.{suffix}", positions)
            label = f"check {name}, {len(positions):,} UAVs"
            yield Feature(label, parser, timed(parse, path), timed(read, path), command("check", path))
