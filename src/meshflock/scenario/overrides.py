"""Keys that the command line sets in place of a scenario file's."""

from collections.abc import Sequence
from typing import Any

from meshflock.core.errors import InputError
from meshflock.scenario.keys import Keys


def overridden(written: dict[str, Any], overrides: Sequence[str]) -> tuple[dict[str, Any], dict[Keys, str]]:
    """A copy with each `section.key=value` set, and which override set which keys."""
    sources: dict[Keys, str] = {}
    for override in overrides:
        path, equals, value = override.partition("=")
        keys = tuple(path.strip().split("."))
        if not (equals and all(keys)):
            raise InputError(f"--set {override!r} is not KEY=VALUE. Write it like radio.loss=0.3.")
        written, sources[keys] = _with(written, keys, value.strip(), override), override
    return written, sources


def _with(section: Any, keys: Keys, value: str, override: str) -> dict[Any, Any]:
    if not isinstance(section, dict | None):
        raise InputError(f"--set {override!r} leads into a list or a single value. Change that in the file.")
    copy = dict(section or {})
    copy[keys[0]] = _with(copy.get(keys[0]), keys[1:], value, override) if keys[1:] else value
    return copy
