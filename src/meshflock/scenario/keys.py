"""Key paths such as `damage[0].lost`, and errors that know which key is at fault."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from meshflock.core.errors import InputError

Keys = tuple[str | int, ...]


def key_path(keys: Keys) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys).removeprefix(".")


def parse_keys(path: str) -> Keys:
    """The inverse of `key_path`. It is empty for text that is no path."""
    if not re.fullmatch(r"[^.\[\]]+(\.[^.\[\]]+|\[[0-9]{1,9}\])*", path.strip()):
        return ()
    return tuple(name or int(index) for name, index in re.findall(r"([^.\[\]]+)|\[([0-9]+)\]", path.strip()))


class SettingError(InputError):
    """A wrong value under `keys`. Whoever read the file adds its name and the line."""

    def __init__(self, keys: Keys, problem: str) -> None:
        super().__init__(keys, problem)
        self.keys, self.problem = keys, problem

    def __str__(self) -> str:
        return f"{key_path(self.keys)}: {self.problem}"


@contextmanager
def blame(*keys: str | int) -> Iterator[None]:
    """Attribute any InputError from the block to this key."""
    try:
        yield
    except InputError as error:
        raise SettingError(keys, str(error)) from None
