"""Reserving a folder for one run's results."""

import fcntl
import itertools
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from meshflock.core.errors import InputError


@contextmanager
def locked(folder: Path, refusal: str) -> Iterator[None]:
    """Create the folder and keep it to this process. Raises InputError with `refusal` if another has it."""
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as held:
        # The kernel drops this lock however the process ends, so a crash leaves nothing to clear away.
        descriptor = os.open(folder, os.O_RDONLY)
        held.callback(os.close, descriptor)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(refusal) from None
        held.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)  # A forked child may still hold the descriptor.
        yield


@contextmanager
def claimed(out: Path, results: Sequence[str] = (), overwrite: bool = False) -> Iterator[None]:
    """Create `out` and keep other runs from it. `results` name what the run will write; a folder's name ends in `/`.

    Raises InputError if it cannot be written, is in use, or holds earlier results and `overwrite` is not set.
    """
    with ExitStack() as held:
        try:
            in_use = f"another run is writing to {out}. Wait for it to end, or choose another --out."
            held.enter_context(locked(out, in_use))
            tempfile.TemporaryFile(dir=out).close()
            _clear(out, [name for name in results if os.path.lexists(out / name)], overwrite)
        except OSError as error:
            raise InputError(f"cannot write results to {out}: {error.strerror}. Choose another --out.") from None
        yield


def _clear(out: Path, earlier: list[str], overwrite: bool) -> None:
    if earlier and not overwrite:
        raise InputError(
            f"{out} holds earlier results ({', '.join(earlier)}). "
            "Choose another --out, or pass --overwrite to replace them."
        )
    for name in earlier:
        if name.endswith("/") and (out / name).is_dir() and not (out / name).is_symlink():
            shutil.rmtree(out / name)
        else:
            (out / name).unlink()


def unused(folder: Path) -> Path:
    """This folder, or if it exists the first of NAME-2, NAME-3 and so on that does not."""
    others = (folder.with_name(f"{folder.name}-{number}") for number in itertools.count(2))
    return next(each for each in itertools.chain([folder], others) if not each.exists())
