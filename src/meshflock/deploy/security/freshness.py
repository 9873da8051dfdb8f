"""Why a replay fails: all that is sent is stamped, only a recent stamp is taken, and what was taken is remembered."""

import math

from meshflock.deploy.memory import Memory
from meshflock.deploy.security.datagrams import RefusedError, decode_stamp, encode_stamp

FRESH_S = 2.0
"""How far a datagram's stamp may be from its receiver's link time."""
MOST_REMEMBERED = 50_000
_NOTE_EVERY_S = 5.0
_NOTE_NAME = "link-time-1"


class LinkTime:
    """The station's clock, as far as this machine has had it proved. Until then, its own."""

    def __init__(self, memory: Memory, now: float) -> None:
        self._memory, self._started, self._note_at = memory, now, now
        reached = decode_stamp(note) / 1000 if (note := memory.read(_NOTE_NAME)) else now
        self._offset_s = reached + _NOTE_EVERY_S - now if reached > now else 0.0
        """Link time less this machine's. A clock that went back over a restart does not take link time with it."""

    def stamp(self, now: float) -> int:
        return math.floor((now + self._offset_s) * 1000)

    def is_fresh(self, now: float, stamp: int, lasts_s: float = FRESH_S) -> bool:
        """Nothing from before this program started is: it may have been taken then."""
        age_s = now + self._offset_s - stamp / 1000
        return -FRESH_S <= age_s <= lasts_s and age_s <= now - self._started + 0.001

    def confine(self, now: float, stamp: int, within_s: float) -> None:
        """The station gave this stamp at most `within_s` ago. Link time moves no further than that proves it must."""
        least_s = stamp / 1000 - now
        self._offset_s = min(max(self._offset_s, least_s), least_s + within_s + 0.001)

    def note(self, now: float) -> None:
        """Call this only while link time is known to be right."""
        if now >= self._note_at:
            self._note_at = now + _NOTE_EVERY_S
            self._memory.write(_NOTE_NAME, encode_stamp(self.stamp(now)))


class Taken:
    """The marks of what was taken, kept while it is fresh.

    A mark is a tag or a signature, not a counter: one who holds the swarm key could run another's counter ahead, and so
    silence it.
    """

    def __init__(self, lasts_s: float = FRESH_S) -> None:
        self._lasts_s, self._count = lasts_s, 0
        self._by_second: dict[int, set[bytes]] = {}

    def holds(self, stamp: int, mark: bytes) -> bool:
        return mark in self._by_second.get(stamp // 1000, ())

    def add(self, present: int, stamp: int, mark: bytes) -> None:
        """`present` is the stamp of this moment."""
        marks = self._by_second.get(stamp // 1000)
        if marks is not None and mark in marks:
            raise RefusedError("replayed")
        if marks is None or self._count >= MOST_REMEMBERED:
            for second in [second for second in self._by_second if second + 2 + self._lasts_s < present / 1000]:
                self._count -= len(self._by_second.pop(second))
            if self._count >= MOST_REMEMBERED:
                raise RefusedError("flood")
            marks = self._by_second.setdefault(stamp // 1000, set())
        marks.add(mark)
        self._count += 1
