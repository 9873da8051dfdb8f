"""Reading positions in each format, beside the library that parses the format."""

import csv
import json
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

import yaml
from openpyxl import Workbook, load_workbook

from meshflock.core.arrays import Floats
from meshflock.experiments.timings.feature import Feature, command, timed
from meshflock.experiments.timings.inputs import struck_swarm, table_file
from meshflock.experiments.timings.setting import Setting
from meshflock.scenario.check import check
from meshflock.scenario.formats.mission_items import ABOVE_HOME, WAYPOINT
from meshflock.scenario.geodesy import Frame
from meshflock.scenario.layout import read_layout

_HOME = Frame.at(None)


class _Format(NamedTuple):
    name: str
    suffix: str
    write: Callable[[Path, Floats], object]
    parser: str
    parse: Callable[[Path], object]
    points: str = "UAVs"


def _write_crazyswarm(path: Path, positions: Floats) -> None:
    robots = {f"cf{row}": {"enabled": True, "initial_position": place} for row, place in enumerate(positions.tolist())}
    path.write_text(yaml.dump({"fileversion": 3, "robots": robots}, Dumper=yaml.CSafeDumper))


def _write_scenario(path: Path, positions: Floats) -> None:
    listed = {"positions": dict(enumerate(positions.tolist()))}
    path.write_text(yaml.dump({"swarm": {"formation": listed}}, Dumper=yaml.CSafeDumper))


def _write_workbook(path: Path, positions: Floats) -> None:
    sheet = (book := Workbook()).worksheets[0]
    for row in [("id", "x", "y", "z"), *((row, *place) for row, place in enumerate(positions.tolist()))]:
        sheet.append(row)
    book.save(path)


def _places(positions: Floats) -> list[tuple[float, float, float]]:
    """Latitude, longitude and height above home."""
    return [
        (*place[:2], z) for place, z in zip(_HOME.places(positions).tolist(), positions[:, 2].tolist(), strict=True)
    ]


def _write_geojson(path: Path, positions: Floats) -> None:
    points = ({"type": "Point", "coordinates": [longitude, latitude]} for latitude, longitude, _ in _places(positions))
    features = [
        {"type": "Feature", "geometry": point, "properties": {"id": row, "height": positions[row, 2]}}
        for row, point in enumerate(points)
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))


def _write_plan(path: Path, positions: Floats) -> None:
    items = [{"command": WAYPOINT, "frame": ABOVE_HOME, "params": [0] * 4 + [*place]} for place in _places(positions)]
    mission = {"plannedHomePosition": _HOME, "items": items}
    path.write_text(json.dumps({"fileType": "Plan", "version": 1, "mission": mission}))


def _write_waypoints(path: Path, positions: Floats) -> None:
    rows = [(0, 1, 0, WAYPOINT, 0, 0, 0, 0, *_HOME, 1)]
    rows += [(k, 0, ABOVE_HOME, WAYPOINT, 0, 0, 0, 0, *place, 1) for k, place in enumerate(_places(positions), 1)]
    path.write_text("QGC WPL 110\n" + "".join("\t".join(map(str, row)) + "\n" for row in rows))


def _parse_workbook(path: Path) -> object:
    with closing(load_workbook(path, read_only=True)) as book:
        return list(book.worksheets[0].values)


def _parse_json(path: Path) -> object:
    return json.loads(path.read_bytes())


def _parse_table(path: Path, delimiter: str = ",") -> object:
    _, *rows = csv.reader(path.read_text().splitlines(), delimiter=delimiter)
    return [list(map(float, row)) for row in rows]


def _parse_yaml(path: Path) -> object:
    return yaml.load(path.read_text(), yaml.CSafeLoader)


_FORMATS = (
    _Format("CSV", "csv", table_file, "csv, float", _parse_table),
    _Format("Crazyswarm", "yaml", _write_crazyswarm, "PyYAML", _parse_yaml),
    _Format("scenario", "yml", _write_scenario, "PyYAML", _parse_yaml),
    _Format("xlsx", "xlsx", _write_workbook, "openpyxl", _parse_workbook),
    _Format("GeoJSON", "geojson", _write_geojson, "json", _parse_json),
    _Format(".plan", "plan", _write_plan, "json", _parse_json, "waypoints"),
    _Format("WPL", "waypoints", _write_waypoints, "csv, float", partial(_parse_table, delimiter="\t"), "waypoints"),
)


def features(setting: Setting) -> Iterator[Feature]:
    swarms = [struck_swarm(uavs, setting.seed).positions for uavs in setting.sizes(200, 5000)]
    check(table_file(setting.folder / "compiles.csv", swarms[0]))  # The command does more than the reading.
    for name, suffix, write, parser, parse, points in _FORMATS:
        for positions in swarms:
            write(path := setting.folder / f"formation-{len(positions)}.{suffix}", positions)
            label = f"check {name}, {len(positions):,} {points}"
            yield Feature(label, parser, timed(parse, path), timed(read_layout, path), command("check", path))
