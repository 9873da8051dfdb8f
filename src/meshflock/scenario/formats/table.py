"""Reads positions from the rows of a table, whether they come from text or from a workbook."""

import re
from collections.abc import Iterator
from itertools import islice, zip_longest
from typing import NamedTuple

import numpy as np

from meshflock.core.errors import InputError
from meshflock.scenario.contents import Contents, Place
from meshflock.scenario.formation import Formation
from meshflock.scenario.formats.extras import Extra, is_enabled, said_of, with_hemisphere
from meshflock.scenario.formats.headings import DEGREES, Heading, Role, heading, remark
from meshflock.scenario.formats.numbers import degrees, length, require_one_decimal_mark
from meshflock.scenario.formats.titles import datum_in, require_no_other_reading
from meshflock.scenario.limits import MAX_UAVS
from meshflock.scenario.points import Cell, by_id, formation_from

_IN_METRES: tuple[Role, ...] = "id", "x", "y", "z"
_IN_DEGREES: tuple[Role, ...] = "id", "lat", "lon", "z"
_MAX_TITLE_ROWS = 50
_MAX_HEADING_CHARACTERS = 100
_SUMMARY = re.compile(
    r"((grand |sub)?totals?|sum|average|mean|summe|gesamt(summe|ergebnis)?|mittelwert|somme|moyenne|suma|promedio|"
    r"totale|totaal|summa|итого|合计|合計) ?:?",
    re.I,
)
_COLOUR = re.compile(r"#[\da-f]{6}", re.I)
_NARROWEST_M = 0.1


class Row(NamedTuple):
    """One that is not empty."""

    place: str
    cells: list[str]
    """Trimmed. There are none if the line could not be split."""


class _Entry(NamedTuple):
    cells: list[Cell]
    """The id and the three axes."""
    extras: list[Extra]
    start: str
    """The row's first cell."""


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
        if nearest.missing == ["id"] and nearest.row == row and _is_numbered(row.cells):
            nearest = nearest._replace(row=Row(row.place, ["id", *row.cells[1:]]), missing=[])
        if not nearest.missing:
            break
        above.append(row)
    return nearest


def read_table(header: Header, source: str, kind: str, decimal_mark: str = ".") -> Contents:
    """`decimal_mark` is the one that needs no proof."""
    if header.missing:
        raise header.refused()
    columns = [_column(role, header.row) for role in header.roles]
    entries, titles, left_out = _body(header, columns)
    units = entries.pop(0).cells if entries and _is_units(entries[0].cells) else None
    _require_only_vehicles(entries)
    names = [header.row.cells[k] for k in columns]
    above = [[Cell(name, f"{header.row.place}, column {name}")] for name in names]
    for said, unit in zip(above, units or (), strict=False):
        said.append(unit)
    if not any(remark(cell.text).datum for cell in above[3]):
        above[3] += datum_in(titles)
    kind = f"{kind} with the columns {', '.join(' '.join(name.split()) for name in names)}"
    if header.roles == _IN_DEGREES:
        require_one_decimal_mark([entry.cells[3] for entry in entries], decimal_mark)
        sides = [_whole_heading(said, header.roles, []).hemisphere for said in above[1:3]]
        heights = _by_row(entries, 3, above[3], header.roles, titles)
        places = ((entry.cells[0], _place(entry, sides, z)) for entry, z in zip(entries, heights, strict=True))
        return Contents(source, kind, marks=by_id(places, source), left_out=left_out)
    require_one_decimal_mark([cell for entry in entries for cell in entry.cells[1:]], decimal_mark)
    axes = {k: _by_row(entries, k, above[k], header.roles, titles) for k in (1, 2, 3)}
    positions = (
        (entry.cells[0], [length(entry.cells[k], axes[k][row].unit) for k in axes]) for row, entry in enumerate(entries)
    )
    formation = formation_from(positions, source)
    if axes[1][0].unit is None:
        _require_metres(formation, header.row.place)
    return Contents(source, kind, formation=formation, left_out=left_out)


def _is_numbered(cells: list[str]) -> bool:
    """As R and pandas write a table, with no other column that could hold the ids."""
    return cells[0] in ("", "#") and sum(map(bool, cells[1:])) == 3


def _heading(cell: str) -> Heading | None:
    return heading(cell) if len(cell) <= _MAX_HEADING_CHARACTERS else None


def _column(role: Role, header: Row) -> int:
    named = sorted((each.doubt, k) for k, each in enumerate(map(_heading, header.cells)) if each and each.role == role)
    if len(named) > 1 and named[0][0] == named[1][0]:
        raise InputError(
            f"{header.place}: columns {named[0][1] + 1} and {named[1][1] + 1} could both be {role}. Rename one."
        )
    return named[0][1]


