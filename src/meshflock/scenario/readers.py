"""Picks the reader for a user's file. Each is imported when it is needed, so that a CSV is read without the rest."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from meshflock.core.errors import InputError
from meshflock.scenario.contents import Contents
from meshflock.scenario.disk import read_text
from meshflock.scenario.formation import Formation
from meshflock.scenario.formats.delimited import read_delimited
from meshflock.scenario.formats.waypoints import read_waypoints

if TYPE_CHECKING:
    from meshflock.scenario.document import Document

_WORKBOOK = re.compile(r"(.*\.xls[xm])(?:#(.+))?", re.I)
_YAML, _JSON = (".yaml", ".yml"), (".plan", ".geojson", ".json")
_SUFFIXES = *_YAML, *_JSON, ".csv", ".tsv", ".xlsx", ".waypoints"
_SAVE_AS = {
    **dict.fromkeys((".xls", ".xlsb", ".ods", ".numbers"), "xlsx or CSV UTF-8"),
    **dict.fromkeys((".kml", ".kmz", ".gpx", ".shp", ".gpkg"), "GeoJSON in EPSG:4326"),
}


def has_known_suffix(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


def file_of(path: Path) -> Path:
    """Without the sheet that may follow a workbook's name, as in `fleet.xlsx#UAVs`."""
    return path.with_name(workbook[1]) if (workbook := _WORKBOOK.fullmatch(path.name)) else path


def read_any(path: Path) -> "Contents | Document":
    """A Document is a scenario."""
    suffix = path.suffix.lower()
    if workbook := _WORKBOOK.fullmatch(path.name):
        from meshflock.scenario.formats.workbook import read_workbook

        return read_workbook(file_of(path), workbook[2])
    if suffix in _SAVE_AS:
        raise InputError(f"{path} is in a format that meshflock does not read. Save it as {_SAVE_AS[suffix]}.")
    if suffix in _YAML:
        return _read_yaml(path)
    text = read_text(path)
    if re.match(r"\s*QGC WPL", text):
        return read_waypoints(text, path)
    if suffix in _JSON or re.match(r'\s*\{\s*"', text):
        return _read_json(text, path)
    return read_delimited(text, path)


def read_file(path: Path) -> Contents:
    """Raises InputError for a scenario, and for anything wrong with the file."""
    if not isinstance(contents := read_any(path), Contents):
        raise InputError(
            f"{path} has no `crazyflies:`, `robots:` or `drones:` key, so it is not Crazyswarm's or Aerostack2's YAML. "
            "Name the file of positions itself, such as a CSV of id,x,y,z, and not a scenario."
        )
    return contents


def read_formation(path: Path | str) -> Formation:
    """The vehicles or devices in a file, in metres about its own origin. Raises InputError for anything wrong."""
    contents = read_file(Path(path))
    if contents.formation:
        return contents.formation
    from meshflock.scenario.placing import Placer

    return Placer([contents]).points(contents)


def _read_yaml(path: Path) -> "Contents | Document":
    from meshflock.scenario.document import Document
    from meshflock.scenario.formats.fleets import is_fleet, read_fleet

    document = Document(path)
    return read_fleet(document) if is_fleet(document) else document


def _read_json(text: str, path: Path) -> "Contents | Document":
    from meshflock.scenario.formats.geojson import read_geojson
    from meshflock.scenario.formats.json_text import parse_json
    from meshflock.scenario.formats.plan import read_plan

    content = parse_json(text, path)
    if "mission" in content or content.get("fileType") == "Plan":
        return read_plan(content, path)
    if "type" in content:
        return read_geojson(content, path)
    if "swarm" in content or "drones" in content:
        return _read_yaml(path)
    raise InputError(
        f"{path} is JSON, but has neither a plan's `mission` nor GeoJSON's `type`. Save it as one of these."
    )
