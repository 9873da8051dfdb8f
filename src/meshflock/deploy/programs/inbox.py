"""Writes what a UAV receives. A file appears whole or not at all, and never replaces another."""

import itertools
import os
from collections.abc import Iterator
from pathlib import Path

from meshflock.agents.parcel import Parcel
from meshflock.core.pieces import digest_of
from meshflock.results.received import plain_name
from meshflock.scenario.limits import MAX_NAME_BYTES


def _names(name: str) -> Iterator[str]:
    """Two cameras may well both make an IMG_0001.JPG."""
    yield name
    stem, suffix = os.path.splitext(name)  # noqa: PTH122 (Path would drop a final dot)
    for number in itertools.count(2):
        ending = f"~{number}{suffix}".encode()[:64]
        yield (stem.encode()[: MAX_NAME_BYTES - len(ending)] + ending).decode(errors="ignore")


def deliver(parcel: Parcel, inbox: Path, partial: Path) -> None:
    """`partial` is a file on the same disk, outside the inbox. Raises OSError or BackendError."""
    try:
        with partial.open("wb") as file:
            file.writelines(parcel.pieces)
            file.flush()
            os.fsync(file.fileno())
        for path in (inbox / name for name in _names(plain_name(parcel.name))):
            if not os.path.lexists(path):
                partial.replace(path)
                return
            if path.is_file() and path.stat().st_size == parcel.size and digest_of(path) == digest_of(partial):
                return
    finally:
        partial.unlink(missing_ok=True)
