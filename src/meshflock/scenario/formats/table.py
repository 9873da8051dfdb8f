"""Reads positions from the rows of a table, whether they come from text or from a workbook."""

import re
from collections.abc import Iterator
from itertools import islice, zip_longest
from typing import NamedTuple

import numpy as np

from meshflock.core.errors import InputError
from meshflock.scenario.contents import Contents, Place
from meshflock.scenario.formation import Formation
from meshflock.scenario.formats.headings import DEGREES, Heading, Role, heading, remark
from meshflock.scenario.formats.numbers import degrees, length, require_one_decimal_mark
from meshflock.scenario.limits import MAX_UAVS
from meshflock.scenario.points import Cell, by_id, formation_from

_IN_METRES: tuple[Role, ...] = "id", "x", "y", "z"
_IN_DEGREES: tuple[Role, ...] = "id", "lat", "lon", "z"
_MAX_TITLE_ROWS = 50
_MAX_HEADING_CHARACTERS = 100
_SUMMARIES = {"total", "totals", "grand total", "sum", "average", "mean"}
_UNIT_IN_TITLE = re.compile(r"(?:[(\[]|\bin |\bunits?\W+)(ft|feet|km|cm|mm|(?:kilo|centi|milli)met(?:re|er)s)\b", re.I)
_NARROWEST_M = 0.1


class Row(NamedTuple):
    """One that is not empty."""

    place: str
    cells: list[str]
    """Trimmed. There are none if the line could not be split."""


class Unreadable(str):
    """Stands for a cell that has no usable value, and says why."""


class Header(NamedTuple):
    """The row that comes nearest to naming every column."""

    row: Row
    roles: tuple[Role, ...]
    missing: list[Role]
    titles: list[Row]
    body: Iterator[Row]

    def refused(self) -> InputError:
        return InputError(
            f"{self.row.place}: the header lacks {', '.join(self.missing)}. "
            "Start the table with the row id,x,y,z (east, north and up, in metres) or id,lat,lon,height."
        )


def find_header(rows: Iterator[Row], first_place: str) -> Header:
    nearest = Header(Row(first_place, []), _IN_METRES, list(_IN_METRES), [], rows)
    above: list[Row] = []
    for row in islice(rows, _MAX_TITLE_ROWS + 1):
        # A heading that is merged over two rows stands in the upper one.
        upper = above[-1].cells if above else []
        for cells in row.cells, [cell or over for cell, over in zip_longest(row.cells, upper, fillvalue="")]:
            found = [each for each in map(_heading, set(cells)) if each]
            for named in {each.role for each in found if each.understood}, {each.role for each in found}:
                for roles in _IN_METRES, _IN_DEGREES:
                    if len(missing := [role for role in roles if role not in named]) < len(nearest.missing):
                        nearest = Header(Row(row.place, cells), roles, missing, above, rows)
        if not nearest.missing:
            break
        above.append(row)
    return nearest


def read_table(header: Header, source: str, kind: str, decimal_mark: str = ".") -> Contents:
    """`decimal_mark` is the one that needs no proof."""
    if header.missing:
        raise header.refused()
    columns = [_column(role, header.row) for role in header.roles]
    entries = list(islice(_entries(header, columns), MAX_UAVS + 2))
    units = entries.pop(0) if entries and _is_units(entries[0]) else None
    _, *axes = (_with_units(header, k, units[order] if units else None) for order, k in enumerate(columns))
    if len(entries) > 1 and (last := entries[-1][0]).text.lower().rstrip(":") in _SUMMARIES:
        raise InputError(f"{last.place}: {last.text!r} looks like a summary of the rows above. Delete or rename it.")
    kind = f"{kind} with the columns {', '.join(' '.join(header.row.cells[k].split()) for k in columns)}"
    if header.roles == _IN_DEGREES:
        require_one_decimal_mark([entry[3] for entry in entries], decimal_mark)
        return Contents(source, kind, marks=by_id(((entry[0], _place(entry, axes[2])) for entry in entries), source))
    require_one_decimal_mark([cell for entry in entries for cell in entry[1:]], decimal_mark)
    positions = (
        (name, [length(cell, axis.unit) for cell, axis in zip(cells, axes, strict=True)]) for name, *cells in entries
    )
    formation = formation_from(positions, source)
    if axes[0].unit is None:
        _require_metres(formation, header.row.place)
    return Contents(source, kind, formation=formation)