def _body(header: Header, columns: list[int]) -> tuple[list[_Entry], list[Cell], list[str]]:
    """The rows that are enabled, the titles and comments, and a sentence for each row that is not."""
    names, entries, left_out = header.row.cells, list[_Entry](), []
    titles = [Cell(" ".join(row.cells).strip(), row.place) for row in header.titles]
    others = [k for k, name in enumerate(names) if k not in columns and len(name) <= _MAX_HEADING_CHARACTERS]
    for place, cells in header.body:
        if not cells:
            raise InputError(f"{place}: the row cannot be split into cells. Check that each quote ends with its cell.")
        if cells[0].startswith("#") and not any(cells[1:]):
            titles.append(Cell(cells[0], place))
            continue
        row = [
            Cell(cells[k] if k < len(cells) else "", f"{place}, column {names[k] or k + 1}")
            for k in (*columns, *others)
        ]
        entry = _Entry(row[:4], [(names[k], cell) for k, cell in zip(others, row[4:], strict=True)], cells[0])
        for cell in entry.cells:
            if isinstance(cell.text, Unreadable):
                raise InputError(f"{cell.place}: {cell.text}")
        if (not entries and _is_units(entry.cells)) or is_enabled(entry.extras):
            entries.append(entry)
        else:
            left_out.append(f"{place}: {entry.cells[0].text!r} is not enabled, and is left out.")
        if len(entries) > MAX_UAVS + 1:
            break
    if left_out and not entries:
        raise InputError(f"{header.row.place}: no row is enabled. Enable at least one.")
    return entries, titles, left_out


def _require_only_vehicles(entries: list[_Entry]) -> None:
    if len(entries) > 1 and _SUMMARY.fullmatch((last := entries[-1].cells[0]).text):
        raise InputError(f"{last.place}: {last.text!r} looks like a summary of the rows above. Delete or rename it.")
    ids = [entry.cells[0] for entry in entries if entry.cells[0].text.startswith("#")]
    starts = [entry.cells[0] for entry in entries if entry.start.startswith("#") and not _COLOUR.fullmatch(entry.start)]
    for marked in ids, starts:
        if 0 < len(marked) < len(entries) and len(ids) < len(entries):
            raise InputError(
                f"{marked[0].place}: only some rows start with '#', so {marked[0].text!r} could be a vehicle or a "
                "comment. Delete the row, or rename it without the '#'."
            )


def _is_units(entry: list[Cell]) -> bool:
    """A first row with an id and no numbers is a vehicle whose position was left out, unless it names units."""
    name, *axes = (remark(cell.text) for cell in entry)
    if any(re.search(r"\d", cell.text) for cell in entry[1:]):
        return False
    return name.words in ([], ["unit"], ["units"]) or all(axis.unit for axis in axes)


def _by_row(
    entries: list[_Entry], axis: int, above: list[Cell], roles: tuple[Role, ...], titles: list[Cell]
) -> list[Heading]:
    """An axis's heading, as each row's other cells complete it."""
    plain, headings = _whole_heading(above, roles, []), []
    known: dict[tuple[str, ...], Heading] = {}
    for entry in entries:
        said = list(said_of(roles[axis], entry.extras))
        if (words := tuple(cell.text for cell in said)) not in known:
            known[words] = _whole_heading(above + said, roles, titles)
        headings.append(known[words])
        if () in known and any(
            each.unit not in (plain.unit, "m") or (each.datum == "sea") != (plain.datum == "sea")
            for each in known.values()
        ):
            raise InputError(f"{entry.cells[axis].place}: only some rows give a unit or a frame. Give it in every row.")
    return headings


def _whole_heading(said: list[Cell], roles: tuple[Role, ...], titles: list[Cell]) -> Heading:
    """A column's heading, with whatever a row of units, a title or another column adds to it."""
    name, text = said[0].text, ""
    own = whole = heading(name)
    assert own
    in_degrees = own.role in ("lat", "lon")
    for cell in said:
        whole = heading(text := f"{text} {cell.text}".strip())
        if not (whole and whole.understood and (whole.unit is None or (whole.unit == DEGREES) == in_degrees)):
            expected = "degrees" if in_degrees else "metres, feet, km, cm or mm"
            raise InputError(
                f"{cell.place}: this is not plain {own.role} in {expected}: it reads {text!r:.80}. Convert the column "
                "to east, north or up in one unit, as in 'x (m)' or 'height (ft)'. Head degrees 'lat' and 'lon'."
            )
        if whole.datum == "sea" and roles == _IN_METRES:
            raise InputError(
                f"{cell.place}: beside x and y, a height is above the origin, not above sea level. "
                "Subtract the origin's altitude and head the column 'z (AGL)'."
            )
    assert whole
    require_no_other_reading(titles, name, whole)
    return whole


def _place(entry: _Entry, hemispheres: list[str], height: Heading) -> Place:
    name, *angles, z = entry.cells
    latitude, longitude = (
        degrees(with_hemisphere(cell._replace(text=f"{cell.text} {side}".strip()), sides, entry.extras), sides)
        for cell, side, sides in zip(angles, hemispheres, ("NS", "EW"), strict=True)
    )
    where = name.place.rpartition(", column ")[0]
    return Place(where, latitude, longitude, length(z, height.unit), height.datum).checked("of the header")


def _require_metres(formation: Formation, place: str) -> None:
    """A map program heads longitude and latitude X and Y."""
    level = formation.positions[:, :2]
    if 0 < np.ptp(level, axis=0).max() < _NARROWEST_M and 1 < np.abs(level).max() <= 180:
        raise InputError(
            f"{place}: x and y differ by less than {_NARROWEST_M:g} between the rows, so they look like degrees. "
            "Head them 'lon' and 'lat', or else 'x (m)' and 'y (m)'."
        )
