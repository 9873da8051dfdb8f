"""Reads a CSV or TSV table, as people and spreadsheets save it."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path

from meshflock.core.errors import InputError
from meshflock.scenario.contents import Contents
from meshflock.scenario.formats.table import Row, find_header, read_table
from meshflock.scenario.limits import MAX_LINE_CHARACTERS, MAX_TABLE_LINES, MAX_UAVS

_DECIMAL_MARK_BESIDE = {",": ".", ";": ",", "\t": "."}


def read_delimited(text: str, path: Path) -> Contents:
    if text.count("\n") > MAX_TABLE_LINES or max(map(len, text.split("\n"))) > MAX_LINE_CHARACTERS:
        raise InputError(
            f"{path} has more than {MAX_TABLE_LINES:,} lines, or a line of over {MAX_LINE_CHARACTERS:,} characters. "
            f"Keep at most {MAX_UAVS:,} positions, and delete empty rows and unused columns."
        )
    headers = {each: find_header(_rows(text, each, path), f"{path}, line 1") for each in _DECIMAL_MARK_BESIDE}
    delimiter = min(headers, key=lambda each: len(headers[each].missing))
    header = headers[delimiter]
    body = _no_wider(header.body, len(header.row.cells), delimiter)
    return read_table(header._replace(body=body), str(path), "a table", _DECIMAL_MARK_BESIDE[delimiter])


def _rows(text: str, delimiter: str, path: Path) -> Iterator[Row]:
    # Strict, or a quote left open in a column of notes would silently swallow the rows below it.
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        place = f"{path}, line {reader.line_num + 1}"
        try:
            if any(cells := [cell.strip() for cell in next(reader)]):
                yield Row(place, cells)
        except csv.Error:
            yield Row(place, [])
        except StopIteration:
            return


def _no_wider(rows: Iterator[Row], width: int, delimiter: str) -> Iterator[Row]:
    for row in rows:
        if any(row.cells[width:]):
            raise InputError(
                f"{row.place}: the row has more cells than the header. "
                f"Put quotes around any value that contains {delimiter!r}, or name the extra column."
            )
        yield row
