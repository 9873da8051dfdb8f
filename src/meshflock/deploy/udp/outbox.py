"""The frames that wait for one channel: urgent ones first, then those whose slot has come, then the rest."""

import heapq
import itertools
import math
import random
from collections import deque

from meshflock.radio.frames import Frame

_URGENT, _SLOTTED, _REST = range(3)
_MOST_BACK_OFFS = 3
_BURST_S = 0.02
"""A process that wakes late may make up for so much of the channel's time at once."""
_ENTRY_BYTES = 200
"""About what it takes to hold a frame, besides its body."""


class Outbox:
    def __init__(self, bit_s: float, most_bytes: int, phase_s: float, guard_s: float, chance: random.Random) -> None:
        """Each of the three queues holds `most_bytes`."""
        self._bit_s, self._most_bytes, self._chance = bit_s, most_bytes, chance
        self._phase_s, self._guard_s = phase_s, guard_s
        self._queues: list[list[tuple[float, int, Frame]]] = [[], [], []]
        self._bytes, self._order = [0, 0, 0], itertools.count()
        self._free_at = self._held_until = -math.inf
        self._back_offs = 0
        self.sealed = deque[bytes]()
        """The remaining parts of a frame. Only urgent frames overtake them."""
        self.late = 0
        """Frames that left after their phase had ended."""

    @property
    def wake(self) -> float:
        urgent, slotted, rest = self._queues
        if urgent or rest or self.sealed:
            return self._free_at
        return max(self._free_at, self._held_until, slotted[0][0]) if slotted else math.inf

    @property
    def has_urgent(self) -> bool:
        return bool(self._queues[_URGENT])

    def put(self, now: float, frame: Frame, slot_at: float | None, urgent: bool, slotted: bool) -> int:
        """Returns how many of the oldest frames had to make room."""
        lane, at = _URGENT if urgent else _REST, now
        if slot_at is not None and not urgent:
            lane, at = _SLOTTED, slot_at + self._guard_s if slotted else now
            if not slotted and not self._queues[lane]:
                self._held_until = now + self._chance.uniform(0, self._phase_s)
        heapq.heappush(self._queues[lane], (at, next(self._order), frame))
        self._bytes[lane] += len(frame.body) + _ENTRY_BYTES
        lost = 0
        while self._bytes[lane] > self._most_bytes:
            self._pop(lane)
            lost += 1
        return lost

    def take(self, now: float, slotted: bool, busy_at: float) -> Frame | None:
        """`busy_at` is when another machine was last heard on the channel."""
        urgent, waiting, rest = self._queues
        if urgent:
            return self._pop(_URGENT)
        if waiting and now >= max(waiting[0][0], self._held_until) and (slotted or self._finds_quiet(now, busy_at)):
            self.late += slotted and now > waiting[0][0] - self._guard_s + self._phase_s
            return self._pop(_SLOTTED)
        return self._pop(_REST) if rest else None

    def charge(self, now: float, datagram: bytes) -> None:
        self._free_at = max(self._free_at, now - _BURST_S) + 8 * len(datagram) / self._bit_s

    def _finds_quiet(self, now: float, busy_at: float) -> bool:
        """Without slots: while others are being heard, wait a random time that doubles, but not for ever."""
        if now - busy_at < self._guard_s and self._back_offs < _MOST_BACK_OFFS:
            self._back_offs += 1
            self._held_until = now + self._phase_s * self._chance.uniform(0.1, 2**self._back_offs)
            return False
        if len(self._queues[_SLOTTED]) == 1:
            self._back_offs = 0
        return True

    def _pop(self, lane: int) -> Frame:
        _, _, frame = heapq.heappop(self._queues[lane])
        self._bytes[lane] -= len(frame.body) + _ENTRY_BYTES
        return frame
