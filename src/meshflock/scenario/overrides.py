"""Keys that the command line sets in place of a scenario file's."""

from collections.abc import Sequence
from typing import Any

from meshflock.core.errors import InputError
from meshflock.scenario.document import NULLS
from meshflock.scenario.keys import Keys, parse_keys


def overridden(written: dict[str, Any], overrides: Sequence[str]) -> tuple[dict[str, Any], dict[Keys, str]]:
    """A copy with each `section.key=value` set, and which override set which keys."""
    sources: dict[Keys, str] = {}
    for override in overrides:
        path, equals, value = override.partition("=")
        if not (equals and (keys := parse_keys(path))):
            raise InputError(f"--set {override!r} is not KEY=VALUE. Write it like radio.loss=0.3.")
        try:
            written, sources[keys] = (
                with_value(written, keys, None if value.strip() in NULLS else value.strip()),
                override,
            )
        except InputError as error:
            raise InputError(f"--set {override!r} {error}") from None
    return written, sources


def with_value(section: Any, keys: Keys, value: Any) -> Any:
    """A copy with the value under these keys. The message of an InputError lacks its subject, the key."""
    if not keys:
        return value
    key = keys[0]
    if isinstance(key, int):
        if not (isinstance(section, list) and key < len(section)):
            raise InputError(f"leads to an item [{key}] that is not there. Add it to the file; items count from 0.")
        return [*section[:key], with_value(section[key], keys[1:], value), *section[key + 1 :]]
    if not isinstance(section, dict | None):
        raise InputError("leads into a list or a single value. Name an item of a list as in damage[0].at_s.")
    return (section or {}) | {key: with_value((section or {}).get(key), keys[1:], value)}
