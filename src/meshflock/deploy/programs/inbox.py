"""Writes what a UAV receives. A file appears whole or not at all, and never replaces another."""

import errno
import itertools
import os
import shutil
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from pathlib import Path

from meshflock.agents.parcel import Parcel
from meshflock.core.errors import BackendError
from meshflock.core.pieces import pieces_of
from meshflock.results.received import plain_name
from meshflock.scenario.limits import MAX_NAME_BYTES

BYTES_A_TURN = 1 << 20
_LEAST_BYTES = BYTES_A_TURN // 16
"""What a small file counts as, since waiting for the disk is most of its cost."""
_TURNS_BETWEEN_TRIES = 10


def _names(name: str) -> Iterator[str]:
    """Two cameras may well both make an IMG_0001.JPG."""
    yield name
    stem, suffix = os.path.splitext(name)  # noqa: PTH122 (Path would drop a final dot)
    for number in itertools.count(2):
        ending = f"~{number}{suffix}".encode()[:64]
        yield (stem.encode()[: MAX_NAME_BYTES - len(ending)] + ending).decode(errors="ignore")


def _write(path: Path, pieces: Iterable[bytes]) -> Iterator[int]:
    """Gives the bytes written, each time that they are on the disk."""
    with path.open("wb") as file:
        unsynced = 0
        for piece in itertools.chain(pieces, [None]):
            unsynced += file.write(piece or b"")
            if piece is None or unsynced >= BYTES_A_TURN:
                file.flush()
                os.fsync(file.fileno())
                yield max(unsynced, _LEAST_BYTES)
                unsynced = 0


def _compare(path: Path, other: Path) -> Generator[int, None, bool]:
    """Gives the bytes read as it goes, and returns whether the two are the same."""
    if not path.is_file() or path.stat().st_size != other.stat().st_size:
        return False
    for ours, theirs in zip(pieces_of(path), pieces_of(other), strict=False):
        if ours != theirs:
            return False
        yield len(ours)
    return True


class Inbox:
    """Files wait in a spool while the inbox, which may be a stick that has been pulled out, does not take them."""

    def __init__(self, folder: Path, spool: Path, complain: Callable[[str], None]) -> None:
        self._folder, self._spool, self._complain = folder, spool, complain
        shutil.rmtree(spool, ignore_errors=True)  # An agent that starts delivers all its files again.
        spool.mkdir(parents=True)
        self._deliveries: deque[Iterator[int]] = deque()
        self._serials, self._has_failed = itertools.count(), False

    @property
    def is_busy(self) -> bool:
        return bool(self._deliveries)

    def add(self, parcel: Parcel) -> None:
        self._deliveries.append(self._deliver(parcel))

    def work(self) -> None:
        """Write about BYTES_A_TURN, taking the files by turns. Raises OSError only if the spool's disk fails."""
        done = 0
        while self._deliveries and done < BYTES_A_TURN:
            if (written := next(self._deliveries[0], None)) is None:
                self._deliveries.popleft()
            elif (done := done + written) >= BYTES_A_TURN:
                self._deliveries.rotate(-1)
        self._has_failed &= self.is_busy

    def _deliver(self, parcel: Parcel) -> Iterator[int]:
        yield from _write(spooled := self._spool / str(next(self._serials)), parcel.pieces)
        while True:
            try:
                yield from self._hand_over(spooled, plain_name(parcel.name))
                break
            except (OSError, BackendError) as error:
                if not self._has_failed:
                    self._complain(f"its inbox takes no file for now, so they wait ({error}).")
                self._has_failed = True
            yield from [BYTES_A_TURN] * _TURNS_BETWEEN_TRIES
        spooled.unlink(missing_ok=True)

    def _hand_over(self, spooled: Path, name: str) -> Iterator[int]:
        if not os.path.lexists(self._folder):
            self._folder.mkdir()
        for path in (self._folder / each for each in _names(name)):
            if os.path.lexists(path):
                if (yield from _compare(path, spooled)):
                    return
                continue
            try:
                spooled.replace(path)
            except OSError as error:
                if error.errno != errno.EXDEV:
                    raise
                yield from _write(partial := self._folder / f".partial-{spooled.name}", pieces_of(spooled))
                # Another file may have taken the name meanwhile.
                yield from self._hand_over(partial, name)
                partial.unlink(missing_ok=True)
            return
