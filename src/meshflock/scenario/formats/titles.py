"""What a table's titles and comments say of its units and frame."""

import re

from meshflock.core.errors import InputError
from meshflock.scenario.formats.headings import Heading, remark
from meshflock.scenario.points import Cell

_UNIT = re.compile(
    r"(?:[(\[]|\bin |\bunits?\W+(?:are )?)(ft|feet|km|cm|mm|(?:kilo|centi|milli)met(?:re|er)s|yds?|yards|inches)\b",
    re.I,
)
_AXES = "NED|FRD|NWU|NEU|ECEF"
_FRAME = re.compile(
    rf"\b(?:frame|coordinates|axes|system)\W+(?:is |are )?(?:local.)?(?:{_AXES})\b|\b(?:{_AXES})\W+(?:frame|coord|axes)"
    rf"|(?:\b(?:positions?|values|z)\W+(?:are )?(?:in )?|^\W*(?=\w+$))(?-i:{_AXES})\b"
    r"|north\W+east\W+down|\bz\W+(?:is |points |positive )*down",
    re.I,
)
_HEIGHTS = {"height", "heights", "altitude", "altitudes", "alt", "z", "elevations", "datum", "frame", "reference"}
_PLAIN = {*_HEIGHTS, "all", "the", "values", "are", "is", "given", "measured", "note", "to", "ground", "home"}
# With a number, as in "site altitude 488 m AMSL", it is one fact and no rule for the rows.
_ABOVE_SEA = re.compile(
    rf"\b(?:{'|'.join(_HEIGHTS)})\b[^\d.]{{0,60}}\b(?:A?MSL|ASL|(?:above|over|to|from) (?:mean )?sea level)\b(?!\W*\d)",
    re.I,
)


def datum_in(titles: list[Cell]) -> list[Cell]:
    """As words to add to the heading of heights that names no datum of its own."""
    said = []
    for text, place in titles:
        _, datum, words = remark(text)
        if datum and _HEIGHTS.intersection(words) and _PLAIN.issuperset(words):
            said.append(Cell(datum.replace("ground", "AGL"), place))
        elif _ABOVE_SEA.search(text):
            raise InputError(
                f"{place}: this speaks of heights and sea level, but their column does not say what they are above. "
                "Head it 'height (AGL)' or 'altitude (AMSL)'."
            )
    return said


def require_no_other_reading(titles: list[Cell], name: str, column: Heading) -> None:
    """Refuse a column of lengths that leaves open a unit or a frame of which a title speaks."""
    for text, place in titles:
        if column.unit is None and (said := _UNIT.search(text)):
            raise InputError(
                f"{place}: this speaks of {said[1]}, but the column {name} has no unit and would be read as "
                f"metres. Head it '{name} ({said[1]})' or '{name} (m)'."
            )
        if column.role == "x" and not re.search("east|enu", name, re.I) and (said := _FRAME.search(text)):
            raise InputError(
                f"{place}: this speaks of another frame ({said[0].strip('#([ ')}), but x, y and z would be read as "
                "east, north and up. Convert them if need be, and head them 'east', 'north' and 'up'."
            )
