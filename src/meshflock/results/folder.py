"""The results folder: reserved before a run, and filled after it."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from meshflock.core.errors import InputError
from meshflock.results.bag import write_bag
from meshflock.results.recording import Recording
from meshflock.results.report import write_report
from meshflock.results.summary import Summary
from meshflock.results.tracks import write_tracks

SUMMARY, TRACKS, BAG, REPORT, RECEIVED = "summary.json", "tracks.csv", "run.mcap", "report.html", "received"

_claims: dict[Path, ExitStack] = {}


def claim(out: Path, overwrite: bool) -> None:
    """Create `out` and keep other runs from it until `write_results`, `release` or the end of this process.

    Raises InputError if it cannot be written, is in use, or holds earlier results and `overwrite` is not set.
    """
    try:
        with ExitStack() as held:
            out.mkdir(parents=True, exist_ok=True)
            # The kernel drops this lock however the process ends, so a crash leaves nothing to clear away.
            descriptor = os.open(out, os.O_RDONLY)
            held.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            held.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)  # A forked child may still hold the descriptor.
            tempfile.TemporaryFile(dir=out).close()
            _clear(out, overwrite)
            _claims[out.resolve()] = held.pop_all()
    except BlockingIOError:
        raise InputError(f"another run is writing to {out}. Wait for it to end, or choose another --out.") from None
    except OSError as error:
        raise InputError(f"cannot write results to {out}: {error.strerror}. Choose another --out.") from None


def release(out: Path) -> None:
    """Give up this process's claim on `out`, if it has one."""
    if held := _claims.pop(out.resolve(), None):
        held.close()


def write_results(out: Path, recording: Recording, summary: Summary) -> None:
    """Write the four result files, each whole or not at all, then release the folder."""
    try:
        with _replacing(out / SUMMARY) as file:
            file.write(f"{summary.model_dump_json(indent=2)}\n".encode())
        with _replacing(out / TRACKS) as file:
            write_tracks(file, recording)
        with _replacing(out / BAG) as file:
            write_bag(file, recording)
        with _replacing(out / REPORT) as file:
            write_report(file, recording, summary)
    finally:
        release(out)


def _clear(out: Path, overwrite: bool) -> None:
    earlier = [out / name for name in (SUMMARY, TRACKS, BAG, REPORT, RECEIVED) if os.path.lexists(out / name)]
    if earlier and not overwrite:
        raise InputError(
            f"{out} holds earlier results ({', '.join(path.name for path in earlier)}). "
            "Choose another --out, or pass --overwrite to replace them."
        )
    for path in earlier:
        if path.name == RECEIVED and path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
