"""A machine's log of one flight: lines of JSON, from which the station's results are written."""

import base64
import contextlib
import json
import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from meshflock.agents.agent import Event
from meshflock.core.errors import InputError
from meshflock.deploy.programs.manifest import LOGS

FORMAT = 1
LEAVES_FREE_BYTES = 64 << 20
"""Of the disk, for files and for what a restart needs."""
_HEAD = json.dumps({"meshflock_log": FORMAT}).encode() + b"\n"


class Entry(NamedTuple):
    t: float
    """By the shared clock."""
    event: Event

    def encode(self) -> bytes:
        kind, node, detail, data = self.event
        fields = [round(self.t, 3), kind, node, detail, base64.b64encode(data).decode()]
        return json.dumps(fields, separators=(",", ":")).encode() + b"\n"

    @classmethod
    def decode(cls, line: bytes) -> "Entry":
        """Raises ValueError."""
        fields: Any = json.loads(line)
        match fields:
            case [int() | float() as t, str(kind), int(node), dict(detail), str(data)] if abs(t) < 1e11:
                return cls(t, Event(kind, node, detail, base64.b64decode(data)))
        raise ValueError("not an entry")


def free_bytes(folder: Path) -> int:
    disk = os.statvfs(folder)
    return disk.f_bavail * disk.f_frsize


def log_path(bundle: Path, epoch: float) -> Path:
    return bundle / LOGS / time.strftime("%Y%m%d-%H%M%S.jsonl", time.gmtime(epoch))


class Logbook:
    """Nothing here raises for want of disk."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.full = False
        """Whether the last entries were left out."""
        # A crash may have cut the last line short.
        self._opening = b"\n" if path.exists() else _HEAD

    def write(self, entries: Sequence[Entry]) -> None:
        try:
            self.path.parent.mkdir(exist_ok=True)
            self.full = free_bytes(self.path.parent) < LEAVES_FREE_BYTES
            if not self.full:
                with self.path.open("ab") as file:
                    file.write(self._opening + b"".join(entry.encode() for entry in entries))
                self._opening = b""
        except OSError:
            self.full, self._opening = True, self._opening or b"\n"


class Reader:
    """Follows a log that may still be growing."""

    def __init__(self, path: Path) -> None:
        self._path, self._offset = path, 0

    def news(self) -> Iterator[Entry]:
        """Lines that a crash or a full disk cut short are passed over."""
        with contextlib.suppress(FileNotFoundError), self._path.open("rb") as file:
            file.seek(self._offset)
            while (line := file.readline()).endswith(b"\n"):
                if not self._offset and line != _HEAD and line.startswith(b"{") and line.endswith(b"}\n"):
                    raise InputError(f"{self._path} is not a log of format {FORMAT}. Use the meshflock that wrote it.")
                self._offset += len(line)
                with contextlib.suppress(ValueError):
                    yield Entry.decode(line)
