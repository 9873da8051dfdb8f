"""Writes what a UAV receives. A file appears whole or not at all, and never replaces another."""

import errno
import itertools
import os
import shutil
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from meshflock.agents.parcel import Parcel
from meshflock.core.errors import BackendError
from meshflock.core.pieces import digest_of, pieces_of
from meshflock.results.received import plain_name
from meshflock.scenario.limits import MAX_NAME_BYTES

_TRIES_EVERY_S = 5.0


def _names(name: str) -> Iterator[str]:
    """Two cameras may well both make an IMG_0001.JPG."""
    yield name
    stem, suffix = os.path.splitext(name)  # noqa: PTH122 (Path would drop a final dot)
    for number in itertools.count(2):
        ending = f"~{number}{suffix}".encode()[:64]
        yield (stem.encode()[: MAX_NAME_BYTES - len(ending)] + ending).decode(errors="ignore")


def _write(path: Path, pieces: Iterable[bytes]) -> None:
    with path.open("wb") as file:
        file.writelines(pieces)
        file.flush()
        os.fsync(file.fileno())


class Inbox:
    """Files wait in a spool while the inbox, which may be a stick that has been pulled out, does not take them."""

    def __init__(self, folder: Path, spool: Path, complain: Callable[[str], None]) -> None:
        self._folder, self._spool, self._complain = folder, spool, complain
        shutil.rmtree(spool, ignore_errors=True)  # An agent that starts delivers all its files again.
        spool.mkdir(parents=True)
        self._waiting: deque[tuple[Path, str]] = deque()
        self._serials, self._failed_at = itertools.count(), 0.0

    def deliver(self, now: float, parcels: Iterable[Parcel]) -> None:
        """Also tries again those that wait. Raises OSError only if the spool's disk fails."""
        for parcel in parcels:
            _write(spooled := self._spool / str(next(self._serials)), parcel.pieces)
            self._waiting.append((spooled, plain_name(parcel.name)))
        while self._waiting and now >= self._failed_at + _TRIES_EVERY_S:
            try:
                self._hand_over(*self._waiting[0])
            except (OSError, BackendError) as error:
                if not self._failed_at:
                    self._complain(f"its inbox takes no file for now, so they wait ({error}).")
                self._failed_at = now
                self._waiting.rotate(-1)
            else:
                self._waiting.popleft()[0].unlink(missing_ok=True)
                self._failed_at *= bool(self._waiting)

    def _hand_over(self, spooled: Path, name: str) -> None:
        if not os.path.lexists(self._folder):
            self._folder.mkdir()
        for path in (self._folder / each for each in _names(name)):
            if not os.path.lexists(path):
                break
            if (
                path.is_file()
                and path.stat().st_size == spooled.stat().st_size
                and digest_of(path) == digest_of(spooled)
            ):
                return
        try:
            spooled.replace(path)
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
            _write(partial := self._folder / ".partial", pieces_of(spooled))
            partial.replace(path)
