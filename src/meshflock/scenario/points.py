"""The rules for ids and coordinates, whichever kind of file they come from."""

import re
import reprlib
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple, TypeVar

import numpy as np

from meshflock.core.errors import InputError
from meshflock.scenario.formation import Formation
from meshflock.scenario.limits import MAX_COORDINATE_M, MAX_ID_BYTES, MAX_ID_CHARACTERS, MAX_UAVS

Position = TypeVar("Position")

# Stricter than float(), which also takes nan, inf and 1_0.
NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)


class Cell(NamedTuple):
    """A value as typed, and the file and place to name if it is wrong."""

    text: str
    place: str

    def refused(self, expected: str, cure: str) -> InputError:
        found = f"{reprlib.repr(str(self.text))} is not {expected}" if self.text else "the value is missing"
        return InputError(f"{self.place}: {found}. {cure}")


def id_problem(name: str) -> str | None:
    if not name.strip():
        return "the id is empty. Give it a number or a name."
    if len(name) > MAX_ID_CHARACTERS or not name.isprintable():
        return f"{reprlib.repr(name)} cannot be an id. Use up to {MAX_ID_CHARACTERS} printable characters, all visible."
    if len(name.encode()) > MAX_ID_BYTES:
        return f"{reprlib.repr(name)} cannot be an id, since it takes over {MAX_ID_BYTES} bytes. Shorten it."
    return None


def by_id(entries: Iterable[tuple[Cell, Position]], source: str) -> dict[str, Position]:
    """Raises InputError unless there are some, and their ids are valid and differ."""
    place_of: dict[str, str] = {}
    positions: dict[str, Position] = {}
    for (name, place), position in entries:
        if len(positions) == MAX_UAVS:
            raise InputError(f"{source} lists more than {MAX_UAVS:,} positions, which is the limit. List fewer.")
        if problem := id_problem(name):
            raise InputError(f"{place}: {problem}")
        if (look := unicodedata.normalize("NFC", name)) in place_of:
            first = place_of[look].removeprefix(f"{source}, ")
            raise InputError(f"{place}: the id {name!r} is repeated (first at {first}). Rename one of them.")
        place_of[look], positions[str(name)] = place, position
    if not positions:
        raise InputError(f"{source} lists no positions. Add at least one.")
    return positions


def formation_from(entries: Iterable[tuple[Cell, list[float]]], source: str) -> Formation:
    positions = by_id(entries, source)
    return Formation(tuple(positions), np.array(list(positions.values()), np.float64), source)


def metres(cell: Cell, unit_m: float = 1.0) -> float:
    if not NUMBER.fullmatch(cell.text):
        raise cell.refused("a number", "Write a plain number, such as 12.5.")
    if abs(value := float(cell.text) * unit_m) > MAX_COORDINATE_M:
        raise InputError(
            f"{cell.place}: {value:g} is beyond {MAX_COORDINATE_M:,.0f} m. "
            "Give metres from an origin near the swarm, or latitude and longitude."
        )
    return value if unit_m == 1 else round(value, 9)
