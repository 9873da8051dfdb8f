"""Files of named arrays: weights and checkpoints. They are safetensors, so loading one never runs code."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from meshflock.core.atomic import write_whole
from meshflock.core.errors import InputError


class Format(NamedTuple):
    name: str
    version: int


class Tensors(NamedTuple):
    arrays: dict[str, NDArray[Any]]
    facts: dict[str, Any]
    """JSON values."""


def write_tensors(path: Path, format: Format, arrays: Mapping[str, NDArray[Any]], facts: Mapping[str, Any]) -> None:
    """Whole or not at all."""
    # One entry, since safetensors writes several in no fixed order.
    metadata = {"meshflock": json.dumps({"format": format.name, "version": format.version, "facts": facts})}
    write_whole(path, save({name: array.copy(order="C") for name, array in arrays.items()}, metadata))


def read_tensors(path: Path, format: Format) -> Tensors:
    """Raises InputError unless the file is of this format and version."""
    try:
        with safe_open(path, "numpy") as file:
            head = json.loads((file.metadata() or {})["meshflock"])
            found = Format(head["format"], head["version"])
            tensors = Tensors({name: file.get_tensor(name) for name in file.keys()}, dict(head["facts"]))  # noqa: SIM118
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}. Check the path.") from None
    except (SafetensorError, ValueError, KeyError, TypeError, RecursionError):
        raise InputError(
            f"{path} is damaged, or is not a file of {format.name}. Give one that meshflock wrote."
        ) from None
    if found.name != format.name:
        raise InputError(f"{path} holds {found.name}, not {format.name}. Give the right file.")
    if found.version != format.version:
        raise InputError(
            f"{path} has format version {found.version}, and this meshflock reads {format.version}. Upgrade it."
        )
    return tensors
