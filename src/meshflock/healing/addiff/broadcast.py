"""Adapted weights as they go on the air: a small difference from the start that every UAV carries.

After the header comes one zlib stream: each transformer weight's change as a signed byte, then the output layer whole.
"""

import struct
import zlib

import numpy as np
from numpy.typing import NDArray

from meshflock.core.arrays import Singles

VERSION = 1
OUTPUT_WEIGHTS = 3 * 256
STEP = np.float32(2.0**-9)  # a power of two, so that every CPU adds the same change
_HEADER = struct.Struct("<BI")  # the version, and a checksum of the start


def representable(start: Singles, weights: Singles) -> Singles:
    """The nearest weights that `decode` can give."""
    return _changed(start, _changes(start, weights), weights[-OUTPUT_WEIGHTS:])


def encode(start: Singles, weights: Singles) -> bytes:
    body = _changes(start, weights).tobytes() + weights[-OUTPUT_WEIGHTS:].astype("<f4").tobytes()
    return _HEADER.pack(VERSION, _checksum(start)) + zlib.compress(body)


def decode(start: Singles, message: bytes) -> Singles:
    """Raises ValueError unless `encode` made the message from this start."""
    if len(message) < _HEADER.size or message[0] != VERSION:
        raise ValueError(f"these are not AdDiff-GT weights of version {VERSION}")
    if _HEADER.unpack_from(message)[1] != _checksum(start):
        raise ValueError("the weights were adapted from another start: the station and the UAVs need the same library")
    changes, stream = len(start) - OUTPUT_WEIGHTS, zlib.decompressobj()
    size = changes + 4 * OUTPUT_WEIGHTS
    try:
        body = stream.decompress(message[_HEADER.size :], size + 1)
    except zlib.error:
        raise ValueError("the weights are damaged") from None
    if len(body) != size or not stream.eof or stream.unused_data:
        raise ValueError("the weights are of the wrong length")
    output = np.frombuffer(body, "<f4", offset=changes)
    if not np.isfinite(output).all():
        raise ValueError("the weights are not finite")
    return _changed(start, np.frombuffer(body, np.int8, changes), output)


def _checksum(start: Singles) -> int:
    return zlib.crc32(start.astype("<f4").tobytes())


def _changes(start: Singles, weights: Singles) -> NDArray[np.int8]:
    return np.asarray(np.rint((weights - start)[:-OUTPUT_WEIGHTS] / STEP).clip(-127, 127), np.int8)


def _changed(start: Singles, changes: NDArray[np.int8], output: Singles) -> Singles:
    return np.concatenate([start[:-OUTPUT_WEIGHTS] + changes * STEP, output], dtype=np.float32)
