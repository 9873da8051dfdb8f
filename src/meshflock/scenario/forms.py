"""The forms in which a scenario may write its formation, devices and places."""

import difflib
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import Discriminator, Field, Tag

from meshflock.scenario.fields import (
    Coordinate,
    Count,
    FilePath,
    Id,
    Point,
    Positive,
    Section,
    Seed,
)
from meshflock.scenario.limits import MAX_UAVS

Written = TypeVar("Written")

# Pydantic puts these into an error's keys, so they are ones that nobody would type.
IN_FILE, IN_PLACE = "<in a file>", "<in place>"
OrFile = Annotated[
    Annotated[Written, Tag(IN_PLACE)] | Annotated[FilePath, Tag(IN_FILE)],
    Discriminator(lambda written: IN_FILE if isinstance(written, str | Path) else IN_PLACE),
]


class Scattered(Section):
    """UAVs drawn uniformly over a square, connected at the radio's range."""

    count: Count
    density_per_km2: Positive = 200.0
    height_m: tuple[Coordinate, Coordinate] = (30.0, 60.0)
    """The lowest and the highest."""
    seed: Seed | None = None
    """By default the scenario's."""


class Grid(Section):
    """A level grid of UAVs."""

    grid: tuple[Count, Count]
    """Columns (east) and rows (north)."""
    spacing_m: Positive
    height_m: Coordinate = 30.0


class Listed(Section):
    """Positions written in the scenario itself."""

    positions: Annotated[dict[Id, Point], Field(min_length=1, max_length=MAX_UAVS)]
    """Each id's east, north and up in metres."""


def form_of_formation(written: Any) -> str:
    """Which form is meant, even with a key misspelt, so that errors speak of that form alone."""
    if isinstance(written, dict):
        for form, key in (("Listed", "positions"), ("Grid", "grid"), ("Grid", "spacing_m")):
            if difflib.get_close_matches(key, [str(name) for name in written], cutoff=0.7):
                return form
        return "Scattered"
    return "Path" if isinstance(written, str | Path) else type(written).__name__


def form_of_devices(written: Any) -> str:
    return "Listed" if isinstance(written, dict) else form_of_formation(written)
