"""Opens users' files, turning every failure into an InputError."""

from pathlib import Path

from meshflock.core.errors import InputError
from meshflock.scenario.limits import MAX_TEXT_BYTES


def readable_size(path: Path, limit: int) -> int:
    """The size of a plain file that can be read and has at most `limit` bytes."""
    try:
        size = path.stat().st_size
        if not path.is_file():
            raise InputError(f"{path} is a {'folder' if path.is_dir() else 'pipe or device'}. Name a plain file.")
        path.open("rb").close()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path and its permissions.") from None
    if size > limit:
        raise InputError(f"{path} has {size:,} bytes, and the limit is {limit:,}. Use a smaller file.")
    return size


def read_text(path: Path) -> str:
    readable_size(path, MAX_TEXT_BYTES)
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8 (in a spreadsheet: CSV UTF-8).") from None
    if not text:
        raise InputError(f"{path} is empty. Save it again.")
    if text.startswith("```"):
        raise InputError(f"{path}, line 1: this is a Markdown code fence. Delete it, and the one at the end.")
    return text
