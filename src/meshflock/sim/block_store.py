"""A block store on disk."""

import functools
import hashlib
import sqlite3
import weakref
from pathlib import Path

from meshflock.core.errors import BackendError
from meshflock.dissemination.blocks import Kept

FORMAT = 1
_CACHED_BLOCKS = 64
_TABLES = f"""
    PRAGMA user_version = {FORMAT};
    PRAGMA journal_mode = WAL;
    CREATE TABLE IF NOT EXISTS blocks (handle INTEGER PRIMARY KEY, digest BLOB UNIQUE, block BLOB);
    CREATE TABLE IF NOT EXISTS kept (row, key, generations, own, handle, PRIMARY KEY (row, key)) WITHOUT ROWID;
"""


class DiskStore:
    """Addressed by content, so a block that many hosted UAVs decode is held once."""

    def __init__(self, path: Path | None = None) -> None:
        """With no path it is a temporary file, which goes when the store does."""
        self._database = database = sqlite3.connect(path or "", check_same_thread=False)
        weakref.finalize(self, database.close)
        if (found := self._run("PRAGMA user_version").fetchone()[0]) not in (0, FORMAT):
            raise BackendError(f"{path} has format version {found}, and this meshflock reads {FORMAT}")
        database.executescript(_TABLES)

        @functools.lru_cache(_CACHED_BLOCKS)
        def get(handle: int) -> bytes:
            return bytes(database.execute("SELECT block FROM blocks WHERE handle = ?", (handle,)).fetchone()[0])

        self._get = get

    def put(self, block: bytes) -> int:
        digest = hashlib.sha256(block).digest()
        known = self._run("SELECT handle FROM blocks WHERE digest = ?", digest).fetchone()
        return int(
            known[0] if known else self._run("INSERT INTO blocks VALUES (NULL, ?, ?)", digest, block).lastrowid or 0
        )

    def get(self, handle: int) -> bytes:
        return self._get(handle)

    def remember(self, kept: Kept) -> None:
        self._run("REPLACE INTO kept VALUES (?, ?, ?, ?, ?)", *kept)

    def forget(self, row: int, keys: range) -> None:
        self._run("DELETE FROM kept WHERE row = ? AND key >= ? AND key < ?", row, keys.start, keys.stop)

    def recall(self, rows: range) -> list[Kept]:
        return [
            Kept(*each) for each in self._run("SELECT * FROM kept WHERE row >= ? AND row < ?", rows.start, rows.stop)
        ]

    def commit(self) -> None:
        """Make all so far outlast the process."""
        if self._database.in_transaction:
            self._run("COMMIT")

    def _run(self, statement: str, *values: object) -> sqlite3.Cursor:
        try:
            return self._database.execute(statement, values)
        except sqlite3.Error as error:
            raise BackendError(f"the block store: {error}") from error
