"""Where the files that a UAV decoded are kept. Worker processes import this, so it imports nothing heavy."""

from pathlib import Path

from meshflock.core.errors import InputError

_ESCAPES = {ord(character): f"%{ord(character):02X}" for character in "%/\\\0"}


def received_path(folder: Path, id: str, name: str) -> Path:
    """`folder/ID/NAME`, always inside `folder` and different for every id. Nothing is created.

    Raises InputError if `name` is not a single path component.
    """
    if name in ("", "..") or "\0" in name or Path(name).name != name:
        raise InputError(f"{name!r} cannot name a received file. Give it a plain name, with no folder in it.")
    return folder / (id.replace(".", "%2E") if id in (".", "..") else id.translate(_ESCAPES)) / name
