"""A file as it travels: a manifest and the content, cut into generations. The name and hash are coded with the data."""

import hashlib
import math
import struct

_MANIFEST = struct.Struct("<32sQH")  # SHA-256 of name and content, content length, name length
_INDEX_BITS = 24
"""A generation's key is 39 bits of its file's hash over its index, so equal files on two UAVs are one file."""


class CorruptFileError(ValueError):
    """The decoded bytes are not the file that was sent."""


def _hash(name: bytes, content: bytes) -> bytes:
    digest = hashlib.sha256(name + b"\0")
    digest.update(content)
    return digest.digest()


def _key_of(digest: bytes) -> int:
    return int.from_bytes(digest[:5], "big") >> 1 << _INDEX_BITS


def first_key(key: int) -> int:
    """The key of the first generation of the same file."""
    return key >> _INDEX_BITS << _INDEX_BITS


def packet_count(name: str, size: int, payload_bytes: int) -> int:
    return math.ceil((_MANIFEST.size + len(name.encode()) + size) / payload_bytes)


def split(name: str, content: bytes, payload_bytes: int, width: int) -> dict[int, bytes]:
    """The file's generations by key, each of at most `width` whole packets."""
    label = name.encode()
    digest = _hash(label, content)
    whole = _MANIFEST.pack(digest, len(content), len(label)) + label + content
    whole = whole.ljust(packet_count(name, len(content), payload_bytes) * payload_bytes, b"\0")
    step = width * payload_bytes
    return {_key_of(digest) + start // step: whole[start : start + step] for start in range(0, len(whole), step)}


def join(key: int, generations: list[bytes]) -> tuple[str, bytes]:
    """The name and content of the file with this first key, checked against the hash."""
    whole = b"".join(generations)
    digest, size, name_size = _MANIFEST.unpack_from(whole)
    start = _MANIFEST.size + name_size
    label, content = whole[_MANIFEST.size : start], whole[start : start + size]
    if _hash(label, content) != digest or _key_of(digest) != key:
        raise CorruptFileError
    return label.decode(errors="replace"), content
