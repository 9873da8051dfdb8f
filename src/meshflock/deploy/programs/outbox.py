"""Finds the files in a UAV's outbox that are new and whole."""

import fcntl
import hashlib
import os
import signal
import stat
from collections.abc import Callable, Sequence
from pathlib import Path

from meshflock.agents.parcel import Parcel
from meshflock.core.errors import InputError
from meshflock.core.pieces import pieces_of
from meshflock.deploy.memory import Memory
from meshflock.scenario.events import require_safe_name
from meshflock.scenario.limits import MAX_FILE_BYTES
from meshflock.scenario.scenario import SharedFile

SCAN_EVERY_S = 0.5
_MARK_BYTES = 8


def require_visible_name(name: str) -> None:
    require_safe_name(name)
    if name.startswith("."):
        raise InputError(f"an outbox passes over hidden files such as {name!r}. Give it another name.")


def require_shareable(files: Sequence[SharedFile]) -> None:
    """Raise InputError unless an outbox would take each of them."""
    for file in files:
        require_visible_name(file.name)


def _is_being_written(path: Path) -> bool:
    """Linux grants a read lease only on a file that nobody has open for writing, and only to its owner."""
    try:
        with path.open("rb") as file:
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # The usual SIGIO would end the process.
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _looks(path: Path) -> tuple[bytes, int] | None:
    """A mark that changes with the file, and its size; None if it is gone."""
    try:
        status = path.lstat()
    except OSError:
        return None
    version = (status.st_size, status.st_ctime_ns) if stat.S_ISREG(status.st_mode) else ()
    return hashlib.blake2b(os.fsencode(f"{path.name}/{version}"), digest_size=_MARK_BYTES).digest(), status.st_size


class Outbox:
    def __init__(self, folder: Path, node: int, memory: Memory, complain: Callable[[str], None]) -> None:
        self._folder, self._node, self._memory, self._complain = folder, node, memory, complain
        marks = memory.read("shared") or b""
        self._done = {marks[start : start + _MARK_BYTES] for start in range(0, len(marks), _MARK_BYTES)}
        self._seen, self._too_large = set[bytes](), set[bytes]()
        self._ready: list[tuple[bytes, Path, int]] = []
        self._scanned_at = 0.0

    def take(self, now: float, room_bytes: int) -> Parcel | None:
        """A file for which there is room. Call `stored` once the agent has all of it."""
        if not self._ready and now >= self._scanned_at + SCAN_EVERY_S:
            self._scanned_at = now
            self._scan()
        while self._ready:
            mark, path, size = self._ready.pop(0)
            if _looks(path) != (mark, size):
                continue
            if problem := _problem_with(path, size):  # First, since opening a pipe would never return.
                self._done.add(mark)
                self._complain(f"{path.name!r} in the outbox is not shared: {problem}")
            elif size > room_bytes:
                if mark not in self._too_large:
                    self._complain(f"{path.name!r} in the outbox waits until the disk has room for three of it.")
                self._too_large.add(mark)
            elif not _is_being_written(path):
                self._done.add(mark)
                return Parcel(self._node, path.name, size, pieces_of(path))
        return None

    def has_changed(self, name: str) -> bool:
        """Since it was taken. One that has been removed was still read whole."""
        return (looks := _looks(self._folder / name)) is not None and looks[0] not in self._done

    def stored(self) -> None:
        self._memory.write("shared", b"".join(sorted(self._done)))

    def _scan(self) -> None:
        """A file is ready once it looks the same in two scans."""
        found = {looks[0]: (path, looks[1]) for path in sorted(self._folder.glob("[!.]*")) if (looks := _looks(path))}
        self._ready = [(mark, *file) for mark, file in found.items() if mark in self._seen and mark not in self._done]
        self._seen = set(found)
        self._done &= self._seen
        self._too_large &= self._seen


def _problem_with(path: Path, size: int) -> str | None:
    # Following a link could send the keys to the whole swarm.
    if path.is_symlink() or not path.is_file():
        return "it is a folder, a link or a pipe. Put plain files there."
    if size > MAX_FILE_BYTES:
        return f"it has over {MAX_FILE_BYTES:,} bytes. Split it."
    if not os.access(path, os.R_OK):
        return "this program may not read it. Change its permissions."
    try:
        require_safe_name(path.name)
    except InputError:
        return "its name has a backslash or a character that cannot be printed. Rename it."
    return None
