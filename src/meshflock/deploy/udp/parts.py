"""What does not fit in one datagram goes in parts, each sealed by itself."""

import struct
from collections.abc import Hashable

from meshflock.core.recent import Recent
from meshflock.deploy.security.datagrams import ROOM
from meshflock.radio.frames import MalformedFrameError

_HEAD = struct.Struct("<HBB")  # the whole's serial number, this part's index, and how many there are
_PART_BYTES = ROOM - _HEAD.size
_MOST_PARTS, _MOST_UNFINISHED = 48, 64


class Parts:
    def __init__(self) -> None:
        self._serial = 0
        self._unfinished = Recent[Hashable, dict[int, tuple[bytes, bytes]]](_MOST_UNFINISHED)

    def split(self, whole: bytes) -> list[bytes]:
        self._serial, starts = (self._serial + 1) % 2**16, range(0, len(whole), _PART_BYTES)
        return [
            _HEAD.pack(self._serial, index, len(starts)) + whole[start : start + _PART_BYTES]
            for index, start in enumerate(starts)
        ]

    def join(self, source: Hashable, part: bytes, mark: bytes) -> tuple[bytes, bytes] | None:
        """The whole and its first part's mark, if this part completes it."""
        if len(part) < _HEAD.size:
            raise MalformedFrameError("the part is cut short")
        serial, index, count = _HEAD.unpack_from(part)
        if not index < count <= _MOST_PARTS:
            raise MalformedFrameError("no such part")
        parts = self._unfinished.pop(key := (source, serial, count), {})
        parts[index] = part[_HEAD.size :], mark
        if len(parts) == count:
            return b"".join(parts[each][0] for each in range(count)), parts[0][1]
        self._unfinished[key] = parts
        return None
