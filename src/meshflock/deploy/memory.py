"""The little that a deployed program must remember across a restart."""

import contextlib
import os
from pathlib import Path

from meshflock.core.atomic import replacing


class Memory:
    """Named values, each written whole. With no folder they last as long as this object."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder
        paths = folder.glob("[!.]*") if folder else ()
        self._values = {path.name: path.read_bytes() for path in paths if path.is_file()}

    def read(self, name: str) -> bytes | None:
        return self._values.get(name)

    def write(self, name: str, value: bytes) -> bool:
        """Returns False if the disk refused it. Never raises: a full disk must not stop a flight."""
        self._values[name] = value
        if self._folder:
            try:
                self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                with replacing(self._folder / name) as file:
                    os.fchmod(file.fileno(), 0o600)
                    file.write(value)
                    file.flush()
                    os.fsync(file.fileno())
            except OSError:
                return False
        return True

    def spoil(self, name: str) -> None:
        """Keep a restart from reading a value that is out of date."""
        if self._folder:
            with contextlib.suppress(OSError):
                (self._folder / name).unlink()
