"""Reads a `QGC WPL` waypoint file, as Mission Planner, MAVProxy and older QGroundControls write it."""

import math
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from meshflock.core.errors import InputError
from meshflock.scenario.contents import Area, Contents, Place
from meshflock.scenario.formats.mission_items import DATUM_OF_FRAME, TAKEOFFS, WAYPOINT, Item, add_route
from meshflock.scenario.limits import MAX_TABLE_LINES
from meshflock.scenario.points import NUMBER, Cell

_FIELDS = (
    "index",
    "current",
    "frame",
    "command",
    *(f"param{k}" for k in range(1, 5)),
    "latitude",
    "longitude",
    "altitude",
)
_KEEP_INSIDE = {5001: True, 5002: False, 5003: True, 5004: False}
_CIRCLES = 5003, 5004
_SAME_HEIGHT_M = 1.0
_ABOVE_SEA = {frame for frame, datum in DATUM_OF_FRAME.items() if datum == "sea"}


def read_waypoints(text: str, path: Path) -> Contents:
    if text.count("\n") > MAX_TABLE_LINES:
        raise InputError(f"{path} has more than {MAX_TABLE_LINES:,} lines. Shorten it.")
    lines = [(number, line.partition("#")[0].split(None, 12)) for number, line in enumerate(text.split("\n"), 1)]
    (first, title), *rows = ((number, fields) for number, fields in lines if fields)
    if title[2:] not in (["110"], ["120"]):
        raise InputError(f"{path}, line {first}: this should be `QGC WPL 110`. Save the mission again.")
    items = [_item(fields, f"line {number}", path) for number, fields in rows]
    contents = Contents(str(path), "a waypoint file", inside_every_fence=True)
    has_home = title[2] == "110" and _starts_with_home(items)  # Version 120 never has one.
    if has_home and (home := items.pop(0).place(contents.source)):
        is_known = home.datum == "sea" and home.height_m
        contents.home = home._replace(height_m=home.height_m if is_known else math.nan, datum="sea")
        if items[0].command == WAYPOINT and items[0].frame in _ABOVE_SEA:
            contents.not_flown.append(f"{home.where}: this is taken as home. If it is a waypoint, put home above it.")
    contents.areas = list(_areas([item for item in items if item.command in _KEEP_INSIDE], contents.source))
    add_route(contents, [item for item in items if item.command not in _KEEP_INSIDE])
    return contents


def _item(fields: list[str], label: str, path: Path) -> Item:
    if len(fields) != len(_FIELDS) + 1:
        raise InputError(f"{path}, {label}: the row should have 12 fields with tabs between them. Mend it.")
    values = []
    for column, (name, field) in enumerate(zip(_FIELDS, fields, strict=False)):
        text, cell = field.replace(",", "."), Cell(field, f"{path}, {label}, {name}")
        if not (NUMBER.fullmatch(text) or text.lower() == "nan") or math.isinf(float(text)):
            raise cell.refused("a number", "Write a plain number.")
        if column < 4 and not float(text).is_integer():
            raise cell.refused("a whole number", "Write one.")
        values.append(float(text))
    return Item(label, int(values[0]), int(values[3]), int(values[2]), values[4:])


def _starts_with_home(items: list[Item]) -> bool:
    """The format has no mark for it, and many programs leave it out."""
    if not items or items[0].number != 0 or items[0].command != WAYPOINT:
        return False
    first, following = items[0], next((item for item in items[1:] if item.command in (WAYPOINT, *TAKEOFFS)), None)
    if following is None or following.command in TAKEOFFS or not first.parameters[6]:
        return len(items) > 1
    if first.frame not in _ABOVE_SEA:
        return False
    is_level = abs(following.parameters[6] - first.parameters[6]) <= _SAME_HEIGHT_M
    return not (is_level and following.frame in _ABOVE_SEA)


def _areas(items: list[Item], source: str) -> Iterator[Area]:
    """The first parameter is a circle's radius, or how many rows a polygon has."""
    remaining = iter(items)
    for item in remaining:
        where, size, is_circle = f"{source}, {item.label}", item.parameters[0], item.command in _CIRCLES
        count = 1 if is_circle or not 1 <= size <= len(items) else int(size)
        rows = [item, *islice(remaining, count - 1)]
        corners: list[Place] = [place for row in rows if row.command == item.command and (place := row.place(source))]
        if not (size > 0 and len(corners) == (1 if is_circle else size)):
            raise InputError(f"{where}: the fence that starts here lacks its radius or some of its corners. Mend it.")
        yield Area(where, _KEEP_INSIDE[item.command], corners, radius_m=size if is_circle else 0.0)
