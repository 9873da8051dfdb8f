"""A UAV's files during one flight: its outbox, its block store and its inbox, on a disk that may fill."""

import sqlite3
from collections.abc import Callable, Sequence
from pathlib import Path

from meshflock.agents.parcel import Parcel
from meshflock.core.errors import BackendError
from meshflock.deploy.memory import Memory
from meshflock.deploy.programs.inbox import Inbox
from meshflock.deploy.programs.logbook import free_bytes
from meshflock.deploy.programs.manifest import INBOX, OUTBOX
from meshflock.deploy.programs.outbox import Outbox
from meshflock.sim.block_store import DiskStore

DISK_ERRORS = OSError, sqlite3.Error, BackendError
NO_DISK = Path(":memory:")
_LEAVES_FREE_BYTES = 16 << 20
_MEASURES_EVERY_S = 0.1
_COPIES = 3
"""Of a file that is taken in: the store's journal, the store and the inbox."""


class Depot:
    """Any method may raise one of DISK_ERRORS, after which it is of no use."""

    def __init__(self, bundle: Path, flight: Path, node: int, memory: Memory, complain: Callable[[str], None]) -> None:
        self._inbox, self._flight = Inbox(bundle / INBOX, flight / "files" / "spool", complain), flight
        self.blocks = DiskStore(flight / "files" / "blocks.sqlite")
        self._outbox = Outbox(bundle / OUTBOX, node, memory, complain)
        self._complain, self._measured_at, self._room_bytes = complain, 0.0, 1

    @property
    def has_room(self) -> bool:
        return self._room_bytes > 0

    def take(self, now: float) -> list[Parcel]:
        if now >= self._measured_at + _MEASURES_EVERY_S:
            had_room, self._measured_at = self.has_room, now
            self._room_bytes = (free_bytes(self._flight) - _LEAVES_FREE_BYTES) // _COPIES
            if had_room and not self.has_room:
                self._complain("its disk is nearly full, so it takes no files for now.")
        return self._outbox.take(now, self._room_bytes)

    def keep(self, now: float, taken: Sequence[Parcel], delivered: Sequence[Parcel]) -> None:
        self.blocks.commit()
        if taken:
            self._outbox.stored()
        self._inbox.deliver(now, delivered)
