"""The files that cases read. They are read once, at the start, and every worker gets a copy."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from meshflock.core.errors import InputError
from meshflock.experiments.sweep.limits import MAX_INPUT_BYTES, MAX_INPUT_FILES
from meshflock.scenario.disk import readable_size
from meshflock.scenario.keys import Keys
from meshflock.scenario.readers import file_of


class Inputs:
    """Files go by their paths from the sweep file's folder, so that the whole may move."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._bytes = folder.resolve(), 0
        self.contents: dict[str, bytes] = {}
        self.digests: dict[str, str] = {}
        self._added: dict[Path, tuple[Path, list[str]]] = {}

    def add(self, path: Path) -> tuple[Path, list[str]]:
        """Take a file or a whole folder. Returns its path from the sweep's folder, and the digests of its files."""
        if path not in self._added:
            placed = Path(os.path.normpath(path.parent.resolve() / path.name))
            self._added[path] = self._name(placed), [self._read(file) for file in _files(file_of(placed))]
        return self._added[path]

    def _name(self, path: Path) -> Path:
        return Path(os.path.relpath(path, self._folder))

    def _read(self, path: Path) -> str:
        if (name := str(self._name(path))) not in self.contents:
            self._bytes += readable_size(path, MAX_INPUT_BYTES)
            if self._bytes > MAX_INPUT_BYTES or len(self.contents) >= MAX_INPUT_FILES:
                raise InputError(
                    f"{path} takes the inputs over {MAX_INPUT_FILES:,} files or {MAX_INPUT_BYTES:,} bytes. Use fewer."
                )
            self.contents[name] = path.read_bytes()
            self.digests[name] = hashlib.sha256(self.contents[name]).hexdigest()
        return self.digests[name]


def _files(path: Path) -> Iterator[Path]:
    """What Python and other tools leave in a folder unasked is no input."""
    if not path.is_dir():
        yield path
    for folder, inner, names in os.walk(path):
        inner[:] = sorted(name for name in inner if not name.startswith((".", "__pycache__")))
        yield from (Path(folder, name) for name in sorted(names) if not name.startswith("."))


def with_paths(value: Any, changed: Callable[[Keys, Path], Path], keys: Keys = ()) -> Any:
    """A copy of validated settings in which every path is changed, whatever its key."""
    if isinstance(value, Path):
        return changed(keys, value)
    if isinstance(value, BaseModel):
        given = [name for name in type(value).model_fields if name in value.model_fields_set]
        return value.model_copy(
            update={name: with_paths(getattr(value, name), changed, (*keys, name)) for name in given}
        )
    if isinstance(value, dict):
        return {key: with_paths(each, changed, (*keys, key)) for key, each in value.items()}
    if isinstance(value, tuple):
        return tuple(with_paths(each, changed, (*keys, index)) for index, each in enumerate(value))
    return value


def unpacked(contents: Mapping[str, bytes]) -> Path:
    """Write the files under a new temporary folder. Returns what stands for the sweep's folder there."""
    depth = max((Path(name).parts.count("..") for name in contents), default=0)
    folder = Path(tempfile.mkdtemp(), *["_"] * depth)
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder
