"""The rules for ids and coordinates, whichever kind of file they come from."""

import re
import reprlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from meshflock.core.errors import InputError
from meshflock.scenario.formation import Formation
from meshflock.scenario.limits import MAX_COORDINATE_M, MAX_ID_CHARACTERS, MAX_UAVS

# Stricter than float(), which also takes nan, inf and 1_0.
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)


class Cell(NamedTuple):
    """A value as typed, and the file and place to name if it is wrong."""

    text: str
    place: str


def id_problem(name: str) -> str | None:
    if not name.strip():
        return "the id is empty. Give it a number or a name."
    if len(name) > MAX_ID_CHARACTERS or not name.isprintable():
        return f"{reprlib.repr(name)} cannot be an id. Use up to {MAX_ID_CHARACTERS} printable characters."
    return None


def formation_from(entries: Iterable[Sequence[Cell]], source: str) -> Formation:
    """The formation whose points are these cells of id, x, y and z."""
    place_of: dict[str, str] = {}
    positions = []
    for name, *coordinates in entries:
        if len(place_of) == MAX_UAVS:
            raise InputError(f"{source} lists more than {MAX_UAVS:,} positions, which is the limit. List fewer.")
        if problem := id_problem(name.text):
            raise InputError(f"{name.place}: {problem}")
        if name.text in place_of:
            first = place_of[name.text].removeprefix(f"{source}, ")
            raise InputError(f"{name.place}: the id {name.text!r} is repeated (first at {first}). Rename one of them.")
        place_of[name.text] = name.place
        positions.append([_metres(cell) for cell in coordinates])
    if not positions:
        raise InputError(f"{source} lists no positions. Add at least one.")
    return Formation(tuple(place_of), np.array(positions, np.float64), source)


def _metres(cell: Cell) -> float:
    if not _NUMBER.fullmatch(cell.text):
        found = f"{reprlib.repr(cell.text)} is not a number" if cell.text else "the value is missing"
        raise InputError(f"{cell.place}: {found}. Write metres as a plain number, such as 12.5.")
    if abs(value := float(cell.text)) > MAX_COORDINATE_M:
        raise InputError(
            f"{cell.place}: {value:g} is beyond {MAX_COORDINATE_M:,.0f} m. Give metres from an origin near the swarm."
        )
    return value
