"""Lengths and degrees as people type them into a table."""

import re

from meshflock.core.errors import InputError
from meshflock.scenario.formats.headings import METRES_IN
from meshflock.scenario.points import NUMBER, Cell, metres

_THOUSANDS = re.compile(r"\D?[1-9]\d{0,2}[.,]\d{3}(?![\deE]).*")
# Spaces and apostrophes can only part thousands, and so can a mark that has the other one after it.
_GROUPED = re.compile(r"\D?[1-9]\d{0,2}(?=([\s'])|([.,])[\d.,]*(?!\2)[.,])(?:(?:\1|\2)\d{3})+(?:[.,]\d+)?")
_WITH_UNIT = re.compile(rf"(.*\d) ?({'|'.join(METRES_IN)})")
_PART = r"(\d+(?:\.\d+)?)"
_MARKS = "°º˚'\"\N{PRIME}\N{DOUBLE PRIME}\N{RIGHT SINGLE QUOTATION MARK}\N{RIGHT DOUBLE QUOTATION MARK}: "
_DEGREES = re.compile(
    rf"([-+NSEW]?) ?{_PART}(?:[{_MARKS}]+{_PART})?(?:[{_MARKS}]+{_PART})?[{_MARKS}]*([NSEW]?)", re.ASCII
)


class Stored(str):
    """A number that a spreadsheet or JSON holds as one, so that its point is surely a decimal point."""


def require_one_decimal_mark(lengths: list[Cell], usual: str) -> None:
    """Refuse a table in which a point or a comma might separate thousands."""
    typed = [cell._replace(text=_ungrouped(cell.text)) for cell in lengths if not isinstance(cell.text, Stored)]
    marked = {mark: [cell for cell in typed if re.search(rf"\d[{mark}]\d", cell.text)] for mark in ".,"}
    if all(marked.values()):
        rare, common = sorted(marked.values(), key=len)
        raise InputError(
            f"{rare[0].place}: the table has both points and commas in its numbers ({rare[0].text}, {common[-1].text})."
            " Use one decimal mark, and no thousands separator."
        )
    for mark, cells in marked.items():
        if cells and mark != usual and all(_THOUSANDS.fullmatch(cell.text) for cell in cells):
            text, place = cells[0]
            raise InputError(
                f"{place}: {text} could have a decimal mark or a thousands separator. "
                f"Write {text.replace(mark, usual)} or {text.replace(mark, '')}."
            )


def length(cell: Cell, unit: str | None) -> float:
    """In metres. `unit` is the column's."""
    text = _plain(_ungrouped(cell.text))
    if own := _WITH_UNIT.fullmatch(text):
        if unit not in (None, own[2]):
            raise InputError(f"{cell.place}: this is in {own[2]}, but its column is in {unit}. Use one unit.")
        text, unit = own.groups()
    return metres(cell._replace(text=text), METRES_IN[unit or "m"])


def degrees(cell: Cell, hemispheres: str) -> float:
    """`hemispheres` is NS or EW: the positive one, then the negative."""
    text = _plain(cell.text).upper()
    if NUMBER.fullmatch(text):
        return float(text)
    if found := _DEGREES.fullmatch(text):
        side, parts = found[1] + found[5], [part for part in found.groups()[1:4] if part]
        are_sixtieths = all(part.isdigit() for part in parts[:-1]) and all(float(part) < 60 for part in parts[1:])
        if side in ("", "+", "-", *hemispheres) and are_sixtieths:
            size = sum(float(part) / 60**power for power, part in enumerate(parts))
            return -size if side in ("-", hemispheres[1]) else size
    side = hemispheres[1]
    raise cell.refused(f"degrees {hemispheres[0]} or {side}", f"Write -33.8103, 33.8103 {side} or 33°48'37\"{side}.")


def _ungrouped(text: str) -> str:
    grouped = _GROUPED.fullmatch(text)
    return text.replace(grouped[1] or grouped[2], "") if grouped else text


def _plain(text: str) -> str:
    return re.sub(r"(?<=\d),(?=\d)", ".", text.replace("\N{MINUS SIGN}", "-"))
