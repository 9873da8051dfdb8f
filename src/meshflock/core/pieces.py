"""Reading a file that may not fit in memory."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from meshflock.core.errors import BackendError

_PIECE_BYTES = 1 << 20


def pieces_of(path: Path) -> Iterator[bytes]:
    """Raises BackendError."""
    try:
        with path.open("rb") as file:
            while piece := file.read(_PIECE_BYTES):
                yield piece
    except OSError as error:
        raise BackendError(f"{path}: {error.strerror}") from error


def digest_of(path: Path) -> bytes:
    whole = hashlib.sha256()
    for piece in pieces_of(path):
        whole.update(piece)
    return whole.digest()
