"""A file as it travels: a manifest and the content, cut into generations. The name and hash are coded with the data.

Files go in and out a generation at a time, so none is ever whole in memory.
"""

import hashlib
import math
import struct
from collections.abc import Iterable, Iterator, Sequence

from meshflock.dissemination.blocks import BlockStore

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


def split(
    name: str, pieces: Iterable[bytes], payload_bytes: int, width: int, store: BlockStore
) -> tuple[int, list[int]]:
    """Store the file as generations of at most `width` whole packets. Returns the first one's key, and all handles."""
    label, step = name.encode(), width * payload_bytes
    digest, size = hashlib.sha256(label + b"\0"), 0

    def generations() -> Iterator[bytes]:
        nonlocal size
        pending = bytearray(_MANIFEST.size) + label
        for piece in pieces:
            digest.update(piece)
            size += len(piece)
            pending += piece
            while len(pending) >= step:
                yield bytes(pending[:step])
                del pending[:step]
        if pending:
            yield bytes(pending) + bytes(-len(pending) % payload_bytes)

    # The first generation opens with the manifest, which is known last.
    blocks = generations()
    first, handles = next(blocks), [store.put(block) for block in blocks]
    manifest = _MANIFEST.pack(digest.digest(), size, len(label))
    return _key_of(digest.digest()), [store.put(manifest + first[_MANIFEST.size :]), *handles]


def content(handles: Sequence[int], store: BlockStore) -> Iterator[bytes]:
    _, left, name_size = _MANIFEST.unpack_from(store.get(handles[0]))
    start = _MANIFEST.size + name_size
    for handle in handles:
        piece = store.get(handle)[start : start + left]
        start, left = 0, left - len(piece)
        yield piece


def checked(key: int, handles: Sequence[int], store: BlockStore) -> tuple[str, int]:
    """The name and size of the file with this first key. Raises CorruptFileError unless it matches its hash."""
    head = store.get(handles[0])
    expected, size, name_size = _MANIFEST.unpack_from(head)
    label = head[_MANIFEST.size : _MANIFEST.size + name_size]
    digest, found = hashlib.sha256(label + b"\0"), 0
    for piece in content(handles, store):
        digest.update(piece)
        found += len(piece)
    if digest.digest() != expected or found != size or _key_of(expected) != key:
        raise CorruptFileError
    return label.decode(errors="replace"), size
