"""A file as it enters or leaves a UAV."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from meshflock.dissemination.blocks import Kept


class Parcel(NamedTuple):
    """A file handed to a UAV or delivered by one."""

    node: int
    name: str
    size: int
    pieces: Iterable[bytes]
    """Its content. They are read once, one by one, so that it is never whole in memory."""


class Portion(NamedTuple):
    """Some generations of a file that a UAV is handed a little at a time, so that it never stops listening."""

    node: int
    name: str
    size: int
    stored: Sequence[Kept]
    is_last: bool
