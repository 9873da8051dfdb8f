"""A file as it enters or leaves a UAV."""

from typing import NamedTuple


class Parcel(NamedTuple):
    """A whole file, handed to a UAV or delivered by one."""

    node: int
    name: str
    data: bytes