def _heading(cell: str) -> Heading | None:
    return heading(cell) if len(cell) <= _MAX_HEADING_CHARACTERS else None


def _column(role: Role, header: Row) -> int:
    named = sorted((each.doubt, k) for k, each in enumerate(map(_heading, header.cells)) if each and each.role == role)
    if len(named) > 1 and named[0][0] == named[1][0]:
        raise InputError(
            f"{header.place}: columns {named[0][1] + 1} and {named[1][1] + 1} could both be {role}. Rename one."
        )
    return named[0][1]


def _entries(header: Header, columns: list[int]) -> Iterator[list[Cell]]:
    names = header.row.cells
    for place, cells in header.body:
        if not cells:
            raise InputError(f"{place}: the row cannot be split into cells. Check that each quote ends with its cell.")
        if cells[0].startswith("#") and not any(cells[1:]):
            continue
        entry = [Cell(cells[k] if k < len(cells) else "", f"{place}, column {names[k]}") for k in columns]
        for cell in entry:
            if isinstance(cell.text, Unreadable):
                raise InputError(f"{cell.place}: {cell.text}")
        yield entry


def _is_units(entry: list[Cell]) -> bool:
    """A first row with an id and no numbers is a vehicle whose position was left out, unless it names units."""
    name, *axes = (remark(cell.text) for cell in entry)
    if any(re.search(r"\d", cell.text) for cell in entry[1:]):
        return False
    return name.words in ([], ["unit"], ["units"]) or all(axis.unit for axis in axes)


def _with_units(header: Header, column: int, below: Cell | None) -> Heading:
    """The column's heading, with whatever a row of units adds to it."""
    text = header.row.cells[column]
    own, whole = heading(text), heading(f"{text} {below.text}" if below else text)
    assert own
    if own.role == "id":
        return own
    in_degrees = own.role in ("lat", "lon")
    if not (whole and whole.understood and (whole.unit is None or (whole.unit == DEGREES) == in_degrees)):
        place = below.place if below and own.understood else f"{header.row.place}, column {text}"
        expected = "degrees" if in_degrees else "metres, feet, km, cm or mm"
        raise InputError(
            f"{place}: this is not plain {own.role} in {expected}. "
            "Convert the column and give it one unit, as in 'x (m)' or 'height (ft)'. Head degrees 'lat' and 'lon'."
        )
    if whole.datum == "sea" and header.roles == _IN_METRES:
        raise InputError(
            f"{header.row.place}, column {text}: beside x and y, a height is above the origin, not above sea level. "
            "Subtract the origin's altitude and head the column 'z'."
        )
    for title in header.titles if whole.unit is None and not in_degrees else ():
        if said := _UNIT_IN_TITLE.search(" ".join(title.cells)):
            raise InputError(
                f"{title.place}: this speaks of {said[1]}, but the column {text} has no unit and would be read as "
                f"metres. Head it '{text} ({said[1]})' or '{text} (m)'."
            )
    return whole


def _place(entry: list[Cell], height: Heading) -> Place:
    where = entry[0].place.rpartition(", column ")[0]
    latitude, longitude = degrees(entry[1], "NS"), degrees(entry[2], "EW")
    return Place(where, latitude, longitude, length(entry[3], height.unit), height.datum).checked("of the header")


def _require_metres(formation: Formation, place: str) -> None:
    """A map program heads longitude and latitude X and Y."""
    level = formation.positions[:, :2]
    if 0 < np.ptp(level, axis=0).max() < _NARROWEST_M and 1 < np.abs(level).max() <= 180:
        raise InputError(
            f"{place}: x and y differ by less than {_NARROWEST_M:g} between the rows, so they look like degrees. "
            "Head them 'lon' and 'lat', or else 'x (m)' and 'y (m)'."
        )
