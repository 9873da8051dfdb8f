"""Reads a table from an xlsx workbook. Formulas are never worked out: the results that were saved are read."""

import datetime
import re
import warnings
import zipfile
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from openpyxl import load_workbook
from openpyxl.xml.constants import MAX_ROW

from meshflock.core.errors import InputError, did_you_mean
from meshflock.scenario.contents import Contents
from meshflock.scenario.disk import readable_size
from meshflock.scenario.formats.headings import METRES_IN, remark
from meshflock.scenario.formats.numbers import Stored
from meshflock.scenario.formats.table import Row, Unreadable, find_header, read_table
from meshflock.scenario.limits import MAX_SHEETS, MAX_TEXT_BYTES, MAX_UNPACKED_BYTES

_COLUMNS_READ = 100
_AFTER_DIGITS = re.compile(r'(?:[0#?]|General)((?:"[^"]*"|\\.|[^0#?"\\;])*)(;|$)')
_ESCAPED = re.compile(r'"([^"]*)"|\\(.)|[_*].')


def read_workbook(path: Path, sheet: str | None) -> Contents:
    """Without a sheet's name, the one visible sheet that has a table of positions is read."""
    readable_size(path, MAX_TEXT_BYTES)
    try:
        _require_small(path)
        with warnings.catch_warnings(), path.open("rb") as file:
            warnings.simplefilter("ignore")  # Of styles and extensions that openpyxl could not save again.
            results, formulas = (load_workbook(file, read_only=True, data_only=saved) for saved in (True, False))
            return _read(path, sheet, results, formulas)
    except InputError:
        raise
    except Exception as error:  # openpyxl raises whatever its parts meet in a damaged file.
        raise InputError(
            f"{path} is damaged, has a password or is not an xlsx workbook. Open it and save it as xlsx or CSV UTF-8."
        ) from error


def _require_small(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        # No part is ever unpacked beyond the size that it states.
        size = sum(part.file_size for part in archive.infolist())
    if size > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{path} unpacks to {size:,} bytes, and the limit is {MAX_UNPACKED_BYTES:,}. "
            "Copy the table to a new workbook, or save it as CSV UTF-8."
        )


def _read(path: Path, sheet: str | None, results: Any, formulas: Any) -> Contents:
    names = [each.title for each in results.worksheets if each.sheet_state == "visible" or each.title == sheet]
    if len(names) > MAX_SHEETS:
        raise InputError(f"{path} has more than {MAX_SHEETS} sheets. Copy the table to a new workbook.")
    if sheet and sheet not in names:
        raise InputError(f"{path} has no sheet {sheet!r}. {did_you_mean(sheet, names)}")
    headers = {}
    for name in [sheet] if sheet else names:
        where = f"{path}, sheet {name!r}"
        headers[name] = find_header(_rows(results[name], formulas[name], where), f"{where}, row 1")
    if len(tables := [name for name, header in headers.items() if not header.missing]) > 1:
        raise InputError(
            f"{path} has positions in the sheets {', '.join(map(repr, tables))}. "
            f"Name one, as in '{path.name}#{tables[0]}'."
        )
    name = min(headers, key=lambda each: len(headers[each].missing))
    return read_table(headers[name], f"{path}, sheet {name!r}", f"a table in the sheet {name!r}")


def _rows(results: Any, formulas: Any, where: str) -> Iterator[Row]:
    for sheet in results, formulas:
        sheet.reset_dimensions()  # Some programs state a size that is too small.
    size = {"max_row": MAX_ROW, "max_col": _COLUMNS_READ}
    rows = zip(results.iter_rows(**size), formulas.iter_rows(**size, values_only=True), strict=True)
    for number, (saved, typed) in enumerate(rows, 1):
        if typed.count(None) < len(typed):
            cells = ["" if value is None else _text(cell) for cell, value in zip(saved, typed, strict=True)]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield Row(f"{where}, row {number}", cells)


def _text(cell: Any) -> str:
    """As the spreadsheet shows it, but with every digit."""
    value = cell.value
    if value is None:
        if cell.data_type == "n":
            return Unreadable("the formula has no saved result. Open the workbook in a spreadsheet and save it.")
        return ""
    if cell.data_type == "e":
        return Unreadable(f"the cell shows the error {value}. Mend its formula.")
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return Unreadable("the spreadsheet made a date or a time of this. Format the cell as text and type it again.")
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, bool):
        return str(value).upper()
    text = repr(value).removesuffix(".0")
    if suffix := _suffix(cell.number_format):
        return Stored(text + suffix)
    padded = re.fullmatch(r'(?:"([^"]*)")?(0+)', cell.number_format)
    return Stored((padded[1] or "") + text.zfill(len(padded[2])) if padded and text.isdigit() else text)


@lru_cache
def _suffix(number_format: str) -> str:
    """The unit, or other words, that a format shows after a number."""
    if not (after := _AFTER_DIGITS.search(number_format)):
        return ""
    unit, datum, words = remark(shown := _ESCAPED.sub(r"\1\2", after[1]))
    if unit in METRES_IN and not words and datum != "sea":
        return f" {unit}"
    # A format with a part for each sign shows hemispheres that the sign already gives.
    return shown if datum == "sea" or (words and not (after[2] and words[0] in ("n", "e"))) else ""
