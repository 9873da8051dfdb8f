"""A file as it travels: a manifest and the content, cut into generations. The name and hash are coded with the data.

Files go in and out a generation at a time, so none is ever whole in memory.
"""

import hashlib
import math
import struct
from collections.abc import Iterable, Iterator, Sequence

from meshflock.dissemination.blocks import BlockStore, Kept

_MANIFEST = struct.Struct("<32sQH")  # SHA-256 of name and content, content length, name length
INDEX_BITS = 24
"""A generation's key is 39 bits of its file's hash over its index, so equal files on two UAVs are one file."""


class CorruptFileError(ValueError):
    """The decoded bytes are not the file that was sent."""


def _key_of(digest: bytes) -> int:
    return int.from_bytes(digest[:5], "big") >> 1 << INDEX_BITS


def first_key(key: int) -> int:
    """The key of the first generation of the same file."""
    return key >> INDEX_BITS << INDEX_BITS


def packet_count(name: str, size: int, payload_bytes: int) -> int:
    return math.ceil((_MANIFEST.size + len(name.encode()) + size) / payload_bytes)


class Cutter:
    """Stores a file, piece by piece, as generations of at most `width` whole packets."""

    def __init__(self, name: str, payload_bytes: int, width: int, store: BlockStore) -> None:
        self._label, self._payload_bytes, self._step, self._store = (
            name.encode(),
            payload_bytes,
            width * payload_bytes,
            store,
        )
        self._digest, self._size = hashlib.sha256(self._label + b"\0"), 0
        # The first generation opens with the manifest, which is known last, so it stays here to the end.
        self._pending = bytearray(_MANIFEST.size) + self._label
        self._later: list[int] = []

    def feed(self, piece: bytes) -> None:
        self._digest.update(piece)
        self._size += len(piece)
        self._pending += piece
        step, end = self._step, len(self._pending) // self._step * self._step
        self._later += [self._store.put(bytes(self._pending[start : start + step])) for start in range(step, end, step)]
        del self._pending[step:end]

    def finish(self, row: int) -> list[Kept]:
        """All its generations, as this UAV's own."""
        _MANIFEST.pack_into(self._pending, 0, self._digest.digest(), self._size, len(self._label))
        rest = bytes(self._pending) + bytes(-len(self._pending) % self._payload_bytes)
        first, *last = (self._store.put(block) for block in (rest[: self._step], rest[self._step :]) if block)
        key, handles = _key_of(self._digest.digest()), [first, *self._later, *last]
        return [Kept(row, key + index, len(handles), True, handle) for index, handle in enumerate(handles)]


def content(handles: Sequence[int], store: BlockStore) -> Iterator[bytes]:
    _, left, name_size = _MANIFEST.unpack_from(store.get(handles[0]))
    start = _MANIFEST.size + name_size
    for handle in handles:
        piece = store.get(handle)[start : start + left]
        start, left = 0, left - len(piece)
        yield piece


class Check:
    """A file's hash, taken as its generations come in, so that the end of a large one costs no more than the rest."""

    def __init__(self, store: BlockStore, handles: Iterable[int] = ()) -> None:
        self._store, self._digest = store, hashlib.sha256()
        self._expected, self._label, self._size, self._left = b"", b"", 0, 0
        self.handles: list[int] = []
        """Of the generations so far."""
        for handle in handles:
            self.add(handle)

    def add(self, handle: int) -> None:
        block = self._store.get(handle)
        if not self.handles:
            self._expected, self._size, name_size = _MANIFEST.unpack_from(block)
            end, self._left = _MANIFEST.size + name_size, self._size
            self._label, block = block[_MANIFEST.size : end], block[end:]
            self._digest.update(self._label + b"\0")
        self._digest.update(piece := block[: self._left])
        self._left -= len(piece)
        self.handles.append(handle)

    def passed(self, key: int) -> tuple[str, int]:
        """The name and size of the file with this first key. Raises CorruptFileError unless it matches its hash."""
        if self._digest.digest() != self._expected or self._left or _key_of(self._expected) != key:
            raise CorruptFileError
        return self._label.decode(errors="replace"), self._size
