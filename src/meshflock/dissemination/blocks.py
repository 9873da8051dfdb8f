"""Where whole generations live. The back end supplies the store, so agents do no I/O, and it outlives a restart."""

from typing import NamedTuple, Protocol


class Kept(NamedTuple):
    """A generation that a UAV has in whole."""

    row: int
    key: int
    generations: int
    """Of its file."""
    own: bool
    """Whether the UAV is the file's source."""
    handle: int


class BlockStore(Protocol):
    def put(self, block: bytes) -> int:
        """Keep a block, and return the handle that gets it back. It is never 0."""

    def get(self, handle: int) -> bytes: ...

    def remember(self, kept: Kept) -> None: ...

    def forget(self, row: int, keys: range) -> None: ...

    def recall(self, rows: range) -> list[Kept]:
        """All that is remembered of these UAVs."""
