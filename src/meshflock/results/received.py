"""Where the files that a UAV decoded are kept. Worker processes import this, so it imports nothing heavy."""

from pathlib import Path
from urllib.parse import quote

from meshflock.core.errors import InputError
from meshflock.scenario.limits import MAX_NAME_BYTES

_ESCAPES = {ord(character): f"%{ord(character):02X}" for character in "%/\\\0"}


def received_path(folder: Path, id: str, name: str) -> Path:
    """`folder/ID/NAME`, always inside `folder` and different for every id. Nothing is created.

    Raises InputError if `name` is not a single path component.
    """
    if not _is_plain(name):
        raise InputError(f"{name!r} cannot name a received file. Give it a plain name, with no folder in it.")
    return folder / folder_name(id) / name


def folder_name(id: str) -> str:
    return id.replace(".", "%2E") if id in (".", "..") else id.translate(_ESCAPES)


def plain_name(name: str) -> str:
    """A name comes over the air, so one that is not a plain file name is escaped, not trusted."""
    fits = _is_plain(name) and len(name.encode()) <= MAX_NAME_BYTES
    return name if fits else f"renamed-{quote(name, safe='')}"[:MAX_NAME_BYTES]


def _is_plain(name: str) -> bool:
    return name not in ("", "..") and "\0" not in name and Path(name).name == name
