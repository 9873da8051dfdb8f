"""A UAV's files during one flight: its outbox, its block store and its inbox, on a disk that may fill.

Each is worked on a little at a time. A UAV that stopped for a large file would be held lost.
"""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from meshflock.agents.agent import Event, Outputs
from meshflock.agents.parcel import Parcel, Portion
from meshflock.agents.swarm.sharing import file_bytes_a_packet
from meshflock.core.arrays import Ints
from meshflock.core.errors import BackendError
from meshflock.deploy.memory import Memory
from meshflock.deploy.programs.bundle import Bundle
from meshflock.deploy.programs.inbox import BYTES_A_TURN, Inbox
from meshflock.deploy.programs.logbook import free_bytes
from meshflock.deploy.programs.manifest import INBOX, OUTBOX
from meshflock.deploy.programs.outbox import Outbox
from meshflock.dissemination.files import Cutter
from meshflock.dissemination.spreader import GENERATION_PACKETS
from meshflock.sim.block_store import DiskStore

DISK_ERRORS = OSError, sqlite3.Error, BackendError
NO_DISK = Path(":memory:")
_LEAVES_FREE_BYTES = 16 << 20
_TURN_S = 0.1
_COPIES = 3
"""Of a file that is taken in: in the store, the spool and the inbox."""


class Depot:
    """Any method may raise one of DISK_ERRORS, after which it is of no use."""

    def __init__(self, bundle: Bundle, flight: Path, memory: Memory, complain: Callable[[str], None]) -> None:
        self._inbox, self._flight = Inbox(bundle.folder / INBOX, flight / "files" / "spool", complain), flight
        self.blocks = DiskStore(flight / "files" / "blocks.sqlite")
        self._outbox = Outbox(bundle.folder / OUTBOX, bundle.node, memory, complain)
        self._payload_bytes = file_bytes_a_packet(bundle.scenario.settings.radio.frame_bytes)
        self._complain, self._turn_at, self._room_bytes = complain, 0.0, 1
        self._intake: Iterator[list[Portion]] = iter(())
        self._events: list[Event] = []
        self._holdings: Ints | None = None

    @property
    def has_room(self) -> bool:
        return self._room_bytes > 0

    def take(self, now: float) -> list[Portion]:
        """Do a turn's work if one is due. Returns what is for the agent."""
        if now < self._turn_at + _TURN_S:
            return []
        had_room, self._turn_at = self.has_room, now
        self._room_bytes = (free_bytes(self._flight) - _LEAVES_FREE_BYTES) // _COPIES
        if had_room and not self.has_room:
            self._complain("its disk is nearly full, so it takes no files for now.")
        self._inbox.work()
        if (portions := next(self._intake, None)) is None and (parcel := self._outbox.take(now, self._room_bytes)):
            self._intake = self._take_in(parcel)
            portions = next(self._intake, None)
        return portions or []

    def keep(self, taken: Sequence[Portion], out: Outputs) -> None:
        """After the agent's step. What it says of its files is held back until they are in the inbox."""
        self.blocks.commit()
        if any(portion.is_last for portion in taken):
            self._outbox.stored()
        for parcel in out.delivered:
            self._inbox.add(parcel)
        self._events += [event for event in out.events if event.kind in ("shared", "file")]
        self._holdings = self._holdings if out.holdings is None else out.holdings
        out.events, out.holdings = [event for event in out.events if event.kind not in ("shared", "file")], None
        if not self._inbox.is_busy:
            out.events, out.holdings, self._events, self._holdings = out.events + self._events, self._holdings, [], None

    def _take_in(self, parcel: Parcel) -> Iterator[list[Portion]]:
        cutter, size = Cutter(parcel.name, self._payload_bytes, GENERATION_PACKETS, self.blocks), 0
        for piece in parcel.pieces:
            if size:
                yield []
            cutter.feed(piece)
            size += len(piece)
        if self._outbox.has_changed(parcel.name):  # The outbox will find it again.
            return
        stored, step = cutter.finish(parcel.node), max(BYTES_A_TURN // (GENERATION_PACKETS * self._payload_bytes), 1)
        for start in range(0, len(stored), step):
            yield [Portion(parcel.node, parcel.name, size, stored[start : start + step], start + step >= len(stored))]
