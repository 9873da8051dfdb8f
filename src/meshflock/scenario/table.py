"""Reads positions from a CSV or TSV table, as people and spreadsheets save it."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from meshflock.core.errors import InputError
from meshflock.scenario.disk import read_text
from meshflock.scenario.formation import Formation
from meshflock.scenario.limits import MAX_UAVS
from meshflock.scenario.points import Cell, formation_from

_COLUMNS = ("id", "x", "y", "z")
_DECIMAL_MARK_BESIDE = {",": ".", ";": ",", "\t": "."}
_METRES = {"", "m", "in m", "metre", "metres", "meter", "meters"}
_MAX_TITLE_ROWS = 50
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")

Row = tuple[int, list[str]]
"""A line number and the cells there."""


def read_table(path: Path) -> Formation:
    text = read_text(path)
    delimiter, (header_line, header) = _find_header(text, path)
    columns = [_column(name, header, f"{path}, line {header_line}") for name in _COLUMNS]
    body = ((line, cells) for line, cells in _rows(text, delimiter) if line > header_line and not _is_comment(cells))
    entries = []
    try:
        for line, cells in islice(body, MAX_UAVS + 1):
            if any(cells[len(header) :]):
                raise InputError(
                    f"{path}, line {line}: the row has more cells than the header. "
                    f"Put quotes around any value that contains {delimiter!r}, or name the extra column."
                )
            entries.append(
                [Cell(cells[k] if k < len(cells) else "", f"{path}, line {line}, column {header[k]}") for k in columns]
            )
    except _UnreadableRow as error:
        raise InputError(f"{path}, {error}") from None
    _require_one_decimal_mark([cell for entry in entries for cell in entry[1:]], delimiter)
    return formation_from(([name, *map(_plain_number, position)] for name, *position in entries), str(path))


class _UnreadableRow(Exception):
    pass


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    """The rows that are not empty, with their cells trimmed."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise _UnreadableRow(f"line {line}: {error}. Look for a quote that is not closed.") from None


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("#") and not any(cells[1:])


def _heading(cell: str) -> tuple[str, str]:
    """A heading's name and unit: `X (m)`, `x [m]` and `x_m` all give x and m."""
    name, *unit = re.findall(r"[^\s_#/()\[\]]+", cell.lower()) or [""]
    return name, " ".join(unit)


def _find_header(text: str, path: Path) -> tuple[str, Row]:
    """The delimiter and the first row that, split by it, names every column."""
    nearest: tuple[int, list[str]] = (1, list(_COLUMNS))
    for delimiter in _DECIMAL_MARK_BESIDE:
        try:
            for line, cells in islice(_rows(text, delimiter), _MAX_TITLE_ROWS + 1):
                names = {_heading(cell)[0] for cell in cells}
                missing = [name for name in _COLUMNS if name not in names]
                if not missing:
                    return delimiter, (line, cells)
                if len(missing) < len(nearest[1]):
                    nearest = line, missing
        except _UnreadableRow:
            continue
    line, missing = nearest
    raise InputError(
        f"{path}, line {line}: the header lacks {', '.join(missing)}. "
        "Start the table with the row id,x,y,z (east, north and up, in metres)."
    )


def _column(name: str, header: list[str], place: str) -> int:
    named = [k for k, cell in enumerate(header) if _heading(cell)[0] == name]
    usable = [k for k in named if _heading(header[k])[1] in _METRES] or (named if name == "id" else [])
    if not usable:
        raise InputError(
            f"{place}, column {header[named[0]]}: this is not plain {name} in metres. "
            f"Convert the column to metres and head it '{name}' or '{name} (m)'."
        )
    if len(usable) > 1:
        raise InputError(f"{place}: columns {usable[0] + 1} and {usable[1] + 1} could both be {name}. Rename one.")
    return usable[0]


def _require_one_decimal_mark(numbers: list[Cell], delimiter: str) -> None:
    """Refuse a table in which a point or a comma might separate thousands."""
    marked = {mark: [cell for cell in numbers if re.search(rf"\d[{mark}]\d", cell.text)] for mark in ".,"}
    if all(marked.values()):
        rare, common = sorted(marked.values(), key=len)
        raise InputError(
            f"{rare[0].place}: the table has both points and commas in its numbers ({rare[0].text}, {common[-1].text})."
            " Use one decimal mark, and no thousands separator."
        )
    for mark, cells in marked.items():
        if cells and mark != _DECIMAL_MARK_BESIDE[delimiter] and all(_THOUSANDS.fullmatch(cell.text) for cell in cells):
            text, place = cells[0]
            raise InputError(
                f"{place}: {text} could have a decimal mark or a thousands separator. "
                f"Write {text.replace(mark, _DECIMAL_MARK_BESIDE[delimiter])} or {text.replace(mark, '')}."
            )


def _plain_number(cell: Cell) -> Cell:
    return cell._replace(text=re.sub(r"(?<=\d),(?=\d)", ".", cell.text).replace("\N{MINUS SIGN}", "-"))
