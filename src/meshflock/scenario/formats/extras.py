"""What a row's other cells, or a feature's other properties, say of its position: `units`, `frame`, `NS`, `enabled`."""

import re
from collections.abc import Iterator
from functools import lru_cache

from meshflock.core.errors import InputError
from meshflock.scenario.formats.headings import DEGREES, OTHER_FRAMES, OTHER_UNITS, heading, remark
from meshflock.scenario.points import Cell

Extra = tuple[str, Cell]
"""A heading, and the value under it."""

_LENGTHS = "x", "y", "z", "radius"
_AXES_OF = {
    **dict.fromkeys(("", "xyz", "pos", "position", "coord", "coordinate", "length", "distance", "local"), _LENGTHS),
    **dict.fromkeys(("xy", "x y", "horizontal"), ("x", "y")),
    "vertical": ("z",),
    "radius": ("radius",),
}
_UNIT_HEADING = re.compile(r"\b(units?|uom)( of( measure(ment)?)?)?\b")
_FRAME_HEADING = re.compile(r"\b(frame( id)?|datum|ref|reference|system|axes)\b|(?<=\w )(mode|type)$|(?<=de)mode$")
_SURELY_A_FRAME = "AMSL", "MSL", "AGL", "NED"
_SURELY_A_UNIT = "ft", "feet", "km", "cm", "mm"
_SIDE = re.compile(r"[NSEW]|north|south|east|west", re.I)
_SIDE_HEADING = re.compile(r"\b(n ?s|e ?w|north south|east west|hem|hemi|hemisphere|lat(itude)?|lo?ng?(itude)?)\b")
_SWITCHES = {"enabled": True, "enable": True, "is enabled": True, "disabled": False, "is disabled": False}
_YES, _NO = ("true", "yes", "y", "on", "1", "1.0"), ("false", "no", "n", "off", "0", "0.0")


def is_enabled(extras: list[Extra]) -> bool:
    for name, cell in extras:
        if (wanted := _SWITCHES.get(_words(name))) is not None:
            if cell.text.lower() not in _YES + _NO:
                raise cell.refused("true or false", "Write one of these for every vehicle.")
            if (cell.text.lower() in _YES) != wanted:
                return False
    return True


def said_of(axis: str, extras: list[Extra]) -> Iterator[Cell]:
    """The units and frames given for x, y, z or a radius, as words to add to its heading."""
    for name, cell in extras:
        if words := _said(axis, name, cell.text):
            yield cell._replace(text=words)


def with_hemisphere(angle: Cell, sides: str, extras: list[Extra]) -> Cell:
    """`sides` is NS or EW: the positive one, then the negative."""
    for name, cell in extras:
        if _SIDE.fullmatch(cell.text) and (side := cell.text[0].upper()) in sides:
            if _SIDE_HEADING.search(_words(name)):
                agrees = side in angle.text.upper() or (side == sides[1] and angle.text.startswith("-"))
                return angle if agrees else angle._replace(text=f"{angle.text} {side}")
            if side == sides[1] and _words(name) in ("", "dir", "direction", "ref") and angle.text[:1] != "-":
                raise InputError(
                    f"{cell.place}: {side} may be a hemisphere. Head the column '{sides}' if so, or else 'heading'."
                )
    return angle


@lru_cache(maxsize=1024)
def _words(name: str) -> str:
    return " ".join(remark(name).words)


@lru_cache(maxsize=1024)
def _axes(name: str, about: re.Pattern[str]) -> tuple[str, ...]:
    """Those that a heading such as `units` or `alt_ref` speaks for. `speed_unit` speaks for none."""
    rest, found = about.subn("", _words(name))
    named = heading(rest)
    return _AXES_OF.get(rest.strip(), (named.role,) if named and named.understood else ()) if found else ()


def _said(axis: str, name: str, value: str) -> str:
    # A `unit` may be a squad and a `frame` an airframe, so a value that we do not know counts only where it must.
    if axis in (axes := _axes(name, _UNIT_HEADING)):
        unit, _, rest = remark(value)
        must = axes != _LENGTHS or (_words(name) != "unit" and any(map(str.isalpha, value)))
        counts = must or (unit and (unit != "m" or not rest)) or re.fullmatch(OTHER_UNITS, value, re.I)
        return value if counts and (axis, unit) != ("z", DEGREES) else ""
    if axis == "z" and axis in (axes := _axes(name, _FRAME_HEADING)):
        _, datum, rest = remark(value)
        if datum and set(rest) <= {"to", "ground", "home", "mav", "frame", "global", "alt", "int"}:
            return datum.replace("ground", "AGL")
        return value if axes != _LENGTHS or re.search(rf"(?<![a-z])({OTHER_FRAMES})\b", value, re.I) else ""
    if value in _SURELY_A_UNIT and not _UNIT_HEADING.search(_words(name)):
        return f"perhaps {value}"  # Nothing says what it is the unit of, and no heading with these words is read.
    return value if axis == "z" and value in _SURELY_A_FRAME else ""
