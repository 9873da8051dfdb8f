"""What the checks of all kinds of plug-in share."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from meshflock.core.errors import MeshflockError

Answer = NDArray[Any]


class Fault(MeshflockError):
    """What the plug-in did wrong, as a clause."""


class Probe(NamedTuple):
    """One case. Both parts raise Fault, or what the plug-in's guard raises."""

    case: str
    answer: Callable[[], Answer]
    """Builds the inputs anew and asks the plug-in."""
    alone: Callable[[], None] | None = None
    """Asks for parts of the batch by themselves, and demands the same answers."""


def _leaves(name: str, value: object) -> Iterator[tuple[str, object]]:
    if isinstance(value, np.ndarray):
        # A record's padding holds anything.
        columns = [value[field] for field in value.dtype.names] if value.dtype.names else [value]
        yield name, (value.shape, *(column.tobytes() for column in columns))
    elif isinstance(value, tuple | list):
        yield name, len(value)
        for key, part in zip(getattr(value, "_fields", range(len(value))), value, strict=True):
            yield from _leaves(f"{name}.{key}", part)
    elif hasattr(value, "__dict__"):
        for key, part in vars(value).items():
            yield from _leaves(f"{name}.{key}", part)
    else:
        yield name, repr(value)


@contextlib.contextmanager
def unchanged(**inputs: object) -> Iterator[None]:
    """Raise Fault if the block changes anything that these hold. What they cache meanwhile does not count."""

    def state() -> dict[str, object]:
        return dict(leaf for name, value in inputs.items() for leaf in _leaves(name, value))

    before = state()
    yield
    after = state()
    for name, value in before.items():
        if after.get(name) != value:
            raise Fault(f"changed its input `{name}`. Work on a copy")
