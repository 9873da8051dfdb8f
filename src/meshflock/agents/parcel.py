"""A file as it enters or leaves a UAV."""

from collections.abc import Iterable
from typing import NamedTuple


class Parcel(NamedTuple):
    """A file handed to a UAV or delivered by one."""

    node: int
    name: str
    size: int
    pieces: Iterable[bytes]
    """Its content. They are read once, one by one, so that it is never whole in memory."""
