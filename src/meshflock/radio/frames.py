"""The envelope of every frame: version, kind, sender, body, CRC-32."""

import enum
import struct
import zlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from meshflock.core.arrays import Ints
from meshflock.radio.traffic import Heard

VERSION = 1
_HEADER = struct.Struct("<BBH")
_CHECK = struct.Struct("<I")
LINK_RESERVE = 28
"""Bytes of every frame's airtime that are kept for the link's nonce and authentication tag."""
OVERHEAD = _HEADER.size + _CHECK.size + LINK_RESERVE


class Kind(enum.IntEnum):
    BEACON = 1
    PACKET = 2
    STATUS = 3
    CALL = 4
    ORDER = 5
    WAYPOINT = 6
    MODEL = 7
    REPORT = 8
    WEIGHTS = 9
    SNAPSHOT = 10
    POSITION = 11
    PASSED = 12
    RELAYING = 13
    LAND = 14
    INSTRUCTION = 15
    TELEMETRY = 16
    JOURNAL = 17
    KEY = 18
    PROBE = 19
    SOUNDING = 20


_KINDS = frozenset(Kind)


class MalformedFrameError(ValueError):
    """The bytes are not a frame of this version. Agents drop such a frame."""


class Frame(NamedTuple):
    kind: int
    sender: int
    body: bytes


UNREADABLE = Frame(0, 2**16, b"")
"""Of no kind and from no node."""


def wrap(kind: int, sender: int, body: bytes) -> bytes:
    content = _HEADER.pack(VERSION, kind, sender) + body
    return content + _CHECK.pack(zlib.crc32(content))


def unwrap(frame: bytes) -> Frame:
    content, check = frame[: -_CHECK.size], frame[-_CHECK.size :]
    if len(content) < _HEADER.size or _CHECK.pack(zlib.crc32(content)) != check:
        raise MalformedFrameError("the frame is cut short or fails its CRC")
    version, kind, sender = _HEADER.unpack_from(content)
    if version != VERSION or kind not in _KINDS:
        raise MalformedFrameError(f"version {version}, kind {kind} is not known")
    return Frame(kind, sender, content[_HEADER.size :])


def kind_of(frame: bytes) -> int:
    return frame[1]


def bytes_on_air(frame: bytes) -> int:
    return len(frame) + LINK_RESERVE


def each_frame(heard: Heard, first_node: int) -> Iterator[tuple[Frame, Ints]]:
    """Every frame once, with its hearers counted from `first_node`. One that is not sound comes as UNREADABLE."""
    if not heard:
        return
    hearers, start = heard.node - first_node, 0
    for frame, end in zip(heard.frames, np.bincount(heard.frame).cumsum().tolist(), strict=False):
        try:
            opened = unwrap(frame)
        except MalformedFrameError:
            opened = UNREADABLE
        yield opened, hearers[start:end]
        start = end
