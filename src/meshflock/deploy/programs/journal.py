"""How a machine's events reach the station's log: one piece at a time, each repeated until it is acknowledged.

A stream is named by a random number, so a machine that restarts begins another, and a station that restarts asks for
each from its start.
"""

import contextlib
import struct
from collections.abc import Callable

from meshflock.agents.agent import Event
from meshflock.deploy.programs.logbook import Entry
from meshflock.radio.frames import Kind, wrap

PIECE_BYTES = 500
MOST_BYTES = 16 << 20
_HEAD = struct.Struct("<4sI")  # the stream, and where in it the piece starts
_RECEIPT = struct.Struct("<H4sI")  # the node, its stream, and how much of it the station has
_RECEIPTS_A_FRAME = 100
_RECEIPTS_EVERY_S = 0.25
_QUIET_PERIODS = 8
# So that all journals together take under a third of the default ground link.
_TURN_S, _SHORTEST_PERIOD_S = 0.06, 0.5
_DETAILS: dict[str, dict[str, type]] = {
    "corrupt_frame": {},
    "file": {"name": str, "size": int, "key": str},
    "guard": {"text": str},
    "hash_failure": {},
    "holdings": {"is": list},
    "method": {"name": str},
    "model": {"round": int, "partners": list, "left_out": int},
    "notice": {"text": str},
    "shared": {"name": str, "size": int},
    "spare": {},
}


def _period_s(nodes: int) -> float:
    return max(nodes * _TURN_S, _SHORTEST_PERIOD_S)


def _is_sound(event: Event) -> bool:
    """A captured machine may say anything, and a text ends up on the operator's terminal."""
    detail = event.detail
    printable = all(value.isprintable() for value in detail.values() if isinstance(value, str))
    return printable and {key: type(value) for key, value in detail.items()} == _DETAILS.get(event.kind)


class Journal:
    def __init__(self, node: int, nodes: int, entropy: Callable[[int], bytes]) -> None:
        self._node, self._name = node, entropy(4)
        self.period_s = _period_s(nodes)
        self._stream, self._acknowledged, self._sent_at = bytearray(), 0, 0.0

    def add(self, entry: Entry) -> None:
        if len(self._stream) + len(line := entry.encode()) <= MOST_BYTES:
            self._stream += line

    def hear(self, body: bytes) -> None:
        for node, name, offset in _RECEIPT.iter_unpack(body[: len(body) - len(body) % _RECEIPT.size]):
            if (node, name) == (self._node, self._name):
                self._acknowledged = offset

    def due(self, now: float) -> list[bytes]:
        if now < self._sent_at + self.period_s or self._acknowledged >= len(self._stream):
            return []
        self._sent_at, start = now, self._acknowledged
        piece = self._stream[start : start + PIECE_BYTES]
        return [wrap(Kind.JOURNAL, self._node, _HEAD.pack(self._name, start) + piece)]


class _Stream:
    def __init__(self, name: bytes) -> None:
        self.name, self.length, self.unfinished = name, 0, bytearray()


class Journals:
    """The station's end."""

    def __init__(self, station: int, nodes: int, now: float) -> None:
        self._station, self._sent_at, self._heard_at = station, 0.0, now
        self._quiet_s = _QUIET_PERIODS * _period_s(nodes)
        self._streams: dict[int, _Stream] = {}
        self._owed: set[int] = set()

    def are_quiet(self, now: float) -> bool:
        """Whether every machine that can be heard has, in all likelihood, told everything."""
        return now > self._heard_at + self._quiet_s

    def hear(self, now: float, node: int, body: bytes) -> list[Entry]:
        """The entries that this piece completes. A machine speaks only of itself."""
        if len(body) < _HEAD.size:
            return []
        (name, offset), piece, entries = _HEAD.unpack_from(body), body[_HEAD.size :], []
        if node not in self._streams or self._streams[node].name != name:
            self._streams[node] = _Stream(name)
        stream = self._streams[node]
        self._owed.add(node)
        self._heard_at = now
        if offset == stream.length and offset + len(piece) <= MOST_BYTES:
            stream.length += len(piece)
            stream.unfinished += piece
            *lines, stream.unfinished = stream.unfinished.split(b"\n") if b"\n" in piece else [stream.unfinished]
            for line in lines:
                with contextlib.suppress(ValueError, RecursionError):
                    entries.append(Entry.decode(bytes(line)))
        return [entry for entry in entries if entry.event.node == node and _is_sound(entry.event)]

    def due(self, now: float) -> list[bytes]:
        if not self._owed or now < self._sent_at + _RECEIPTS_EVERY_S:
            return []
        nodes = sorted(self._owed)[:_RECEIPTS_A_FRAME]
        self._owed, self._sent_at = self._owed.difference(nodes), now
        receipts = (_RECEIPT.pack(node, self._streams[node].name, self._streams[node].length) for node in nodes)
        return [wrap(Kind.JOURNAL, self._station, b"".join(receipts))]
