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
from meshflock.scenario.limits import MAX_LINE_CHARACTERS, MAX_TABLE_LINES, MAX_UAVS
from meshflock.scenario.points import Cell, formation_from

_COLUMNS = ("id", "x", "y", "z")
_DECIMAL_MARK_BESIDE = {",": ".", ";": ",", "\t": "."}
_METRES = {"", "m", "in m", "metre", "metres", "meter", "meters"}
_SUMMARIES = {"total", "totals", "grand total", "sum", "average", "mean"}
_MAX_TITLE_ROWS = 50
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")

Row = tuple[int, list[str]]
"""A line number and the cells there: none if the line could not be split."""


def read_table(path: Path) -> Formation:
    text = read_text(path)
    if text.count("\n") > MAX_TABLE_LINES or max(map(len, text.split("\n"))) > MAX_LINE_CHARACTERS:
        raise InputError(
            f"{path} has more than {MAX_TABLE_LINES:,} lines, or a line of over {MAX_LINE_CHARACTERS:,} characters. "
            f"Keep at most {MAX_UAVS:,} positions, and delete empty rows and unused columns."
        )
    delimiter, (header_line, header), body = _find_header(text, path)
    columns = [_column(name, header, f"{path}, line {header_line}") for name in _COLUMNS]
    entries = []
    for line, cells in body:
        place = f"{path}, line {line}"
        if not cells:
            raise InputError(f"{place}: the row cannot be split into cells. Check that each quote ends with its cell.")
        if any(cells[len(header) :]):
            raise InputError(
                f"{place}: the row has more cells than the header. "
                f"Put quotes around any value that contains {delimiter!r}, or name the extra column."
            )
        entry = [Cell(cells[k] if k < len(cells) else "", f"{place}, column {header[k]}") for k in columns]
        is_comment = cells[0].startswith("#") and not any(cells[1:])
        is_units = all(cell.text and cell.text.lower().strip("()[]") in _METRES for cell in entry[1:])
        if not (is_comment or is_units):
            entries.append(entry)
        if len(entries) > MAX_UAVS:
            break
    if len(entries) > 1 and (last := entries[-1][0]).text.lower().rstrip(":") in _SUMMARIES:
        raise InputError(f"{last.place}: {last.text!r} looks like a summary of the rows above. Delete or rename it.")
    _require_one_decimal_mark([cell for entry in entries for cell in entry[1:]], delimiter)
    return formation_from(([name, *map(_plain_number, position)] for name, *position in entries), str(path))


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    """The rows that are not empty, with their cells trimmed."""
    # Strict, or a quote left open in a column of notes would silently swallow the rows below it.
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        line = reader.line_num + 1
        try:
            if any(cells := [cell.strip() for cell in next(reader)]):
                yield line, cells
        except csv.Error:
            yield line, []
        except StopIteration:
            return


def _heading(cell: str) -> tuple[str, str]:
    """A heading's name and unit: `X (m)`, `x [m]` and `x_m` all give x and m."""
    name, *unit = re.findall(r"[^\s_#/()\[\]]+", cell.lower()) or [""]
    return name, " ".join(unit)


def _find_header(text: str, path: Path) -> tuple[str, Row, Iterator[Row]]:
    """The delimiter, the first row that names every column when split by it, and the rows below that."""
    nearest: tuple[int, list[str]] = (1, list(_COLUMNS))
    for delimiter in _DECIMAL_MARK_BESIDE:
        rows = _rows(text, delimiter)
        for line, cells in islice(rows, _MAX_TITLE_ROWS + 1):
            names = {_heading(cell)[0] for cell in set(cells)}
            missing = [name for name in _COLUMNS if name not in names]
            if not missing:
                return delimiter, (line, cells), rows
            if len(missing) < len(nearest[1]):
                nearest = line, missing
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
