"""The errors that a caller can act on."""

import difflib
from collections.abc import Collection, Iterable


class MeshflockError(Exception):
    """Base of every error that meshflock raises on purpose."""


class InputError(MeshflockError):
    """The user's input cannot be used. The message names the file, the place and the cure."""


class BackendError(MeshflockError):
    """A part of a back end died or never answered."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or lists the first few when none is near."""
    known = list(choices)
    if nearest := difflib.get_close_matches(word, known, n=1):
        return f"Did you mean {nearest[0]!r}?"
    return f"Choose from: {', '.join(known[:12])}{', ...' if len(known) > 12 else '.'}"


def require_among(noun: str, word: str, choices: Collection[str]) -> None:
    if word not in choices:
        raise InputError(f"there is no {noun} {word!r}. {did_you_mean(word, choices)}")
